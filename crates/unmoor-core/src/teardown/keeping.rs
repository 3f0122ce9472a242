//! Making `keep` hold: where an entry names nothing, and in later runs that lack the list.

use std::collections::BTreeSet;

use super::Planner;
use super::reason::{Entry, Reason};
use crate::base::tags::NO_TAGS;
use crate::guard::unmatched;
use crate::kinds::{Resource, ResourceKind, marks};
use crate::remedy::Remedy;

impl Planner<'_> {
    /// Refuses what an entry that names nothing could have meant.
    pub(super) fn refuse_for_unmatched_keeps(&mut self) {
        if self.scope.keep.unmatched().next().is_none() {
            return;
        }
        let mut keep = self.scope.keep.clone();
        keep.learn(self.guard.snapshot);
        let outside = self.guard.leftovers().values().map(|leftover| leftover.resource);
        let mut doomed: Vec<Resource> = self.network.resources().chain(outside).collect();
        let deleted: BTreeSet<&str> = self
            .teardown
            .delete
            .iter()
            .map(|deletion| deletion.id.as_str())
            .collect();
        doomed.retain(|resource| deleted.contains(resource.id));
        for deletion in &self.teardown.delete {
            if let Remedy::DeleteDnsRecords(records) = deletion.remedy()
                && let Some(record) = records.first()
            {
                doomed.push(Resource {
                    name: &record.name,
                    ..Resource::new(deletion.kind, &deletion.id, &NO_TAGS)
                });
            }
        }
        for entry in keep.unmatched() {
            for resource in unmatched::may_mean(entry, &doomed) {
                let reason = Reason::MayBeKept(entry.clone());
                self.teardown
                    .refused
                    .push(Entry::new(resource.kind, resource.id, reason));
            }
        }
    }

    /// A hook keeps a load balancer, and the destroy fails on it. The sweep that someone then runs by hand has no
    /// such list, and would delete it.
    pub(super) fn tag_if_kept(&mut self, resource: &Resource, deletion: &Remedy) {
        let needs_tag = self.guard.is_kept(resource) && !marks::is_kept(resource.tags);
        let could_be_deleted = match resource.kind {
            ResourceKind::DnsRecord | ResourceKind::NlbRule => false,
            ResourceKind::Outside(_) => self.scope.requests(resource.kind),
            _ => resource.vpc_id == Some(&self.network.id),
        };
        let is_own = resource
            .account
            .is_none_or(|account| account == self.guard.snapshot.account);
        if needs_tag && could_be_deleted && is_own && self.guard.proof_for(deletion).is_some() {
            let ruling = self.guard.judge(Remedy::TagAsKept {
                kind: resource.kind,
                id: resource.id.into(),
            });
            self.teardown.tag.extend(ruling.allowed().cloned());
        }
    }
}
