//! Mistakes in the configuration. They destroy nothing, so no pipeline stops for them.

pub(crate) mod subnets;

use crate::context::Context;
use crate::finding::{Cause, Finding, Mistake};
use crate::input::plan::Plan;

/// Those that a plan shows. An ignored key shows only in the sources.
pub(crate) fn in_plan(context: &Context, plan: &Plan) -> Vec<Finding> {
    let mut findings = subnets::cidrs_as_ids(context, plan);
    findings.extend(failed_checks(context, plan));
    findings
}

/// The conditions that stopped the plan, and of the `check` blocks, which only warn, that of placement-check.
fn failed_checks(context: &Context, plan: &Plan) -> Vec<Finding> {
    let mut findings = Vec::new();
    for check in plan.checks.iter().flatten() {
        if check.address.kind == "check" && check.address.name != "placement" {
            continue;
        }
        for instance in check.instances.iter().filter(|instance| !instance.problems.is_empty()) {
            let mut messages: Vec<String> = instance
                .problems
                .iter()
                .map(|problem| problem.message.clone())
                .collect();
            messages.retain(|message| !context.secrets.are_in(message));
            let cause = Cause::Mistake(Mistake::FailedCheck(messages));
            findings.push(Finding::new(cause, [&instance.address.to_display]));
        }
    }
    findings
}
