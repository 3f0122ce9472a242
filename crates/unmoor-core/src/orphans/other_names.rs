//! Leftovers under a name that need not be an EKS cluster's, so that EKS cannot say whether it is dead.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::{Orphan, PricedLeftover, Query};
use crate::base::ids;
use crate::guard::liveness::{Census, Doubt};
use crate::guard::{Guard, Keep, Mandate};
use crate::kinds::instance::InstanceState;
use crate::kinds::proof::{Maker, Proof};
use crate::kinds::{Resource, ResourceKind};
use crate::leaks;
use crate::snapshot::{Network, Snapshot};
use crate::teardown::{Entry, Reason};

/// Its value is Cilium's own name for the cluster. As a claim it would make a rival of every cluster that has two names.
const CILIUM_CLUSTER: &str = "io.cilium/cluster-name";

/// A resource with its proof and its price.
type Proved<'a> = (Resource<'a>, Proof, Option<f64>);
type ByName = BTreeMap<String, Vec<PricedLeftover>>;

/// Adds them to the region's other orphans, as doubtful.
pub(super) fn add(orphans: &mut Vec<Orphan>, snapshot: &Snapshot, query: &Query, keep: &Keep) {
    let of_cilium = with_ciliums_names(orphans, snapshot, keep);
    let with_dots = with_dotted_names(snapshot, keep);
    for (by_name, doubt) in [(with_dots, Doubt::NotAnEksName), (of_cilium, Doubt::OnlyCiliumsName)] {
        for (name, leftovers) in by_name {
            if let Some(known) = orphans.iter_mut().find(|orphan| orphan.name == name) {
                known.leftovers.extend(leftovers);
                continue;
            }
            let orphan = Orphan {
                name,
                region: snapshot.region.clone(),
                leftovers,
                doubt: Some(doubt.clone()),
            };
            if query.admits(&orphan.name, orphan.age()) {
                orphans.push(orphan);
            }
        }
    }
}

/// As kOps has them, such as `shop.k8s.local`.
fn is_dotted(name: &str) -> bool {
    let plain = name.replace('.', "-");
    name.contains('.') && ids::name(&plain).is_ok_and(|valid| valid == plain)
}

fn with_dotted_names(snapshot: &Snapshot, keep: &Keep) -> ByName {
    let outside_vpc: Vec<Proved> = snapshot
        .leftovers()
        .into_iter()
        .map(|leftover| (leftover.resource, leftover.proof, leftover.monthly_price))
        .collect();
    let mut places = vec![(None, outside_vpc)];
    for network in snapshot.networks.values().flatten() {
        places.push((Some(network), proved_in(network, &snapshot.account)));
    }

    let mut by_name = ByName::new();
    for (network, mut proved) in places {
        // What has another name too is listed under that one, or is a live cluster's.
        proved.retain(|(_, proof, _)| matches!(&proof.clusters[..], [name] if is_dotted(name)));
        for (proof, leftover) in priced(proved, network, snapshot, keep) {
            by_name.entry(proof.clusters.concat()).or_default().push(leftover);
        }
    }
    by_name
}

fn proved_in<'a>(network: &'a Network, account: &str) -> Vec<Proved<'a>> {
    let mut proved = Vec::new();
    let mut add = |resource: Resource<'a>, proof: Option<Proof>, monthly: Option<f64>| {
        if let Some(proof) = proof {
            proved.push((resource, proof, monthly));
        }
    };
    for balancer in network.load_balancers.items() {
        add(balancer.into(), balancer.proof(), balancer.monthly_price());
    }
    for group in network.target_groups.items() {
        add(group.into(), group.proof(), Some(0.0));
    }
    for group in network.security_groups.items() {
        add(group.into(), group.proof(), Some(0.0));
    }
    for instance in network.instances.items() {
        if instance.vpc_id == network.id && instance.state != InstanceState::Terminated {
            add(instance.into(), instance.proof(), instance.monthly_price());
        }
    }
    let instance = |id: &str| network.instances.items().iter().find(|instance| instance.id == id);
    for eni in network.enis.items() {
        add(
            eni.into(),
            leaks::abandonment(eni, account, instance, |_| false),
            Some(0.0),
        );
    }
    proved
}

/// Cilium's leaked ENIs in a VPC in which no cluster runs, and that no other name has brought to light.
fn with_ciliums_names(orphans: &[Orphan], snapshot: &Snapshot, keep: &Keep) -> ByName {
    let leftovers = orphans.iter().flat_map(|orphan| &orphan.leftovers);
    let listed: BTreeSet<&str> = leftovers.map(|leftover| leftover.entry.id.as_str()).collect();
    let mut by_name = ByName::new();
    for network in snapshot.networks.values().flatten() {
        let mut proved = proved_in(network, &snapshot.account);
        proved.retain(|(resource, proof, _)| proof.maker == Maker::Cilium && !listed.contains(resource.id));
        if proved.is_empty() || Census::of(network).running().next().is_some() {
            continue;
        }
        for (resource, proof, _) in &mut proved {
            let name = resource.tags.get(CILIUM_CLUSTER).unwrap_or_default();
            proof.clusters = Vec::from_iter(ids::name(name).ok());
        }
        for (proof, leftover) in priced(proved, Some(network), snapshot, keep) {
            if let Some(name) = proof.cluster() {
                by_name.entry(name.into()).or_default().push(leftover);
            }
        }
    }
    by_name
}

/// Without what must stay, and what may be in use for all that was read.
fn priced(
    proved: Vec<Proved>,
    network: Option<&Network>,
    snapshot: &Snapshot,
    keep: &Keep,
) -> Vec<(Proof, PricedLeftover)> {
    if proved.is_empty() {
        return Vec::new();
    }
    let advice = Mandate::Advice {
        doomed: BTreeSet::new(),
    };
    let guard = Guard::new(snapshot, network, keep, advice);
    let mut all = Vec::new();
    for (resource, proof, monthly) in proved {
        // If the instances were not listed, every ENI's node would seem to be gone.
        let is_unchecked = resource.kind == ResourceKind::Eni && snapshot.outside_vpc.instances.known().is_none();
        if is_unchecked || guard.must_outlive(&resource) {
            continue;
        }
        let leftover = PricedLeftover {
            entry: Entry::new(resource.kind, resource.id, Reason::Proved(proof.clone())),
            vpc_id: resource.vpc_id.map(str::to_owned),
            age: resource
                .created
                .map(|created| Duration::from_millis(snapshot.taken.saturating_sub(created))),
            monthly,
        };
        all.push((proof, leftover));
    }
    all
}
