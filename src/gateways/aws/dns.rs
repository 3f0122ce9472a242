//! Route 53 zones and records.

use aws_sdk_route53::{Client, types};
use unmoor_core::base::action::Action;
use unmoor_core::base::error::{Result, found};
use unmoor_core::kinds::dns_record::DnsRecord;
use unmoor_core::kinds::load_balancer::plain_host;

use super::Aws;

/// The most that Route 53 puts in a page.
const RECORDS_IN_PAGE: usize = 300;
/// Few names have more, and the rest of a page would be other names'.
const RECORDS_OF_ONE_NAME: i32 = 20;
/// Its NS and SOA records, which cannot be deleted.
const RECORDS_OF_EMPTY_ZONE: usize = 2;

pub struct HostedZone {
    pub id: String,
    /// `None` if Route 53 does not say.
    record_count: Option<usize>,
}

impl HostedZone {
    pub fn is_empty(&self) -> bool {
        self.record_count == Some(RECORDS_OF_EMPTY_ZONE)
    }

    /// How many calls it takes to read.
    pub fn pages(&self) -> usize {
        self.record_count.unwrap_or(usize::MAX).div_ceil(RECORDS_IN_PAGE)
    }
}

pub fn record(zone_id: &str, set: &types::ResourceRecordSet) -> DnsRecord {
    let record_type = set.r#type().as_str();
    let values = || set.resource_records().iter().map(|record| record.value());
    let heritage_values = values()
        .filter(|value| record_type == "TXT" && value.starts_with("\"heritage=external-dns,"))
        .count();
    let mut hosts: Vec<&str> = set.alias_target().map(|target| target.dns_name()).into_iter().collect();
    if record_type == "CNAME" {
        hosts.extend(values());
    }
    DnsRecord {
        zone_id: zone_id.into(),
        // Route 53 writes a wildcard in octal.
        name: set
            .name()
            .trim_end_matches('.')
            .to_ascii_lowercase()
            .replace(r"\052", "*"),
        record_type: record_type.into(),
        set_identifier: set.set_identifier.clone(),
        hosts: hosts.into_iter().map(plain_host).collect(),
        heritage_values,
        other_values: values().count() - heritage_values,
    }
}

impl Aws {
    pub async fn hosted_zones(&self) -> Result<Vec<HostedZone>> {
        let request = Client::new(&self.config).list_hosted_zones();
        let convert = |zone: &types::HostedZone| HostedZone {
            id: zone.id().trim_start_matches("/hostedzone/").to_owned(),
            record_count: zone
                .resource_record_set_count
                .and_then(|count| usize::try_from(count).ok()),
        };
        let send = |marker| request.clone().set_marker(marker).send();
        self.pages(Action::ListHostedZones, send, |page| {
            (page.hosted_zones().iter().map(convert).collect(), page.next_marker)
        })
        .await
    }

    /// The whole zone, or the records of one name. `None` if the zone does not exist.
    pub async fn dns_records(&self, zone_id: &str, name: Option<&str>) -> Result<Option<Vec<DnsRecord>>> {
        found(self.list_record_sets(zone_id, name, |set| record(zone_id, &set)).await)
    }

    /// Those of one name, as Route 53 spells them.
    pub async fn record_sets(&self, zone_id: &str, name: &str) -> Result<Vec<types::ResourceRecordSet>> {
        self.list_record_sets(zone_id, Some(name), |set| set).await
    }

    /// Converts page by page, since the SDK's form of a large zone takes much memory.
    async fn list_record_sets<T>(
        &self,
        zone_id: &str,
        name: Option<&str>,
        convert: impl Fn(types::ResourceRecordSet) -> T,
    ) -> Result<Vec<T>> {
        let listing = Client::new(&self.config)
            .list_resource_record_sets()
            .hosted_zone_id(zone_id)
            .set_max_items(name.and(Some(RECORDS_OF_ONE_NAME)));
        let mut request = listing.clone().set_start_record_name(name.map(str::to_owned));
        let is_wanted = |set: &types::ResourceRecordSet| name.is_none_or(|name| record(zone_id, set).name == name);
        let mut sets = Vec::new();
        loop {
            let page = self
                .call(Action::ListResourceRecordSets, || request.clone().send())
                .await?;
            let is_past_it = page.resource_record_sets.last().is_some_and(|last| !is_wanted(last));
            sets.extend(page.resource_record_sets.into_iter().filter(is_wanted).map(&convert));
            if !page.is_truncated || is_past_it {
                return Ok(sets);
            }
            request = (listing.clone().set_start_record_name(page.next_record_name))
                .set_start_record_type(page.next_record_type)
                .set_start_record_identifier(page.next_record_identifier);
        }
    }
}
