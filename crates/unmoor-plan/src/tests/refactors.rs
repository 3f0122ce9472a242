//! Moves that only other objects, or `--accept-unique`, can settle.

use serde_json::{Value, json};

use super::documents::{
    CURRENT, blocks, change, configure, create, delete, edits, kinds, leaves, plan, replace, review_json, review_plan,
    review_with, settings, unknown,
};
use crate::edit::Edit;
use crate::finding::FindingKind;
use crate::{Settings, hcl};

fn refers_to(references: &[&str]) -> Value {
    json!({"references": references})
}

fn accepting_unique(tries_cures: bool) -> Settings {
    Settings {
        accept_unique: true,
        tries_cures,
        ..settings(CURRENT)
    }
}

#[test]
fn an_alias_that_stays_identifies_its_key() {
    for (alias_name, description, is_moved) in [
        ("alias/orders", "data", true),
        ("alias/invoices", "data", false),
        ("alias/orders", "another key", false),
    ] {
        let before = json!({"name": "alias/orders", "target_key_id": "k-2"});
        let alias = change(
            "aws_kms_alias.a",
            &["update"],
            None,
            before,
            json!({"name": alias_name}),
        );
        let changes = [
            unknown(alias, &["target_key_id"]),
            delete("aws_kms_key.one", json!({"key_id": "k-1", "description": "data"})),
            delete("aws_kms_key.two", json!({"key_id": "k-2", "description": "data"})),
            create("aws_kms_key.orders", json!({"description": description})),
        ];
        let mut document = plan(CURRENT, &changes);
        let arguments = json!({"target_key_id": refers_to(&["aws_kms_key.orders.key_id", "aws_kms_key.orders"])});
        configure(&mut document, "aws_kms_alias.a", "expressions", &arguments);

        let expected = Vec::from_iter(is_moved.then(|| hcl::moved("aws_kms_key.two", "aws_kms_key.orders")));
        assert_eq!(
            blocks(&review_json(CURRENT, &document, "")),
            expected,
            "{alias_name}, {description}"
        );
    }
}

#[test]
fn a_bucket_that_stays_identifies_the_suffix_in_its_name() {
    for (hex, is_moved) in [("9f3c01ab", true), ("77aa0042", false)] {
        let bucket = replace("aws_s3_bucket.b", json!({"bucket": "logs-9f3c01ab"}), json!({}));
        let changes = [
            unknown(bucket, &["bucket"]),
            delete("random_id.old", json!({"hex": hex, "byte_length": 4})),
            create("random_id.new", json!({"byte_length": 4})),
        ];
        let mut document = plan(CURRENT, &changes);
        let arguments = json!({"bucket": refers_to(&["random_id.new.hex", "random_id.new"])});
        configure(&mut document, "aws_s3_bucket.b", "expressions", &arguments);

        assert_eq!(
            blocks(&review_json(CURRENT, &document, "")).len(),
            usize::from(is_moved),
            "{hex}"
        );
    }
}

#[test]
fn an_alias_identifies_the_key_whose_arn_it_is_given() {
    let name = json!({"name": "alias/orders"});
    let before = json!({"name": "alias/orders", "target_key_id": "k-2"});
    let alias = change("aws_kms_alias.a", &["update"], None, before, name);
    let changes = [
        unknown(alias, &["target_key_id"]),
        delete("aws_kms_key.one", json!({"id": "k-1", "arn": "arn:key/k-1"})),
        delete("aws_kms_key.two", json!({"id": "k-2", "arn": "arn:key/k-2"})),
        create("aws_kms_key.orders", json!({})),
    ];
    let mut document = plan(CURRENT, &changes);
    let arguments = json!({"target_key_id": refers_to(&["aws_kms_key.orders.arn", "aws_kms_key.orders"])});
    configure(&mut document, "aws_kms_alias.a", "expressions", &arguments);

    let written = blocks(&review_json(CURRENT, &document, ""));

    assert_eq!(written, [hcl::moved("aws_kms_key.two", "aws_kms_key.orders")]);
}

