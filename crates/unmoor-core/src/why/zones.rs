//! The records that keep a hosted zone from being deleted.

use super::context::{Context, Explainer};
use super::script::Order;
use super::tree::{About, Advice, Node, SweepAction, Topic};
use crate::base::fact::{Fact, Gap};
use crate::guard::Condition;
use crate::kinds::dns_record::{self, DnsRecord, Zones};
use crate::kinds::load_balancer::plain_host;
use crate::remedy::{Remedy, Subcommand};
use crate::snapshot::Located;

pub fn is_balancer_host(host: &str) -> bool {
    host.contains(".elb.") && host.trim_end_matches(".cn").ends_with(".amazonaws.com")
}

impl Context<'_> {
    /// `records` lack the zone's own NS and SOA.
    pub(super) fn hosted_zone(&self, records: &[DnsRecord]) -> Vec<Node> {
        let zone = Zones::of(records);
        let mut nodes = Vec::new();
        let mut explained: Vec<DnsRecord> = Vec::new();
        for of_name in zone.by_name() {
            if let Some((node, covered)) = self.records_of_balancer(of_name, &zone) {
                nodes.push(node);
                explained.extend(covered);
            }
        }
        for record in records.iter().filter(|record| !explained.contains(record)) {
            let about = about(record, &zone);
            let in_state = self.record_in_state(&about, record);
            nodes.push(in_state.unwrap_or_else(|| about.advise(Advice::DeleteRecord)));
        }
        if self.snapshot.balancers_in_zones.gap() != Some(&Gap::NotRead) {
            nodes.extend(Topic::RecordTargets.gap(&self.snapshot.balancers_in_zones));
        }
        nodes
    }

    fn record_in_state(&self, about: &About, record: &DnsRecord) -> Option<Node> {
        let parts = [
            Some(&record.zone_id),
            Some(&record.name),
            Some(&record.record_type),
            record.set_identifier.as_ref(),
        ];
        let id = parts.into_iter().flatten().cloned().collect::<Vec<_>>().join("_");
        self.node_if_in_state(about, &["aws_route53_record"], &id)
    }

    /// For the records of one name that point at a load balancer which is not found, or which a sweep deletes.
    /// Also returns the records that the node covers, ownership records among them.
    fn records_of_balancer(&self, of_name: &[&DnsRecord], zone: &Zones) -> Option<(Node, Vec<DnsRecord>)> {
        let vpc_ids = self.snapshot.balancers_in_zones.known()?;
        let mut hosts = of_name.iter().flat_map(|record| &record.hosts);
        let host = hosts.find(|host| is_balancer_host(host))?;
        let mut pointing = of_name.to_vec();
        pointing.retain(|record| record.hosts.len() == 1 && record.hosts[0] == *host);
        let by_external_dns = pointing.iter().all(|record| !zone.owners_of(record).is_empty());
        let mut covered: Vec<DnsRecord> = pointing.iter().copied().cloned().collect();
        covered.extend(zone.owners_only_of(&pointing, of_name));
        let is_terraforms = |record: &DnsRecord| self.record_in_state(&about(record, zone), record).is_some();
        if covered.iter().any(is_terraforms) {
            return None;
        }

        let node = about(covered.first()?, zone).node();
        let (advice, node) = match vpc_ids.get(host) {
            Some(_) if !by_external_dns => return None,
            Some(vpc_id) => {
                let explainer = self.inside(vpc_id).ok()?;
                let mut balancers = explainer.network.load_balancers.items().iter();
                let balancer = balancers.find(|balancer| plain_host(&balancer.dns_name) == *host)?;
                let sweep = explainer.sweep_of(&balancer.id)?;
                (Advice::Swept(SweepAction::Deleted), node.with_steps(sweep))
            }
            None => {
                // Only this account and region were listed. external-dns often writes into another account's zone,
                // and neither the host name nor the ownership record says whose the load balancer is.
                let deletion = self.judge(Remedy::DeleteDnsRecords(covered.clone()));
                let deletion = deletion.only_if(Some(&Condition::HostIsGone(host.clone())));
                (Advice::Dangles, node.change(Order::DeleteParts, deletion))
            }
        };
        let others = covered[1..]
            .iter()
            .map(|record| about(record, zone).advise(Advice::GoesWithRecord));
        let node = node.advise(advice).with(others);
        Some((node, covered))
    }
}

impl Explainer<'_, '_> {
    /// A record is known to be the cluster's only through its load balancer. A sweep that deleted that alone would
    /// strand the records of a zone that is to go, and no later sweep could prove them.
    pub(super) fn sweep(&self, cluster: &str) -> Subcommand {
        let mut hosts = Vec::new();
        for balancer in self.network.load_balancers.items() {
            if balancer.proof().is_some_and(|proof| proof.cluster() == Some(cluster)) {
                hosts.push(plain_host(&balancer.dns_name));
            }
        }
        let mut also = Vec::new();
        for subject in self.context.question.subjects.iter().filter(|subject| subject.doomed) {
            let located = self.context.snapshot.subjects.get(&subject.key());
            let Some(Fact::Known(Some(Located::HostedZone(records)))) = located else {
                continue;
            };
            let zone = Zones::of(records);
            let is_clusters = |record: &DnsRecord| {
                record.hosts.iter().any(|host| hosts.contains(host)) && !zone.owners_of(record).is_empty()
            };
            if records.iter().any(is_clusters) {
                also = vec![dns_record::ALSO];
            }
        }
        Subcommand::Sweep {
            cluster: cluster.into(),
            vpc_id: self.network.id.clone(),
            also,
        }
    }
}

fn about(record: &DnsRecord, zone: &Zones) -> About {
    About::Record {
        record: record.clone(),
        by_external_dns: record.heritage_values > 0 || !zone.owners_of(record).is_empty(),
    }
}
