//! Whether a resource may be deleted. Every deletion passes [`Planner::admit`].

use std::{collections::BTreeSet, time::Duration};

use super::{Deletion, Entry, Planner, Reason, Scope, Spared, Step, Terminating};
use crate::decisions::{
    life, marks,
    ownership::{self, Proof},
};
use crate::model::{
    Tags,
    balancing::LoadBalancer,
    resource::{Place, Removal, Resource, ResourceKind},
};

/// Why tags forbid a deletion on behalf of some clusters. `why` asks this too, before it prints a command.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Protection {
    KeepTag,
    Shared,
    Rivals(Vec<String>),
}

pub fn protection(tags: &Tags, names: &BTreeSet<String>) -> Option<Protection> {
    let rivals = rivals(tags, names);
    if marks::is_kept(tags) {
        Some(Protection::KeepTag)
    } else if marks::is_shared(tags) {
        Some(Protection::Shared)
    } else {
        (!rivals.is_empty()).then_some(Protection::Rivals(rivals))
    }
}

fn rivals(tags: &Tags, names: &BTreeSet<String>) -> Vec<String> {
    marks::claims(tags).into_iter().filter(|cluster| !names.contains(*cluster)).map(str::to_owned).collect()
}

impl Scope {
    /// Whether `also` names the kind.
    pub fn requests(&self, kind: ResourceKind) -> bool {
        matches!(kind.removal(), Removal::OnRequest(also) if self.also.contains(&also))
    }

    /// The tags name this cluster and no other, and do not say that the resource outlives it.
    pub fn has_claim_on(&self, tags: &Tags) -> bool {
        !marks::claims(tags).is_empty() && !self.has_rival(tags) && !marks::is_shared(tags)
    }

    /// What EKS says of a node outweighs every other tag.
    pub(super) fn has_node(&self, tags: &Tags) -> bool {
        marks::joined(tags).map_or_else(|| self.has_claim_on(tags), |cluster| self.names.contains(cluster))
    }

    pub(super) fn rivals(&self, tags: &Tags) -> Vec<String> {
        rivals(tags, &self.names)
    }

    pub(super) fn has_rival(&self, tags: &Tags) -> bool {
        marks::claims(tags).iter().any(|cluster| !self.names.contains(*cluster))
    }

    pub(super) fn proof_of(&self, balancer: &LoadBalancer) -> Option<Proof> {
        ownership::of_balancing(&balancer.tags).filter(|proof| proof.is_for(&self.names))
    }
}

impl Terminating {
    fn covers(&self, resource: &Resource, proof: &Proof) -> bool {
        self.instances.contains(resource.id)
            || proof.source.as_ref().is_some_and(|source| self.sources.contains(source))
    }
}

