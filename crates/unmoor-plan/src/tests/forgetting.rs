//! Nothing is left running outside the state unless `--forget` asks for it.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::documents::{CURRENT, addresses, blocks, create, edits, forgetting, leaves, plan, review_plan, review_with};
use crate::danger::DangerKind;
use crate::edit::Edit;
use crate::finding::FindingKind;
use crate::gate::{Condition, Gate};
use crate::input::plan::Plan;
use crate::stored::Stored;
use crate::{Review, hcl};

const WILDCARD: &str = r#"r.cert["*.shop.com"]"#;
const WWW: &str = r#"r.cert["www.shop.com"]"#;

fn dropped() -> Vec<Value> {
    ["r.a[0]", "r.a[1]", "module.m.r.b", WILDCARD, WWW]
        .map(|address| leaves(address, json!({"name": address})))
        .into()
}

fn forgotten(review: &Review) -> BTreeSet<&str> {
    let cured = review.findings.iter().filter(|finding| finding.has_cure());
    cured
        .flat_map(|finding| &finding.addresses)
        .map(String::as_str)
        .collect()
}

#[test]
fn unasked_it_is_only_a_choice() {
    for version in [CURRENT, "1.5.7"] {
        let review = review_plan(version, &dropped());
        assert!(blocks(&review).is_empty() && edits(&review).is_empty(), "{version}");
        assert_eq!(addresses(&review, FindingKind::Dropped).len(), 5);
        for finding in &review.findings {
            assert_eq!(finding.condition(), Some(&Condition::ForgetIsGiven));
        }
    }
}

#[test]
fn a_pattern_forgets_what_it_covers_and_no_more() {
    for (pattern, expected) in [
        ("r.a", vec!["r.a[0]", "r.a[1]"]),
        ("r.a[1]", vec!["r.a[1]"]),
        ("module.m", vec!["module.m.r.b"]),
        ("r.c*", vec![WILDCARD, WWW]),
        (WILDCARD, vec![WILDCARD]),
        ("r.c", vec![]),
        ("*", vec!["r.a[0]", "r.a[1]", "module.m.r.b", WILDCARD, WWW]),
    ] {
        let expected = BTreeSet::from_iter(expected);
        for version in [CURRENT, "1.5.7"] {
            let review = review_with(&forgetting(version, pattern), &plan(version, &dropped()), "");
            assert_eq!(forgotten(&review), expected, "{pattern} on {version}");
        }
    }
}

#[test]
fn only_its_name_forgets_an_object_that_a_new_one_could_be() {
    let changes = [leaves("r.old", json!({"size": 1})), create("r.new", json!({"size": 1}))];
    for (pattern, is_forgotten) in [("*", false), ("r.old", true)] {
        let review = review_with(&forgetting(CURRENT, pattern), &plan(CURRENT, &changes), "");
        assert_eq!(forgotten(&review).contains("r.old"), is_forgotten, "{pattern}");
    }
}

#[test]
fn the_gate_holds_back_edits_that_would_lose_or_double_an_object() {
    let text = plan(CURRENT, &dropped()).to_string();
    let parsed: Plan = serde_json::from_str(&text).unwrap();
    let planned: Vec<_> = parsed.changes().collect();
    let settings = forgetting(CURRENT, "r.a[0]");
    let stored = Stored::new(&planned, &[], &settings.state_beside_log, &settings.rule_ids);
    let import = |id: &str| Edit::Import {
        address: "r.new".into(),
        id: Some(id.into()),
    };
    let occupied = |address: &str| Some(Condition::AddressIsFree(address.into()));

    for (proposed, expected) in [
        (vec![Edit::forgetting("r.a[0]")], None),
        (vec![Edit::forgetting("r.a")], Some(Condition::ForgetIsGiven)),
        (vec![import("elsewhere")], None),
        (
            vec![import("id-of-r.a[1]")],
            Some(Condition::IsAnotherObjectThan("r.a[1]".into())),
        ),
        (vec![import("id-of-r.a[1]"), Edit::forgetting("r.a[1]")], None),
        (
            vec![import("elsewhere"), Edit::forgetting("r.a[1]")],
            Some(Condition::ForgetIsGiven),
        ),
        (vec![Edit::moving("r.a[0]", "r.a[1]")], occupied("r.a[1]")),
        (vec![Edit::moving("module.n", "module.m")], occupied("module.m")),
        (
            vec![Edit::moving("r.a[1]", "r.a[2]"), Edit::moving("r.a[0]", "r.a[1]")],
            None,
        ),
        (
            vec![Edit::moving("r.a[0]", "r.x"), Edit::moving("r.a[0]", "r.y")],
            Some(Condition::IsNotMovedElsewhere("r.a[0]".into())),
        ),
    ] {
        let mut gate = Gate::new(&stored, &settings.dialect, &settings.forget);
        let ruling = gate.judge_blocks(&proposed);
        assert_eq!(ruling.condition(), expected.as_ref(), "{proposed:?}");
        assert_eq!(*ruling.proposed(), hcl::blocks(&proposed, &settings.dialect));
    }
}

#[test]
fn the_deletion_of_a_namespace_is_a_danger() {
    for (address, values, is_danger) in [
        ("kubernetes_namespace.a", json!({}), true),
        ("kubernetes_namespace_v1.a", json!({}), true),
        (
            "kubernetes_manifest.a",
            json!({"manifest": {"kind": "Namespace"}}),
            true,
        ),
        (
            "kubernetes_manifest.a",
            json!({"manifest": {"kind": "ConfigMap"}}),
            false,
        ),
    ] {
        let dangers = review_plan(CURRENT, &[leaves(address, values)]).dangers;
        let is_flagged = dangers.iter().any(|danger| danger.kind() == DangerKind::Irreplaceable);
        assert_eq!(is_flagged, is_danger, "{address}");
    }
}
