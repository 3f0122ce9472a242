//! When `cleanup` stops waiting.
//!
//! Terraform holds its own errors back until a hook ends, so a hook that waits in vain hides the real failure.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::eni_owner::{Owner, OwnerKind};
use crate::guard::{Condition, Guard, Mandate, Ruling, Scope};
use crate::kinds::cluster::Cluster;
use crate::kinds::compute::Compute;
use crate::kinds::eni::Eni;
use crate::kinds::instance::InstanceState;
use crate::kinds::object::ObjectKind;
use crate::kinds::proof::Maker;
use crate::kinds::{ResourceKind, marks};
use crate::remedy::Remedy;
use crate::snapshot::{ClusterContents, Network, Snapshot};
use crate::teardown::{Entry, Reason, Teardown};

/// Time to apply the cure, or for pre-destroy to begin deleting a node group that Terraform does not know.
const BLOCKED_LIMIT: Duration = Duration::from_secs(100);

/// The provider deletes Fargate profiles one at a time, and takes a moment to begin on the next.
const BETWEEN_PROFILES: Duration = Duration::from_secs(15);

/// What goes on inside one cluster.
#[derive(Debug, Clone, Default)]
pub struct Activity {
    /// From [`count_workloads`]. `None` while the API server cannot be used.
    pub workloads: Option<usize>,
    pub released: usize,
    pub is_working: bool,
    pub waiting: Vec<Entry>,
}

/// The objects that Helm releases and namespaces take along, and that do not come and go in a serving cluster.
pub fn count_workloads(contents: &ClusterContents) -> usize {
    let kinds = [
        ObjectKind::Service,
        ObjectKind::Ingress,
        ObjectKind::Gateway,
        ObjectKind::NodePool,
        ObjectKind::Namespace,
    ];
    contents
        .all_objects()
        .iter()
        .filter(|object| kinds.contains(&object.kind))
        .count()
}

pub struct Signs<'a> {
    pub snapshot: &'a Snapshot,
    pub scope: &'a Scope,
    pub teardown: &'a Teardown,
    /// The clusters that are waited for.
    pub living: Vec<&'a Cluster>,
    /// By cluster.
    pub activity: &'a BTreeMap<String, Activity>,
    /// How many resources this run has deleted.
    pub deleted: usize,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Stop {
    ClusterCannotGo,
    /// Something was being deleted, and then nothing was for this long.
    Stalled(Duration),
    /// Nothing has begun to delete the cluster in this long.
    NoSign(Duration),
}

#[derive(Debug, Default)]
pub struct Assessment {
    /// What was seen in and around the living clusters.
    pub waiting: Vec<Entry>,
    /// Those of them that make a cluster's deletion fail.
    pub blockers: Vec<Entry>,
    /// Nothing but a database or the like has counted as progress for longer than the patience.
    pub rests_on_guess: bool,
    pub stop: Option<Stop>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Counted {
    Instances,
    Enis,
    SecurityGroups,
    Nodes(String),
    Compute(String),
    Workloads(String),
}

#[derive(Debug, Clone)]
pub struct Patience {
    limit: Duration,
    /// Only a new low counts as progress. Autoscaling removes nodes and ENIs from a serving cluster all day, and if
    /// each drop counted the wait would last until its deadline.
    fewest: BTreeMap<Counted, usize>,
    changes: usize,
    last_progress: Duration,
    last_certain_progress: Duration,
    /// Whether there was ever a sign that a serving cluster does not give.
    saw_teardown: bool,
    /// Each cluster's node groups and Fargate profiles in the first snapshot.
    first_compute: BTreeMap<String, BTreeSet<(ResourceKind, String)>>,
    /// When a Fargate profile was last seen being deleted.
    last_profile_deletion: Option<Duration>,
    blocked_since: Option<Duration>,
}

impl Patience {
    pub fn new(limit: Duration) -> Self {
        Self {
            limit,
            fewest: BTreeMap::new(),
            changes: 0,
            last_progress: Duration::ZERO,
            last_certain_progress: Duration::ZERO,
            saw_teardown: false,
            first_compute: BTreeMap::new(),
            last_profile_deletion: None,
            blocked_since: None,
        }
    }

