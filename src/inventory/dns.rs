//! Reads Route 53. It answers a few calls a second for the whole account, so a run reads every zone only once.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use futures::future::try_join_all;
use futures::{StreamExt, TryStreamExt, stream};
use unmoor_core::base::error::{Error, Fault, Result};
use unmoor_core::base::fact::{Fact, Gap};
use unmoor_core::base::text;
use unmoor_core::dns_index::{self, DnsIndex};
use unmoor_core::guard::Keep;
use unmoor_core::kinds::dns_record::DnsRecord;

use super::reader::{Reader, incomplete};
use crate::gateways::aws::Aws;
use crate::gateways::aws::dns::HostedZone;
use crate::runtime::progress::with_heartbeat;

/// Enough to use up the rate limit. Each is held in memory whole until its last page has come.
const ZONES_AT_ONCE: usize = 4;
/// One listing that lacks a record could be stale.
const ABSENCES_OF_WHAT_IS_GONE: u32 = 2;

/// One pass over all zones, for the records that point at some hosts.
#[derive(Default)]
pub struct DnsSearch {
    hosts: BTreeSet<String>,
    /// Only of zones that were read to their end.
    pub records: Vec<DnsRecord>,
    /// By zone ID, the calls that it takes to read the zone.
    pages: BTreeMap<String, usize>,
    /// Why some zones were not read.
    pub gap: Option<Gap>,
}

impl Reader<'_> {
    pub async fn search_zones(self, hosts: BTreeSet<String>, keep: &Keep) -> Result<DnsSearch> {
        let mut search = DnsSearch {
            hosts,
            ..DnsSearch::default()
        };
        if !search.hosts.is_empty() {
            let outcome = self.fact(search.read_zones(self.aws, keep)).await?;
            search.gap = outcome.gap().cloned();
        }
        Ok(search)
    }
}

impl DnsSearch {
    /// Unknown unless every zone was read.
    pub fn into_records(self) -> Fact<Vec<DnsRecord>> {
        self.gap.map_or(Fact::Known(self.records), Fact::Unknown)
    }

    async fn read_zones(&mut self, aws: &Aws, keep: &Keep) -> Result<()> {
        let mut zones = aws.hosted_zones().await?;
        zones.retain(|zone| !zone.is_empty());
        // If time runs out, a few huge zones have not kept the many small ones from being read.
        zones.sort_by_key(HostedZone::pages);
        self.pages = zones.iter().map(|zone| (zone.id.clone(), zone.pages())).collect();

        let zones_read = Cell::new(0_usize);
        let tally = || format!("{} of {}", zones_read.get(), text::count(zones.len(), "hosted zone"));
        let reading = async {
            let mut listings = stream::iter(&zones)
                .map(|zone| read_records(aws, &zone.id, None))
                .buffered(ZONES_AT_ONCE);
            while let Some(records) = listings.try_next().await? {
                let relevant = dns_index::relevant(&records, &self.hosts, keep);
                self.records.extend(relevant);
                zones_read.set(zones_read.get() + 1);
            }
            Result::Ok(())
        };
        let outcome = with_heartbeat(reading, || format!("still reading DNS records: {} read", tally())).await;
        match outcome {
            Err(error) if error.fault == Fault::Deadline => Err(Error {
                message: format!("the DNS check is unfinished: {} were read within --timeout", tally()),
                ..error
            }),
            outcome => outcome,
        }
    }
}

/// The records of a sweep's load balancers, from step to step.
#[derive(Default)]
pub struct DnsZones {
    search: Rc<DnsSearch>,
    /// By zone and name, how many readings in a row have had no record of the name.
    absences: BTreeMap<(String, String), u32>,
}

impl DnsZones {
    /// The search only says where to look. No deletion rests on its records, which may be old by now.
    pub fn after(search: Rc<DnsSearch>) -> Self {
        Self {
            search,
            absences: BTreeMap::new(),
        }
    }

    /// A new reading of at least the records around `own` hosts. If that takes a search, it is for `all` of them.
    pub async fn records(
        &mut self,
        aws: &Aws,
        own: &BTreeSet<String>,
        all: BTreeSet<String>,
        keep: &Keep,
    ) -> Result<Vec<DnsRecord>> {
        if !own.is_subset(&self.search.hosts) {
            let search = Reader::strict(aws).search_zones(all, keep).await?;
            *self = Self::after(Rc::new(search));
            return Ok(self.search.records.clone());
        }
        // An unread zone may have a record of these load balancers, which nothing could prove once they had gone.
        if let Some(gap) = &self.search.gap {
            return Err(incomplete(gap.clone()));
        }
        let names_by_zone = self.names_to_read(own);
        let readings = names_by_zone
            .iter()
            .map(|(zone_id, names)| self.read_names(aws, zone_id, names));
        let records = try_join_all(readings).await?.concat();
        self.count_absences(names_by_zone, &records);
        Ok(records)
    }

    /// By zone ID.
    fn names_to_read(&self, hosts: &BTreeSet<String>) -> BTreeMap<String, BTreeSet<String>> {
        let mut names: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for DnsRecord { zone_id, name, .. } in DnsIndex::of(&self.search.records).around(hosts) {
            let absences = self.absences.get(&(zone_id.clone(), name.clone()));
            if absences.is_none_or(|absences| *absences < ABSENCES_OF_WHAT_IS_GONE) {
                names.entry(zone_id).or_default().insert(name);
            }
        }
        names
    }

    /// Name by name, unless the whole zone takes fewer calls.
    async fn read_names(&self, aws: &Aws, zone_id: &str, names: &BTreeSet<String>) -> Result<Vec<DnsRecord>> {
        if self.search.pages.get(zone_id).is_some_and(|pages| *pages < names.len()) {
            let mut records = read_records(aws, zone_id, None).await?;
            records.retain(|record| names.contains(&record.name));
            return Ok(records);
        }
        let readings = names.iter().map(|name| read_records(aws, zone_id, Some(name.as_str())));
        Ok(try_join_all(readings).await?.concat())
    }

    fn count_absences(&mut self, names_by_zone: BTreeMap<String, BTreeSet<String>>, records: &[DnsRecord]) {
        for (zone_id, names) in names_by_zone {
            for name in names {
                *self.absences.entry((zone_id.clone(), name)).or_default() += 1;
            }
        }
        for record in records {
            self.absences.remove(&(record.zone_id.clone(), record.name.clone()));
        }
    }
}

/// Those of a zone, or of one name in it, that could be external-dns's or share its ownership records.
async fn read_records(aws: &Aws, zone_id: &str, name: Option<&str>) -> Result<Vec<DnsRecord>> {
    let mut records = aws.dns_records(zone_id, name).await?.unwrap_or_default();
    records.retain(|record| record.heritage_values > 0 || !["TXT", "NS", "SOA"].contains(&record.record_type.as_str()));
    Ok(records)
}
