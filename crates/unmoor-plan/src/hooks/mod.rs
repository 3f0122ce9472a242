//! unmoor's own hooks: those that would fire at the wrong time, fail to fire, or deadlock.

mod by_hand;
mod firing;
mod resources;
mod wiring;

use std::collections::HashSet;

use self::resources::{CLUSTER, Cluster, Hook, HookKind};
use crate::context::Context;
use crate::danger::Danger;
use crate::input::plan::{Plan, ResourceChange};

pub fn judge(context: &Context, plan: &Plan, planned: &[&ResourceChange]) -> Vec<Danger> {
    let mut state = plan.state_resources();
    state.retain(|resource| resource.mode == "managed");
    let tainted = state
        .iter()
        .filter(|resource| resource.tainted)
        .map(|resource| resource.address.as_str())
        .collect();
    let mut hooks: Vec<Hook> = planned
        .iter()
        .filter_map(|resource| Hook::of(context, resource, &tainted))
        .collect();
    let mentioned: HashSet<&str> = plan
        .changes()
        .flat_map(|change| [change.address.as_str(), change.address_in_state()])
        .collect();
    let untargeted = state
        .iter()
        .filter(|resource| !mentioned.contains(resource.address.as_str()));
    hooks.extend(untargeted.filter_map(|resource| Hook::untargeted(resource)));
    let destroyed: Vec<&ResourceChange> = planned.iter().copied().filter(|change| change.destroys()).collect();
    let mut clusters = Vec::new();
    for resource in state.iter().filter(|resource| resource.resource_type == CLUSTER) {
        let is_destroyed = destroyed.iter().any(|change| change.address == resource.address);
        clusters.push(Cluster {
            resource,
            values: resource.values.parse(),
            is_destroyed,
        });
    }

    let mut dangers = Vec::new();
    let stack = firing::Stack {
        hooks: &hooks,
        clusters: &clusters,
        state: &state,
        planned,
    };
    for hook in hooks
        .iter()
        .filter(|hook| hook.skip_reason.is_none() && hook.is_enabled())
    {
        for hazard in stack.hazards_of_firing(hook) {
            dangers.push(Danger::new(hook.address, hazard));
        }
    }
    dangers.extend(
        destroyed
            .iter()
            .filter_map(|change| by_hand::goes_without_hook(context, change, &hooks)),
    );
    for hook in hooks
        .iter()
        .filter(|hook| hook.kind != HookKind::PreDestroy && hook.is_enabled())
    {
        dangers.extend(wiring::deadlocks(
            hook,
            &state,
            &clusters,
            &plan.configuration.root_module,
        ));
    }
    dangers
}
