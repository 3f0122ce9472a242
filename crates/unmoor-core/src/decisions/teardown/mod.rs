//! The one planner behind every deletion: what is proved to be the cluster's, and what can go now.

mod balancing;
mod enis;
mod gate;
mod groups;
mod instances;
pub mod outlying;
mod pacing;
mod questions;
mod reason;
mod serving;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use ipnet::IpNet;

pub use self::{
    gate::{Protection, protection},
    pacing::{Deleter, HEALTH_SETTLING_TIME, Refresh},
    questions::{Questions, unlisted_instances},
    reason::{Entry, Lock, Reason},
};
use super::{
    keep::Keep,
    life::Census,
    ownership::{Proof, Source},
};
use crate::model::{
    Created,
    fact::Gap,
    holds::Holds,
    network::{NlbRule, Reference},
    outlying::DnsRecord,
    resource::{Also, ResourceKind},
    snapshot::{Network, Snapshot},
};

/// Whose resources a teardown may touch, and how far it may go.
#[derive(Debug, Clone, Default)]
pub struct Scope {
    /// `None` for a cluster that has left nothing in any VPC.
    pub vpc_id: Option<String>,
    pub names: BTreeSet<String>,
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

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Step {
    TerminateInstance,
    DeleteLoadBalancer {
        unprotect: bool,
    },
    DeleteTargetGroup,
    DeleteEni,
    DeleteSecurityGroup {
        revoke: Vec<Reference>,
    },
    RevokeNlbRule(NlbRule),
    /// Records of one name and their ownership records, in one change.
    DeleteDnsRecords(Vec<DnsRecord>),
    DeleteLaunchTemplate,
    DeleteInstanceProfile {
        roles: Vec<String>,
    },
    DeleteLogGroup,
    DeleteVolume,
}

#[derive(Debug, Clone)]
pub struct Deletion {
    pub kind: ResourceKind,
    pub id: String,
    /// It tells a re-created Classic load balancer from its namesake.
    pub created: Created,
    pub proof: Proof,
    pub step: Step,
    /// Nothing that must go first is left.
    pub ready: bool,
    /// How long every look must have planned it.
    pub settling_time: Duration,
    /// The load balancers and target groups whose tags and targets the decision rests on.
    pub rests_on: Vec<String>,
}

impl Deletion {
    pub fn entry(&self) -> Entry {
        Entry::new(self.kind, &self.id, Reason::Proved(self.proof.clone()))
    }
}

/// A resource that must stay, though its controller would delete it along with its Kubernetes object.
#[derive(Debug, Clone)]
pub struct Spared {
    pub id: String,
    pub source: Option<Source>,
    pub dns_name: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Teardown {
    pub delete: Vec<Deletion>,
    /// Goes by itself.
    pub waiting: Vec<Entry>,
    pub left: Vec<Entry>,
    pub failed: Vec<Entry>,
    /// While there is one of these, nothing at all may be deleted.
    pub refused: Vec<Entry>,
    /// Like `refused`, but a health check that has not yet caught up could be the cause.
    pub unsettled: Vec<Entry>,
    pub spared: Vec<Spared>,
}

impl Teardown {
    /// Nothing is left to delete or to wait for.
    pub fn is_finished(&self) -> bool {
        self.delete.is_empty() && self.waiting.is_empty() && !self.is_halted()
    }

    pub fn is_halted(&self) -> bool {
        !self.refused.is_empty() || !self.unsettled.is_empty()
    }

    pub fn halts(&self) -> impl Iterator<Item = &Entry> {
        self.refused.iter().chain(&self.unsettled)
    }

    /// What is the cluster's and will still block the VPC, though nobody asked to keep it.
    pub fn stranded(&self) -> impl Iterator<Item = &Entry> {
        self.left.iter().filter(|entry| entry.reason.strands())
    }

    pub fn is_finished_in_vpc(&self) -> bool {
        !self.delete.iter().any(|deletion| deletion.kind.blocks_vpc())
            && !self.waiting.iter().any(|entry| entry.kind.blocks_vpc())
    }

    /// Whether a deletion that needs ELB is ready, or will be once it is confirmed.
    pub fn has_work_in_elb(&self) -> bool {
        !self.is_halted() && self.delete.iter().any(|deletion| deletion.ready && !deletion.rests_on.is_empty())
    }

