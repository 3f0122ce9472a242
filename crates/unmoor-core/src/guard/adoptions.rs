//! Load balancers that someone made, and then tagged so that a controller adopts them.
//!
//! Their tags are the controller's own. But an adopted one keeps its name, and may be older than its cluster.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex_lite::Regex;

use super::liveness;
use crate::base::text::pattern;
use crate::kinds::load_balancer::LoadBalancer;
use crate::kinds::object::{NAME_ANNOTATIONS, Object, ObjectKind};
use crate::kinds::proof::{self, Maker, Source};
use crate::objects;
use crate::snapshot::{ClusterContents, Snapshot};

/// Where an object asks for a name, besides its own annotations.
pub const NAMING_KINDS: [ObjectKind; 2] = [ObjectKind::IngressClassParams, ObjectKind::LoadBalancerConfiguration];

static GENERATED_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"^k8s-.*-(?:[0-9a-f]{10}|nlb)$"));

/// The load balancers, the cluster and its objects are seldom in one snapshot, so each is remembered.
#[derive(Debug, Clone, Default)]
pub(super) struct Adoptions {
    /// The controllers' load balancers whose names are not generated ones, by ID.
    custom_named: BTreeMap<String, LoadBalancer>,
    cluster_creations: BTreeMap<String, u64>,
    adopted: BTreeSet<String>,
}

impl Adoptions {
    pub fn contains(&self, id: &str) -> bool {
        self.adopted.contains(id)
    }

    pub fn extend(&mut self, other: &Self) {
        self.custom_named.extend(other.custom_named.clone());
        self.cluster_creations.extend(other.cluster_creations.clone());
        self.adopted.extend(other.adopted.iter().cloned());
    }

    pub fn learn(&mut self, snapshot: &Snapshot) {
        for network in snapshot.networks.values().flatten() {
            for balancer in network.load_balancers.items() {
                let Some(proof) = proof::by_stack(&balancer.tags) else {
                    continue;
                };
                // Version 1 of the controller adopted nothing, and made up its names in another way.
                if proof.maker == Maker::IngressController || GENERATED_NAME.is_match(&balancer.name) {
                    continue;
                }
                self.custom_named.insert(balancer.id.clone(), balancer.clone());
                // A namesake in another VPC is younger than all that its predecessor made.
                if let Some(name) = proof.cluster()
                    && let Ok(Some(cluster)) = liveness::certainly_in(&network.id, name, snapshot)
                    && let Some(created) = cluster.created
                {
                    self.cluster_creations.insert(name.into(), created);
                }
            }
        }
        for balancer in self.custom_named.values() {
            let Some(proof) = balancer.proof() else { continue };
            let Some(cluster) = proof.cluster() else { continue };
            let is_older = match (balancer.created, self.cluster_creations.get(cluster)) {
                (Some(created), Some(&cluster_created)) => created < cluster_created,
                _ => false,
            };
            let is_unasked = match (snapshot.cluster_contents.get(cluster), &proof.source) {
                (Some(contents), Some(source)) => nothing_asks_for(&balancer.name, source, contents),
                _ => false,
            };
            if is_older || is_unasked {
                self.adopted.insert(balancer.id.clone());
            }
        }
    }
}

/// `false` if the object has gone, since it then shows nothing either way.
fn nothing_asks_for(name: &str, source: &Source, contents: &ClusterContents) -> bool {
    let all = contents.all_objects();
    let members: Vec<&Object> = all
        .iter()
        .copied()
        .filter(|object| objects::is_source(object, source))
        .collect();
    let mut asked: Vec<&str> = Vec::new();
    for member in &members {
        asked.extend(NAME_ANNOTATIONS.iter().filter_map(|key| member.annotations.get(key)));
    }
    for object in all.iter().filter(|object| NAMING_KINDS.contains(&object.kind)) {
        asked.extend(object.text("/spec/loadBalancerName"));
    }
    // An ALB's frontend NLB has the ALB's name, shortened to fit.
    let is_frontend_of = |asked: &str| name.strip_suffix("-nlb").is_some_and(|start| asked.starts_with(start));
    !members.is_empty() && !asked.iter().any(|asked| *asked == name || is_frontend_of(asked))
}
