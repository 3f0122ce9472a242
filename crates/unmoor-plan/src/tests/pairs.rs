//! Which objects are taken for one, and the cures that follow.

use serde_json::{Value, json};

use super::documents::{change, create, delete, edits, forgetting, review_json, review_with, terraform};
use crate::Review;
use crate::command::Subcommand;
use crate::edit::Edit;
use crate::finding::FindingKind::{self, Ambiguous, Dropped, Moved};

/// Of a plan that has only the changes: no state, and no configuration.
fn review_of(version: &str, changes: &[Value]) -> Review {
    review_json(version, &json!({"resource_changes": changes}), "")
}

fn summary(changes: &[Value]) -> Vec<(FindingKind, String)> {
    review_of("1.15.0", changes)
        .findings
        .iter()
        .map(|finding| (finding.kind, finding.addresses.join(" ")))
        .collect()
}

#[test]
fn objects_are_matched_by_identity_not_position() {
    let subnet = |cidr: &str| json!({"cidr_block": cidr, "vpc_id": "vpc-1"});
    let changes = [
        delete("s.a[0]", subnet("10.0.1.0/24")),
        delete("s.a[1]", subnet("10.0.2.0/24")),
        create("s.a[\"x\"]", subnet("10.0.2.0/24")),
        create("s.a[\"y\"]", subnet("10.0.1.0/24")),
    ];
    assert_eq!(
        summary(&changes),
        [(Moved, "s.a[0] s.a[\"y\"]".into()), (Moved, "s.a[1] s.a[\"x\"]".into())]
    );
}

#[test]
fn only_an_identity_of_its_own_moves_an_object() {
    let addon = |name| json!({"cluster_name": "prod", "addon_name": name});
    let tagged = |name| json!({"bucket": "logs", "tags": {"Name": name}});
    let link = json!({"role": "ci", "policy_arn": "arn:p"});
    let volume = json!({"availability_zone": "a", "kms_key_id": "k", "snapshot_id": "s"});
    let server = json!({"key_name": "ops", "subnet_id": "subnet-1"});
    for (kind, before, after, moves) in [
        ("aws_eks_addon", addon("coredns"), addon("coredns"), true),
        ("aws_eks_addon", addon("coredns"), addon("vpc-cni"), false),
        ("aws_s3_bucket", tagged("a"), tagged("a"), true),
        ("aws_s3_bucket", tagged("a"), tagged("b"), false),
        ("aws_iam_role_policy_attachment", link.clone(), link, true),
        ("aws_ebs_volume", volume.clone(), volume, false),
        ("aws_key_pair", server.clone(), server.clone(), true),
        ("aws_instance", server.clone(), server, false),
        (
            "aws_vpc",
            json!({"cidr_block": "10.0.0.0/16"}),
            json!({"cidr_block": "10.0.0.0/16"}),
            false,
        ),
    ] {
        let found = summary(&[
            delete(&format!("{kind}.a"), before),
            create(&format!("{kind}.b"), after),
        ]);
        assert_eq!(found[0].0 == Moved, moves, "{kind}: {found:?}");
    }
}

#[test]
fn keepers_that_others_share_give_a_joiner_no_password() {
    let password = json!({"keepers": {"rotation": "1"}});
    let stays = change(
        "random_password.p[\"c\"]",
        &["no-op"],
        None,
        password.clone(),
        password.clone(),
    );
    let flat = [
        delete("random_password.p[\"a\"]", password.clone()),
        create("random_password.p[\"b\"]", password.clone()),
        stays,
    ];
    let renamed = [
        delete("random_password.alice", password.clone()),
        create("random_password.bob", password),
    ];
    let password = json!({"keepers": {"name": "db"}});
    let beside_users = [
        delete("module.a.random_password.p", password.clone()),
        create("module.b.random_password.p", password),
        delete("module.a.r.user", json!({"name": "a"})),
        create("module.b.r.user", json!({"name": "b"})),
    ];
    for changes in [&flat[..], &renamed, &beside_users] {
        assert!(summary(changes).iter().all(|(kind, _)| *kind != Moved));
    }
}

