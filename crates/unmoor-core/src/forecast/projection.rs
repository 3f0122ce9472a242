//! The account as a destroy will leave it to the hooks.

use std::collections::BTreeSet;

use super::stack::{CLUSTER, Stack};
use crate::base::fact::Fact;
use crate::eni_owner::{Owner, OwnerKind};
use crate::guard::Keep;
use crate::holds::Holds;
use crate::kinds::eni::Eni;
use crate::kinds::instance::{Instance, InstanceState};
use crate::kinds::marks;
use crate::kinds::object::ObjectKind;
use crate::kinds::security_group::Reference;
use crate::kinds::target_group::Target;
use crate::snapshot::{Located, Network, Snapshot};
use crate::terraform::state::StateResource;

pub(super) struct Projection<'a> {
    /// Terraform has deleted its nodes, databases and the like. The clusters still live.
    pub without_nodes: Snapshot,
    /// Then it has deleted its clusters too. The network is still there.
    pub without_clusters: Snapshot,
    /// The ENIs that were left out on a presumption, each with its owner and the resource that it fits.
    pub presumed: Vec<(&'a Eni, Owner, &'a StateResource)>,
}

impl<'a> Projection<'a> {
    pub fn of(stack: &'a Stack, snapshot: &'a Snapshot) -> Self {
        let mut presumed = Vec::new();
        let mut without_nodes = snapshot.clone();
        for network in snapshot.networks.values().flatten() {
            let mut later = network.clone();
            end_instances(stack, &mut later.instances);
            let mut gone = BTreeSet::new();
            for eni in network.enis.items().iter().filter(|eni| eni.instance_id.is_none()) {
                let owner = owner_of(eni, network);
                if owner.kind == OwnerKind::Eks {
                    continue;
                }
                if stack.takes_eni(eni, &owner, &snapshot.region) {
                    gone.insert(eni.id.clone());
                } else if let Some(resource) = stack.presumed_owner(eni, &owner) {
                    gone.insert(eni.id.clone());
                    presumed.push((eni, owner, resource));
                }
            }
            release_enis(stack, &mut later, &mut gone);
            forget_targets(network, &mut later, &gone);
            delete_balancers(stack, &mut later);
            revoke_rules(stack, &mut later);
            without_nodes.networks.insert(network.id.clone(), Some(later));
        }
        end_instances(stack, &mut without_nodes.outside_vpc.instances);

        // Other zones hold nothing of this state's, and are read only to check `keep`.
        let mut records = BTreeSet::from_iter(snapshot.outside_vpc.dns_records.items());
        for located in snapshot.subjects.values().filter_map(Fact::known).flatten() {
            if let Located::HostedZone(own) = located {
                records.extend(own);
            }
        }
        without_nodes.outside_vpc.dns_records = Fact::Known(records.into_iter().cloned().collect());
        mark_volumes(&mut without_nodes);

        Self {
            without_clusters: without_clusters(stack, without_nodes.clone()),
            without_nodes,
            presumed,
        }
    }
}

pub(super) fn owner_of(eni: &Eni, network: &Network) -> Owner {
    match network.endpoints.known() {
        Some(endpoints) => Owner::of(eni, endpoints),
        None => Owner::roughly(eni),
    }
}

/// A listing that was not read stays so.
fn items_mut<T>(listing: &mut Fact<Vec<T>>) -> &mut [T] {
    match listing {
        Fact::Known(items) => items,
        Fact::Unknown(_) => &mut [],
    }
}

fn retain<T>(listing: &mut Fact<Vec<T>>, stays: impl FnMut(&T) -> bool) {
    if let Fact::Known(items) = listing {
        items.retain(stays);
    }
}

fn end_instances(stack: &Stack, instances: &mut Fact<Vec<Instance>>) {
    for instance in items_mut(instances) {
        if instance.state == InstanceState::ShuttingDown || stack.takes_instance(instance) {
            instance.state = InstanceState::Terminated;
        }
    }
}

