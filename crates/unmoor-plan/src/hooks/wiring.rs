//! Dependencies that make a hook wait for something that waits for the hook.

use std::collections::BTreeMap;

use unmoor_core::terraform::address;

use super::resources::{CLUSTER, Cluster, Hook, HookKind, depends_on};
use crate::danger::{Danger, Hazard};
use crate::input::plan::{Module, ModuleCall, StateResource};

const GROUP: &str = "aws_security_group";

/// How a block is wrongly tied to a hook.
#[derive(Clone, Copy)]
enum Tie {
    GroupDependsOnHook,
    HookDependsOnCluster,
}

pub(super) fn deadlocks(hook: &Hook, stored: &[&StateResource], clusters: &[Cluster], root: &Module) -> Vec<Danger> {
    let block = address::without_keys(hook.address);
    let mut ties = BTreeMap::new();
    for group in stored
        .iter()
        .filter(|resource| resource.resource_type == GROUP && depends_on(resource, &block))
    {
        // A group that depends on the cluster is not one that its nodes use.
        if !clusters
            .iter()
            .any(|cluster| depends_on(group, &cluster.resource.address))
        {
            ties.insert(address::without_keys(&group.address), Tie::GroupDependsOnHook);
        }
    }
    if let Some(own) = stored.iter().find(|resource| resource.address == hook.address) {
        for Cluster {
            resource: cluster,
            values,
            ..
        } in clusters
        {
            if depends_on(own, &cluster.address) && (hook.kind == HookKind::EniWait || hook.cleans_up_after(values)) {
                ties.insert(address::without_keys(&cluster.address), Tie::HookDependsOnCluster);
            }
        }
    }
    if ties.is_empty() {
        add_configured_ties(root, "", &block, &mut ties);
    }
    ties.into_iter()
        .map(|(other, tie)| explain(hook, &block, other, tie))
        .collect()
}

fn explain(hook: &Hook, hook_block: &str, other: String, tie: Tie) -> Danger {
    match tie {
        Tie::GroupDependsOnHook => Danger::new(
            &other,
            Hazard::GroupDependsOnHook {
                hook: hook_block.into(),
            },
        ),
        Tie::HookDependsOnCluster if hook.kind == HookKind::Cleanup => {
            Danger::new(hook.address, Hazard::CleanupDependsOnCluster { cluster: other })
        }
        Tie::HookDependsOnCluster => Danger::new(hook.address, Hazard::EniWaitDependsOnCluster { cluster: other }),
    }
}

/// Before the first apply only the configuration shows the wiring, and only what is written in the module blocks.
fn add_configured_ties(module: &Module, prefix: &str, hook_block: &str, ties: &mut BTreeMap<String, Tie>) {
    let mut calls = module.module_calls.iter();
    let Some((name, call)) = calls.find(|(name, _)| hook_block.starts_with(&format!("{prefix}module.{name}."))) else {
        return;
    };
    let this = format!("module.{name}");
    // Each sibling, its depends_on, and the resource blocks that it stands for.
    let mut siblings = Vec::new();
    for block in &module.resources {
        siblings.push((block.address.clone(), &block.depends_on, vec![block.address.clone()]));
    }
    for (other, call) in module.module_calls.iter().filter(|(other, _)| *other != name) {
        let blocks = call
            .module
            .declared()
            .keys()
            .map(|block| format!("module.{other}.{block}"))
            .collect();
        siblings.push((format!("module.{other}"), &call.depends_on, blocks));
    }
    for (sibling, depends_on, blocks) in siblings {
        let follows_hook = depends_on.iter().any(|other| address::without_keys(other) == this);
        let precedes_hook = call.depends_on.contains(&sibling) || takes_cluster_from(call, &sibling);
        for block in blocks {
            if follows_hook && is_resource_of(GROUP, &block) {
                ties.insert(format!("{prefix}{block}"), Tie::GroupDependsOnHook);
            } else if precedes_hook && is_resource_of(CLUSTER, &block) {
                ties.insert(format!("{prefix}{block}"), Tie::HookDependsOnCluster);
            }
        }
    }
    add_configured_ties(&call.module, &format!("{prefix}{this}."), hook_block, ties);
}

fn is_resource_of(resource_type: &str, block: &str) -> bool {
    block.rsplit('.').nth(1) == Some(resource_type) && block.rsplit('.').nth(2) != Some("data")
}

/// Whether the call takes a cluster's name from the sibling, or has the cluster in its `network`.
fn takes_cluster_from(call: &ModuleCall, sibling: &str) -> bool {
    let arguments = call.expressions.parse();
    let references = |argument: &str| -> Vec<&str> {
        arguments[argument]["references"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|name| name.as_str())
            .collect()
    };
    if references("cluster_name").contains(&sibling) || references("cluster_names").contains(&sibling) {
        return true;
    }
    let network = references("network");
    if !sibling.starts_with("module.") {
        return network.contains(&sibling);
    }
    // A reference to one output, such as the node security group, is listed as `module.eks.OUTPUT`
    // and then as `module.eks`. Only a `module.eks` that follows no output means the whole module.
    let is_output = |name: &str| {
        name.strip_prefix(sibling)
            .is_some_and(|rest| rest.starts_with(['.', '[']))
    };
    (0..network.len()).any(|at| network[at] == sibling && (at == 0 || !is_output(network[at - 1])))
}
