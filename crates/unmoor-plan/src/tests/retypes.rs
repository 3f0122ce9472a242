//! Objects that are wanted under another resource type.

use serde_json::{Value, json};
use unmoor_core::terraform::{Diagnostic, Log};

use super::documents::{
    CURRENT, blocks, create, edits, forgetting, kinds, leaves, plan, review_plan, review_with, settings, stays,
};
use crate::edit::Edit;
use crate::finding::{Cause, Doubt, FindingKind, Refusal};
use crate::successors::{INGRESS_RULE, names};
use crate::{Settings, hcl, refusals, rule_lookup};

const OLD_RULE: &str = "aws_security_group_rule.pg";
const NEW_RULE: &str = "aws_vpc_security_group_ingress_rule.pg";

fn old_rule(cidrs: &[&str]) -> Value {
    json!({"security_group_id": "sg-1", "security_group_rule_id": "sgr-1", "type": "ingress", "protocol": "tcp",
           "from_port": 5432, "to_port": 5432, "cidr_blocks": cidrs})
}

fn new_rule(cidr: &str) -> Value {
    json!({"security_group_id": "sg-1", "ip_protocol": "tcp", "from_port": 5432, "to_port": 5432, "cidr_ipv4": cidr})
}

fn one_rule() -> Vec<Value> {
    vec![
        leaves(OLD_RULE, old_rule(&["10.0.0.0/8"])),
        create(NEW_RULE, new_rule("10.0.0.0/8")),
    ]
}

fn import_and_forget(old: &str, new: &str, id: &str) -> [Edit; 2] {
    let import = Edit::Import {
        address: new.into(),
        id: Some(id.into()),
    };
    [import, Edit::forgetting(old)]
}

#[test]
fn the_old_id_is_imported_and_the_old_address_forgotten() {
    let object = json!({"bucket": "code", "key": "app.zip"});
    let namespace = json!({"metadata": [{"name": "shop"}]});
    let daemon_set = json!({"metadata": [{"name": "logs", "namespace": "shop"}]});
    let group = json!({"name": "web"});
    let attachment = json!({"target_group_arn": "arn:tg", "target_id": "10.0.0.7", "port": 80});
    for (old, before, new, after, id) in [
        (
            OLD_RULE,
            old_rule(&["10.0.0.0/8"]),
            NEW_RULE,
            new_rule("10.0.0.0/8"),
            "sgr-1",
        ),
        (
            "aws_s3_bucket_object.a",
            object.clone(),
            "aws_s3_object.b",
            object,
            "code/app.zip",
        ),
        (
            "kubernetes_namespace.a",
            namespace.clone(),
            "kubernetes_namespace_v1.a",
            namespace,
            "id-of-kubernetes_namespace.a",
        ),
        (
            "kubernetes_daemonset.a",
            daemon_set.clone(),
            "kubernetes_daemon_set_v1.a",
            daemon_set,
            "id-of-kubernetes_daemonset.a",
        ),
        (
            "aws_alb_target_group.a",
            group.clone(),
            "aws_lb_target_group.a",
            group,
            "id-of-aws_alb_target_group.a",
        ),
        (
            "aws_alb_target_group_attachment.a",
            attachment.clone(),
            "aws_lb_target_group_attachment.a",
            attachment,
            "arn:tg,10.0.0.7,80",
        ),
        (
            "aws_alb_listener.a",
            json!({"load_balancer_arn": "arn:lb", "port": 80}),
            "aws_lb_listener.a",
            json!({"port": 80}),
            "id-of-aws_alb_listener.a",
        ),
    ] {
        let changes = [leaves(old, before), create(new, after)];
        let expected = import_and_forget(old, new, id);
        let hcl = hcl::blocks(&expected, &settings(CURRENT).dialect);
        assert_eq!(blocks(&review_plan(CURRENT, &changes)), [hcl]);

        // 1.5 has `import` blocks and no `removed`, and must not get the one without the other.
        let older = review_plan("1.5.7", &changes);
        assert!(blocks(&older).is_empty());
        assert_eq!(edits(&older), expected);
    }
}

#[test]
fn a_protocol_is_the_same_by_its_number() {
    for (name, number) in [("icmp", "1"), ("tcp", "6"), ("udp", "17"), ("icmpv6", "58")] {
        let (mut old, mut new) = (old_rule(&["10.0.0.0/8"]), new_rule("10.0.0.0/8"));
        (old["protocol"], new["ip_protocol"]) = (name.into(), number.into());

        let review = review_plan(CURRENT, &[leaves(OLD_RULE, old), create(NEW_RULE, new)]);

        assert_eq!(Vec::from_iter(kinds(&review)), [FindingKind::Retyped], "{name}");
    }
}

