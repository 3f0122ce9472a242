//! The course of a sweep, step by step: what to read, whose leftovers may go, and whether the job is done.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use ipnet::IpNet;
use strum::IntoEnumIterator;

use crate::agreement::Verdict;
use crate::base::fact::Gap;
use crate::guard::liveness::{Basis, Census, Doubt, Liveness};
use crate::guard::{Keep, Scope, fragile_keep_tags};
use crate::kinds::ResourceKind;
use crate::kinds::cluster::Cluster;
use crate::kinds::outside_vpc::OutsideKind;
use crate::snapshot::{Network, Snapshot};
use crate::teardown::{self, Confirmations, Deletion, Entry, Reason, Refresh, Teardown};

const LAST_NODES_WAIT: Duration = Duration::from_secs(30);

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
pub enum SweepNotice {
    NamesakeElsewhere(String),
    PreviousNameLives(String),
    /// Nothing here carries the name that was given. These have leftovers.
    OthersHaveLeftovers(Vec<String>),
    UnmatchedKeep(String),
    /// The resource of this ID has `unmoor/keep`, which its live controller may take off.
    KeepTagMayGo(String),
}

/// What a step needs besides the clusters.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Reads {
    pub vpc: VpcRead,
    /// Also the clusters that the VPC's resources name.
    pub census: bool,
    pub dns_records: bool,
    /// The requested kinds whose turn has come.
    pub listings: Vec<OutsideKind>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum VpcRead {
    #[default]
    Nothing,
    /// While the cluster lives, ELB's rate is left to its controller.
    WithoutElb,
    Whole,
}

/// What the run has learned, apart from the snapshot.
#[derive(Debug, Default)]
pub struct Learned {
    /// What could not be deleted, by ID, with AWS's answer.
    pub failures: BTreeMap<String, String>,
    /// What must stay because of something that only the API server showed.
    pub keep: Keep,
}

#[derive(Debug)]
pub struct SweepTurn {
    pub teardown: Teardown,
    pub due: Vec<Deletion>,
    pub verdict: Verdict,
    pub refresh: Refresh,
    pub notices: Vec<SweepNotice>,
}

#[derive(Debug, Clone)]
pub struct Sweep {
    pub job: Job,
    /// Nobody has said that the name is dead in this VPC, so any doubt makes the sweep refuse.
    pub vpc_is_inferred: bool,
    /// As the user gave it. Each step works out its own names.
    pub scope: Scope,
    dry_run: bool,
    confirmations: Confirmations,
    /// The names of the last step. A cluster that has lost its last trace in the VPC may have leftovers outside it.
    names: BTreeSet<String>,
    /// These are no alias, though EKS takes every trace of them along. With each, where its hybrid nodes are.
    seen_in_eks: BTreeMap<String, Vec<IpNet>>,
    /// The names of which any step has seen EKS's trace.
    traced: BTreeSet<String>,
    /// When a step last saw a cluster that it waits for.
    last_seen_alive: Option<Duration>,
    /// With what earlier snapshots showed.
    keep: Keep,
    vpc_is_clear: bool,
    saw_own: bool,
}

/// Whose leftovers a step may delete.
struct Names {
    dead_or_awaited: BTreeSet<String>,
    doubtful: Vec<(String, Doubt)>,
}

impl Sweep {
    pub fn new(job: Job, scope: Scope, dry_run: bool) -> Self {
        Self {
            keep: scope.keep.clone(),
            scope: Scope {
                whole_vpc: matches!(job, Job::WholeVpc),
                ..scope
            },
            names: job.given_names(),
            job,
            vpc_is_inferred: false,
            dry_run,
            confirmations: Confirmations::default(),
            seen_in_eks: BTreeMap::new(),
            vpc_is_clear: false,
            saw_own: false,
            traced: BTreeSet::new(),
            last_seen_alive: None,
        }
    }

    /// Notes what a reading shows that a later one may not. Every step does this too.
    pub fn remember(&mut self, snapshot: &Snapshot) -> Vec<SweepNotice> {
        self.keep.learn(snapshot);
        let Some(network) = self.network(snapshot) else {
            return Vec::new();
        };
        self.traced
            .extend(Census::of(network).traced(&snapshot.account).cloned());
        let mut notices = Vec::new();
        if self.awaits_cluster(snapshot) == Ok(true) {
            notices.extend(fragile_keep_tags(network).map(|id| SweepNotice::KeepTagMayGo(id.into())));
        }
        notices
    }

