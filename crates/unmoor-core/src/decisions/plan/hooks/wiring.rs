//! Dependencies that make a hook wait for something that waits for the hook.

use std::collections::BTreeMap;

use super::{CLUSTER, Cluster, Danger, DangerKind, Hook, Job, danger};
use crate::model::terraform::{
    address,
    plan::{Module, ModuleCall, Stored},
};

const GROUP: &str = "aws_security_group";

/// How a block is wrongly tied to a hook.
#[derive(Clone, Copy)]
enum Tie {
    GroupDependsOnHook,
    HookDependsOnCluster,
}

pub(super) fn depends_on(resource: &Stored, other: &str) -> bool {
    resource.depends_on.mentions(&format!("\"{}\"", address::without_keys(other)))
}

pub(super) fn deadlocks(hook: &Hook, stored: &[&Stored], clusters: &[Cluster], root: &Module) -> Vec<Danger> {
    let block = address::without_keys(&hook.resource.address);
    let mut ties = BTreeMap::new();
    for group in stored.iter().filter(|resource| resource.kind == GROUP && depends_on(resource, &block)) {
        // A group that depends on the cluster is not one that its nodes use.
        if !clusters.iter().any(|cluster| depends_on(group, &cluster.stored.address)) {
            ties.insert(address::without_keys(&group.address), Tie::GroupDependsOnHook);
        }
    }
    if let Some(own) = stored.iter().find(|resource| resource.address == hook.resource.address) {
        for Cluster { stored: cluster, values, .. } in clusters {
            if depends_on(own, &cluster.address) && (hook.job == Job::EniWait || hook.sweeps(values)) {
                ties.insert(address::without_keys(&cluster.address), Tie::HookDependsOnCluster);
            }
        }
    }
    if ties.is_empty() {
        add_written_ties(root, "", &block, &mut ties);
    }
    ties.into_iter().map(|(other, tie)| explain(hook, &block, &other, tie)).collect()
}

fn explain(hook: &Hook, block: &str, other: &str, tie: Tie) -> Danger {
    let (address, why) = match (tie, hook.job) {
        (Tie::GroupDependsOnHook, _) => (
            other,
            format!(
                "It depends on {block}, so it is destroyed before that hook runs, while a leaked ENI holds it until the hook has run. \
                 Pass only subnet_ids through the hook: not vpc_id, and no depends_on."
            ),
        ),
        (Tie::HookDependsOnCluster, Job::Cleanup) => (
            hook.resource.address.as_str(),
            format!(
                "It depends on {other}, so at destroy it waits for a cluster that waits for it. \
                 Give it nothing that refers to the cluster: only the VPC, the node security group, and names from a local."
            ),
        ),
        (Tie::HookDependsOnCluster, _) => (
            hook.resource.address.as_str(),
            format!(
                "It depends on {other}, so at destroy it runs while the cluster lives, and cannot finish. \
                 Give it nothing that refers to the cluster, and make the cluster take its subnet_ids from the hook."
            ),
        ),
    };
    danger(DangerKind::Deadlock, address, why)
}

/// Before the first apply only the configuration shows the wiring, and only what is written in the module blocks.
fn add_written_ties(module: &Module, prefix: &str, hook_block: &str, ties: &mut BTreeMap<String, Tie>) {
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
        let blocks = call.module.declared().keys().map(|block| format!("module.{other}.{block}")).collect();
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
    add_written_ties(&call.module, &format!("{prefix}{this}."), hook_block, ties);
}

fn is_resource_of(kind: &str, block: &str) -> bool {
    block.rsplit('.').nth(1) == Some(kind) && block.rsplit('.').nth(2) != Some("data")
}

/// Whether the call takes a cluster's name from the sibling, or has the cluster in its `network`.
fn takes_cluster_from(call: &ModuleCall, sibling: &str) -> bool {
    let arguments = call.expressions.parse();
    let references = |argument: &str| -> Vec<&str> {
        arguments[argument]["references"].as_array().into_iter().flatten().filter_map(|name| name.as_str()).collect()
    };
    if references("cluster_name").contains(&sibling) || references("cluster_names").contains(&sibling) {
        return true;
    }
    let network = references("network");
    if !sibling.starts_with("module.") {
        return network.contains(&sibling);
    }
    // A reference to one output, such as the node security group, is listed as `module.eks.OUTPUT` and then as `module.eks`.
    let is_output = |name: &str| name.strip_prefix(sibling).is_some_and(|rest| rest.starts_with(['.', '[']));
    (0..network.len()).any(|at| network[at] == sibling && (at == 0 || !is_output(network[at - 1])))
}
