//! Reads what each step of a sweep asks for.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use futures::future::join_all;
use strum::IntoEnumIterator;
use unmoor_core::base::error::{Fault, Result};
use unmoor_core::base::fact::{Fact, Gap};
use unmoor_core::dns_index::hosts_of;
use unmoor_core::eni_owner::{Owner, OwnerKind};
use unmoor_core::guard::liveness::{Census, Liveness};
use unmoor_core::kinds::cluster::Cluster;
use unmoor_core::kinds::load_balancer::LoadBalancer;
use unmoor_core::kinds::outside_vpc::OutsideKind;
use unmoor_core::kinds::vpc::{Endpoints, Vpc};
use unmoor_core::snapshot::Snapshot;
use unmoor_core::sweep::{Reads, Sweep, VpcRead};
use unmoor_core::teardown;

use super::dns::DnsZones;
use super::global::GlobalListings;
use super::network::VpcReader;
use super::outside_vpc::Wanted;
use super::reader::{OnFailure, Reader, incomplete};
use super::scan::Scanned;
use crate::gateways::aws::{Aws, Filter};

/// The work is done by then, and Terraform is waiting to delete the network.
const NAMING_LIMIT: Duration = Duration::from_secs(8);

pub struct SweepReader<'a> {
    reader: Reader<'a>,
    /// `None` if there is no VPC.
    pub vpc: Option<VpcReader<'a>>,
    /// Clusters of other VPCs, which need not be described at every step.
    elsewhere: BTreeMap<String, Cluster>,
    /// Listed clusters that may not be described. One matters only if something in the VPC names it.
    denied: BTreeSet<String>,
    /// Read once, since a hibernated cluster does not come and go.
    names_with_scaling_groups: Fact<BTreeSet<String>>,
    dns_zones: DnsZones,
    /// This region, as a scan saw it. No deletion rests on it.
    scanned: Option<&'a Snapshot>,
}

impl<'a> SweepReader<'a> {
    pub fn open(aws: &'a Aws, sweep: &Sweep, vpc: Option<&Vpc>, scan: Option<&Scanned<'a>>) -> Self {
        let reader = Reader::strict(aws);
        let scope = &sweep.scope;
        let names = if scope.whole_vpc {
            None
        } else {
            Some(sweep.job.given_names())
        };
        let vpc = scope
            .vpc_id
            .as_ref()
            .zip(vpc)
            .map(|(id, vpc)| VpcReader::new(reader, id, vpc, names));
        let mut dns_zones = DnsZones::default();
        let mut scanned = None;
        if let Some(scan) = scan {
            dns_zones = DnsZones::after(Rc::clone(&scan.dns_search));
            scanned = scan
                .snapshots
                .iter()
                .find(|snapshot| snapshot.region == aws.shell.region);
        }
        Self {
            reader,
            vpc,
            elsewhere: BTreeMap::new(),
            denied: BTreeSet::new(),
            names_with_scaling_groups: scanned
                .map_or_else(Fact::default, |scan| scan.names_with_scaling_groups.clone()),
            dns_zones,
            scanned,
        }
    }

    /// `None` unless a cluster is to be waited for. No step reads ELB during that wait, in which a load balancer can lose
    /// its keep tag, or go and leave its DNS records without proof.
    pub async fn first_reading(&mut self, sweep: &Sweep) -> Result<Option<Snapshot>> {
        let mut snapshot = self.read_clusters(sweep).await?;
        let Some(vpc) = &mut self.vpc else { return Ok(None) };
        if !sweep.awaits_cluster(&snapshot).map_err(incomplete)? {
            return Ok(None);
        }
        let network = vpc.first_reading().await?;
        snapshot.networks.insert(network.id.clone(), Some(network));
        Ok(Some(snapshot))
    }

    /// A snapshot that says only whether the VPC is gone.
    pub async fn begin(&self, sweep: &Sweep) -> Result<Snapshot> {
        let mut snapshot = self.reader.begin().await?;
        if let (Some(id), None) = (&sweep.scope.vpc_id, &self.vpc) {
            snapshot.networks.insert(id.clone(), None);
        }
        Ok(snapshot)
    }

