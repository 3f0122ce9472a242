//! What must be read, beyond the listings, before anything can be deleted.

use std::collections::BTreeSet;

use crate::base::ids;
use crate::base::tags::Tags;
use crate::kinds::load_balancer::LoadBalancer;
use crate::kinds::{marks, proof};
use crate::leaks::{self, Parent};
use crate::snapshot::Network;

pub struct Questions<'a> {
    /// Those whose deletion protection and endpoint services matter.
    pub load_balancers: Vec<&'a LoadBalancer>,
    /// Target groups and Classic load balancers whose targets matter.
    pub pools: Vec<&'a String>,
}

impl<'a> Questions<'a> {
    /// `names` are the clusters in question; `None` means any.
    pub fn about(network: &'a Network, names: Option<&BTreeSet<String>>) -> Self {
        let is_ours =
            |tags: &Tags| proof::of_balancing(tags).is_some_and(|proof| names.is_none_or(|names| proof.is_for(names)));
        let load_balancers: Vec<_> = network
            .load_balancers
            .items()
            .iter()
            .filter(|balancer| is_ours(&balancer.tags))
            .collect();
        let ids: BTreeSet<&String> = load_balancers.iter().map(|balancer| &balancer.id).collect();
        let may_be_target = names.is_none() || load_balancers.iter().any(|balancer| balancer.is_application());

        // Anyone's pool can show that such a node's cluster lives.
        let is_in_question =
            |tags: &Tags| names.is_some_and(|names| marks::owners(tags).any(|name| names.contains(name)));
        let mut nodes = network.instances.items().iter();
        let reads_all = nodes.any(|node| node.may_be_hosted_node() && is_in_question(&node.tags));

        let all_balancers = network.load_balancers.items().iter();
        let mut pools: Vec<&String> = all_balancers
            .filter(|balancer| balancer.is_classic() && (reads_all || ids.contains(&balancer.id)))
            .map(|balancer| &balancer.id)
            .collect();
        for group in network.target_groups.items() {
            let serves_ours = group.load_balancer_arns.iter().any(|arn| ids.contains(arn));
            if reads_all || is_ours(&group.tags) || serves_ours || (group.targets_balancer && may_be_target) {
                pools.push(&group.arn);
            }
        }
        Self { load_balancers, pools }
    }
}

/// Instances that ENIs or targets name but the VPC's listing lacks. One that is ending may have left its VPC.
pub fn unlisted_instances(network: &Network) -> BTreeSet<String> {
    let mut ids = BTreeSet::new();
    for eni in network.enis.items() {
        ids.extend(eni.instance_id.clone());
        if eni.detached
            && let Some(Parent::Instance(id)) = leaks::parent(eni)
        {
            ids.insert(id);
        }
    }
    let targets = network
        .targets
        .known()
        .into_iter()
        .flat_map(|pools| pools.values().flatten());
    ids.extend(
        targets
            .filter(|target| target.id.starts_with("i-"))
            .map(|target| target.id.clone()),
    );
    for instance in network.instances.items() {
        ids.remove(&instance.id);
    }
    ids
}

/// The other clusters that have a target group behind a load balancer of these. Whether they live must be known.
pub fn rivals_behind_balancers(network: &Network, names: &BTreeSet<String>) -> BTreeSet<String> {
    let mut own = BTreeSet::new();
    for balancer in network.load_balancers.items() {
        if balancer.proof().is_some_and(|proof| proof.is_for(names)) {
            own.insert(&balancer.id);
        }
    }
    let mut rivals = BTreeSet::new();
    for group in network.target_groups.items() {
        if group.load_balancer_arns.iter().any(|arn| own.contains(arn)) {
            rivals.extend(marks::claims(&group.tags).into_iter().map(str::to_owned));
        }
    }
    rivals.retain(|name| !names.contains(name) && ids::name(name).is_ok());
    rivals
}
