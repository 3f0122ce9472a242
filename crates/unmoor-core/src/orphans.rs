//! What dead clusters have left in a region, from one snapshot of all of it.

mod other_names;
mod query;
pub mod stacks;
#[cfg(test)]
mod stacks_and_names_tests;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::Serialize;
use strum::IntoEnumIterator;
use wildmatch::WildMatch;

use crate::base::exit::Exit;
use crate::base::fact::{Fact, Gap};
use crate::base::ids;
use crate::dns_index::{self, DnsIndex};
use crate::guard::liveness::{Basis, Census, Doubt, Liveness};
use crate::guard::{Ground, Guard, Keep, Mandate, Ruling, Scope};
use crate::kinds::outside_vpc::{Leftover, OutsideKind};
use crate::kinds::{Also, Created, Phase, ResourceKind, dns_record};
use crate::remedy::{Remedy, Subcommand};
use crate::snapshot::{RegionLock, Snapshot};
use crate::teardown::{self, Entry, Reason, Teardown};

#[derive(Debug, Clone, Default)]
pub struct Query {
    /// None means every name.
    pub patterns: Vec<String>,
    pub older_than: Option<Duration>,
}

#[derive(Debug, Clone)]
pub struct PricedLeftover {
    pub entry: Entry,
    pub vpc_id: Option<String>,
    pub age: Option<Duration>,
    pub monthly: Option<f64>,
}

#[derive(Debug, Clone)]
pub struct Orphan {
    pub name: String,
    pub region: String,
    pub leftovers: Vec<PricedLeftover>,
    /// If there is one, the leftovers are shown apart, and never swept.
    pub doubt: Option<Doubt>,
}

impl PricedLeftover {
    /// The `--also` that would let a sweep delete it.
    pub fn also(&self) -> Option<Also> {
        match self.entry.reason {
            Reason::Forbidden(Ground::NotRequested(also, _)) => Some(also),
            _ => None,
        }
    }
}

impl Orphan {
    pub fn monthly(&self) -> f64 {
        self.leftovers
            .iter()
            .filter_map(|leftover| leftover.monthly)
            .fold(0.0, |sum, price| sum + price)
    }

    /// That of its newest leftover.
    pub fn age(&self) -> Option<Duration> {
        self.leftovers.iter().filter_map(|leftover| leftover.age).min()
    }

    /// The run that sweeps it, if that would delete anything. It asks for a kind that holds data only if that kind is
    /// `requested`, and for every other kind.
    pub fn sweep(&self, requested: &[Also]) -> Option<Ruling> {
        if self.doubt.is_some() {
            return None;
        }
        let mut also = BTreeSet::new();
        for leftover in &self.leftovers {
            let holds_data = leftover.entry.kind.traits().holds_data;
            also.extend(leftover.also().filter(|kind| !holds_data || requested.contains(kind)));
        }
        // The scan may not have read the zone that points at a load balancer, and nothing proves a record once that
        // has gone.
        if requested.contains(&dns_record::ALSO) && self.has_load_balancer() {
            also.insert(dns_record::ALSO);
        }
        if also.is_empty() && !self.leftovers.iter().any(|leftover| leftover.entry.kind.blocks_vpc()) {
            return None;
        }
        let run = Subcommand::Orphans {
            cluster: self.name.clone(),
            also: also.into_iter().collect(),
        };
        Some(
            Guard::without_snapshot(Mandate::Advice {
                doomed: BTreeSet::new(),
            })
            .judge(Remedy::Run(run)),
        )
    }

    fn has_load_balancer(&self) -> bool {
        let kinds = [ResourceKind::LoadBalancer, ResourceKind::ClassicLoadBalancer];
        self.leftovers
            .iter()
            .any(|leftover| kinds.contains(&leftover.entry.kind))
    }

    pub fn vpc_ids(&self) -> BTreeSet<&String> {
        self.leftovers
            .iter()
            .filter_map(|leftover| leftover.vpc_id.as_ref())
            .collect()
    }
}

