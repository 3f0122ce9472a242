//! Route 53 records. external-dns's ownership record names no cluster, so a record's proof is its load balancer.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Also, ONLY_NAMED, Phase, Removal, Traits};
use crate::base::action::Action;

pub const ALSO: Also = Also("dns-records");

pub(super) const TRAITS: Traits = Traits {
    label: "dns-record",
    phase: Phase::BeforeBalancers,
    removal: Removal::OnRequest(ALSO),
    found_by: &[Action::ListHostedZones, Action::ListResourceRecordSets],
    deleted_by: &[Action::ChangeResourceRecordSets],
    ..ONLY_NAMED
};

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct DnsRecord {
    pub zone_id: String,
    /// In lower case, without the final dot.
    pub name: String,
    pub record_type: String,
    /// Tells apart the weighted or regional sets of one name.
    pub set_identifier: Option<String>,
    /// The host names of an alias or a CNAME. No other value is kept: a TXT record can hold a secret.
    pub hosts: Vec<String>,
    /// How many of its values are external-dns's mark of ownership, and how many are not.
    pub heritage_values: usize,
    pub other_values: usize,
}

impl DnsRecord {
    /// It is the same for all types of one name.
    pub fn id(&self) -> String {
        match &self.set_identifier {
            Some(set) => format!("{}/{}/{set}", self.zone_id, self.name),
            None => format!("{}/{}", self.zone_id, self.name),
        }
    }

    /// The names under which some version of external-dns would write its ownership record. Its own comes first.
    pub fn ownership_names(&self) -> Vec<String> {
        let typed = format!("{}-", self.record_type.to_lowercase());
        let prefixes: &[&str] = match self.record_type.as_str() {
            "TXT" => &[],
            // An alias used to count as a CNAME.
            "A" | "AAAA" => &["", &typed, "cname-"],
            _ => &["", &typed],
        };
        prefixes.iter().map(|prefix| format!("{prefix}{}", self.name)).collect()
    }
}

/// Zone, name and set identifier. Weighted sets of one name can belong to different clusters.
type NameInZone<'a> = (&'a str, &'a str, Option<&'a str>);

pub struct Zones<'a> {
    addresses: BTreeMap<NameInZone<'a>, Vec<&'a DnsRecord>>,
    ownership: BTreeMap<NameInZone<'a>, &'a DnsRecord>,
}

impl<'a> Zones<'a> {
    pub fn of(records: &'a [DnsRecord]) -> Self {
        let mut zones = Self {
            addresses: BTreeMap::new(),
            ownership: BTreeMap::new(),
        };
        for record in records {
            let key = (
                record.zone_id.as_str(),
                record.name.as_str(),
                record.set_identifier.as_deref(),
            );
            if record.record_type != "TXT" {
                zones.addresses.entry(key).or_default().push(record);
            } else if record.heritage_values > 0 {
                zones.ownership.insert(key, record);
            }
        }
        zones
    }

    /// The records of each name, but for TXT records.
    pub fn by_name(&self) -> impl Iterator<Item = &[&'a DnsRecord]> {
        self.addresses.values().map(Vec::as_slice)
    }

    /// The ownership records that any version of external-dns would write for the record.
    pub fn owners_of(&self, record: &DnsRecord) -> Vec<&'a DnsRecord> {
        let mut owners = Vec::new();
        for name in record.ownership_names() {
            let key = (record.zone_id.as_str(), name.as_str(), record.set_identifier.as_deref());
            // A host can itself be called `a-www`, and then that TXT record may be its own.
            if name == record.name || !self.addresses.contains_key(&key) {
                owners.extend(self.ownership.get(&key).copied());
            }
        }
        owners
    }

    /// Those ownership records of `doomed` that no other record needs, and that hold nothing else.
    pub fn owners_only_of(&self, doomed: &[&DnsRecord], all: &[&DnsRecord]) -> Vec<DnsRecord> {
        let staying = all.iter().filter(|record| !doomed.contains(record));
        let needed: Vec<_> = staying.flat_map(|record| self.owners_of(record)).collect();
        let mut owners: Vec<_> = doomed.iter().flat_map(|record| self.owners_of(record)).collect();
        owners.retain(|owner| owner.other_values == 0 && !needed.contains(owner));
        owners.sort_by_key(|owner| &owner.name);
        owners.dedup();
        owners.into_iter().cloned().collect()
    }
}