    /// `now` counts from the start of the run.
    pub fn step(&mut self, seen: &Signs, now: Duration) -> Assessment {
        let network = seen
            .snapshot
            .networks
            .values()
            .flatten()
            .next()
            .unwrap_or(Network::nowhere());
        let mut assessment = Assessment::default();
        let vpc_has_shrunk = self.record_vpc(seen, network);
        let mut has_progress = vpc_has_shrunk || sweep_goes_on(seen.teardown, network);
        for cluster in &seen.living {
            let is_going = self.watch_cluster(cluster, seen, network, now, &mut assessment);
            self.saw_teardown |= is_going;
            has_progress |= is_going;
        }
        self.saw_teardown |= seen.living.is_empty();

        if has_progress {
            self.last_certain_progress = now;
        }
        // Nothing shows whether Terraform is really deleting such a database, so it is taken on trust.
        let awaits_database = assessment
            .waiting
            .iter()
            .any(|entry| matches!(entry.reason, Reason::GoesBeforeCluster(_)));
        if has_progress || awaits_database {
            self.last_progress = now;
        }
        assessment.rests_on_guess = awaits_database && now - self.last_certain_progress >= self.limit;
        self.blocked_since = if assessment.blockers.is_empty() {
            None
        } else {
            self.blocked_since.or(Some(now))
        };
        assessment.stop = self.stop(now);
        assessment
    }

    fn stop(&self, now: Duration) -> Option<Stop> {
        if let Some(since) = self.blocked_since {
            return (now - since >= BLOCKED_LIMIT.min(self.limit)).then_some(Stop::ClusterCannotGo);
        }
        if now - self.last_progress < self.limit {
            return None;
        }
        Some(if self.saw_teardown {
            Stop::Stalled(self.limit)
        } else {
            Stop::NoSign(self.limit)
        })
    }

    /// Records the count, and returns whether it is lower than every earlier one.
    fn record_count(&mut self, what: Counted, count: usize) -> bool {
        let fewest = self.fewest.entry(what).or_insert(count);
        let is_lower = count < *fewest;
        *fewest = count.min(*fewest);
        is_lower
    }

    /// Returns whether the VPC has shrunk, or this run has changed something, since the last step.
    fn record_vpc(&mut self, seen: &Signs, network: &Network) -> bool {
        let running = network
            .instances
            .items()
            .iter()
            .filter(|instance| instance.state == InstanceState::Running);
        let mut shrinks = self.record_count(Counted::Instances, running.count());
        shrinks |= self.record_count(Counted::Enis, network.enis.items().len());
        shrinks |= self.record_count(Counted::SecurityGroups, network.security_groups.items().len());

        let changes = seen.deleted + seen.activity.values().map(|activity| activity.released).sum::<usize>();
        shrinks |= changes > self.changes;
        self.changes = changes;
        shrinks
    }

    /// Returns whether the cluster is being taken apart in this snapshot.
    fn watch_cluster(
        &mut self,
        cluster: &Cluster,
        seen: &Signs,
        network: &Network,
        now: Duration,
        assessment: &mut Assessment,
    ) -> bool {
        if cluster.is_deleting() {
            return true;
        }
        let name = &cluster.name;
        if cluster.deletion_protection {
            let cure = judge_cure(Remedy::UnprotectCluster(name.clone()), name, seen, network);
            let entry = Entry::new(ResourceKind::Cluster, name, Reason::ProtectedFromDeletion);
            assessment.blockers.push(entry.with_cure(cure));
        }
        for eni in slow_dependents(name, network) {
            let reason = Reason::GoesBeforeCluster(Owner::roughly(eni));
            assessment.waiting.push(Entry::new(ResourceKind::Eni, &eni.id, reason));
        }

        let activity = seen.activity.get(name).cloned().unwrap_or_default();
        let loses_workloads = match activity.workloads {
            Some(count) => self.record_count(Counted::Workloads(name.clone()), count),
            None => false,
        };
        assessment.waiting.extend(activity.waiting);
        let works_inside = loses_workloads || activity.is_working;
        let mut is_going = works_inside;
        is_going |= self.record_count(Counted::Nodes(name.clone()), count_nodes(name, network));

        if let Some(Ok(compute)) = seen.snapshot.cluster_contents.get(name).map(ClusterContents::compute) {
            is_going |= self.record_count(Counted::Compute(name.clone()), compute.len());
            is_going |= compute.iter().any(Compute::is_deleting);
            // Terraform deletes a node group only after the Helm releases that depend on it.
            let outlasts = self.outlasts_others(name, &compute, now) && !works_inside;
            name_compute(name, &compute, outlasts, seen, network, assessment);
        }
        is_going
    }

