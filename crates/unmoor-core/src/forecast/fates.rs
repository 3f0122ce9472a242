//! Whether a hook removes a stranger before Terraform gives up on what it holds.

use super::hooks::Cleanup;
use super::stack::{CERTIFICATE, GROUP, ZONE};
use super::{Change, Fate, Region, Trouble};
use crate::terraform::state::StateResource;

impl Region<'_, '_> {
    /// `ids` are the stranger's own, and those of its ENIs. All must go. `None` if no hook would remove them.
    pub(super) fn fate(&self, ids: &[String], held: &[&StateResource]) -> Option<Fate> {
        let pre_destroy = self
            .hooks
            .pre_destroys
            .iter()
            .find(|hook| ids.iter().all(|id| hook.removed.contains(id)));
        if let Some(hook) = pre_destroy.filter(|hook| hook.acts) {
            return Some(Fate::Removed(hook.resource.address.clone()));
        }

        let mut fewest_changes: Option<Vec<Change>> = None;
        for cleanup in &self.hooks.cleanups {
            if !ids.iter().all(|id| cleanup.swept.contains(id)) {
                continue;
            }
            let mut changes = cleanup.changes_for(ids, held);
            if let Some(hook) = cleanup.resource.filter(|_| changes.is_empty()) {
                return Some(Fate::Removed(hook.address.clone()));
            }
            for change in &mut changes {
                if let Some(idle) = pre_destroy
                    && matches!(change, Change::AddPreDestroy(_))
                {
                    *change = Change::MendHook(idle.resource.address.clone());
                }
            }
            if fewest_changes
                .as_ref()
                .is_none_or(|fewest| changes.len() < fewest.len())
            {
                fewest_changes = Some(changes);
            }
        }
        fewest_changes.map(|changes| Fate::Stays(changes.into_iter().collect()))
    }

    /// For what no hook would remove.
    pub(super) fn fate_unswept(&self, ids: &[String], vpc_id: Option<&str>) -> Fate {
        let is_there = |cleanup: &&Cleanup| vpc_id.is_none_or(|id| id == cleanup.vpc_id);
        let cleanups: Vec<&Cleanup> = self.hooks.cleanups.iter().filter(is_there).collect();
        for cleanup in &cleanups {
            // It never gets to plan a sweep.
            let waits = |trouble: &Trouble| matches!(trouble, Trouble::AwaitsOtherCluster(_));
            if let Some(hook) = cleanup.resource.filter(|_| cleanup.troubles.iter().any(waits)) {
                return Fate::until(Change::MendHook(hook.address.clone()));
            }
        }
        let entry = ids
            .iter()
            .find_map(|id| cleanups.iter().find_map(|cleanup| cleanup.left.get(id)));
        Fate::until(Change::RemoveByHand(entry.cloned().map(Box::new)))
    }
}

impl Cleanup<'_> {
    /// What it takes for the hook to run at all.
    pub(super) fn change_to_run(&self) -> Option<Change> {
        match self.resource {
            None => Some(Change::AddCleanup),
            Some(_) if self.troubles.is_empty() => None,
            Some(hook) => Some(Change::MendHook(hook.address.clone())),
        }
    }

    fn changes_for(&self, ids: &[String], held: &[&StateResource]) -> Vec<Change> {
        let mut changes = Vec::from_iter(self.change_to_run());
        let is_at_once = ids.iter().all(|id| self.at_once.contains(id));
        for resource in held {
            changes.extend(self.change_to_be_in_time(resource, is_at_once));
            if resource.kind == ZONE && !self.deletes_dns_records {
                changes.push(Change::AddDnsRecords);
            }
        }
        changes
    }

    fn change_to_be_in_time(&self, held: &StateResource, is_at_once: bool) -> Option<Change> {
        let address = held.address.clone();
        // The provider retries the others for a quarter of an hour or so. That covers a sweep, but not a cluster's
        // deletion as well.
        let is_retried = held.kind != ZONE;
        if is_at_once && is_retried {
            return None;
        }
        if self.awaited.iter().any(|cluster| held.goes_before(cluster)) {
            return Some(if is_retried {
                Change::AddPreDestroy(address)
            } else {
                Change::FreeFromCluster(address)
            });
        }
        if is_retried && self.awaited.iter().all(|cluster| cluster.goes_before(held)) {
            return None;
        }
        let waits = match self.resource {
            Some(hook) => hook.goes_before(held),
            // The advice to add the block names the VPC's own parts already.
            None => ![GROUP, ZONE, CERTIFICATE].contains(&held.kind.as_str()),
        };
        (!waits).then_some(Change::AddToNetwork(address))
    }
}