#[derive(Debug, Default)]
struct Scan {
    orphans: Vec<Orphan>,
    gaps: BTreeSet<Gap>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ScanStatus {
    Found,
    Incomplete,
    Clear,
}

/// The scans of all regions together.
#[derive(Debug, Default)]
pub struct Scans {
    /// Dearest first.
    pub dead: Vec<Orphan>,
    pub doubtful: Vec<Orphan>,
    pub remains: Vec<stacks::Remains>,
    /// Each with its region.
    pub gaps: Vec<(String, Gap)>,
    /// Those that a service control policy denies. They may hold leftovers from before that policy.
    pub locked_regions: Vec<String>,
    /// Nobody asked for the region that lists them, and no permission would open it. So this is told, and is no gap.
    pub accelerators_are_locked: bool,
}

impl Scans {
    pub fn of(snapshots: &[Snapshot], query: &Query, keep: &Keep) -> Self {
        let mut orphans = Vec::new();
        let mut gaps = Vec::new();
        let mut remains = Vec::new();
        let mut locked_regions = Vec::new();
        let mut accelerators_are_locked = false;
        for snapshot in snapshots {
            if snapshot.region_lock == Some(RegionLock::Own) {
                locked_regions.push(snapshot.region.clone());
                continue;
            }
            accelerators_are_locked |= snapshot.region_lock == Some(RegionLock::OfAccelerators);
            let mut scan = scan(snapshot, query, keep);
            other_names::add(&mut scan.orphans, snapshot, query, keep);
            remains.extend(stacks::remains(snapshot, query, keep, &scan.orphans));
            gaps.extend(scan.gaps.into_iter().map(|gap| (snapshot.region.clone(), gap)));
            orphans.extend(scan.orphans);
        }
        orphans.sort_by(|a, b| b.monthly().total_cmp(&a.monthly()));
        for orphan in &mut orphans {
            // What has no price comes first, since it could be the dearest.
            orphan
                .leftovers
                .sort_by(|a, b| b.monthly.unwrap_or(f64::MAX).total_cmp(&a.monthly.unwrap_or(f64::MAX)));
        }
        let (dead, doubtful) = orphans.into_iter().partition(|orphan| orphan.doubt.is_none());
        remains.sort_by(|a, b| b.monthly().total_cmp(&a.monthly()));
        Self {
            dead,
            doubtful,
            remains,
            gaps,
            locked_regions,
            accelerators_are_locked,
        }
    }

    fn is_complete(&self) -> bool {
        self.gaps.is_empty() && self.locked_regions.is_empty()
    }

    pub fn status(&self) -> ScanStatus {
        if !self.dead.is_empty() || !self.doubtful.is_empty() || !self.remains.is_empty() {
            ScanStatus::Found
        } else if self.is_complete() {
            ScanStatus::Clear
        } else {
            ScanStatus::Incomplete
        }
    }

    /// `sweeps` are the exit codes of the sweeps of `--yes`.
    pub fn exit(&self, sweeps: Option<&[Exit]>) -> Exit {
        let is_unswept = (sweeps.is_none() && !self.dead.is_empty()) || !self.remains.is_empty();
        let sweeps = sweeps.unwrap_or_default();
        if sweeps.contains(&Exit::Failed) {
            Exit::Failed
        } else if is_unswept || !self.doubtful.is_empty() || sweeps.contains(&Exit::Blocked) {
            Exit::Blocked
        } else if self.is_complete() {
            Exit::Done
        } else {
            Exit::Failed
        }
    }
}

/// Every cluster name that the snapshot's resources carry.
pub fn names_in(snapshot: &Snapshot) -> BTreeSet<String> {
    let in_vpcs = snapshot
        .networks
        .values()
        .flatten()
        .flat_map(|network| Census::of(network).names);
    let beyond = snapshot
        .leftovers()
        .into_iter()
        .flat_map(|leftover| leftover.proof.clusters);
    in_vpcs
        .chain(beyond.filter(|name| ids::name(name).as_ref() == Ok(name)))
        .collect()
}

/// The DNS names of the controllers' load balancers, but for those whose cluster EKS has in their VPC.
pub fn hosts_left_behind(snapshot: &Snapshot) -> BTreeSet<String> {
    let mut left = Vec::new();
    for network in snapshot.networks.values().flatten() {
        let lives = |name: &String| match snapshot.cluster(name) {
            Ok(cluster) => Liveness::in_eks(cluster, Some(network.id.as_str())).is_in_eks(),
            Err(_) => false,
        };
        for balancer in network.load_balancers.items() {
            if balancer.proof().is_some_and(|proof| !proof.clusters.iter().all(lives)) {
                left.push(balancer);
            }
        }
    }
    dns_index::hosts_of(left)
}

fn scan(snapshot: &Snapshot, query: &Query, keep: &Keep) -> Scan {
    let mut scan = Scan {
        gaps: snapshot.regional_gaps.clone(),
        ..Scan::default()
    };
    let outside = &snapshot.outside_vpc;
    for kind in OutsideKind::iter() {
        if kind != OutsideKind::Accelerator || snapshot.region_lock != Some(RegionLock::OfAccelerators) {
            scan.gaps.extend(outside.gap(kind).cloned());
        }
    }
    scan.gaps.extend(outside.dns_records.gap().cloned());
    let scanner = Scanner::new(snapshot, keep);
    let patterns: Vec<WildMatch> = query.patterns.iter().map(|pattern| WildMatch::new(pattern)).collect();
    let mut enis = BTreeSet::new();
    for name in names_in(snapshot) {
        if !patterns.is_empty() && !patterns.iter().any(|pattern| pattern.matches(&name)) {
            continue;
        }
        let mut orphan = match scanner.orphan(name) {
            Ok(orphan) => orphan,
            Err(gap) => {
                scan.gaps.insert(gap);
                continue;
            }
        };
        // A leaked ENI that names no cluster would otherwise be listed under every name.
        orphan
            .leftovers
            .retain(|leftover| leftover.entry.kind != ResourceKind::Eni || enis.insert(leftover.entry.id.clone()));
        match (query.older_than, orphan.age()) {
            _ if orphan.leftovers.is_empty() => continue,
            (Some(least), Some(age)) if age < least => continue,
            (Some(least), None) if !least.is_zero() => orphan.doubt = orphan.doubt.or(Some(Doubt::UnknownAge)),
            _ => {}
        }
        scan.orphans.push(orphan);
    }
    scan
}

struct Scanner<'a> {
    snapshot: &'a Snapshot,
    keep: &'a Keep,
    censuses: BTreeMap<&'a String, Census>,
    region: Result<Census, Gap>,
    /// By ID. What is not here is free.
    facts: BTreeMap<&'a str, (Created, Option<f64>)>,

