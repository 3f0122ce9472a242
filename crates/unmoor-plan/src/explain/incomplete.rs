//! Plans that do not show every change.

use std::collections::{BTreeSet, HashSet};

use unmoor_core::terraform::address;

use crate::dialect::Dialect;
use crate::finding::{Advice, Cause, Finding, Omission};
use crate::input::plan::{Action, Change, Plan, ResourceChange};

/// Objects of the state that the plan says nothing about, as deletions. A whole plan lists even no-ops.
pub fn omitted_objects<'a>(plan: &Plan<'a>) -> Vec<ResourceChange<'a>> {
    let listed: HashSet<&str> = plan
        .changes()
        .flat_map(|change| [change.address.as_str(), change.address_in_state()])
        .collect();
    let mut omitted = Vec::new();
    for resource in plan.state_resources() {
        let is_current = resource.mode == "managed" && resource.deposed_key.is_none();
        if !is_current || listed.contains(resource.address.as_str()) || !address::is_valid(&resource.address) {
            continue;
        }
        omitted.push(ResourceChange {
            address: resource.address.clone(),
            resource_type: resource.resource_type.clone(),
            name: resource.name.clone(),
            provider_name: resource.provider_name.clone(),
            change: Change {
                actions: vec![Action::Delete],
                before: resource.values,
                before_sensitive: resource.sensitive_values,
                ..Change::default()
            },
            ..ResourceChange::default()
        });
    }
    omitted
}

/// `unseen` are the objects that the plan omits, and `blocked` those that `prevent_destroy` stopped it for.
pub fn explain(dialect: &Dialect, unseen: &BTreeSet<&String>, blocked: &BTreeSet<String>, errored: bool) -> Finding {
    let omits_blocked = !dialect.since(6);
    let omission = if unseen.is_empty() {
        if errored {
            Omission::Errored
        } else {
            Omission::MarkedIncomplete
        }
    } else if omits_blocked {
        Omission::BlockedOrUntargeted
    } else {
        Omission::UnreachedOrUntargeted
    };
    let mut finding = Finding::new(Cause::Incomplete(omission), unseen.iter().copied());
    for address in blocked.iter().filter(|address| unseen.contains(address)) {
        finding.advice.push(Advice::BlockedWithoutValues(address.clone()));
    }
    if omission == Omission::BlockedOrUntargeted && blocked.is_empty() {
        finding.advice.push(Advice::PassErrors);
    }
    if omits_blocked || !blocked.is_empty() {
        finding.advise(Advice::LiftPreventDestroy)
    } else {
        finding.advise(Advice::MakeWholePlan)
    }
}
