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