    // With these, the work for one cluster does not grow with what the others left.
    vpcs_by_cluster: BTreeMap<String, Vec<&'a String>>,
    leftovers_by_cluster: BTreeMap<String, Vec<Leftover<'a>>>,
    dns_index: DnsIndex<'a>,
}

impl<'a> Scanner<'a> {
    fn new(snapshot: &'a Snapshot, keep: &'a Keep) -> Self {
        let mut facts = BTreeMap::new();
        for network in snapshot.networks.values().flatten() {
            for balancer in network.load_balancers.items() {
                facts.insert(balancer.id.as_str(), (balancer.created, balancer.monthly_price()));
            }
            for instance in network.instances.items() {
                facts.insert(instance.id.as_str(), (instance.created, instance.monthly_price()));
            }
        }
        let mut leftovers_by_cluster: BTreeMap<String, Vec<Leftover<'a>>> = BTreeMap::new();
        for leftover in snapshot.leftovers() {
            facts.insert(
                leftover.resource.id,
                (leftover.resource.created, leftover.monthly_price),
            );
            for name in &leftover.proof.clusters {
                leftovers_by_cluster
                    .entry(name.clone())
                    .or_default()
                    .push(leftover.clone());
            }
        }
        let networks = snapshot
            .networks
            .iter()
            .filter_map(|(id, network)| Some((id, Census::of(network.as_ref()?))));
        let censuses: BTreeMap<&'a String, Census> = networks.collect();
        let mut vpcs_by_cluster: BTreeMap<String, Vec<&'a String>> = BTreeMap::new();
        for (vpc_id, census) in &censuses {
            for name in &census.names {
                vpcs_by_cluster.entry(name.clone()).or_default().push(*vpc_id);
            }
        }
        Self {
            snapshot,
            keep,
            censuses,
            region: Census::of_region(snapshot),
            facts,
            vpcs_by_cluster,
            leftovers_by_cluster,
            dns_index: DnsIndex::of(snapshot.outside_vpc.dns_records.items()),
        }
    }

    fn orphan(&self, name: String) -> Result<Orphan, Gap> {
        let snapshot = self.snapshot;
        let in_region = self
            .region
            .as_ref()
            .map_err(Clone::clone)?
            .liveness(&name, Basis::Given, snapshot)?;
        let is_in_eks = in_region.is_in_eks();
        let doubt = match in_region {
            Liveness::Alive | Liveness::Deleting => Some(Doubt::NamesakeLives),
            Liveness::Doubtful(doubt) => Some(doubt),
            Liveness::Gone => None,
        };
        let mut orphan = Orphan {
            name,
            region: snapshot.region.clone(),
            leftovers: Vec::new(),
            doubt,
        };

        for &vpc_id in self.vpcs_by_cluster.get(&orphan.name).into_iter().flatten() {
            let census = &self.censuses[&vpc_id];
            match census.liveness(&orphan.name, Basis::Found, snapshot)? {
                Liveness::Alive | Liveness::Deleting => continue,
                Liveness::Doubtful(doubt) => orphan.doubt = orphan.doubt.or(Some(doubt)),
                Liveness::Gone => {}
            }
            orphan.leftovers.extend(self.leftovers(&orphan.name, Some(vpc_id))?);
        }
        // Beyond a VPC, what carries a live cluster's name is that cluster's.
        if !is_in_eks {
            orphan.leftovers.extend(self.leftovers(&orphan.name, None)?);
        }
        if orphan
            .leftovers
            .iter()
            .all(|leftover| leftover.entry.id.starts_with("/aws/containerinsights/"))
        {
            orphan.doubt = orphan.doubt.or(Some(Doubt::OnlyAgentLogs));
        }
        Ok(orphan)
    }

