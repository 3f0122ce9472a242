//! Leftovers that block nothing. They are always named, and deleted only on request.

use std::collections::{BTreeMap, BTreeSet};

use strum::IntoEnumIterator;

use super::reason::{Entry, Reason};
use super::{Deletion, Planner};
use crate::base::fact::Gap;
use crate::base::tags::NO_TAGS;
use crate::guard::Witness;
use crate::kinds::dns_record::Zones;
use crate::kinds::load_balancer::plain_host;
use crate::kinds::outside_vpc::{Leftover, OutsideKind};
use crate::kinds::proof::Maker;
use crate::kinds::{Phase, Resource, ResourceKind};
use crate::remedy::Remedy;

impl Planner<'_> {
    pub(super) fn outside_vpc(&mut self) -> Result<(), Gap> {
        self.nlb_rules();
        self.dns_records()?;
        self.keep_witnesses_for_last();

        let vpc_is_clear = self.teardown.is_finished_in_vpc();
        for kind in OutsideKind::iter().filter(|kind| self.scope.requests(ResourceKind::Outside(*kind))) {
            match self.guard.snapshot.outside_vpc.gap(kind) {
                Some(Gap::NotRead) if vpc_is_clear => self.teardown.unlisted.push(kind),
                Some(gap) if vpc_is_clear => return Err(gap.clone()),
                _ => {}
            }
        }
        for Leftover {
            kind,
            resource,
            proof,
            parts,
            ..
        } in self.guard.leftovers().values()
        {
            if !proof.is_for(&self.scope.names) {
                continue;
            }
            let remedy = Remedy::DeleteOutside {
                kind: *kind,
                id: resource.id.into(),
                parts: parts.to_vec(),
            };
            if let Some(deletion) = self.admit(resource, remedy) {
                self.delete(Deletion {
                    ready: vpc_is_clear,
                    ..deletion
                });
            }
        }
        Ok(())
    }

    /// The ports that the cloud provider opened in the nodes' security group for an NLB.
    fn nlb_rules(&mut self) {
        for group in self.network.security_groups.items() {
            // The rules of a group that is going go with it.
            if self.going.contains(&group.id) {
                continue;
            }
            for rule in &group.nlb_rules {
                let mut witnesses = self.guard.witnesses().iter();
                let Some(witness) = witnesses.find(|witness| witness.balancer.name == rule.balancer_name) else {
                    continue;
                };
                self.delete_before(
                    &[witness],
                    ResourceKind::NlbRule,
                    &rule.id(),
                    Remedy::RevokeNlbRule(rule.clone()),
                );
            }
        }
    }

    fn dns_records(&mut self) -> Result<(), Gap> {
        let records = self.guard.dns_records;
        if records.known().is_none() && !self.scope.requests(ResourceKind::DnsRecord) {
            return Ok(());
        }
        let witnesses = self.guard.witnesses().iter();
        let by_host: BTreeMap<String, &Witness> = witnesses
            .map(|witness| (plain_host(&witness.balancer.dns_name), witness))
            .collect();
        if by_host.is_empty() {
            return Ok(());
        }
        let zones = Zones::of(records.get()?);
        for all in zones.by_name() {
            let mut ours = all.to_vec();
            ours.retain(|record| {
                !record.hosts.is_empty() && record.hosts.iter().all(|host| by_host.contains_key(host))
            });
            let witnesses: Vec<&Witness> = ours
                .iter()
                .flat_map(|record| &record.hosts)
                .map(|host| by_host[host])
                .collect();
            let Some(id) = ours.first().map(|record| record.id()) else {
                continue;
            };

            ours.retain(|record| !zones.owners_of(record).is_empty());
            if ours.is_empty() {
                let reason = Reason::NoOwnershipRecord(witnesses[0].proof(Maker::ExternalDns));
                self.teardown
                    .left
                    .push(Entry::new(ResourceKind::DnsRecord, &id, reason));
                continue;
            }
            let owners = zones.owners_only_of(&ours, all);
            let records = ours.into_iter().cloned().chain(owners).collect();
            self.delete_before(
                &witnesses,
                ResourceKind::DnsRecord,
                &id,
                Remedy::DeleteDnsRecords(records),
            );
        }
        Ok(())
    }

    /// Plans the deletion of something that only load balancers prove.
    fn delete_before(&mut self, witnesses: &[&Witness], kind: ResourceKind, id: &str, remedy: Remedy) {
        if let Some(deletion) = self.admit(&Resource::new(kind, id, &NO_TAGS), remedy) {
            let rests_on = witnesses
                .iter()
                .flat_map(|witness| self.pools_of(witness.balancer))
                .collect();
            self.delete(Deletion { rests_on, ..deletion });
        } else if self.scope.failures.contains_key(id) {
            for Witness { balancer, .. } in witnesses {
                if self.going.contains(&balancer.id) {
                    let kind = Resource::from(*balancer).kind;
                    self.teardown
                        .refused
                        .push(Entry::new(kind, &balancer.id, Reason::IsProofOf(id.into())));
                }
            }
        }
    }

    /// A DNS record or an NLB's rule is known to be the cluster's only through the load balancer that it names. If that
    /// went first and the run were killed, no later run could prove them. So it goes after them.
    fn keep_witnesses_for_last(&mut self) {
        let early = self
            .teardown
            .delete
            .iter()
            .filter(|deletion| deletion.kind.phase() == Phase::BeforeBalancers);
        let needed: BTreeSet<String> = early.flat_map(|deletion| deletion.rests_on.iter().cloned()).collect();
        for deletion in self
            .teardown
            .delete
            .iter_mut()
            .filter(|deletion| deletion.kind.phase() == Phase::Balancers)
        {
            deletion.ready &= !needed.contains(&deletion.id);
        }
    }
}
