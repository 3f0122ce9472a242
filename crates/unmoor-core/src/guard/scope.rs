//! Whose resources a teardown may touch, and how far it may go.

use std::collections::{BTreeMap, BTreeSet};

use ipnet::IpNet;

use super::keep::Keep;
use crate::base::tags::Tags;
use crate::kinds::load_balancer::LoadBalancer;
use crate::kinds::proof::{Proof, Source};
use crate::kinds::{Also, ResourceKind, marks};

#[derive(Debug, Clone, Default)]
pub struct Scope {
    /// `None` for a cluster that has left nothing in any VPC.
    pub vpc_id: Option<String>,
    pub names: BTreeSet<String>,
    /// Those of the names that nobody gave, and that EKS was not seen to have.
    pub found_names: BTreeSet<String>,
    pub cluster_alive: bool,
    pub keep: Keep,
    pub also: BTreeSet<Also>,
    pub disable_deletion_protection: bool,
    /// The whole VPC is being destroyed, so whatever holds one of the cluster's groups is going too.
    pub whole_vpc: bool,
    /// Where the cluster's hybrid nodes and pods are.
    pub remote_networks: Vec<IpNet>,
    /// Made by a live controller after direct cleaning began.
    pub newcomers: BTreeSet<String>,
    /// What this run could not delete, by ID, with AWS's answer.
    pub failures: BTreeMap<String, String>,
    /// If set, nothing else of the cluster's may go.
    pub only: Option<Terminating>,
}

/// What stands behind the Kubernetes objects that are already being deleted.
#[derive(Debug, Clone, Default)]
pub struct Terminating {
    pub sources: BTreeSet<Source>,
    /// By ID: an instance's source is its NodePool, which may well stay.
    pub instances: BTreeSet<String>,
}

impl Scope {
    /// Whether `also` names the kind.
    pub fn requests(&self, kind: ResourceKind) -> bool {
        kind.also().is_some_and(|also| self.also.contains(&also))
    }

    /// The tags name this cluster and no other, and do not say that the resource outlives it.
    pub fn has_claim_on(&self, tags: &Tags) -> bool {
        !marks::claims(tags).is_empty() && !self.has_rival(tags) && !marks::is_shared(tags)
    }

    /// Whether the instance is one of this cluster's nodes. EKS's own tag outweighs the others: a successor's node may
    /// come from a copied launch template that still names the old cluster.
    pub fn has_node(&self, tags: &Tags) -> bool {
        marks::joined(tags).map_or_else(|| self.has_claim_on(tags), |cluster| self.names.contains(cluster))
    }

    pub fn rivals(&self, tags: &Tags) -> Vec<String> {
        marks::claims(tags)
            .into_iter()
            .filter(|cluster| !self.names.contains(*cluster))
            .map(str::to_owned)
            .collect()
    }

    pub fn has_rival(&self, tags: &Tags) -> bool {
        marks::claims(tags).iter().any(|cluster| !self.names.contains(*cluster))
    }

    pub fn proof_of(&self, balancer: &LoadBalancer) -> Option<Proof> {
        balancer.proof().filter(|proof| proof.is_for(&self.names))
    }
}