impl Planner<'_> {
    pub(super) fn is_kept(&self, resource: &Resource) -> bool {
        self.kept.contains(resource.id) || self.scope.keep.covers(resource)
    }

    pub(super) fn must_outlive(&self, resource: &Resource) -> bool {
        self.is_kept(resource) || marks::is_shared(resource.tags)
    }

    /// Returns the proof if the resource is the cluster's and nothing speaks for keeping it.
    /// Otherwise names it as left, unless it has nothing to do with the cluster.
    pub(super) fn admit(&mut self, resource: &Resource, proof: Option<Proof>) -> Option<Proof> {
        let proof = proof.filter(|proof| proof.is_for(&self.scope.names));
        let in_scope = match resource.kind.place() {
            Place::Vpc => resource.vpc_id.is_some() && resource.vpc_id == self.scope.vpc_id.as_deref(),
            // The rest of the region is nobody's business here.
            Place::Region | Place::Account => proof.is_some(),
        };
        if !in_scope {
            return None;
        }
        if let Some(reason) = self.objection(resource, proof.as_ref()) {
            let controller_must_spare_it = matches!(
                reason,
                Reason::Kept | Reason::KeepTag | Reason::Shared | Reason::Rivals { ours_too: true, .. }
            );
            if controller_must_spare_it {
                self.spare(resource.id, proof);
            }
            self.leave(resource, reason);
            return None;
        }
        if let Some(answer) = self.scope.failures.get(resource.id) {
            self.teardown.failed.push(Entry::new(resource.kind, resource.id, Reason::Failed(answer.clone())));
            return None;
        }
        proof
    }

    fn objection(&self, resource: &Resource, proof: Option<&Proof>) -> Option<Reason> {
        let scope = self.scope;
        let protection = protection(resource.tags, &scope.names);
        if protection == Some(Protection::KeepTag) {
            return Some(Reason::KeepTag);
        }
        if self.is_kept(resource) {
            return Some(Reason::Kept);
        }
        if let Some(account) = resource.account.filter(|account| *account != self.snapshot.account) {
            return Some(Reason::OtherAccount(account.into()));
        }
        match protection {
            Some(Protection::Rivals(names)) => return Some(Reason::Rivals { names, ours_too: proof.is_some() }),
            Some(_) => return Some(Reason::Shared),
            None => {}
        }
        if scope.newcomers.contains(resource.id) {
            return Some(Reason::PutBack);
        }
        let Some(proof) = proof else {
            return scope.has_claim_on(resource.tags).then_some(Reason::Unmarked);
        };
        if scope.only.as_ref().is_some_and(|only| !only.covers(resource, proof)) {
            return Some(Reason::ObjectLives);
        }
        // A NodeClaim that is being deleted takes its own instance, whatever else its NodePool holds.
        let is_claimed = scope.only.as_ref().is_some_and(|only| only.instances.contains(resource.id));
        if !is_claimed && proof.source.as_ref().is_some_and(|source| self.held.contains(source)) {
            return Some(Reason::ObjectStays);
        }
        match resource.kind.removal() {
            Removal::WhenProved => None,
            Removal::Never => Some(Reason::OnlyNamed(proof.clone())),
            Removal::OnRequest(also) if !scope.also.contains(&also) => Some(Reason::NotRequested(also, proof.clone())),
            Removal::OnRequest(_) => {
                // What is not known to be dead counts as alive.
                let lives = |name: &String| life::lives_in_region(name, self.snapshot).unwrap_or(true);
                proof.clusters.iter().any(lives).then(|| Reason::NamesakeLives(proof.clone()))
            }
        }
    }

    fn spare(&mut self, id: &str, proof: Option<Proof>) {
        self.teardown.spared.push(Spared {
            id: id.into(),
            source: proof.and_then(|proof| proof.source),
            dns_name: None,
        });
        // A security group may name no object: it goes with the last load balancer that uses it.
        for balancer in self.holds.balancers_on(id) {
            self.spare_object_of(balancer, id);
        }
    }

    /// For the sake of `id`, holds the Kubernetes object behind a load balancer.
    pub(super) fn spare_object_of(&mut self, balancer: &LoadBalancer, id: &str) {
        let source = self.scope.proof_of(balancer).and_then(|proof| proof.source);
        self.teardown.spared.push(Spared { id: id.into(), source, dns_name: Some(balancer.dns_name.clone()) });
    }

    pub(super) fn leave(&mut self, resource: &Resource, reason: Reason) {
        self.teardown.left.push(Entry::new(resource.kind, resource.id, reason));
    }

    pub(super) fn wait_for(&mut self, kind: ResourceKind, id: &str, reason: Reason) {
        self.going.insert(id.into());
        self.teardown.waiting.push(Entry::new(kind, id, reason));
    }

    /// Plans the deletion of what [`Self::admit`] has let through, as ready to run.
    pub(super) fn delete(&mut self, resource: &Resource, proof: Proof, step: Step) -> &mut Deletion {
        let Resource { kind, id, created, .. } = *resource;
        self.going.insert(id.into());
        let (ready, settling_time, rests_on) = (true, Duration::ZERO, Vec::new());
        self.teardown.delete.push_mut(Deletion {
            kind,
            id: id.into(),
            created,
            proof,
            step,
            ready,
            settling_time,
            rests_on,
        })
    }
}
