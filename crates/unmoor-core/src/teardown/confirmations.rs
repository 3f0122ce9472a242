//! From one step's plan to the deletions that are due, and to what the next step must read again.

use std::collections::BTreeSet;
use std::time::Duration;

use super::{Deletion, Teardown};
use crate::agreement::Agreement;
use crate::kinds::ResourceKind;

/// Longer than the default health checks take to notice that a target has gone.
pub const HEALTH_SETTLING_TIME: Duration = Duration::from_secs(90);
/// ELB deletes three things a second and answers ten calls. These keep its queue fed, and get it going early.
const FIRST_BATCH: usize = 28;
const BATCH: usize = 48;
const LONGEST_BACKLOG: usize = 60;

/// Which tags and targets of load balancers and target groups a step reads again. New ones are always read.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Refresh {
    #[default]
    All,
    Only(BTreeSet<String>),
}

#[derive(Debug, Clone, Default)]
pub struct Confirmations {
    planned: Agreement<String>,
    unsettled: Agreement<()>,
}

impl Confirmations {
    /// `carried_over` is what this snapshot took from an earlier one.
    pub fn record(&mut self, now: Duration, teardown: &Teardown, carried_over: &BTreeSet<String>) {
        let is_unsettled = !teardown.unsettled.is_empty();
        self.unsettled.record(now, is_unsettled.then_some(()));

        let mut planned = Vec::new();
        if !teardown.is_halted() {
            for deletion in &teardown.delete {
                // Deleting a group begins with revoking the rules that refer to it, which cuts off whatever still
                // uses it. So a group counts only in snapshots that show it unused.
                if deletion.kind == ResourceKind::SecurityGroup && !deletion.ready {
                    continue;
                }
                let is_fresh = !deletion.rests_on.iter().any(|id| carried_over.contains(id));
                planned.push((deletion.id.clone(), is_fresh));
            }
        }
        self.planned.record_partly(now, planned);
    }

    /// Whether to stop for good. Targets whose health may be out of date get some time.
    pub fn must_refuse(&self, teardown: &Teardown) -> bool {
        !teardown.refused.is_empty() || self.unsettled.has_stood_for(&(), HEALTH_SETTLING_TIME)
    }

    fn is_due(&self, deletion: &Deletion) -> bool {
        let id = &deletion.id;
        deletion.ready
            && deletion.ruling.allowed().is_some()
            && self.planned.confirms(id)
            && self.planned.has_stood_for(id, deletion.settling_time)
    }

    pub fn due(&self, teardown: &Teardown, allowed: impl Fn(&Deletion) -> bool) -> Vec<Deletion> {
        teardown
            .delete
            .iter()
            .filter(|deletion| allowed(deletion) && self.is_due(deletion))
            .cloned()
            .collect()
    }

    /// Reading every target at every step would take ELB's whole rate, so each is read again just before its turn.
    pub fn refresh(&self, teardown: &Teardown, allowed: impl Fn(&Deletion) -> bool) -> Refresh {
        if teardown.is_finished() {
            return Refresh::All;
        }
        if teardown.is_halted() {
            return Refresh::Only(
                teardown
                    .halts()
                    .filter_map(|entry| entry.reason.serving_pool())
                    .cloned()
                    .collect(),
            );
        }
        let candidates = teardown
            .delete
            .iter()
            .filter(|deletion| deletion.ready && allowed(deletion) && !deletion.rests_on.is_empty());
        let (due, unconfirmed): (Vec<_>, Vec<_>) = candidates.partition(|deletion| self.is_due(deletion));
        let batch = match due.len() {
            0 => FIRST_BATCH,
            backlog if backlog < LONGEST_BACKLOG => BATCH,
            _ => 0,
        };
        let mut ids = BTreeSet::new();
        for deletion in unconfirmed {
            if ids.len() >= batch {
                break;
            }
            ids.extend(deletion.rests_on.iter().cloned());
        }
        Refresh::Only(ids)
    }
}