#[test]
fn a_name_that_comes_from_a_local_identifies_a_suffix_that_has_one_fit() {
    for (attribute, hex, new_ones, is_moved) in [
        ("bucket", "9f3c01ab", 1, true),
        ("bucket", "77aa0042", 1, false),
        ("bucket", "9f3c01ab", 2, false),
        ("token", "9f3c01ab", 1, false),
    ] {
        let bucket = replace("aws_s3_bucket.b", json!({attribute: "logs-9f3c01ab"}), json!({}));
        let mut changes = vec![
            unknown(bucket, &[attribute]),
            delete("random_id.old", json!({"hex": hex, "byte_length": 4})),
        ];
        for number in 0..new_ones {
            changes.push(create(&format!("random_id.new{number}"), json!({"byte_length": 4})));
        }
        let mut document = plan(CURRENT, &changes);
        let arguments = json!({attribute: refers_to(&["local.name"])});
        configure(&mut document, "aws_s3_bucket.b", "expressions", &arguments);

        let expected = Vec::from_iter(is_moved.then(|| hcl::moved("random_id.old", "random_id.new0")));
        assert_eq!(blocks(&review_json(CURRENT, &document, "")), expected, "{changes:?}");
    }
}

#[test]
fn a_trigger_does_not_identify_a_job() {
    let triggers = json!({"triggers": {"db": "orders"}});
    for (new, has_provisioner, kind) in [
        ("null_resource.rotate", true, FindingKind::Ambiguous),
        ("null_resource.rotate", false, FindingKind::Moved),
        ("null_resource.load[\"a\"]", true, FindingKind::Moved),
    ] {
        let changes = [
            leaves("null_resource.load", triggers.clone()),
            create(new, triggers.clone()),
        ];
        let mut document = plan(CURRENT, &changes);
        if has_provisioner {
            let block = new.split('[').next().unwrap();
            configure(&mut document, block, "provisioners", &json!([{"type": "local-exec"}]));
        }
        assert_eq!(
            Vec::from_iter(kinds(&review_json(CURRENT, &document, ""))),
            [kind],
            "{new}"
        );
    }
}

#[test]
fn a_trigger_does_not_identify_a_job_under_another_key() {
    let triggers = json!({"triggers": {"release": "1.2"}});
    let changes = [
        leaves("null_resource.job[\"migrate\"]", triggers.clone()),
        create("null_resource.job[\"seed\"]", triggers),
    ];
    let mut document = plan(CURRENT, &changes);
    let kind = |given: &Settings, document: &Value| Vec::from_iter(kinds(&review_with(given, document, "")));
    assert_eq!(kind(&settings(CURRENT), &document), [FindingKind::Moved]);

    let provisioners = json!([{"type": "local-exec"}]);
    configure(&mut document, "null_resource.job", "provisioners", &provisioners);
    assert_eq!(kind(&settings(CURRENT), &document), [FindingKind::Ambiguous]);
    assert_eq!(kind(&accepting_unique(false), &document), [FindingKind::Moved]);
}

#[test]
fn jobs_in_two_modules_are_one_only_if_the_objects_beside_them_are() {
    let (triggers, role) = (json!({"triggers": {"db": "orders"}}), json!({"name": "ci"}));
    let changes = [
        leaves("module.a.null_resource.this", triggers.clone()),
        create("module.b.null_resource.this", triggers),
        leaves("module.a.aws_iam_role.this", role.clone()),
        create("module.b.aws_iam_role.this", role),
    ];
    for (given, kind) in [
        (&changes[..2], FindingKind::Ambiguous),
        (&changes[..], FindingKind::Moved),
    ] {
        let mut document = plan(CURRENT, given);
        let module = &mut document["configuration"]["root_module"]["module_calls"]["b"]["module"];
        module["resources"][0]["provisioners"] = json!([{"type": "local-exec"}]);
        assert_eq!(Vec::from_iter(kinds(&review_json(CURRENT, &document, ""))), [kind]);
    }
}

