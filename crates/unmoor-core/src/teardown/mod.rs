//! The one planner behind every teardown: of what the guard allows, what can go now, and what must be waited for.

mod balancing;
mod confirmations;
mod enis;
mod groups;
mod instances;
mod keeping;
mod outside_vpc;
mod questions;
mod reason;
mod serving;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::time::Duration;

use crate::base::fact::Gap;
use crate::guard::{Allowed, Ground, Guard, Objection, Ruling, Scope};
use crate::holds::Holds;
use crate::kinds::outside_vpc::{Hindrance, OutsideKind};
use crate::kinds::proof::Proof;
use crate::kinds::{Created, Resource, ResourceKind};
use crate::remedy::Remedy;
use crate::snapshot::{Network, Snapshot};

pub use self::{
    confirmations::{Confirmations, HEALTH_SETTLING_TIME, Refresh},
    questions::{Questions, rivals_behind_balancers, unlisted_instances},
    reason::{Entry, Lock, Reason},
};

#[derive(Debug, Clone)]
pub struct Deletion {
    pub kind: ResourceKind,
    pub id: String,
    /// It tells a re-created Classic load balancer from its namesake.
    pub created: Created,
    pub proof: Proof,
    /// Only a [`survey`] has one that is not allowed.
    pub ruling: Ruling,
    /// Nothing that must go first is left.
    pub ready: bool,
    /// How long every plan must have had it.
    pub settling_time: Duration,
    /// The load balancers and target groups whose tags and targets the decision rests on.
    pub rests_on: Vec<String>,
}

impl Deletion {
    pub fn entry(&self) -> Entry {
        Entry::new(self.kind, &self.id, Reason::Proved(self.proof.clone()))
    }

    pub fn remedy(&self) -> &Remedy {
        self.ruling.remedy()
    }
}

#[derive(Debug, Clone, Default)]
pub struct Teardown {
    pub delete: Vec<Deletion>,
    /// Puts `unmoor/keep` on what is kept.
    pub tag: Vec<Allowed>,
    /// Goes by itself.
    pub waiting: Vec<Entry>,
    pub left: Vec<Entry>,
    pub failed: Vec<Entry>,
    /// While there is one of these, nothing at all may be deleted. If a load balancer is refused because it still
    /// carries traffic, its nodes and security groups must stay too.
    pub refused: Vec<Entry>,
    /// Like `refused`, but a health check that has not yet caught up could be the cause.
    pub unsettled: Vec<Entry>,
    /// Requested kinds whose turn has come, and that the snapshot lacks.
    pub unlisted: Vec<OutsideKind>,
}

impl Teardown {
    /// Nothing is left to delete or to wait for.
    pub fn is_finished(&self) -> bool {
        self.delete.is_empty() && self.waiting.is_empty() && self.unlisted.is_empty() && !self.is_halted()
    }

    pub fn is_halted(&self) -> bool {
        !self.refused.is_empty() || !self.unsettled.is_empty()
    }

    pub fn halts(&self) -> impl Iterator<Item = &Entry> {
        self.refused.iter().chain(&self.unsettled)
    }

    pub fn is_finished_in_vpc(&self) -> bool {
        !self.delete.iter().any(|deletion| deletion.kind.blocks_vpc())
            && !self.waiting.iter().any(|entry| entry.kind.blocks_vpc())
    }

    /// Whether a deletion that needs ELB is ready, or will be once it is confirmed.
    pub fn has_work_in_elb(&self) -> bool {
        !self.is_halted()
            && self
                .delete
                .iter()
                .any(|deletion| deletion.ready && !deletion.rests_on.is_empty())
    }

    fn sorted(mut self) -> Self {
        for entries in [
            &mut self.waiting,
            &mut self.left,
            &mut self.failed,
            &mut self.refused,
            &mut self.unsettled,
        ] {
            entries.sort_by_cached_key(|entry| (entry.kind.label(), entry.clone()));
            entries.dedup();
        }
        self
    }
}

/// A plan is never made from part of a VPC. If the instances could not be listed, for example, every node would seem
/// gone and its detached ENIs leaked.
pub fn plan(scope: &Scope, snapshot: &Snapshot) -> Result<Teardown, Gap> {
    plan_under(&Guard::for_teardown(scope, snapshot)?, scope)
}

/// For a caller that has other remedies to put to the same guard.
pub fn plan_under<'a>(guard: &'a Guard<'a>, scope: &'a Scope) -> Result<Teardown, Gap> {
    guard.network.require_whole()?;
    let mut planner = Planner::new(guard, scope);
    planner.plan()?;
    planner.refuse_for_unmatched_keeps();
    Ok(planner.teardown.sorted())
}

/// Like [`plan`], for a snapshot that is incomplete. It only names things.
pub fn survey(scope: &Scope, snapshot: &Snapshot) -> Result<Teardown, Gap> {
    survey_under(&Guard::for_teardown(scope, snapshot)?, scope)
}

pub(crate) fn survey_under<'a>(guard: &'a Guard<'a>, scope: &'a Scope) -> Result<Teardown, Gap> {
    let mut planner = Planner::new(guard, scope);
    planner.plan()?;
    Ok(planner.teardown.sorted())
}

