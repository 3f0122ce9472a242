//! Objects that are wanted under another resource type.

use serde_json::{Value, json};
use unmoor_core::terraform::{Diagnostic, Log};

use super::documents::{
    CURRENT, blocks, create, edits, forgetting, kinds, leaves, plan, review_plan, review_with, settings,
};
use crate::edit::Edit;
use crate::finding::{FindingKind, Refusal};
use crate::{Settings, hcl, refusals};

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