    fn sorted(mut self) -> Self {
        for entries in [&mut self.waiting, &mut self.left, &mut self.failed, &mut self.refused, &mut self.unsettled] {
            entries.sort_by_cached_key(|entry| (entry.kind.label(), entry.clone()));
            entries.dedup();
        }
        self
    }
}

/// A plan is never made from part of a look.
pub fn plan(scope: &Scope, snapshot: &Snapshot) -> Result<Teardown, Gap> {
    if let Some(network) = network_of(scope, snapshot)? {
        require_compute(network)?;
        network.load_balancers.get()?;
        network.target_groups.get()?;
        network.protected.get()?;
        network.targets.get()?;
        network.endpoint_services.get()?;
    }
    survey(scope, snapshot)
}

/// Like [`plan`], for a look that is incomplete. It only names things: nothing may be deleted on its word.
pub fn survey(scope: &Scope, snapshot: &Snapshot) -> Result<Teardown, Gap> {
    let first = Planner::run(scope, snapshot, Vec::new(), Planner::everything)?;
    // A live controller would put back whatever belongs to an object that has to stay.
    let held: Vec<Spared> = first.spared.iter().filter(|spared| spared.source.is_some()).cloned().collect();
    if scope.cluster_alive && !held.is_empty() {
        return Planner::run(scope, snapshot, held, Planner::everything);
    }
    Ok(first)
}

/// Only the detached ENIs whose instance is gone, which no live cluster can miss.
pub fn leaked_enis(scope: &Scope, snapshot: &Snapshot) -> Result<Teardown, Gap> {
    network_of(scope, snapshot)?.map_or(Ok(()), require_compute)?;
    let scope = Scope { cluster_alive: true, ..scope.clone() };
    let plan = Planner::run(&scope, snapshot, Vec::new(), |planner| {
        planner.enis();
        Ok(())
    })?;
    Ok(Teardown { delete: plan.delete, failed: plan.failed, ..Teardown::default() })
}

fn require_compute(network: &Network) -> Result<(), Gap> {
    network.enis.get()?;
    network.instances.get()?;
    network.security_groups.get().map(drop)
}

fn network_of<'a>(scope: &Scope, snapshot: &'a Snapshot) -> Result<Option<&'a Network>, Gap> {
    scope.vpc_id.as_ref().map_or(Ok(None), |vpc_id| snapshot.network(vpc_id))
}

struct Planner<'a> {
    scope: &'a Scope,
    snapshot: &'a Snapshot,
    /// Empty if there is no VPC.
    network: &'a Network,
    holds: Holds<'a>,
    has_neighbour: bool,
    /// IDs of what must stay because someone asked for it.
    kept: BTreeSet<&'a str>,
    /// IDs of what will be deleted or will go by itself.
    going: BTreeSet<String>,
    /// Instances and ENIs that show a target to be the cluster's. They go after its load
    /// balancer, or a run that starts again could no longer tell whose the target is.
    vouching: BTreeSet<&'a str>,
    /// Kubernetes objects that stay, with all that was made for them.
    held: BTreeSet<Source>,
    teardown: Teardown,
}

impl Planner<'_> {
    fn run(
        scope: &Scope,
        snapshot: &Snapshot,
        held: Vec<Spared>,
        stages: impl FnOnce(&mut Planner) -> Result<(), Gap>,
    ) -> Result<Teardown, Gap> {
        let no_network = Network::empty();
        let network = network_of(scope, snapshot)?.unwrap_or(&no_network);
        let holds = Holds::of(network);
        let mut planner = Planner {
            scope,
            snapshot,
            network,
            has_neighbour: Census::of(network).has_neighbour(&scope.names),
            kept: scope.keep.resolve(network, &holds),
            holds,
            going: BTreeSet::new(),
            vouching: BTreeSet::new(),
            held: held.iter().filter_map(|spared| spared.source.clone()).collect(),
            teardown: Teardown { spared: held, ..Teardown::default() },
        };
        stages(&mut planner)?;
        Ok(planner.teardown.sorted())
    }

    /// Each stage reads what the earlier ones found to be going.
    fn everything(planner: &mut Planner) -> Result<(), Gap> {
        planner.load_balancers();
        planner.target_groups();
        planner.locks();
        planner.unplaced_keeps();
        planner.instances();
        planner.enis();
        planner.security_groups();
        if planner.scope.cluster_alive { Ok(()) } else { planner.outlying() }
    }
}