    pub fn keep(&self) -> &Keep {
        &self.keep
    }

    pub fn is_dry_run(&self) -> bool {
        self.dry_run
    }

    /// The clusters to ask EKS about, besides those that a whole VPC may have.
    pub fn known_names(&self) -> BTreeSet<String> {
        self.job.given_names().union(&self.names).cloned().collect()
    }

    /// Whether there is nothing to do, since the VPC is gone and nothing outside it could be proved.
    pub fn is_pointless(&self, snapshot: &Snapshot) -> bool {
        let vpc_is_gone = self
            .scope
            .vpc_id
            .as_ref()
            .is_some_and(|id| matches!(snapshot.network(id), Ok(None)));
        vpc_is_gone && (self.scope.also.is_empty() || self.scope.whole_vpc)
    }

    /// The clusters that the job is about, and that EKS still has in the VPC.
    pub fn living<'a>(&self, snapshot: &'a Snapshot) -> Result<Vec<&'a Cluster>, Gap> {
        let names = match self.job {
            Job::WholeVpc => snapshot.clusters.keys().cloned().collect(),
            _ => self.job.given_names(),
        };
        let mut living = Vec::new();
        for name in names {
            let cluster = snapshot.cluster(&name)?;
            if Liveness::in_eks(cluster, self.scope.vpc_id.as_deref()).is_in_eks() {
                living.extend(cluster);
            }
        }
        Ok(living)
    }

    /// A former name that lives on keeps no sweep from starting, and is only left out.
    fn is_live_former_name(&self, cluster: &Cluster) -> bool {
        matches!(&self.job, Job::Named { name, .. } if *name != cluster.name) && !cluster.is_deleting()
    }

    pub fn awaits_cluster(&self, snapshot: &Snapshot) -> Result<bool, Gap> {
        Ok(self
            .living(snapshot)?
            .iter()
            .any(|cluster| !self.is_live_former_name(cluster)))
    }

    /// `snapshot` holds the clusters.
    pub fn reads(&self, snapshot: &Snapshot) -> Result<Reads, Gap> {
        let census = self.scope.whole_vpc || self.vpc_is_inferred;
        if self.awaits_cluster(snapshot)? && !self.dry_run {
            let vpc = if self.job.is_cleanup() {
                VpcRead::WithoutElb
            } else {
                VpcRead::Nothing
            };
            return Ok(Reads {
                vpc,
                census,
                ..Reads::default()
            });
        }
        let mut listings = Vec::new();
        // An entry of `keep` may name one of these, and would otherwise refuse the sweep as a misspelt one.
        if self.vpc_is_clear || self.dry_run || self.scope.vpc_id.is_none() || self.keep.seeks_name() {
            listings.extend(OutsideKind::iter().filter(|kind| self.scope.requests(ResourceKind::Outside(*kind))));
        }
        Ok(Reads {
            vpc: VpcRead::Whole,
            census,
            dns_records: self.scope.requests(ResourceKind::DnsRecord),
            listings,
        })
    }

    /// The clusters whose leftovers outside the VPC matter.
    pub fn names(&self, snapshot: &Snapshot) -> Result<BTreeSet<String>, Gap> {
        Ok(self.choose_names(snapshot)?.dead_or_awaited)
    }

    fn network<'a>(&self, snapshot: &'a Snapshot) -> Option<&'a Network> {
        snapshot.networks.get(self.scope.vpc_id.as_ref()?)?.as_ref()
    }

    fn census(&self, snapshot: &Snapshot) -> Census {
        self.network(snapshot)
            .map(Census::of)
            .unwrap_or_default()
            .with_traces(&self.traced)
    }

    fn basis_of(&self, name: &str) -> Basis {
        if self.seen_in_eks.contains_key(name) {
            Basis::Dropped
        } else if self.scope.whole_vpc {
            Basis::FoundByCleanup
        } else if self.vpc_is_inferred {
            Basis::Found
        } else {
            Basis::Given
        }
    }

    fn doubt_about(&self, name: &str, doubt: Doubt, vpc_id: &str) -> Entry {
        let reason = match self.basis_of(name) {
            Basis::Given => Reason::SeemsAlive(doubt),
            _ => Reason::Doubtful {
                doubt,
                vpc_id: vpc_id.into(),
            },
        };
        Entry::new(ResourceKind::Cluster, name, reason)
    }

    fn choose_names(&self, snapshot: &Snapshot) -> Result<Names, Gap> {
        let living = self.living(snapshot)?;
        let mut candidates = self.job.given_names();
        if !self.job.is_cleanup() {
            candidates.retain(|name| {
                !living
                    .iter()
                    .any(|cluster| cluster.name == *name && self.is_live_former_name(cluster))
            });
            return Ok(Names {
                dead_or_awaited: candidates,
                doubtful: Vec::new(),
            });
        }
        let census = self.census(snapshot);
        if self.scope.whole_vpc {
            candidates.extend(census.names.iter().chain(&self.names).cloned());
            candidates.extend(living.iter().map(|cluster| cluster.name.clone()));
        }
        let mut names = Names {
            dead_or_awaited: BTreeSet::new(),
            doubtful: Vec::new(),
        };
        for name in candidates {
            match census.liveness(&name, self.basis_of(&name), snapshot)? {
                Liveness::Doubtful(doubt) => names.doubtful.push((name, doubt)),
                Liveness::Alive | Liveness::Deleting | Liveness::Gone => {
                    names.dead_or_awaited.insert(name);
                }
            }
        }
        Ok(names)
    }

    /// What the snapshot says should happen, whatever earlier ones said.
    pub fn plan(&self, snapshot: &Snapshot, learned: &Learned) -> Result<Teardown, Gap> {
        let Names {
            dead_or_awaited,
            doubtful,
        } = self.choose_names(snapshot)?;
        let scope = self.scope_for(dead_or_awaited, snapshot, learned)?;
        let mut teardown = match self.reads(snapshot)?.vpc {
            VpcRead::Whole => teardown::plan(&scope, snapshot)?,
            VpcRead::WithoutElb => teardown::leaked_enis(&scope, snapshot)?,
            VpcRead::Nothing => Teardown::default(),
        };
        teardown.left.retain(|entry| !entry.goes_with_network());

        if let Some(network) = self.network(snapshot) {
            for (name, doubt) in doubtful {
                teardown.left.push(self.doubt_about(&name, doubt, &network.id));
            }
            // cleanup goes on with the other names. A sweep has no others.
            if !self.job.is_cleanup() {
                let census = self.census(snapshot);
                for name in &scope.names {
                    let Liveness::Doubtful(doubt) = census.liveness(name, self.basis_of(name), snapshot)? else {
                        continue;
                    };
                    teardown.tag.clear();
                    if !teardown.delete.is_empty() {
                        teardown.refused.push(self.doubt_about(name, doubt, &network.id));
                    }
                }
            }
        }
        if self.awaits_cluster(snapshot)? {
            teardown.tag.clear();
        }
        for cluster in self.living(snapshot)? {
            let entry = |reason| Entry::new(ResourceKind::Cluster, &cluster.name, reason);
            if cluster.is_deleting() {
                teardown.waiting.push(entry(Reason::BeingDeleted));
            } else if self.job.is_cleanup() {
                teardown.waiting.push(entry(Reason::ClusterLives));
            } else if !self.is_live_former_name(cluster) {
                teardown.refused.push(entry(Reason::AliveIn(self.scope.vpc_id.clone())));
            }
        }
        Ok(teardown)
    }

    fn scope_for(&self, names: BTreeSet<String>, snapshot: &Snapshot, learned: &Learned) -> Result<Scope, Gap> {
        let mut scope = Scope {
            names,
            keep: self.keep.clone(),
            failures: learned.failures.clone(),
            ..self.scope.clone()
        };
        scope.keep.extend(&learned.keep);
        scope.keep.learn(snapshot);
        if self.scope.whole_vpc {
            scope.found_names = scope.names.clone();
            scope.found_names.retain(|name| self.basis_of(name) != Basis::Dropped);
            for cluster in self.living(snapshot)? {
                scope.found_names.remove(&cluster.name);
            }
        }
        let living = self
            .living(snapshot)?
            .into_iter()
            .map(|cluster| (&cluster.name, &cluster.remote_networks));
        for (name, remote_networks) in living.chain(&self.seen_in_eks) {
            if scope.names.contains(name) {
                scope.remote_networks.extend(remote_networks);
            }
        }
        Ok(scope)
    }

    /// `now` counts from the start of the run.
    pub fn step(&mut self, snapshot: &Snapshot, learned: &Learned, now: Duration) -> Result<SweepTurn, Gap> {
        let teardown = self.plan(snapshot, learned)?;
        // A dry run has no later step that could read them.
        if self.dry_run && !teardown.unlisted.is_empty() {
            return Err(Gap::NotRead);
        }
        self.names = self.names(snapshot)?;
        for cluster in self.living(snapshot)? {
            self.seen_in_eks
                .insert(cluster.name.clone(), cluster.remote_networks.clone());
            self.last_seen_alive = Some(now);
        }
        self.keep.extend(&learned.keep);
        let mut notices = self.remember(snapshot);
        self.vpc_is_clear = !self.awaits_cluster(snapshot)? && teardown.is_finished_in_vpc();
        notices.extend(self.notices(snapshot, &teardown)?);

        self.confirmations.record(
            now,
            &teardown,
            &self.network(snapshot).unwrap_or(Network::nowhere()).carried_over,
        );
        let (verdict, due) = if self.dry_run || self.confirmations.must_refuse(&teardown) {
            (Verdict::Settled, Vec::new())
        } else {
            (
                Verdict::clear_if(teardown.is_finished() && !self.awaits_last_nodes(&teardown, now)),
                self.confirmations.due(&teardown, |_| true),
            )
        };
        Ok(SweepTurn {
            refresh: self.confirmations.refresh(&teardown, |_| true),
            teardown,
            due,
            verdict,
            notices,
        })
    }

    /// A node that ends just after its cluster leaves ENIs, which must not be missed.
    fn awaits_last_nodes(&self, teardown: &Teardown, now: Duration) -> bool {
        let has_just_gone = self.last_seen_alive.is_some_and(|then| now - then < LAST_NODES_WAIT);
        has_just_gone && teardown.left.iter().any(|entry| entry.reason == Reason::NodeStays)
    }

    fn notices(&mut self, snapshot: &Snapshot, teardown: &Teardown) -> Result<Vec<SweepNotice>, Gap> {
        let living = self.living(snapshot)?;
        let mut notices = Vec::new();
        for name in self.job.given_names() {
            match living.iter().find(|cluster| cluster.name == name) {
                None if snapshot.cluster(&name)?.is_some() => notices.push(SweepNotice::NamesakeElsewhere(name)),
                Some(cluster) if self.is_live_former_name(cluster) => {
                    notices.push(SweepNotice::PreviousNameLives(name))
                }
                _ => {}
            }
        }
        let Some(network) = self
            .network(snapshot)
            .filter(|network| network.load_balancers.known().is_some())
        else {
            return Ok(notices);
        };
        // Until the end, an entry may name something outside the VPC that is yet to be listed.
        if self.dry_run || teardown.is_finished() {
            notices.extend(self.keep.unmatched().cloned().map(SweepNotice::UnmatchedKeep));
        }
        // A name that nothing here has ever carried may be mistyped.
        let census = Census::of(network);
        self.saw_own |= !living.is_empty() || !census.names.is_disjoint(&self.known_names());
        let others: Vec<String> = census
            .names
            .iter()
            .filter(|name| !census.has_control_plane(name))
            .cloned()
            .collect();
        if !self.saw_own && !self.scope.whole_vpc && !others.is_empty() {
            notices.push(SweepNotice::OthersHaveLeftovers(others));
        }
        Ok(notices)
    }
}

/// The VPCs that hold leftovers of these clusters.
pub fn vpcs_with_leftovers(names: &BTreeSet<String>, snapshot: &Snapshot) -> Vec<String> {
    let mut vpc_ids: Vec<String> = snapshot.networks.keys().cloned().collect();
    vpc_ids.retain(|vpc_id| {
        let scope = Scope {
            vpc_id: Some(vpc_id.clone()),
            names: names.clone(),
            ..Scope::default()
        };
        // A leaked ENI that names no cluster would be found under any name.
        teardown::survey(&scope, snapshot)
            .is_ok_and(|plan| plan.delete.iter().any(|deletion| !deletion.proof.clusters.is_empty()))
    });
    vpc_ids
}
