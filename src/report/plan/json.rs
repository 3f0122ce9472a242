//! A review as one JSON document.

use serde_json::{Value, json};
use unmoor_plan::Review;
use unmoor_plan::danger::Danger;
use unmoor_plan::finding::Finding;

use super::{advice, blocks, causes, dangers};
use crate::report::commands;

pub fn json(review: &Review) -> Value {
    let findings: Vec<Value> = review.findings.iter().map(finding_json).collect();
    let dangers: Vec<Value> = review.dangers.iter().map(danger_json).collect();
    json!({"status": review.status(), "checked": review.checked, "findings": findings, "dangers": dangers})
}

fn finding_json(finding: &Finding) -> Value {
    let paragraphs: Vec<String> = finding.advice.iter().map(advice::paragraph).collect();
    json!({
        "kind": finding.kind,
        "addresses": finding.addresses,
        "why": causes::why(&finding.cause),
        "advice": paragraphs,
        "hcl": finding.hcl(),
        "commands": blocks::commands_to_show(finding),
    })
}

fn danger_json(danger: &Danger) -> Value {
    let commands: Vec<String> = danger.commands.iter().map(commands::of_plan).collect();
    json!({"kind": danger.kind(), "address": danger.address, "why": dangers::why(&danger.hazard), "commands": commands})
}