#[test]
fn timeouts_never_separate_two_objects() {
    let route = json!({"route_table_id": "rtb-1", "destination_cidr_block": "0.0.0.0/0"});
    let mut patient = route.clone();
    patient["timeouts"] = json!({"create": "5m"});
    let review = review_plan(CURRENT, &[leaves("aws_route.a", route), create("aws_route.b", patient)]);
    assert_eq!(blocks(&review), [hcl::moved("aws_route.a", "aws_route.b")]);
}

#[test]
fn accept_unique_overlooks_only_what_may_change_in_place() {
    let vpc = |cidr: &str, name: &str, tenancy: &str| json!({"cidr_block": cidr, "tags": {"Name": name}, "instance_tenancy": tenancy});
    let retagged = vpc("10.4.0.0/16", "shop", "default");
    let dedicated = vpc("10.4.0.0/16", "shop", "dedicated");
    for (after, given, kind) in [
        (retagged.clone(), settings(CURRENT), FindingKind::Ambiguous),
        (retagged, accepting_unique(false), FindingKind::Moved),
        (dedicated.clone(), accepting_unique(false), FindingKind::Ambiguous),
        (dedicated, accepting_unique(true), FindingKind::Moved),
        (
            vpc("10.5.0.0/16", "shop", "default"),
            accepting_unique(true),
            FindingKind::Dropped,
        ),
    ] {
        let changes = [
            leaves("aws_vpc.main", vpc("10.4.0.0/16", "shop-vpc", "default")),
            create("aws_vpc.this", after),
        ];
        let review = review_with(&given, &plan(CURRENT, &changes), "");
        assert_eq!(Vec::from_iter(kinds(&review)), [kind], "{changes:?}");
    }
}

