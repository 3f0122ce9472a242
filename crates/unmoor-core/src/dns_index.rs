//! Picks out the few records of an account that have to do with some load balancers.

use std::collections::{BTreeMap, BTreeSet};

use crate::guard::Keep;
use crate::kinds::dns_record::DnsRecord;
use crate::kinds::load_balancer::{LoadBalancer, plain_host};

pub struct DnsIndex<'a> {
    by_host: BTreeMap<&'a str, Vec<&'a DnsRecord>>,
    /// By zone and name.
    by_name: BTreeMap<(&'a str, &'a str), Vec<&'a DnsRecord>>,
}

impl<'a> DnsIndex<'a> {
    pub fn of(records: &'a [DnsRecord]) -> Self {
        let mut index = Self {
            by_host: BTreeMap::new(),
            by_name: BTreeMap::new(),
        };
        for record in records {
            let key = (record.zone_id.as_str(), record.name.as_str());
            index.by_name.entry(key).or_default().push(record);
            for host in &record.hosts {
                index.by_host.entry(host.as_str()).or_default().push(record);
            }
        }
        index
    }

    /// The records that point at the hosts, and all others of their names and of their ownership records' names.
    ///
    /// The others decide what must stay: an MX record may share the ownership record, and a host called `a-www` has
    /// the TXT record that would otherwise pass for that of `www`.
    pub fn around(&self, hosts: &BTreeSet<String>) -> Vec<DnsRecord> {
        let mut names = BTreeSet::new();
        for host in hosts {
            for record in self.by_host.get(host.as_str()).into_iter().flatten() {
                for name in record.ownership_names() {
                    names.insert((record.zone_id.as_str(), name));
                }
            }
        }
        let mut found = Vec::new();
        for (zone_id, name) in &names {
            if let Some(records) = self.by_name.get(&(*zone_id, name.as_str())) {
                found.extend(records.iter().map(|record| (*record).clone()));
            }
        }
        found
    }
}

/// Those [around](DnsIndex::around) the hosts, and those that `keep` names, lest its entries seem to name nothing.
pub fn relevant(records: &[DnsRecord], hosts: &BTreeSet<String>, keep: &Keep) -> Vec<DnsRecord> {
    let mut found = DnsIndex::of(records).around(hosts);
    for record in records {
        if keep.names(&record.id()) || keep.names(&record.name) || keep.names(&record.zone_id) {
            found.push(record.clone());
        }
    }
    found.sort();
    found.dedup();
    found
}

/// Their DNS names, as a record's `hosts` has them.
pub fn hosts_of<'a>(balancers: impl IntoIterator<Item = &'a LoadBalancer>) -> BTreeSet<String> {
    balancers
        .into_iter()
        .map(|balancer| plain_host(&balancer.dns_name))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From `ZONE NAME TYPE`, and then its hosts.
    fn record(words: &str) -> DnsRecord {
        let words: Vec<&str> = words.split(' ').collect();
        DnsRecord {
            zone_id: words[0].into(),
            name: words[1].into(),
            record_type: words[2].into(),
            hosts: words[3..].iter().map(ToString::to_string).collect(),
            ..DnsRecord::default()
        }
    }

    #[test]
    fn a_record_is_relevant_if_a_deletion_could_rest_on_it_or_keep_names_it() {
        let table = [
            ("Z1 www A ours", true),
            ("Z1 www MX", true),
            ("Z1 www TXT", true),
            ("Z1 a-www TXT", true),
            ("Z1 a-www A theirs", true),
            ("Z1 cname-www TXT", true),
            ("Z1 kept A theirs", true),
            ("Z1 shop A theirs", false),
            ("Z1 a-shop TXT", false),
            ("Z2 www A theirs", false),
            ("Z2 a-www TXT", false),
        ];
        let records = table.map(|(words, _)| record(words));
        let hosts = BTreeSet::from(["ours".to_owned()]);
        let keep: Keep = ["kept".to_owned()].into_iter().collect();

        let found = relevant(&records, &hosts, &keep);

        for (words, is_relevant) in table {
            assert_eq!(found.contains(&record(words)), is_relevant, "{words}");
        }
    }
}