#[test]
fn another_object_of_the_new_type_is_no_successor() {
    let egress = "aws_vpc_security_group_egress_rule.pg";
    for new in [
        create(NEW_RULE, new_rule("10.9.0.0/16")),
        create(egress, new_rule("10.0.0.0/8")),
    ] {
        let review = review_plan(CURRENT, &[leaves(OLD_RULE, old_rule(&["10.0.0.0/8"])), new]);
        assert_eq!(Vec::from_iter(kinds(&review)), [FindingKind::Dropped]);
        assert!(blocks(&review).is_empty());
    }
}

#[test]
fn what_cannot_be_imported_whole_is_not_forgotten_either() {
    let mut in_a_new_group = new_rule("10.0.0.0/8");
    in_a_new_group["security_group_id"] = Value::Null;
    for (cidrs, after) in [
        (vec!["10.0.0.0/8", "172.16.0.0/12"], new_rule("10.0.0.0/8")),
        (vec!["10.0.0.0/8"], in_a_new_group),
    ] {
        let changes = [leaves(OLD_RULE, old_rule(&cidrs)), create(NEW_RULE, after)];
        let review = review_with(&forgetting(CURRENT, "*"), &plan(CURRENT, &changes), "");
        assert_eq!(Vec::from_iter(kinds(&review)), [FindingKind::Ambiguous]);
        assert!(blocks(&review).is_empty());
    }
}

const PEERS: [&str; 2] = ["10.0.0.0/8", "172.16.0.0/12"];

/// An old rule with both [`PEERS`], and new rules for these.
fn split_rule(cidrs: &[&str]) -> Vec<Value> {
    let mut old = old_rule(&PEERS);
    old["security_group_rule_id"] = "".into();
    let mut changes = vec![leaves(OLD_RULE, old)];
    for (index, cidr) in cidrs.iter().enumerate() {
        changes.push(create(&format!("{NEW_RULE}[{index}]"), new_rule(cidr)));
    }
    changes
}

#[test]
fn a_rule_with_several_peers_is_forgotten_only_if_each_is_imported() {
    let twice = [PEERS[0], PEERS[1], PEERS[1]];
    for (new, looked_up, doubt) in [
        (&PEERS[..], &PEERS[..], None),
        (&PEERS[..1], &PEERS[..], Some(Doubt::PeerIsLeftOut)),
        (&PEERS[..], &PEERS[..1], Some(Doubt::RuleIdsAreUnknown)),
        (&twice[..], &PEERS[..], Some(Doubt::SeveralFit)),
    ] {
        let mut settings = forgetting(CURRENT, "*");
        for (index, cidr) in looked_up.iter().enumerate() {
            let name = names(INGRESS_RULE, &new_rule(cidr)).remove(0);
            settings.rule_ids.insert(name, format!("sgr-{index}"));
        }
        if doubt.is_none() {
            settings.forget.clear();
        }

        let review = review_with(&settings, &plan(CURRENT, &split_rule(new)), "");

        if let Some(expected) = doubt {
            let cause = &review.findings[0].cause;
            assert!(
                matches!(cause, Cause::MayHaveMoved { doubt, .. } if *doubt == expected),
                "{cause:?}"
            );
            assert!(blocks(&review).is_empty());
            assert_eq!(review.findings[0].advice.is_empty(), expected == Doubt::PeerIsLeftOut);
        } else {
            let [first, _] = import_and_forget(OLD_RULE, &format!("{NEW_RULE}[0]"), "sgr-0");
            let [second, forget] = import_and_forget(OLD_RULE, &format!("{NEW_RULE}[1]"), "sgr-1");
            assert_eq!(
                blocks(&review),
                [hcl::blocks(&[first, second, forget], &settings.dialect)]
            );
        }
    }
}

#[test]
fn to_import_one_peer_of_a_rule_that_is_destroyed_is_a_danger() {
    for (cidr, is_danger) in [(PEERS[1], true), ("192.168.0.0/16", false)] {
        let mut imported = stays(NEW_RULE, new_rule(cidr));
        imported["change"]["importing"] = json!({"id": "sgr-1"});
        let mut changes = split_rule(&[]);
        changes.push(imported);

        assert_eq!(
            review_plan(CURRENT, &changes).dangers.len(),
            usize::from(is_danger),
            "{cidr}"
        );
    }
}

