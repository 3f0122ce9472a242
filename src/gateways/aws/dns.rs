//! Route 53 zones and records.

use aws_sdk_route53::{Client, types};
use unmoor_core::base::action::Action;
use unmoor_core::base::error::{Result, found};
use unmoor_core::kinds::dns_record::DnsRecord;
use unmoor_core::kinds::load_balancer::plain_host;

use super::Aws;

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
    pub async fn hosted_zone_ids(&self) -> Result<Vec<String>> {
        let request = Client::new(&self.config).list_hosted_zones();
        let id = |zone: &types::HostedZone| zone.id().trim_start_matches("/hostedzone/").to_owned();
        let send = |marker| request.clone().set_marker(marker).send();
        self.pages(Action::ListHostedZones, send, |page| {
            (page.hosted_zones().iter().map(id).collect(), page.next_marker)
        })
        .await
    }

    /// `None` if the zone does not exist.
    pub async fn dns_records(&self, zone_id: &str) -> Result<Option<Vec<DnsRecord>>> {
        let sets = found(self.record_sets(zone_id, None).await)?;
        Ok(sets.map(|sets| sets.iter().map(|set| record(zone_id, set)).collect()))
    }

    /// The whole zone, or the sets of one name.
    pub async fn record_sets(&self, zone_id: &str, name: Option<&str>) -> Result<Vec<types::ResourceRecordSet>> {
        let listing = Client::new(&self.config)
            .list_resource_record_sets()
            .hosted_zone_id(zone_id);
        let mut request = listing.clone().set_start_record_name(name.map(str::to_owned));
        let is_wanted = |set: &types::ResourceRecordSet| name.is_none_or(|name| record(zone_id, set).name == name);
        let mut sets = Vec::new();
        loop {
            let page = self
                .call(Action::ListResourceRecordSets, || request.clone().send())
                .await?;
            let is_past_it = page.resource_record_sets.last().is_some_and(|last| !is_wanted(last));
            sets.extend(page.resource_record_sets.into_iter().filter(is_wanted));
            if !page.is_truncated || is_past_it {
                return Ok(sets);
            }
            request = (listing.clone().set_start_record_name(page.next_record_name))
                .set_start_record_type(page.next_record_type)
                .set_start_record_identifier(page.next_record_identifier);
        }
    }
}
