//! Looks beyond the VPC.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::{LocalBoxFuture, try_join_all};
use itertools::Itertools;
use unmoor_core::base::error::Result;
use unmoor_core::decisions::{
    marks,
    teardown::outlying::{self, LATTICE_TAG, LOG_GROUP_PREFIXES},
};
use unmoor_core::model::{
    balancing::{LoadBalancer, plain_host},
    fact::Fact,
    outlying::{DnsRecord, InstanceProfile, LogGroup, Outlying},
    resource::{Also, ResourceKind},
};

use super::Reader;
use crate::gateways::aws::Filter;

/// Whose leftovers are wanted, which decides the filters and whose tags are worth a call.
#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    Of {
        names: &'a BTreeSet<String>,
        also: &'a BTreeSet<Also>,
    },
    /// Of every cluster but these, which live.
    AllBut(&'a BTreeSet<String>),
}

impl Wanted<'_> {
    fn filters(self) -> Vec<Filter> {
        let Self::Of { names, .. } = self else { return vec![Filter::everything()] };
        let keys = [marks::VOLUME_CLUSTER, marks::AUTO_MODE_CLUSTER, marks::DELETE_WITH_CLUSTER];
        let by_key = Filter::new("tag-key", names.iter().map(|name| marks::cluster_tag(name)));
        keys.iter().map(|key| Filter::new(&format!("tag:{key}"), names)).chain([by_key]).collect()
    }
}

type Store = Box<dyn FnOnce(&mut Outlying)>;

impl<'a> Reader<'a> {
    /// Lists the kinds side by side.
    pub async fn add_outlying(self, outlying: &mut Outlying, kinds: &[ResourceKind], wanted: Wanted<'a>) -> Result<()> {
        let stores = try_join_all(kinds.iter().filter_map(|kind| self.listing(*kind, wanted))).await?;
        stores.into_iter().for_each(|store| store(outlying));
        Ok(())
    }