#[test]
fn rules_are_looked_up_through_the_configuration_that_made_them() {
    let lookup = |changes: &[Value], module: &str, alias: &str| {
        let mut settings = settings(CURRENT);
        settings
            .stored_providers
            .insert(OLD_RULE.into(), (module.into(), alias.into()));
        let document = plan(CURRENT, changes).to_string();
        rule_lookup::blocks(&serde_json::from_str(&document).unwrap(), &settings)
    };

    let aliased = lookup(&split_rule(&PEERS), "", "shared").unwrap();

    assert_eq!(aliased.matches("provider = aws.shared\n").count(), 2, "{aliased}");
    assert_eq!(lookup(&split_rule(&PEERS), "module.legacy", ""), None);
    assert_eq!(lookup(&split_rule(&[]), "", ""), None, "nothing takes the rule over");
    assert_eq!(lookup(&one_rule(), "", ""), None, "the state has that ID");
}

#[test]
fn a_provider_that_cannot_import_a_type_spoils_no_other_block() {
    let attachment = json!({"target_group_arn": "arn:tg", "target_id": "i-1"});
    let mut changes = one_rule();
    changes.push(leaves("aws_alb_target_group_attachment.a", attachment.clone()));
    changes.push(create("aws_lb_target_group_attachment.a", attachment));
    let review = review_plan(CURRENT, &changes);
    let error = Diagnostic {
        lines: vec!["resource aws_lb_target_group_attachment doesn't support import".into()],
        address: None,
    };
    let log = Log {
        errors: vec![error],
        ..Log::default()
    };

    let refused = refusals(&review.findings, None, &log, &Log::default());

    assert!(
        matches!(&refused[..], [(blocks, _)] if blocks.contains("attachment")),
        "{refused:?}"
    );
}

#[test]
fn an_object_is_not_dropped_while_its_successors_namespace_is_unknown() {
    let before = json!({"metadata": [{"name": "settings", "namespace": "shop"}]});
    for (name, kind) in [("settings", FindingKind::Ambiguous), ("other", FindingKind::Dropped)] {
        let mut new = create("kubernetes_config_map_v1.a", json!({"metadata": [{"name": name}]}));
        new["change"]["after_unknown"] = json!({"metadata": [{"namespace": true}]});
        let review = review_plan(CURRENT, &[leaves("kubernetes_config_map.a", before.clone()), new]);
        assert_eq!(Vec::from_iter(kinds(&review)), [kind], "{name}");
    }
}

#[test]
fn an_instance_without_a_successor_is_still_destroyed() {
    let changes = [
        leaves("aws_security_group_rule.pg[0]", old_rule(&["10.0.0.0/8"])),
        leaves("aws_security_group_rule.pg[1]", old_rule(&["0.0.0.0/0"])),
        create(NEW_RULE, new_rule("10.0.0.0/8")),
    ];
    let written = blocks(&review_plan(CURRENT, &changes)).concat();
    assert!(written.contains("from = aws_security_group_rule.pg[0]\n"), "{written}");
    assert!(!written.contains("pg[1]") && !written.contains(".pg\n\n"), "{written}");
}

#[test]
fn a_move_is_tried_first_and_its_refusal_spoils_no_other_block() {
    let mut changes = one_rule();
    changes.push(leaves("aws_iam_role.old", json!({"name": "ci"})));
    changes.push(create("aws_iam_role.new", json!({"name": "ci"})));
    let document = plan(CURRENT, &changes);
    let mut trying = Settings {
        tries_cures: true,
        ..settings(CURRENT)
    };
    let first = review_with(&trying, &document, "");
    let moved = hcl::moved(OLD_RULE, NEW_RULE);
    assert!(blocks(&first).contains(&moved));

    let error = Diagnostic {
        lines: vec!["Unable to Move Resource State".into()],
        address: None,
    };
    let log = Log {
        errors: vec![error],
        ..Log::default()
    };
    let refused = refusals(&first.findings, None, &log, &Log::default());
    assert_eq!(
        refused,
        [(moved, Refusal::PlanFailed("Unable to Move Resource State".into()))]
    );

    trying.refused.extend(refused);
    let expected = hcl::blocks(&import_and_forget(OLD_RULE, NEW_RULE, "sgr-1"), &trying.dialect);
    assert!(blocks(&review_with(&trying, &document, "")).contains(&expected));
}