/// Only the detached ENIs whose instance is gone, which no live cluster can miss.
pub fn leaked_enis(scope: &Scope, snapshot: &Snapshot) -> Result<Teardown, Gap> {
    let scope = Scope {
        cluster_alive: true,
        ..scope.clone()
    };
    let guard = Guard::for_teardown(&scope, snapshot)?;
    guard.network.require_compute()?;
    let mut planner = Planner::new(&guard, &scope);
    planner.enis();
    let Teardown { delete, failed, .. } = planner.teardown.sorted();
    Ok(Teardown {
        delete,
        failed,
        ..Teardown::default()
    })
}

struct Planner<'a> {
    guard: &'a Guard<'a>,
    scope: &'a Scope,
    network: &'a Network,
    holds: &'a Holds<'a>,
    has_neighbour: bool,
    /// IDs of what will be deleted or will go by itself.
    going: BTreeSet<String>,
    /// Instances and ENIs that show a target to be the cluster's. They go after its load
    /// balancer, or a run that starts again could no longer tell whose the target is.
    vouching: BTreeSet<&'a str>,
    teardown: Teardown,
}

impl<'a> Planner<'a> {
    fn new(guard: &'a Guard<'a>, scope: &'a Scope) -> Self {
        Self {
            guard,
            scope,
            network: guard.network,
            holds: &guard.holds,
            has_neighbour: guard.census.has_neighbour(&scope.names),
            going: BTreeSet::new(),
            vouching: BTreeSet::new(),
            teardown: Teardown::default(),
        }
    }

    /// Each stage reads what the earlier ones found to be going.
    fn plan(&mut self) -> Result<(), Gap> {
        self.load_balancers();
        self.target_groups();
        self.locks();

        self.instances();
        self.enis();
        self.security_groups();
        if !self.scope.cluster_alive {
            self.outside_vpc()?;
        }
        Ok(())
    }

    /// Puts the remedy to the guard. If it may not run, names the resource as left, and returns `None`.
    fn admit(&mut self, resource: &Resource, remedy: Remedy) -> Option<Deletion> {
        let ruling = self.guard.judge(remedy);
        let Ruling::Forbidden(remedy, Objection { about, ground }) = ruling else {
            return self.deletion(resource, ruling);
        };
        self.tag_if_kept(resource, &remedy);
        if let Ground::OnlyNamed(_) | Ground::Hindered(Hindrance::UnmarkedVolume { .. }, _) = ground {
            let entry = Entry::new(resource.kind, resource.id, Reason::Forbidden(ground));
            self.teardown.left.push(entry.with_cure(self.guard.judge_cure(remedy)));
        } else if about != resource.id
            && matches!(ground, Ground::Shared | Ground::Rivals { .. })
            && resource.kind.blocks_vpc()
        {
            self.leave(resource, Reason::WouldTakeAlong { id: about, ground });
        } else if self.stays_for_stray_tag(resource, &remedy, &ground) {
            self.leave(resource, Reason::StrayTag(ground));
        } else {
            self.leave_because(resource, &ground);
        }
        None
    }

    /// Whether the cluster's own resource stays in the VPC's way, for a tag that no cluster here stands behind.
    fn stays_for_stray_tag(&self, resource: &Resource, remedy: &Remedy, ground: &Ground) -> bool {
        let rivals = self.scope.rivals(resource.tags);
        let is_taken_over = self.guard.census.running().any(|name| rivals.contains(name));
        matches!(ground, Ground::Shared | Ground::Rivals { .. })
            && resource.kind.blocks_vpc()
            && resource.kind != ResourceKind::TargetGroup
            && !self.scope.cluster_alive
            && !is_taken_over
            && self.guard.proof_for(remedy).is_some()
    }

    fn deletion(&self, resource: &Resource, ruling: Ruling) -> Option<Deletion> {
        Some(Deletion {
            kind: resource.kind,
            id: resource.id.into(),
            created: resource.created,
            proof: self.guard.proof_for(ruling.remedy())?,
            ruling,
            ready: true,
            settling_time: Duration::ZERO,
            rests_on: Vec::new(),
        })
    }

    fn delete(&mut self, deletion: Deletion) {
        self.going.insert(deletion.id.clone());
        self.teardown.delete.push(deletion);
    }

    fn leave_because(&mut self, resource: &Resource, ground: &Ground) {
        let entry = Entry::new(resource.kind, resource.id, Reason::Forbidden(ground.clone()));
        match ground {
            Ground::NotAskedFor => {}
            Ground::Failed(_) => self.teardown.failed.push(entry),
            _ => self.teardown.left.push(entry),
        }
    }

    fn leave(&mut self, resource: &Resource, reason: Reason) {
        self.teardown.left.push(Entry::new(resource.kind, resource.id, reason));
    }

    fn wait_for(&mut self, resource: &Resource, reason: Reason) {
        self.going.insert(resource.id.into());
        self.teardown
            .waiting
            .push(Entry::new(resource.kind, resource.id, reason));
    }
}
