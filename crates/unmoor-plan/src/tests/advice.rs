//! What is advised against a replacement must be something that the user can do.

use serde_json::{Value, json};

use super::documents::{CURRENT, change, plan, replace, review_json, unknown};
use crate::finding::{Advice, DependsOn};

fn advice(document: &Value) -> Vec<Advice> {
    review_json(CURRENT, document, "").findings.remove(0).advice
}

fn replaced(before: Value, after: Value, path: Value) -> Value {
    let mut resource = replace("module.m.r.x", before, after);
    resource["change"]["replace_paths"] = json!([path]);
    resource
}

#[test]
fn a_deferred_data_source_is_named_with_its_depends_on() {
    let mut data = change("module.m.data.d.account", &["read"], None, Value::Null, Value::Null);
    data["mode"] = json!("data");
    let bucket = unknown(replaced(json!({"name": "a"}), json!({}), json!(["name"])), &["name"]);
    let mut document = plan(CURRENT, &[bucket, data]);
    let late = |is_certain| Advice::ReadEarlier {
        attribute: "name".into(),
        data_source: "module.m.data.d.account".into(),
        is_certain,
        depends_on: vec![DependsOn {
            block: "module.m".into(),
            targets: vec!["r.release".into()],
        }],
    };
    let unrelated = Advice::MendUnknownValue {
        attribute: "name".into(),
    };
    for (reference, expected) in [
        ("data.d.account", late(true)),
        ("local.name", late(false)),
        ("r.other", unrelated),
    ] {
        let call = &mut document["configuration"]["root_module"]["module_calls"]["m"];
        call["depends_on"] = json!(["r.release"]);
        call["module"]["resources"][0]["expressions"] = json!({"name": {"references": [reference]}});
        assert_eq!(advice(&document)[0], expected);
    }
}

#[test]
fn a_deferred_data_source_is_traced_through_variables_outputs_and_other_data_sources() {
    let refers_to = |name: &str| json!({"references": [name]});
    let deferred = |address: &str, reason: &str| {
        let mut data = change(address, &["read"], Some(reason), Value::Null, Value::Null);
        data["mode"] = json!("data");
        data
    };
    let changes = [
        unknown(replaced(json!({"name": "a"}), json!({}), json!(["name"])), &["name"]),
        deferred("data.d.policy", "read_because_config_unknown"),
        deferred("module.look.data.d.account", "read_because_dependency_pending"),
    ];
    let late = Advice::ReadEarlier {
        attribute: "name".into(),
        data_source: "module.look.data.d.account".into(),
        is_certain: false,
        depends_on: vec![DependsOn {
            block: "module.look".into(),
            targets: vec!["r.release".into()],
        }],
    };
    let unrelated = Advice::MendUnknownValue {
        attribute: "name".into(),
    };
    for (given, expected) in [
        ("module.look.account", &late),
        ("data.d.policy", &late),
        ("each.value", &late),
        ("module.look.other", &unrelated),
        ("r.other", &unrelated),
    ] {
        let mut document = plan(CURRENT, &changes);
        let look = json!({"depends_on": ["r.release"], "module": {"outputs": {
            "account": {"expression": refers_to("data.d.account")},
            "other": {"expression": refers_to("r.other")},
        }}});
        let user = json!({
            "for_each_expression": refers_to("module.look.account"),
            "expressions": {"name": refers_to(given)},
            "module": {"resources": [{"address": "r.x", "expressions": {"name": refers_to("var.name")}}]},
        });
        document["configuration"]["root_module"] = json!({
            "resources": [{"address": "data.d.policy", "expressions": {"owner": refers_to("module.look.account")}}],
            "module_calls": {"look": look, "m": user},
        });
        assert_eq!(&advice(&document)[0], expected, "{given}");
    }
}

#[test]
fn a_downloaded_module_gets_no_advice_to_edit_it() {
    let changes = [replaced(json!({"name": "a"}), json!({"name": "b"}), json!(["name"]))];
    for (source, is_editable) in [
        ("./m", true),
        ("terraform-aws-modules/eks/aws", false),
        ("git::https://x/m", false),
    ] {
        let mut document = plan(CURRENT, &changes);
        document["configuration"]["root_module"]["module_calls"]["m"]["source"] = json!(source);
        let given = advice(&document);
        assert_eq!(
            given.contains(&Advice::IgnoreChanges(vec!["name".into()])),
            is_editable,
            "{source}"
        );
        assert_eq!(matches!(given[0], Advice::RestoreValue { .. }), is_editable, "{source}");
    }
}

#[test]
fn a_nested_value_is_not_advised_as_an_assignment() {
    let disk = |size: u64| json!({"disk": [{"size": size}]});
    for (path, ignored) in [
        (json!(["disk"]), "disk"),
        (json!(["disk", 0, "size"]), "disk[0].size"),
        (json!(["disk", {"size": 2}, "size"]), "disk"),
    ] {
        let given = advice(&plan(CURRENT, &[replaced(disk(1), disk(2), path)]));
        assert!(matches!(given[0], Advice::RestorePart { .. }), "{given:?}");
        assert_eq!(given[1], Advice::IgnoreChanges(vec![ignored.into()]));
    }
}
