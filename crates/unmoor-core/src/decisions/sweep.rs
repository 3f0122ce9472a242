//! The course of a sweep, look by look: whose leftovers may go, and whether the job is done.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use super::{
    agreement::Verdict,
    life::{Census, Doubt, Life},
    objects,
    teardown::{self, Deleter, Deletion, Entry, Reason, Refresh, Scope, Teardown, outlying},
};
use crate::model::{
    eks::Cluster,
    fact::Gap,
    resource::ResourceKind,
    snapshot::{Network, Snapshot},
};

#[derive(Debug, Clone)]
pub enum Job {
    /// `sweep`: refuses while the cluster lives.
    Named { name: String, previous: BTreeSet<String> },
    /// `cleanup --cluster-name`: waits for these to go.
    Listed(BTreeSet<String>),
    /// `cleanup`: waits for every cluster of the VPC to go.
    WholeVpc,
}

impl Job {
    pub fn given_names(&self) -> BTreeSet<String> {
        match self {
            Self::Named { name, previous } => previous.iter().chain([name]).cloned().collect(),
            Self::Listed(names) => names.clone(),
            Self::WholeVpc => BTreeSet::new(),
        }
    }

    pub fn is_cleanup(&self) -> bool {
        !matches!(self, Self::Named { .. })
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Notice {
    NamesakeElsewhere(String),
    PreviousNameLives(String),
    /// Nothing here carries the name that was given. These have leftovers.
    OthersHaveLeftovers(Vec<String>),
    IdleKeep(String),
}

/// What follows from one look.
#[derive(Debug)]
pub struct Turn {
    pub teardown: Teardown,
    pub due: Vec<Deletion>,
    pub verdict: Verdict,
    pub refresh: Refresh,
    pub notices: Vec<Notice>,
}

#[derive(Debug, Clone)]
pub struct Sweep {
    pub job: Job,
    /// Nobody has said that the name is dead in this VPC, so any doubt makes the sweep refuse.
    pub vpc_is_inferred: bool,
    /// Its names follow the clusters' lives.
    pub scope: Scope,
    dry_run: bool,
    deleter: Deleter,
    saw_own: bool,
    /// These are no alias, though EKS takes every trace of them along.
    seen_in_eks: BTreeSet<String>,
    has_checked_keep: bool,
}

impl Sweep {
    pub fn new(job: Job, scope: Scope, dry_run: bool) -> Self {
        let scope = Scope { whole_vpc: matches!(job, Job::WholeVpc), ..scope };
        Self {
            job,
            vpc_is_inferred: false,
            scope,
            dry_run,
            deleter: Deleter::default(),
            saw_own: false,
            seen_in_eks: BTreeSet::new(),
            has_checked_keep: false,
        }
    }

    pub fn is_dry_run(&self) -> bool {
        self.dry_run
    }

    fn vpc_id(&self) -> &str {
        self.scope.vpc_id.as_deref().unwrap_or_default()
    }

    /// The clusters that the job is about, and that EKS still has in the VPC.
    pub fn living(&self, snapshot: &Snapshot) -> Result<BTreeMap<String, Life>, Gap> {
        let names = match self.job {
            Job::WholeVpc => snapshot.clusters.keys().cloned().collect(),
            _ => self.job.given_names(),
        };
        let mut living = BTreeMap::new();
        for name in names {
            let life = match snapshot.cluster(&name)? {
                // With no VPC to tell them apart, any namesake is the cluster.
                Some(cluster) if self.scope.vpc_id.is_none() => {
                    Life::in_eks(Some(cluster), cluster.vpc_id.as_deref().unwrap_or_default())
                }
                cluster => Life::in_eks(cluster, self.vpc_id()),
            };
            living.extend(life.is_in_eks().then_some((name, life)));
        }
        Ok(living)
    }

    pub fn living_clusters<'a>(&self, snapshot: &'a Snapshot) -> Result<Vec<&'a Cluster>, Gap> {
        let mut clusters = Vec::new();
        for name in self.living(snapshot)?.keys() {
            clusters.extend(snapshot.cluster(name)?);
        }
        Ok(clusters)
    }

    /// Whether a living cluster keeps the sweep from starting. A former name that lives on is only left out.
    pub fn must_hold(&self, snapshot: &Snapshot) -> Result<bool, Gap> {
        let is_previous = |other: &String| matches!(&self.job, Job::Named { name, .. } if name != other);
        Ok(self.living(snapshot)?.iter().any(|(name, life)| *life == Life::Deleting || !is_previous(name)))
    }

    /// What the look says should happen, whatever earlier looks said.
    pub fn plan(&mut self, snapshot: &Snapshot) -> Result<Teardown, Gap> {
        let living = self.living(snapshot)?;
        let must_hold = self.must_hold(snapshot)?;
        let network = snapshot.networks.get(self.vpc_id()).and_then(Option::as_ref);
        for interior in snapshot.interiors.values() {
            self.scope.keep = objects::widen(&self.scope.keep, &interior.all_objects());
        }
        let outside_eks = self.choose_names(network, &living, snapshot)?;

        let mut teardown = match (must_hold && !self.dry_run, self.job.is_cleanup()) {
            (false, _) => teardown::plan(&self.scope, snapshot)?,
            (true, true) => teardown::leaked_enis(&self.scope, snapshot)?,
            (true, false) => Teardown::default(),
        };
        teardown.left.retain(|entry| !entry.goes_with_network());
        let cluster = |name: &str, reason| Entry::new(ResourceKind::Cluster, name, reason);
        teardown.left.extend(outside_eks.into_iter().map(|(name, doubt)| cluster(&name, Reason::Doubtful(doubt))));
        if let Some(census) = network.filter(|_| self.vpc_is_inferred).map(Census::of) {
            for name in &self.scope.names {
                if let Life::Doubtful(doubt) = census.life(name, snapshot)? {
                    teardown.refused.push(cluster(name, Reason::Doubtful(doubt)));
                }
            }
        }
        for (name, life) in &living {
            match &self.job {
                _ if *life == Life::Deleting => teardown.waiting.push(cluster(name, Reason::BeingDeleted)),
                Job::Listed(_) | Job::WholeVpc => teardown.waiting.push(cluster(name, Reason::ClusterLives)),
                Job::Named { name: own, .. } if own == name => {
                    teardown.refused.push(cluster(name, Reason::AliveIn(self.vpc_id().into())))
                }
                Job::Named { .. } => {}
            }
        }
        Ok(teardown)
    }

