//! What `--keep` and the tag `unmoor/keep` cover. Where a spelling could mean several things, it means them all.

use std::collections::{BTreeMap, BTreeSet};

use super::adoptions::Adoptions;
use super::ruling::Ground;
use crate::base::ids::Arn;
use crate::holds::Holds;
use crate::kinds::load_balancer::{LoadBalancer, plain_host};
use crate::kinds::object::{Object, ObjectKind};
use crate::kinds::outside_vpc::volumes;
use crate::kinds::{Phase, Resource, marks, proof};
use crate::objects;
use crate::snapshot::{Network, Snapshot};

#[derive(Debug, Clone, Default)]
pub struct Keep {
    given: BTreeSet<String>,
    spellings: BTreeSet<String>,
    /// The entries that have named something during this run.
    matched: BTreeSet<String>,
    /// The IDs of what has had the tag during this run.
    tagged: BTreeSet<String>,
    adoptions: Adoptions,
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
pub(super) fn names_of(resource: &Resource) -> Vec<String> {
    let mut names = spellings(resource.id);
    names.push(plain_host(resource.name));
    names.extend(proof::source_in(resource.tags).map(str::to_ascii_lowercase));
    names.extend(resource.tags.get(marks::PERSISTENT_VOLUME).map(str::to_ascii_lowercase));
    names.extend(volumes::claim_in(resource.tags).map(|claim| claim.to_ascii_lowercase()));
    names
}

impl FromIterator<String> for Keep {
    fn from_iter<I: IntoIterator<Item = String>>(entries: I) -> Self {
        let given: BTreeSet<String> = entries.into_iter().collect();
        Self {
            spellings: given.iter().flat_map(|entry| spellings(entry)).collect(),
            given,
            ..Self::default()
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
        self.matched.extend(other.matched.iter().cloned());
        self.tagged.extend(other.tagged.iter().cloned());
        self.adoptions.extend(&other.adoptions);
    }

    /// Notes what the snapshot shows, and a later one may not.
    pub fn learn(&mut self, snapshot: &Snapshot) {
        for contents in snapshot.cluster_contents.values() {
            *self = self.with_objects(&contents.all_objects());
        }
        // A live Load Balancer Controller takes off every tag that it does not know, and a destroy can restart it.
        for network in snapshot.networks.values().flatten() {
            for resource in network.resources() {
                if resource.kind.phase() == Phase::Balancers && marks::is_kept(resource.tags) {
                    self.tagged.insert(resource.id.into());
                }
            }
        }
        self.adoptions.learn(snapshot);
        if self.unmatched().next().is_some() {
            let known = all_names(snapshot);
            for entry in &self.given {
                if spellings(entry).iter().any(|spelling| known.contains(spelling)) {
                    self.matched.insert(entry.clone());
                }
            }
        }
    }

    /// Takes a person's word that these entries may name nothing. They still keep whatever they do name.
    pub fn allow_unmatched(&mut self, entries: &[String]) {
        self.matched.extend(entries.iter().cloned());
    }

    /// Why a resource that this covers stays.
    pub(super) fn ground_for(&self, id: &str) -> Ground {
        if self.adoptions.contains(id) {
            Ground::Adopted
        } else if self.tagged.contains(id) {
            Ground::KeepTag
        } else {
            Ground::Kept
        }
    }

    pub fn given(&self) -> impl Iterator<Item = &String> {
        self.given.iter()
    }

    pub fn names(&self, text: &str) -> bool {
        !self.spellings.is_empty() && spellings(text).iter().any(|spelling| self.spellings.contains(spelling))
    }

    pub(super) fn covers(&self, resource: &Resource) -> bool {
        marks::is_kept(resource.tags)
            || self.tagged.contains(resource.id)
            || self.adoptions.contains(resource.id)
            || (!self.spellings.is_empty() && names_of(resource).iter().any(|name| self.spellings.contains(name)))
    }

    pub fn covers_balancer(&self, balancer: &LoadBalancer) -> bool {
        self.covers(&balancer.into()) || self.names(&balancer.dns_name)
    }

    pub(super) fn covers_object(&self, object: &Object) -> bool {
        can_be_kept(object) && self.names(&object.path())
    }

    /// A kept object keeps the Services that it owns, and the load balancer whose address it shows or whose group it is
    /// in. The load balancer of an Ingress group is tagged with the group's name alone, so `--keep shop/web` would
    /// otherwise miss it.
    fn with_objects(&self, all: &[&Object]) -> Self {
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

    /// The entries that have named nothing in any snapshot that was learned from.
    pub fn unmatched(&self) -> impl Iterator<Item = &String> {
        self.given.difference(&self.matched)
    }
}

/// Every spelling that would keep something in the snapshot.
fn all_names(snapshot: &Snapshot) -> BTreeSet<String> {
    let mut known = BTreeSet::new();
    for network in snapshot.networks.values().flatten() {
        known.extend(network.resources().flat_map(|resource| names_of(&resource)));
        let elsewhere = network.distant.iter().chain(&network.departed);
        for balancer in network.load_balancers.items().iter().chain(elsewhere) {
            known.extend(names_of(&balancer.into()));
            known.insert(plain_host(&balancer.dns_name));
        }
        for group in network.security_groups.items() {
            let source = group.proof().and_then(|proof| proof.source);
            known.extend(source.map(|source| plain_host(&source.path)));
            known.extend(group.nlb_rules.iter().map(|rule| plain_host(&rule.id())));
        }
    }
    for contents in snapshot.cluster_contents.values() {
        let objects = contents.all_objects().into_iter().filter(|object| can_be_kept(object));
        known.extend(objects.map(|object| plain_host(&object.path())));
        known.extend(contents.node_groups.items().iter().map(|group| plain_host(&group.name)));
        known.extend(
            contents
                .fargate_profiles
                .items()
                .iter()
                .map(|profile| plain_host(&profile.name)),
        );
    }
    for leftover in snapshot.leftovers() {
        known.extend(names_of(&leftover.resource));
    }
    for record in snapshot.outside_vpc.dns_records.items() {
        known.extend([&record.id(), &record.name, &record.zone_id].map(|name| plain_host(name)));
    }
    known
}

/// To name a Deployment or a namespace keeps nothing, so such an entry must not pass for a match.
fn can_be_kept(object: &Object) -> bool {
    matches!(
        object.kind,
        ObjectKind::Service
            | ObjectKind::Ingress
            | ObjectKind::Gateway
            | ObjectKind::GlobalAccelerator
            | ObjectKind::TargetGroupBinding
            | ObjectKind::NodePool
            | ObjectKind::PersistentVolume
    )
}

/// The IDs of the controller's load balancers that have the tag. It takes off any that their objects do not give.
pub fn fragile_keep_tags(network: &Network) -> impl Iterator<Item = &str> {
    let is_fragile =
        |balancer: &&LoadBalancer| marks::is_kept(&balancer.tags) && proof::by_stack(&balancer.tags).is_some();
    network
        .load_balancers
        .items()
        .iter()
        .filter(is_fragile)
        .map(|balancer| balancer.id.as_str())
}