    fn listing(self, kind: ResourceKind, wanted: Wanted<'a>) -> Option<LocalBoxFuture<'a, Result<Store>>> {
        use ResourceKind::*;
        let aws = self.aws;
        Some(match kind {
            LaunchTemplate => self.stored(aws.launch_templates(), |all| &mut all.launch_templates),
            InstanceProfile => self.stored(self.instance_profiles(wanted), |all| &mut all.instance_profiles),
            LogGroup => self.stored(self.log_groups(wanted), |all| &mut all.log_groups),
            DnsRecord => self.stored(self.dns_records(), |all| &mut all.dns_records),
            Volume => {
                let listings = try_join_all(wanted.filters().into_iter().map(|filter| aws.volumes(filter)));
                let volumes =
                    async { Ok(listings.await?.into_iter().flatten().unique_by(|one| one.id.clone()).collect()) };
                self.stored(volumes, |all| &mut all.volumes)
            }
            VolumeSnapshot => {
                let listings = try_join_all(wanted.filters().into_iter().map(|filter| aws.volume_snapshots(filter)));
                let snapshots =
                    async { Ok(listings.await?.into_iter().flatten().unique_by(|one| one.id.clone()).collect()) };
                self.stored(snapshots, |all| &mut all.volume_snapshots)
            }
            Accelerator => self.stored(aws.accelerators(), |all| &mut all.accelerators),
            Certificate => self.stored(aws.tagged_arns(marks::CONTROLLER_CLUSTER, Some("acm:certificate")), |all| {
                &mut all.certificates
            }),
            Lattice => self.stored(aws.tagged_arns(LATTICE_TAG, None), |all| &mut all.lattice),
            Cluster | Object(_) | NodeGroup | FargateProfile | NlbRule | ClassicLoadBalancer | LoadBalancer => {
                return None;
            }
            TargetGroup | Instance | Eni | SecurityGroup => return None,
        })
    }

    fn stored<T: 'static>(
        self,
        read: impl Future<Output = Result<T>> + 'a,
        field: fn(&mut Outlying) -> &mut Fact<T>,
    ) -> LocalBoxFuture<'a, Result<Store>> {
        Box::pin(async move {
            let fact = self.fact(read).await?;
            Ok(Box::new(move |outlying: &mut Outlying| *field(outlying) = fact) as Store)
        })
    }

    async fn instance_profiles(self, wanted: Wanted<'_>) -> Result<Vec<InstanceProfile>> {
        let with_tags = async |profile: InstanceProfile| {
            let Some(cluster) = outlying::cluster_in_name(&profile) else { return Ok(None) };
            match wanted {
                Wanted::Of { names, .. } if !names.contains(cluster) => return Ok(None),
                Wanted::AllBut(living) if living.contains(cluster) => return Ok(None),
                // Its path is enough to name it.
                Wanted::AllBut(_) if profile.path.starts_with("/karpenter/") => return Ok(Some(profile)),
                _ => {}
            }
            let tags = self.aws.instance_profile_tags(&profile.name).await?;
            Result::Ok(tags.map(|tags| InstanceProfile { tags: tags.into(), ..profile }))
        };
        let profiles = try_join_all(self.aws.instance_profiles().await?.into_iter().map(with_tags)).await?;
        Ok(profiles.into_iter().flatten().collect())
    }

    async fn log_groups(self, wanted: Wanted<'_>) -> Result<Vec<LogGroup>> {
        let with_tags = async |group: LogGroup| {
            let Some((cluster, _)) = outlying::cluster_of_log_group(&group.name) else { return Ok(None) };
            match wanted {
                Wanted::Of { names, .. } if !names.contains(cluster) => Ok(None),
                Wanted::Of { also, .. } if also.contains(&Also::LogGroups) => {
                    let tags = self.aws.log_group_tags(&group.arn).await?;
                    Result::Ok(tags.map(|tags| LogGroup { tags: tags.into(), ..group }))
                }
                _ => Ok(Some(group)),
            }
        };
        let listings = try_join_all(LOG_GROUP_PREFIXES.map(|prefix| self.aws.log_groups(prefix))).await?;
        Ok(try_join_all(listings.into_iter().flatten().map(with_tags)).await?.into_iter().flatten().collect())
    }

    async fn dns_records(self) -> Result<Vec<DnsRecord>> {
        self.records_of(self.aws.hosted_zone_ids().await?).await
    }

    async fn records_of(self, zone_ids: Vec<String>) -> Result<Vec<DnsRecord>> {
        let zones = try_join_all(zone_ids.iter().map(|id| self.aws.dns_records(id))).await?;
        let matters = |record: &DnsRecord| {
            record.heritage_values > 0 || !["TXT", "NS", "SOA"].contains(&record.record_type.as_str())
        };
        Ok(zones.into_iter().flatten().flatten().filter(matters).collect())
    }
}

/// Route 53 answers a few calls a second for the whole account, so a sweep reads every zone only once.
#[derive(Default)]
pub struct DnsZones {
    /// The zones whose records pointed at each host name.
    by_host: Option<BTreeMap<String, BTreeSet<String>>>,
}

impl DnsZones {
    /// Every record of at least the zones that point at these load balancers.
    pub async fn records(&mut self, reader: Reader<'_>, balancers: &[&LoadBalancer]) -> Result<Vec<DnsRecord>> {
        if let Some(by_host) = &self.by_host {
            let zones = balancers.iter().filter_map(|balancer| by_host.get(&plain_host(&balancer.dns_name)));
            return reader.records_of(zones.flatten().unique().cloned().collect()).await;
        }
        let records = reader.dns_records().await?;
        let by_host = self.by_host.insert(BTreeMap::new());
        for record in &records {
            for host in &record.hosts {
                by_host.entry(host.clone()).or_default().insert(record.zone_id.clone());
            }
        }
        Ok(records)
    }
}