    /// Sets the scope's names, and returns those that are left out as clusters outside EKS.
    fn choose_names(
        &mut self,
        network: Option<&Network>,
        living: &BTreeMap<String, Life>,
        snapshot: &Snapshot,
    ) -> Result<Vec<(String, Doubt)>, Gap> {
        self.seen_in_eks.extend(living.keys().cloned());
        let census = network.map(Census::of).unwrap_or_default();
        let mut names = self.job.given_names();
        let mut outside_eks = Vec::new();
        match &self.job {
            Job::Named { name, .. } => names.retain(|one| one == name || living.get(one) != Some(&Life::Alive)),
            Job::Listed(_) | Job::WholeVpc => {
                if self.scope.whole_vpc {
                    // A cluster that has lost its last trace here may still have leftovers beyond the VPC.
                    names = census.names.iter().chain(living.keys()).chain(&self.scope.names).cloned().collect();
                }
                for name in names.clone().into_iter().filter(|name| !living.contains_key(name)) {
                    let doubt = match self.scope.whole_vpc {
                        // The controller of a cluster outside EKS may go by another name than its nodes.
                        true => match census.life(&name, snapshot)? {
                            Life::Doubtful(Doubt::AliasOf(other))
                                if living.contains_key(&other) || self.seen_in_eks.contains(&name) =>
                            {
                                None
                            }
                            Life::Doubtful(doubt) => Some(doubt),
                            _ => None,
                        },
                        false => census.has_nodes(&name).then_some(Doubt::NodesRun),
                    };
                    if let Some(doubt) = doubt {
                        names.remove(&name);
                        outside_eks.push((name, doubt));
                    }
                }
            }
        }
        for name in living.keys().filter(|name| names.contains(*name)) {
            let remote = snapshot.cluster(name)?.map(|cluster| &cluster.remote_networks);
            let new: Vec<_> =
                remote.into_iter().flatten().filter(|one| !self.scope.remote_networks.contains(one)).collect();
            self.scope.remote_networks.extend(new);
        }
        self.scope.names = names;
        Ok(outside_eks)
    }

    /// `now` counts from the start of the run.
    pub fn look(&mut self, snapshot: &Snapshot, now: Duration) -> Result<Turn, Gap> {
        let teardown = self.plan(snapshot)?;
        let network = snapshot.networks.get(self.vpc_id()).and_then(Option::as_ref);
        let notices = self.notices(snapshot, network, &teardown)?;

        let nothing_carried = BTreeSet::new();
        self.deleter.look(now, &teardown, network.map_or(&nothing_carried, |network| &network.carried_over));
        let verdict = if self.dry_run || self.deleter.must_refuse(&teardown) {
            Verdict::Settled
        } else {
            Verdict::clear_if(teardown.is_finished())
        };
        let due = if verdict == Verdict::Settled { Vec::new() } else { self.deleter.due(&teardown, |_| true) };
        Ok(Turn { refresh: self.deleter.refresh(&teardown, |_| true), teardown, due, verdict, notices })
    }

    fn notices(
        &mut self,
        snapshot: &Snapshot,
        network: Option<&Network>,
        teardown: &Teardown,
    ) -> Result<Vec<Notice>, Gap> {
        let living = self.living(snapshot)?;
        let mut notices = Vec::new();
        for name in self.job.given_names() {
            match living.get(&name) {
                None if snapshot.cluster(&name)?.is_some() => notices.push(Notice::NamesakeElsewhere(name)),
                Some(Life::Alive) if !self.scope.names.contains(&name) => notices.push(Notice::PreviousNameLives(name)),
                _ => {}
            }
        }
        let Some(network) = network else { return Ok(notices) };
        if network.load_balancers.known().is_some() {
            let beyond =
                teardown.left.iter().filter(|entry| entry.reason == Reason::Kept).map(|entry| entry.id.clone());
            let beyond = beyond.chain(outlying::leftovers(snapshot).into_iter().map(|one| one.resource.name.into()));
            // An entry may name something beyond the VPC that is yet to be listed.
            if self.scope.also.is_empty() && !self.has_checked_keep {
                self.has_checked_keep = true;
                for entry in self.scope.keep.idle(network, beyond) {
                    notices.push(Notice::IdleKeep(entry.clone()));
                }
            }
            notices.extend(self.others_with_leftovers(network, &living));
        }
        Ok(notices)
    }

    /// For a name that may be mistyped, since nothing here has carried it in any look.
    fn others_with_leftovers(&mut self, network: &Network, living: &BTreeMap<String, Life>) -> Option<Notice> {
        let census = Census::of(network);
        self.saw_own |= !living.is_empty() || !census.names.is_disjoint(&self.scope.names);
        let others: Vec<String> = census.names.difference(&census.with_control_plane).cloned().collect();
        (!self.saw_own && !self.scope.whole_vpc && !others.is_empty()).then_some(Notice::OthersHaveLeftovers(others))
    }
}