    /// The first half of a step's reads. What else is needed depends on these.
    pub async fn read_clusters(&mut self, sweep: &Sweep) -> Result<Snapshot> {
        let mut snapshot = self.begin(sweep).await?;
        snapshot.clusters = self.clusters(sweep, sweep.known_names()).await?;
        Ok(snapshot)
    }

    pub async fn read_the_rest(&mut self, sweep: &Sweep, snapshot: &mut Snapshot) -> Result<()> {
        let reads = sweep.reads(snapshot).map_err(incomplete)?;
        let network = match (&mut self.vpc, &reads.vpc) {
            (Some(vpc), VpcRead::Whole) => Some(vpc.read(|_| false).await?),
            (Some(vpc), VpcRead::WithoutElb) => Some(vpc.compute().await?),
            (None, _) | (_, VpcRead::Nothing) => None,
        };
        if let Some(network) = network {
            if reads.census {
                let mut unread = Census::of(&network).names;
                unread.retain(|name| !snapshot.clusters.contains_key(name) || self.elsewhere.contains_key(name));
                snapshot.clusters.extend(self.reader.clusters(unread).await?);
            }
            let mut rivals = teardown::rivals_behind_balancers(&network, &sweep.known_names());
            rivals.retain(|name| !snapshot.clusters.contains_key(name));
            snapshot
                .clusters
                .extend(Reader::lenient(self.reader.aws).clusters(rivals).await?);
            snapshot.networks.insert(network.id.clone(), Some(network));
        }
        if reads.census {
            // A failure leaves only the names in question alone, and stops no other's cleanup.
            if self.names_with_scaling_groups.known().is_none() {
                let reader = Reader::lenient(self.reader.aws);
                self.names_with_scaling_groups = reader.names_with_scaling_groups(snapshot).await?;
            }
            snapshot.names_with_scaling_groups = self.names_with_scaling_groups.clone();
        }
        if matches!(reads.vpc, VpcRead::Whole) {
            self.read_requested(sweep, &reads, snapshot).await?;
        }
        if sweep.is_dry_run() {
            self.name_the_rest(sweep, snapshot).await?;
        }
        Ok(())
    }

    /// Whether EKS has a cluster by now that the snapshot lacks. One may be created while a VPC is being read.
    pub async fn has_new_cluster(&mut self, sweep: &Sweep, snapshot: &Snapshot) -> Result<bool> {
        let clusters = self.clusters(sweep, sweep.known_names()).await?;
        let mut existing = clusters.values().filter_map(|cluster| cluster.known()?.as_ref());
        Ok(existing.any(|now| !matches!(snapshot.cluster(&now.name), Ok(Some(then)) if then.vpc_id == now.vpc_id)))
    }

    /// Lists what is only to be named. That must not hold up or fail a job that is done.
    pub async fn name_the_rest(&self, sweep: &Sweep, snapshot: &mut Snapshot) -> Result<()> {
        let on_failure = if sweep.is_dry_run() {
            OnFailure::GapAtDeadline
        } else {
            OnFailure::GapAfter(NAMING_LIMIT)
        };
        let reader = Reader {
            on_failure,
            ..self.reader
        };
        // GuardDuty's endpoint is told from Terraform's by its service.
        for network in snapshot.networks.values_mut().flatten() {
            let mut owners = network.enis.items().iter().map(Owner::roughly);
            if owners.any(|owner| owner.kind == OwnerKind::VpcEndpoint) {
                let listing = reader.fact(reader.aws.vpc_endpoints(Filter::vpc(&network.id))).await?;
                network.endpoints = listing.map(|vpc| Endpoints {
                    vpc,
                    instance_connect: Vec::new(),
                });
            }
        }
        let names = sweep.names(snapshot).map_err(incomplete)?;
        if names.is_empty() {
            return Ok(());
        }
        // Reading every zone takes minutes of a rate that the whole account shares. Only a plan is worth that.
        let own = own_hosts(snapshot, &names);
        if sweep.is_dry_run() && !own.is_empty() && snapshot.outside_vpc.dns_records.gap() == Some(&Gap::NotRead) {
            let search = reader.search_zones(hosts_of(balancers(snapshot)), sweep.keep()).await?;
            snapshot.outside_vpc.dns_records = search.into_records();
        }
        let outside = &mut snapshot.outside_vpc;
        let mut kinds: Vec<_> = OutsideKind::iter()
            .filter(|kind| outside.gap(*kind) == Some(&Gap::NotRead))
            .collect();
        if let Some(scanned) = self.scanned {
            // If they were to be deleted, the sweep has a newer listing.
            if kinds.contains(&OutsideKind::InstanceProfile) {
                outside.instance_profiles = scanned.outside_vpc.instance_profiles.clone();
            }
            outside.accelerators = scanned.outside_vpc.accelerators.clone();
            kinds.retain(|kind| !GlobalListings::has(*kind));
        }
        reader
            .add_outside_vpc(
                outside,
                &kinds,
                Wanted::Of {
                    names: &names,
                    also: &sweep.scope.also,
                },
            )
            .await
    }

