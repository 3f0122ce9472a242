//! What `--keep` and the tag `unmoor/keep` cover. Where a spelling could mean several things, it means them all.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::ids::Arn;
use crate::holds::Holds;
use crate::kinds::load_balancer::{LoadBalancer, plain_host};
use crate::kinds::object::{Object, ObjectKind};
use crate::kinds::outside_vpc::volumes;
use crate::kinds::{Resource, marks, proof};
use crate::objects;
use crate::snapshot::Network;

#[derive(Debug, Clone, Default)]
pub struct Keep {
    given: BTreeSet<String>,
    spellings: BTreeSet<String>,
}

/// The text itself, and the shorter names inside an ARN.
fn spellings(text: &str) -> Vec<String> {
    let mut all = vec![plain_host(text)];
    let Some(arn) = Arn::parse(text) else { return all };
    let inner = match arn.resource.split('/').collect::<Vec<_>>()[..] {
        ["loadbalancer" | "listener" | "listener-rule", kind, name, id, ..] => format!("{kind}/{name}/{id}"),
        ["targetgroup", ..] => arn.resource.into(),
        ["nodegroup" | "fargateprofile", _, name, _] | ["instance-profile", .., name] => name.into(),
        _ if arn.service == "logs" => arn
            .resource
            .trim_start_matches("log-group:")
            .trim_end_matches(":*")
            .into(),
        [_, id] => id.into(),
        _ => return all,
    };
    all.push(inner.to_ascii_lowercase());
    all
}

/// Every name that unmoor or AWS shows for the resource, and the Kubernetes object that it was made for.
fn names_of(resource: &Resource) -> Vec<String> {
    let mut names = spellings(resource.id);
    names.push(plain_host(resource.name));
    names.extend(proof::source_in(resource.tags).map(str::to_ascii_lowercase));
    names
}

impl FromIterator<String> for Keep {
    fn from_iter<I: IntoIterator<Item = String>>(entries: I) -> Self {
        let given: BTreeSet<String> = entries.into_iter().collect();
        Self {
            spellings: given.iter().flat_map(|entry| spellings(entry)).collect(),
            given,
        }
    }
}

impl Keep {
    pub fn and(&self, more: impl IntoIterator<Item = String>) -> Self {
        let mut wider = self.clone();
        wider
            .spellings
            .extend(more.into_iter().flat_map(|entry| spellings(&entry)));
        wider
    }

    /// Also covers whatever the other one does.
    pub fn extend(&mut self, other: &Self) {
        self.spellings.extend(other.spellings.iter().cloned());
    }

    pub fn given(&self) -> impl Iterator<Item = &String> {
        self.given.iter()
    }

    pub fn names(&self, text: &str) -> bool {
        !self.spellings.is_empty() && spellings(text).iter().any(|spelling| self.spellings.contains(spelling))
    }

    pub(super) fn covers(&self, resource: &Resource) -> bool {
        marks::is_kept(resource.tags)
            || (!self.spellings.is_empty() && names_of(resource).iter().any(|name| self.spellings.contains(name)))
    }

    pub fn covers_balancer(&self, balancer: &LoadBalancer) -> bool {
        self.covers(&balancer.into()) || self.names(&balancer.dns_name)
    }

    pub(super) fn covers_object(&self, object: &Object) -> bool {
        !matches!(object.kind, ObjectKind::IngressClass | ObjectKind::NodeClaim) && self.names(&object.path())
    }

    /// A kept object keeps the Services that it owns, and the load balancer whose address it shows or whose group it is
    /// in. The load balancer of an Ingress group is tagged with the group's name alone, so `--keep shop/web` would
    /// otherwise miss it.
    pub fn with_objects(&self, all: &[&Object]) -> Self {
        let kept: Vec<&Object> = all
            .iter()
            .copied()
            .filter(|object| self.covers_object(object))
            .collect();
        let owned = all.iter().copied().filter(|object| {
            object.kind == ObjectKind::Service && kept.iter().any(|owner| objects::depends_on(object, owner))
        });
        let mut names = Vec::new();
        for object in kept.iter().copied().chain(owned) {
            names.push(object.path());
            names.extend(
                objects::ingress_groups(object)
                    .chain(object.hostnames())
                    .map(str::to_owned),
            );
        }
        self.and(names)
    }

    /// The IDs of the PersistentVolumes' volumes, each with whether it is to be retained.
    pub fn retained_volumes(&self, persistent_volumes: &[Object]) -> BTreeMap<String, bool> {
        let mut retained = BTreeMap::new();
        for object in persistent_volumes {
            let Some(id) = volumes::volume_id(object) else { continue };
            let says_delete = object.text("/spec/persistentVolumeReclaimPolicy") == Some("Delete");
            *retained.entry(id).or_default() |= !says_delete || self.names(&object.name);
        }
        retained
    }

    /// The IDs of all that is kept in a VPC. A kept ENI keeps its load balancer or instance, without which it would go.
    pub(super) fn resolve<'a>(&self, network: &'a Network, holds: &Holds<'a>) -> BTreeSet<&'a str> {
        let mut kept: BTreeSet<&str> = network
            .resources()
            .filter(|resource| self.covers(resource))
            .map(|resource| resource.id)
            .collect();
        let by_host = network
            .load_balancers
            .items()
            .iter()
            .filter(|balancer| self.covers_balancer(balancer));
        kept.extend(by_host.map(|balancer| balancer.id.as_str()));
        for group in network.security_groups.items() {
            let source = group.proof().and_then(|proof| proof.source);
            if source.is_some_and(|source| self.names(&source.path)) {
                kept.insert(&group.id);
            }
        }
        for eni in network.enis.items() {
            if kept.contains(eni.id.as_str()) {
                kept.extend(eni.instance_id.as_deref());
                kept.extend(holds.balancer_behind(eni).map(|balancer| balancer.id.as_str()));
            }
        }
        kept
    }

    /// The entries that name nothing, and so may be misspelt. `others` are the names of things beyond the VPC.
    pub fn unmatched(&self, network: &Network, others: impl IntoIterator<Item = String>) -> Vec<&String> {
        if self.given.is_empty() {
            return Vec::new();
        }
        let mut known: BTreeSet<String> = network.resources().flat_map(|resource| names_of(&resource)).collect();
        for balancer in network.load_balancers.items().iter().chain(&network.distant) {
            known.extend(names_of(&balancer.into()));
            known.insert(plain_host(&balancer.dns_name));
        }
        known.extend(others.into_iter().flat_map(|name| spellings(&name)));
        self.given
            .iter()
            .filter(|entry| !spellings(entry).iter().any(|spelling| known.contains(spelling)))
            .collect()
    }
}