#[test]
fn accept_unique_moves_no_secret_to_another_key() {
    use FindingKind::{Ambiguous, Moved};
    let (alice, bob) = (r#"["alice"]"#, r#"["bob"]"#);
    for (old_block, new_block, new_key, is_sensitive, kind) in [
        ("random_password.user", "random_password.user", bob, false, Ambiguous),
        ("aws_iam_access_key.a", "aws_iam_access_key.b", bob, false, Ambiguous),
        ("acme_login.user", "acme_login.user", bob, true, Ambiguous),
        ("aws_eip.nat", "aws_eip.nat", bob, false, Moved),
        ("random_password.user", "random_password.login", alice, true, Moved),
        (
            "module.a.random_password.x",
            "module.b.random_password.x",
            alice,
            true,
            Moved,
        ),
        (
            "random_password.x",
            r#"module.env["prod"].random_password.x"#,
            alice,
            true,
            Moved,
        ),
    ] {
        let mut old = leaves(
            &format!("{old_block}{alice}"),
            json!({"length": 20, "result": "hush-hush"}),
        );
        old["change"]["before_sensitive"] = json!({"result": is_sensitive});
        let changes = [old, create(&format!("{new_block}{new_key}"), json!({"length": 20}))];
        let review = review_with(&accepting_unique(true), &plan(CURRENT, &changes), "");
        assert_eq!(Vec::from_iter(kinds(&review)), [kind], "{changes:?}");
    }
}

#[test]
fn accept_unique_moves_no_sibling_that_a_secret_would_follow_to_another_key() {
    for (new_module, is_moved) in [(r#"module.user["bob"]"#, false), (r#"module.login["alice"]"#, true)] {
        let mut changes = Vec::new();
        for block in ["time_rotating.this", "random_password.this"] {
            changes.push(leaves(&format!(r#"module.user["alice"].{block}"#), json!({})));
            changes.push(create(&format!("{new_module}.{block}"), json!({})));
        }
        let review = review_with(&accepting_unique(true), &plan(CURRENT, &changes), "");
        let expected = if is_moved {
            FindingKind::Moved
        } else {
            FindingKind::Ambiguous
        };
        assert_eq!(Vec::from_iter(kinds(&review)), [expected], "{new_module}");
    }
}

#[test]
fn retagged_route_tables_are_told_apart_by_their_subnets() {
    let mut changes = Vec::new();
    for (old, new, cidr) in [("a", "y", "10.0.1.0/24"), ("b", "x", "10.0.2.0/24")] {
        let (subnet, table) = (format!("aws_subnet.{old}"), format!("aws_route_table.{old}"));
        let link = json!({"subnet_id": format!("id-of-{subnet}"), "route_table_id": format!("id-of-{table}")});
        let association = create(&format!("aws_route_table_association.{new}"), json!({}));
        changes.extend([
            leaves(&subnet, json!({"cidr_block": cidr, "tags": {"Name": old}})),
            leaves(&table, json!({"tags": {"Name": old}})),
            leaves(&format!("aws_route_table_association.{old}"), link),
            create(
                &format!("aws_subnet.{new}"),
                json!({"cidr_block": cidr, "tags": {"Name": new}}),
            ),
            create(&format!("aws_route_table.{new}"), json!({"tags": {"Name": new}})),
            unknown(association, &["subnet_id", "route_table_id"]),
        ]);
    }
    let mut document = plan(CURRENT, &changes);
    for new in ["x", "y"] {
        let (subnet, table) = (format!("aws_subnet.{new}.id"), format!("aws_route_table.{new}.id"));
        let arguments = json!({"subnet_id": refers_to(&[&subnet]), "route_table_id": refers_to(&[&table])});
        configure(
            &mut document,
            &format!("aws_route_table_association.{new}"),
            "expressions",
            &arguments,
        );
    }

    let written = blocks(&review_with(&accepting_unique(false), &document, ""));

    assert_eq!(written.len(), 6, "{written:?}");
    assert!(written.contains(&hcl::moved("aws_route_table.a", "aws_route_table.y")));
}

/// A subnet is put before the only one. Each has a gateway, and each gateway an address.
fn subnet_inserted(old_allocation: &str) -> Value {
    let subnet = |cidr: &str| json!({"cidr_block": cidr, "vpc_id": "vpc-1"});
    let mut old_subnet = subnet("10.0.2.0/24");
    old_subnet["id"] = json!("subnet-1");
    let old_gateway = json!({"subnet_id": "subnet-1", "allocation_id": old_allocation});
    let gateway = replace(
        "aws_nat_gateway.g[0]",
        old_gateway,
        json!({"allocation_id": old_allocation}),
    );
    let changes = [
        replace("aws_subnet.s[0]", old_subnet, subnet("10.0.1.0/24")),
        create("aws_subnet.s[1]", subnet("10.0.2.0/24")),
        unknown(gateway, &["subnet_id"]),
        unknown(
            create("aws_nat_gateway.g[1]", json!({})),
            &["subnet_id", "allocation_id"],
        ),
        change(
            "aws_eip.e[0]",
            &["no-op"],
            None,
            json!({"id": "eip-1"}),
            json!({"id": "eip-1"}),
        ),
        create("aws_eip.e[1]", json!({})),
    ];
    let mut document = plan(CURRENT, &changes);
    let arguments = json!({
        "subnet_id": refers_to(&["aws_subnet.s", "count.index"]),
        "allocation_id": refers_to(&["aws_eip.e", "count.index"]),
    });
    configure(&mut document, "aws_nat_gateway.g", "expressions", &arguments);
    document
}

#[test]
fn a_shift_takes_along_what_the_state_shows_to_go_by_the_same_index() {
    for (old_allocation, shifted) in [
        ("eip-1", vec!["aws_eip.e", "aws_nat_gateway.g", "aws_subnet.s"]),
        ("eip-of-another", vec!["aws_nat_gateway.g", "aws_subnet.s"]),
    ] {
        let review = review_json(CURRENT, &subnet_inserted(old_allocation), "");
        let expected: Vec<Edit> = shifted
            .iter()
            .map(|block| Edit::moving(&format!("{block}[0]"), &format!("{block}[1]")))
            .collect();
        assert_eq!(edits(&review), expected);
    }
}
