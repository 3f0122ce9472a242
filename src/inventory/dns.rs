//! Reads Route 53.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::try_join_all;
use itertools::Itertools;
use unmoor_core::base::error::Result;
use unmoor_core::kinds::dns_record::DnsRecord;
use unmoor_core::kinds::load_balancer::{LoadBalancer, plain_host};

use super::reader::Reader;

impl Reader<'_> {
    pub async fn dns_records(self) -> Result<Vec<DnsRecord>> {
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
            let zones = balancers
                .iter()
                .filter_map(|balancer| by_host.get(&plain_host(&balancer.dns_name)));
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
