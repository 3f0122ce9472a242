//! Mistakes that a plan shows, and the advice for a node group that is put in its zone.

use serde_json::{Value, json};

use super::documents::{CURRENT, change, create, leaves, plan, review_json, review_plan};
use crate::Verdict::{Pass, Stop};
use crate::finding::{Advice, Cause, Mistake, Shown};
use crate::{FailOn, Review, Status};

fn mistakes(review: &Review) -> Vec<Mistake> {
    let mut mistakes = Vec::new();
    for finding in &review.findings {
        if let Cause::Mistake(mistake) = &finding.cause {
            mistakes.push(mistake.clone());
        }
    }
    mistakes
}

#[test]
fn a_cidr_block_is_reported_only_where_aws_takes_a_subnet_id() {
    let cidr = "10.0.1.0/24";
    for (kind, values, expected) in [
        ("aws_instance", json!({"subnet_id": cidr}), Some("subnet_id")),
        ("aws_instance", json!({"subnet_id": "2001:db8::/64"}), Some("subnet_id")),
        (
            "aws_eks_node_group",
            json!({"subnet_ids": ["subnet-1", cidr]}),
            Some("subnet_ids"),
        ),
        (
            "aws_eks_cluster",
            json!({"vpc_config": [{"subnet_ids": [cidr]}]}),
            Some("vpc_config[0].subnet_ids"),
        ),
        (
            "aws_autoscaling_group",
            json!({"vpc_zone_identifier": [cidr]}),
            Some("vpc_zone_identifier"),
        ),
        ("aws_lb", json!({"subnets": [cidr]}), Some("subnets")),
        (
            "aws_instance",
            json!({"subnet_id": "subnet-1", "tags": {"subnet_id": cidr}}),
            None,
        ),
        ("aws_eks_node_group", json!({"subnet_ids": ["subnet-1", null]}), None),
        ("aws_other", json!({"subnets": [cidr]}), None),
        ("terraform_data", json!({"input": [{"subnet_id": cidr}]}), None),
    ] {
        let review = review_plan(CURRENT, &[create(&format!("{kind}.this"), values.clone())]);
        let found = match mistakes(&review).pop() {
            Some(Mistake::CidrAsSubnetId { attribute, .. }) => Some(attribute),
            _ => None,
        };
        assert_eq!(found.as_deref(), expected, "{kind} {values}");
    }
}

#[test]
fn a_sensitive_cidr_block_is_not_shown() {
    let mut instance = create("aws_instance.this", json!({"subnet_id": "10.0.1.0/24"}));
    instance["change"]["after_sensitive"] = json!({"subnet_id": true});
    let hidden = Mistake::CidrAsSubnetId {
        attribute: "subnet_id".into(),
        value: Shown::Sensitive,
    };
    assert_eq!(mistakes(&review_plan(CURRENT, &[instance])), [hidden]);
}

#[test]
fn a_mistake_neither_stops_a_pipeline_nor_hides_what_does() {
    let mistaken = || create("aws_instance.this", json!({"subnet_id": "10.0.1.0/24"}));
    let mut targeted = plan(CURRENT, &[mistaken()]);
    targeted["complete"] = json!(false);
    let drops_role = plan(CURRENT, &[mistaken(), leaves("aws_iam_role.ci", json!({}))]);

    for (document, status, verdict) in [
        (plan(CURRENT, &[mistaken()]), Status::Found, Pass),
        (drops_role, Status::Found, Stop),
        (targeted, Status::Incomplete, Stop),
    ] {
        let review = review_json(CURRENT, &document, "");
        assert_eq!((review.status(), review.verdict(FailOn::Any)), (status, verdict));
    }
}

#[test]
fn the_message_of_a_failed_condition_or_of_the_placement_check_is_passed_on() {
    for (kind, name, is_passed_on, verdict) in [
        ("check", "placement", true, Pass),
        ("check", "certificate", false, Pass),
        ("resource", "demands", true, Stop),
    ] {
        let mut document = plan(CURRENT, &[]);
        document["checks"] = json!([{
            "address": {"kind": kind, "name": name},
            "status": "fail",
            "instances": [
                {"address": {"to_display": "fine"}},
                {"address": {"to_display": name}, "problems": [{"message": "apps is in two zones"}]},
            ],
        }]);
        let review = review_json(CURRENT, &document, "");
        let expected = is_passed_on.then(|| Mistake::FailedCheck(vec!["apps is in two zones".into()]));
        assert_eq!(mistakes(&review), Vec::from_iter(expected), "{name}");
        assert_eq!(review.verdict(FailOn::Any), verdict, "{name}");
    }
}

fn advice_for(kind: &str, old: &[&str], new: Value) -> Vec<Advice> {
    let mut replaced = change(
        &format!("{kind}.apps"),
        &["create", "delete"],
        Some("replace_because_cannot_update"),
        json!({"subnet_ids": old}),
        json!({"subnet_ids": new}),
    );
    replaced["change"]["replace_paths"] = json!([["subnet_ids"]]);
    review_plan(CURRENT, &[replaced]).findings.remove(0).advice
}

#[test]
fn only_a_node_group_that_keeps_some_of_its_subnets_is_not_told_to_restore_them() {
    for (kind, new, is_narrowed) in [
        ("aws_eks_node_group", json!(["a"]), true),
        ("aws_eks_node_group", json!(["a", "b", "c"]), false),
        ("aws_eks_node_group", json!(["c"]), false),
        ("aws_eks_node_group", json!([null]), false),
        ("aws_eks_fargate_profile", json!(["a"]), false),
    ] {
        let advice = advice_for(kind, &["a", "b"], new);
        let restores = advice.iter().any(|one| matches!(one, Advice::RestoreValue { .. }));
        assert_eq!(advice == [Advice::AcceptFewerSubnets], is_narrowed, "{advice:?}");
        assert_eq!(restores, !is_narrowed, "{advice:?}");
    }
}