    async fn clusters(
        &mut self,
        sweep: &Sweep,
        known: BTreeSet<String>,
    ) -> Result<BTreeMap<String, Fact<Option<Cluster>>>> {
        let aws = self.reader.aws;
        let mut clusters = BTreeMap::new();
        let mut unread = known.clone();
        if sweep.scope.whole_vpc {
            for name in aws.cluster_names().await? {
                if let Some(cluster) = self.elsewhere.get(&name) {
                    clusters.insert(name, Fact::Known(Some(cluster.clone())));
                } else if !self.denied.contains(&name) {
                    unread.insert(name);
                }
            }
        }
        let answers = join_all(unread.iter().map(|name| aws.cluster(name))).await;
        for (name, answer) in unread.into_iter().zip(answers) {
            let cluster = match answer {
                // A role is often allowed to describe only its own team's clusters. One that is in this VPC has ENIs
                // here, so the census asks for it again, and fails then.
                Err(error) if matches!(error.fault, Fault::Denied(_)) && !known.contains(&name) => {
                    self.denied.insert(name);
                    continue;
                }
                answer => answer?,
            };
            if let Some(cluster) = &cluster
                && !Liveness::in_eks(Some(cluster), sweep.scope.vpc_id.as_deref()).is_in_eks()
            {
                self.elsewhere.insert(name.clone(), cluster.clone());
            }
            clusters.insert(name, Fact::Known(cluster));
        }
        Ok(clusters)
    }

    /// Reads what `--also` names. Deletions rest on this, so a failure fails the step.
    async fn read_requested(&mut self, sweep: &Sweep, reads: &Reads, snapshot: &mut Snapshot) -> Result<()> {
        let has_witnesses = !balancers(snapshot).is_empty();
        if sweep.scope.also.is_empty() || (!has_witnesses && reads.listings.is_empty()) {
            return Ok(());
        }
        let names = sweep.names(snapshot).map_err(incomplete)?;
        let own = own_hosts(snapshot, &names);
        if reads.dns_records && !own.is_empty() {
            let all = hosts_of(balancers(snapshot));
            let records = self.dns_zones.records(self.reader.aws, &own, all, sweep.keep()).await?;
            snapshot.outside_vpc.dns_records = records.into();
        }
        let wanted = Wanted::Of {
            names: &names,
            also: &sweep.scope.also,
        };
        self.reader
            .add_outside_vpc(&mut snapshot.outside_vpc, &reads.listings, wanted)
            .await?;
        snapshot.outside_vpc.instances = self.reader.aws.instances(Filter::everything()).await?.into();
        Ok(())
    }
}

/// The DNS names of the load balancers that could prove a record to be these clusters'.
fn own_hosts(snapshot: &Snapshot, names: &BTreeSet<String>) -> BTreeSet<String> {
    let mut own = balancers(snapshot);
    own.retain(|balancer| balancer.proof().is_some_and(|proof| proof.is_for(names)));
    hosts_of(own)
}

/// Those that are in the VPC, or were earlier in this run.
fn balancers(snapshot: &Snapshot) -> Vec<&LoadBalancer> {
    let networks = snapshot.networks.values().flatten();
    networks
        .flat_map(|network| network.load_balancers.items().iter().chain(&network.departed))
        .collect()
}