    /// Those that a VPC shows, or else those that need none.
    fn leftovers(&self, name: &str, vpc_id: Option<&String>) -> Result<Vec<PricedLeftover>, Gap> {
        let scope = Scope {
            vpc_id: vpc_id.cloned(),
            names: [name.to_owned()].into(),
            keep: self.keep.clone(),
            ..Scope::default()
        };
        let teardown = self.survey(name, &scope)?;
        let doomed = teardown.delete.iter();
        let stays = |entry: &Entry| {
            entry.reason.proof().is_some() || matches!(entry.reason, Reason::UsedBy { on_request: false, .. })
        };
        let held = teardown
            .waiting
            .into_iter()
            .filter(|entry| matches!(entry.reason, Reason::AwaitsHolder(_)));
        let entries = doomed
            .map(|deletion| deletion.entry())
            .chain(teardown.left.into_iter().filter(stays))
            .chain(held);
        let needs_vpc = |kind: ResourceKind| kind.phase() != Phase::Afterwards;
        let wanted = entries.filter(|entry| needs_vpc(entry.kind) == vpc_id.is_some());
        Ok(wanted.map(|entry| self.leftover(entry, vpc_id)).collect())
    }

    fn survey(&self, name: &str, scope: &Scope) -> Result<Teardown, Gap> {
        let network = match &scope.vpc_id {
            Some(id) => self.snapshot.network(id)?,
            None => None,
        };
        let balancers = network.into_iter().flat_map(|network| network.load_balancers.items());
        let dns_records = Fact::Known(self.dns_index.around(&dns_index::hosts_of(balancers)));
        let leftovers = self.leftovers_by_cluster.get(name).map_or(&[][..], Vec::as_slice);
        let guard = Guard::for_teardown(scope, self.snapshot)?.among(leftovers, &dns_records);
        teardown::survey_under(&guard, scope)
    }

    fn leftover(&self, entry: Entry, vpc_id: Option<&String>) -> PricedLeftover {
        let (created, monthly) = self.facts.get(entry.id.as_str()).copied().unwrap_or((None, Some(0.0)));
        let age = created.map(|created| Duration::from_millis(self.snapshot.taken.saturating_sub(created)));
        PricedLeftover {
            entry,
            vpc_id: vpc_id.cloned(),
            age,
            monthly,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An empty region in which every listing worked.
    fn clean() -> Snapshot {
        let mut snapshot = Snapshot::default();
        macro_rules! list_nothing {
            ($($kind:ident $file:ident,)+) => {
                $(snapshot.outside_vpc.$file = Fact::Known(Vec::new());)+
            };
        }
        crate::with_outside_kinds!(list_nothing);
        snapshot.outside_vpc.dns_records = Fact::Known(Vec::new());
        snapshot.outside_vpc.instances = Fact::Known(Vec::new());
        snapshot
    }

    #[test]
    fn a_command_that_deletes_a_load_balancer_keeps_the_request_for_its_records() {
        let dns = vec![dns_record::ALSO];
        for (kind, requested, also) in [
            (ResourceKind::LoadBalancer, dns.clone(), dns.clone()),
            (ResourceKind::ClassicLoadBalancer, dns.clone(), dns.clone()),
            (ResourceKind::LoadBalancer, Vec::new(), Vec::new()),
            (ResourceKind::SecurityGroup, dns.clone(), Vec::new()),
        ] {
            let leftover = PricedLeftover {
                entry: Entry::new(kind, "id", Reason::BeingDeleted),
                vpc_id: None,
                age: None,
                monthly: None,
            };
            let orphan = Orphan {
                name: "prod".into(),
                region: "eu-west-1".into(),
                leftovers: vec![leftover],
                doubt: None,
            };

            let ruling = orphan.sweep(&requested).unwrap();

            let cluster = "prod".to_owned();
            let expected = Remedy::Run(Subcommand::Orphans { cluster, also });
            assert_eq!(ruling.remedy(), &expected, "{kind:?}");
        }
    }

    #[test]
    fn only_a_lock_on_the_accelerators_region_leaves_a_scan_clear() {
        for (lock, expected) in [
            (Some(RegionLock::OfAccelerators), (ScanStatus::Clear, Exit::Done)),
            (Some(RegionLock::Own), (ScanStatus::Incomplete, Exit::Failed)),
            (None, (ScanStatus::Incomplete, Exit::Failed)),
        ] {
            let mut snapshot = clean();
            snapshot.outside_vpc.accelerators = Fact::Unknown(Gap::Denied("tag:GetResources".into()));
            snapshot.region_lock = lock;

            let scans = Scans::of(&[clean(), snapshot], &Query::default(), &Keep::default());

            assert_eq!((scans.status(), scans.exit(None)), expected, "{lock:?}");
        }
    }
}