    /// Whether some of the first snapshot's node groups and profiles have gone, and nothing has begun on the rest.
    fn outlasts_others(&mut self, cluster: &str, compute: &[Compute], now: Duration) -> bool {
        let profiles: Vec<&Compute> = compute
            .iter()
            .filter(|compute| compute.kind == ResourceKind::FargateProfile)
            .collect();
        let has_profiles = !profiles.is_empty();
        if profiles.iter().any(|profile| profile.is_deleting()) {
            self.last_profile_deletion = Some(now);
        }
        let next_may_follow = has_profiles
            && self
                .last_profile_deletion
                .is_some_and(|last| now - last < BETWEEN_PROFILES);
        let present: BTreeSet<_> = compute.iter().map(Compute::key).collect();
        let first = self
            .first_compute
            .entry(cluster.into())
            .or_insert_with(|| present.clone());
        // A new one is a replacement, in a cluster that is meant to stay.
        present.is_subset(first)
            && present.len() < first.len()
            && !compute.iter().any(Compute::is_deleting)
            && !next_may_follow
    }
}

fn name_compute(
    cluster: &str,
    all: &[Compute],
    outlasts: bool,
    seen: &Signs,
    network: &Network,
    assessment: &mut Assessment,
) {
    for compute in all {
        let entry = |reason| Entry::new(compute.kind, compute.name, reason);
        if compute.is_deleting() {
            assessment.waiting.push(entry(Reason::BeingDeleted));
        } else if compute.status == "DELETE_FAILED" {
            assessment
                .blockers
                .push(entry(Reason::DeletionFailed(compute.health_issues.to_vec())));
        } else if outlasts {
            let deletion = Remedy::DeleteCompute {
                cluster: cluster.into(),
                kind: compute.kind,
                name: compute.name.into(),
            };
            let blocker = entry(Reason::OutlastsOthers {
                cluster: cluster.into(),
            });
            assessment
                .blockers
                .push(blocker.with_cure(judge_cure(deletion, cluster, seen, network)));
        } else {
            assessment
                .waiting
                .push(entry(Reason::NotBeingDeleted(compute.status.into())));
        }
    }
}

/// Nothing tells `cleanup` that the cluster is meant to go, so none of these is runnable as it stands.
fn judge_cure(remedy: Remedy, cluster: &str, seen: &Signs, network: &Network) -> Ruling {
    let guard = Guard::new(
        seen.snapshot,
        Some(network),
        &seen.scope.keep,
        Mandate::Advice {
            doomed: BTreeSet::new(),
        },
    );
    guard
        .judge(remedy)
        .only_if(Some(&Condition::ClusterLives(cluster.into())))
}

/// Karpenter's are left out: it removes nodes from a serving cluster all day.
fn count_nodes(cluster: &str, network: &Network) -> usize {
    let running = network
        .instances
        .items()
        .iter()
        .filter(|instance| instance.state == InstanceState::Running);
    running
        .filter(|node| marks::claims(&node.tags).contains(cluster) && !node.is_karpenters())
        .count()
}

/// Whether the sweep waits for something that is known to end by itself.
fn sweep_goes_on(teardown: &Teardown, network: &Network) -> bool {
    let ends_by_itself = |entry: &Entry| match &entry.reason {
        Reason::ShuttingDown | Reason::AutoModeRemovesIt | Reason::GoesWith(_) => true,
        Reason::AwaitsHolder(holder) => network
            .enis
            .items()
            .iter()
            .any(|eni| eni.id == *holder && is_slow_to_go(eni)),
        _ => false,
    };
    teardown.waiting.iter().any(ends_by_itself)
        || !teardown.unsettled.is_empty()
        || teardown.delete.iter().any(|deletion| !deletion.settling_time.is_zero())
}

/// The ENIs of databases and the like that use the cluster's security group, or a group that refers to it.
///
/// That group's ID is an attribute of the cluster, so Terraform deletes these before it begins on the cluster.
fn slow_dependents<'a>(cluster: &str, network: &'a Network) -> Vec<&'a Eni> {
    let groups = network.security_groups.items();
    let Some(own) = groups.iter().find(|group| {
        group
            .proof()
            .is_some_and(|proof| proof.maker == Maker::Eks && proof.cluster() == Some(cluster))
    }) else {
        return Vec::new();
    };
    let referring = groups
        .iter()
        .filter(|group| group.references.iter().any(|rule| rule.target == own.id));
    let ids: BTreeSet<&String> = referring.map(|group| &group.id).chain([&own.id]).collect();
    let mut enis: Vec<&Eni> = network.enis.items().iter().filter(|eni| is_slow_to_go(eni)).collect();
    enis.retain(|eni| eni.group_ids.iter().any(|id| ids.contains(id)));
    // A Fargate pod's ENI has the cluster's own group, and may not be recognised.
    enis.retain(|eni| Owner::roughly(eni).kind != OwnerKind::Unknown || !eni.group_ids.contains(&own.id));
    enis
}

/// Whether the ENI's owner takes many minutes to delete, and shows nothing in the VPC meanwhile.
fn is_slow_to_go(eni: &Eni) -> bool {
    match Owner::roughly(eni).kind {
        OwnerKind::Efs | OwnerKind::Lambda | OwnerKind::Dms | OwnerKind::Prometheus | OwnerKind::ApiGateway => true,
        OwnerKind::Unknown => eni.is_service_managed(),
        kind => kind.holds_data(),
    }
}
