//! The load balancers, target groups and security groups behind terminating Services, Ingresses and Gateways.

use std::collections::{BTreeMap, BTreeSet};

use super::AwsSide;
use crate::kinds::load_balancer::plain_host;
use crate::kinds::object::{Object, ObjectKind};
use crate::kinds::proof::{self, Source};
use crate::objects::{self, release};
use crate::snapshot::{ClusterContents, Network};
use crate::teardown::{Entry, Teardown};

/// The object that each of the cluster's load balancers and target groups was made for, by ID.
fn sources<'a>(network: &'a Network, names: &BTreeSet<String>) -> BTreeMap<&'a str, Source> {
    let balancers = network
        .load_balancers
        .items()
        .iter()
        .map(|balancer| (balancer.id.as_str(), &balancer.tags));
    let groups = network
        .target_groups
        .items()
        .iter()
        .map(|group| (group.arn.as_str(), &group.tags));
    let proved = balancers
        .chain(groups)
        .filter_map(|(id, tags)| Some((id, proof::of_balancing(tags)?)));
    proved
        .filter(|(_, proof)| proof.is_for(names))
        .filter_map(|(id, proof)| Some((id, proof.source?)))
        .collect()
}

/// The sources whose resources may go: an overdue or released object stands for each, and no live one does.
pub(super) fn abandoned_sources(
    overdue: &[&Object],
    unfinished: &BTreeSet<Source>,
    contents: &ClusterContents,
    network: &Network,
    names: &BTreeSet<String>,
) -> BTreeSet<Source> {
    if contents.objects_of(ObjectKind::TargetGroupBinding).is_err() {
        return BTreeSet::new();
    }
    let by_id = sources(network, names);
    let of_groups = network
        .security_groups
        .items()
        .iter()
        .filter_map(|group| group.proof()?.source);
    let mut abandoned: BTreeSet<Source> = by_id.values().cloned().chain(of_groups).collect();
    abandoned.retain(|source| {
        let members = match contents.objects_of(source.kind) {
            Ok(all) => all
                .iter()
                .filter(|object| objects::is_source(object, source))
                .collect::<Vec<_>>(),
            Err(_) => return false,
        };
        // The Ingresses of a group share one load balancer, so deleting it for one member would take down the rest. And
        // Argo CD may have put a deleted object back under its name, to use the same load balancer.
        let has_live_member = members.iter().any(|member| !member.deleting);
        let is_overdue = overdue.iter().any(|object| objects::is_source(object, source));
        !has_live_member && (is_overdue || (members.is_empty() && unfinished.contains(source)))
    });
    for id in used_by_live_objects(contents, network) {
        if let Some(source) = by_id.get(id) {
            abandoned.remove(source);
        }
    }
    abandoned
}

/// The load balancers and target groups that live objects use, whatever their tags say.
fn used_by_live_objects<'a>(contents: &'a ClusterContents, network: &'a Network) -> Vec<&'a str> {
    let mut ids = Vec::new();
    let mut hosts = BTreeSet::new();
    for object in contents.all_objects().into_iter().filter(|object| !object.deleting) {
        if object.kind == ObjectKind::TargetGroupBinding {
            // The controller's own bindings are part of their Ingress or Service, and would have gone with it.
            if !release::is_controllers_own(object) {
                ids.extend(object.text("/spec/targetGroupARN"));
            }
        } else if release::has_controllers_finalizer(object) {
            // The finalizer tells a real user from an Ingress of nginx, which only repeats the address of nginx's
            // Service, and would otherwise keep that Service's load balancer for good.
            hosts.extend(object.hostnames().map(plain_host));
        }
    }
    for balancer in network.load_balancers.items() {
        if hosts.contains(&plain_host(&balancer.dns_name)) {
            ids.push(&balancer.id);
        }
    }
    ids
}

/// What a plan does with each source's load balancers and target groups.
#[derive(Default)]
pub(super) struct BalancerStates {
    pending: BTreeSet<Source>,
    refused: BTreeSet<Source>,
    /// The load balancers that stay, each with its source and its host name.
    left: Vec<(Option<Source>, String, Entry)>,
}

impl BalancerStates {
    pub fn of(network: &Network, names: &BTreeSet<String>, teardown: &Teardown) -> Self {
        let by_id = sources(network, names);
        let source_of = |id: &String| by_id.get(id.as_str()).cloned();
        let entries: BTreeMap<&String, &Entry> = teardown.left.iter().map(|entry| (&entry.id, entry)).collect();
        let left = network.load_balancers.items().iter().filter_map(|balancer| {
            Some((
                source_of(&balancer.id),
                plain_host(&balancer.dns_name),
                (*entries.get(&balancer.id)?).clone(),
            ))
        });
        Self {
            pending: teardown
                .delete
                .iter()
                .filter_map(|deletion| source_of(&deletion.id))
                .collect(),
            refused: teardown
                .halts()
                .chain(&teardown.failed)
                .filter_map(|entry| source_of(&entry.id))
                .collect(),
            left: left.collect(),
        }
    }

    pub fn is_refused(&self, source: &Source) -> bool {
        self.refused.contains(source)
    }

    pub fn behind(&self, object: &Object) -> AwsSide {
        if self.refused.iter().any(|source| objects::is_source(object, source)) {
            return AwsSide::Refused;
        }
        if self.pending.iter().any(|source| objects::is_source(object, source)) {
            return AwsSide::Pending;
        }
        // A controller that was given another cluster name tags with that one, and only the address shows the link.
        let own = self.left.iter().filter(|(source, host, _)| {
            source.as_ref().is_some_and(|source| objects::is_source(object, source))
                || object.hostnames().any(|own| plain_host(own) == *host)
        });
        AwsSide::Done(own.map(|(_, _, entry)| entry.clone()).collect())
    }
}