#[test]
fn a_shared_prefix_or_name_tag_does_not_outweigh_a_changed_key() {
    for values in [json!({"bucket_prefix": "tenant-"}), json!({"tags": {"Name": "tenant"}})] {
        let changes = [
            delete("aws_s3_bucket.t[\"a\"]", values.clone()),
            create("aws_s3_bucket.t[\"b\"]", values),
        ];
        assert_eq!(summary(&changes)[0].0, Ambiguous);
    }
}

#[test]
fn an_element_that_left_its_list_for_a_block_of_its_own_is_not_parked() {
    let (a, b) = (json!({"name": "a"}), json!({"name": "b"}));
    let replaced = change(
        "r.l[0]",
        &["delete", "create"],
        Some("replace_because_cannot_update"),
        a.clone(),
        b.clone(),
    );
    let findings = review_of("1.15.0", &[replaced, delete("r.l[1]", b), create("r.solo", a)]).findings;
    assert!(findings.iter().all(|finding| !finding.has_cure()), "{findings:?}");
}

#[test]
fn a_tie_or_a_guess_writes_nothing() {
    let (named, plain) = (json!({"name": "n"}), json!({"length": 16}));
    let tie = [
        delete("r.a", named.clone()),
        create("r.b", named.clone()),
        create("r.c", named),
    ];
    for changes in [&tie[..], &[delete("r.db", plain.clone()), create("r.cache", plain)]] {
        let findings = review_of("1.15.0", changes).findings;
        assert_eq!(
            findings
                .iter()
                .map(|finding| (finding.kind, finding.hcl().is_some()))
                .collect::<Vec<_>>(),
            [(Ambiguous, false)]
        );
    }
}

#[test]
fn another_name_or_type_is_another_object() {
    let changes = [
        delete("r.a", json!({"name": "old", "size": 1})),
        create("r.b", json!({"name": "new", "size": 1})),
        create("q.a", json!({"name": "old"})),
    ];
    assert_eq!(summary(&changes), [(Dropped, "r.a".into())]);
}

#[test]
fn cures_suit_the_version() {
    let changes = [
        delete("r.a", json!({"name": "a"})),
        create("r.b", json!({"name": "a"})),
        delete("r.c", json!({"name": "c"})),
    ];
    let written = |version| {
        review_with(&forgetting(version, "r.c"), &json!({"resource_changes": changes}), "")
            .findings
            .iter()
            .map(|finding| finding.hcl().is_some())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        [written("1.0.11"), written("1.5.7"), written("1.7.0")],
        [[false, false], [true, false], [true, true]]
    );
    let review = review_of("1.0.11", &changes);
    assert_eq!(review.findings[0].commands[0], terraform(Subcommand::BackUpState));
    assert_eq!(edits(&review), [Edit::moving("r.a", "r.b")]);
}

#[test]
fn an_unmarked_copy_of_a_secret_stays_hidden() {
    let mut source = change("r.source", &["no-op"], None, json!({"value": "hunter22"}), Value::Null);
    source["change"]["before_sensitive"] = json!({"value": true});
    let mut copy = change(
        "r.copy",
        &["delete", "create"],
        None,
        json!({"url": "db://me:hunter22@host"}),
        json!({"url": "db://host"}),
    );
    copy["change"]["replace_paths"] = json!([["url"]]);
    let printed = format!("{:?}", review_of("1.15.0", &[source, copy]).findings);
    assert!(
        printed.contains("db://host") && !printed.contains("hunter22"),
        "{printed}"
    );
}

#[test]
fn a_key_is_flagged_and_its_alias_is_not() {
    let dangers = review_of(
        "1.15.0",
        &[
            delete("aws_kms_key.a", json!({})),
            delete("aws_kms_key_policy.a", json!({})),
        ],
    )
    .dangers;
    assert_eq!(
        dangers.iter().map(|danger| &danger.address).collect::<Vec<_>>(),
        ["aws_kms_key.a"]
    );
}