/// As a cleanup that deletes volumes does while the cluster lives. The nodes' end then detaches them.
fn mark_volumes(snapshot: &mut Snapshot) {
    for (cluster, contents) in &snapshot.cluster_contents {
        let persistent_volumes = contents.objects_of(ObjectKind::PersistentVolume).unwrap_or_default();
        let retained = Keep::default().retained_volumes(persistent_volumes);
        for volume in items_mut(&mut snapshot.outside_vpc.volumes) {
            if retained.get(&volume.id) == Some(&false) {
                let marks = [
                    (marks::DELETE_WITH_CLUSTER, cluster),
                    (marks::MARKED_VOLUME, &volume.id),
                ];
                let marks = marks.map(|(key, value)| (key.to_owned(), value.clone()));
                volume.tags.0.extend(marks);
                volume.detached = true;
            }
        }
    }
}

/// An instance that ends takes its ENIs along, but for those that it only detaches. Those are the ones that leak.
fn release_enis(stack: &Stack, network: &mut Network, gone: &mut BTreeSet<String>) {
    let instances = network.instances.items().iter();
    let ended: BTreeSet<&String> = instances
        .filter(|instance| instance.state == InstanceState::Terminated)
        .map(|instance| &instance.id)
        .collect();
    for eni in items_mut(&mut network.enis) {
        if !eni.instance_id.as_ref().is_some_and(|id| ended.contains(id)) {
            continue;
        }
        if eni.outlives_instance && !eni.is_service_managed() && stack.find(&eni.id).is_none() {
            eni.instance_id = None;
            eni.outlives_instance = false;
            eni.detached = true;
        } else {
            gone.insert(eni.id.clone());
        }
    }
    retain(&mut network.enis, |eni| !gone.contains(&eni.id));
}

/// A pod that has gone fails its health checks. Left as healthy, its address would make the sweep refuse.
fn forget_targets(now: &Network, later: &mut Network, gone_enis: &BTreeSet<String>) {
    let holds = Holds::of(now);
    let has_gone = |target: &Target| {
        let eni = target.id.parse().ok().and_then(|address| holds.eni_at(address));
        eni.is_some_and(|eni| gone_enis.contains(&eni.id))
    };
    if let Fact::Known(pools) = &mut later.targets {
        for targets in pools.values_mut() {
            targets.retain(|target| !has_gone(target));
        }
    }
}

/// One that waits for a hook is still there when the hook runs, and may hold a load balancer of the cluster's.
fn delete_balancers(stack: &Stack, network: &mut Network) {
    let goes_first = |id: &str| {
        let resource = stack.find(id);
        resource.is_some_and(|resource| !stack.hooks().any(|(hook, _)| hook.goes_before(resource)))
    };
    retain(&mut network.load_balancers, |balancer| {
        balancer.is_classic() || !goes_first(&balancer.id)
    });
    retain(&mut network.target_groups, |group| !goes_first(&group.arn));
    retain(&mut network.endpoint_services, |service| !goes_first(&service.id));
}

fn revoke_rules(stack: &Stack, network: &mut Network) {
    let goes_first = |rule: &Reference| {
        let precedes_cluster = |group: &StateResource| stack.of_kind(CLUSTER).any(|cluster| group.goes_before(cluster));
        stack.has_rule(rule) || stack.find(&rule.holder).is_some_and(precedes_cluster)
    };
    for group in items_mut(&mut network.security_groups) {
        group.references.retain(|rule| !goes_first(rule));
    }
}

fn without_clusters(stack: &Stack, mut snapshot: Snapshot) -> Snapshot {
    for (name, cluster) in &mut snapshot.clusters {
        if stack.has_cluster(name) && cluster.known().is_some() {
            *cluster = Fact::Known(None);
        }
    }
    // A detached one is no longer EKS's to delete.
    let is_control_plane = |eni: &Eni| {
        let owner = Owner::roughly(eni);
        owner.kind == OwnerKind::Eks && !eni.detached && owner.id.is_some_and(|name| stack.has_cluster(&name))
    };
    for network in snapshot.networks.values_mut().flatten() {
        retain(&mut network.enis, |eni| !is_control_plane(eni));
    }
    snapshot
}
