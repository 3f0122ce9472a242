//! From one look's plan to the deletions that are due, and to what the next look must read again.

use std::{collections::BTreeSet, time::Duration};

use super::{Deletion, Step, Teardown};
use crate::decisions::agreement::Agreement;

/// Longer than the default health checks take to notice that a target has gone.
pub const HEALTH_SETTLING_TIME: Duration = Duration::from_secs(90);
/// ELB deletes three things a second and answers ten calls. These keep its queue fed, and get it going early.
const FIRST_BATCH: usize = 28;
const BATCH: usize = 48;
const LONGEST_BACKLOG: usize = 60;

/// Which tags and targets of load balancers and target groups a look reads again. New ones are always read.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Refresh {
    #[default]
    All,
    Only(BTreeSet<String>),
}

#[derive(Debug, Clone, Default)]
pub struct Deleter {
    planned: Agreement<String>,
    unsettled: Agreement<()>,
}

impl Deleter {
    /// `carried_over` is what this look took from an earlier one.
    pub fn look(&mut self, now: Duration, teardown: &Teardown, carried_over: &BTreeSet<String>) {
        self.unsettled.look(now, (!teardown.unsettled.is_empty()).then_some(()));
        // Revoking the rules that refer to a group is harm enough, so both looks must have found it unused.
        let counts = |one: &&Deletion| one.ready || !matches!(one.step, Step::DeleteSecurityGroup { .. });
        let is_fresh = |one: &Deletion| !one.rests_on.iter().any(|id| carried_over.contains(id));
        let planned = if teardown.is_halted() { &[] } else { teardown.delete.as_slice() };
        self.planned.partial_look(now, planned.iter().filter(counts).map(|one| (one.id.clone(), is_fresh(one))));
    }

    /// Whether to stop for good. Targets whose health may be out of date get some time.
    pub fn must_refuse(&self, teardown: &Teardown) -> bool {
        !teardown.refused.is_empty() || self.unsettled.has_stood_for(&(), HEALTH_SETTLING_TIME)
    }

    fn is_due(&self, deletion: &Deletion) -> bool {
        let id = &deletion.id;
        deletion.ready && self.planned.confirms(id) && self.planned.has_stood_for(id, deletion.settling_time)
    }

    pub fn due(&self, teardown: &Teardown, allowed: impl Fn(&Deletion) -> bool) -> Vec<Deletion> {
        teardown.delete.iter().filter(|one| allowed(one) && self.is_due(one)).cloned().collect()
    }

    /// Reading every target at every look would take ELB's whole rate, so each is read again just before its turn.
    pub fn refresh(&self, teardown: &Teardown, allowed: impl Fn(&Deletion) -> bool) -> Refresh {
        if teardown.is_finished() {
            return Refresh::All;
        }
        if teardown.is_halted() {
            return Refresh::Only(teardown.halts().filter_map(|entry| entry.reason.serving_pool()).cloned().collect());
        }
        let candidates = teardown.delete.iter().filter(|one| one.ready && allowed(one) && !one.rests_on.is_empty());
        let (due, unconfirmed): (Vec<_>, Vec<_>) = candidates.partition(|one| self.is_due(one));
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
