//! Runs a command on a [`Scene`] to its end, one step a second. Every deletion works at once.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::scene::Scene;
use super::{items, snapshot};
use crate::agreement::Verdict;
use crate::base::fact::Fact;
use crate::ending::{Ending, Tally};
use crate::kinds::marks::KEEP_TAG;
use crate::pre_destroy::{self, Effect, Observation, Settings, State};
use crate::remedy::Remedy;
use crate::snapshot::Snapshot;
use crate::sweep::{Job, Learned, Sweep, SweepNotice};
use crate::teardown::{Reason, Teardown};

/// In seconds. It is longer than targets get to fail their health checks.
const DEADLINE: u64 = 120;

pub const NOTHING: [&str; 0] = [];

pub struct Outcome {
    /// What was deleted in AWS, in order.
    pub deleted: Vec<String>,
    /// The paths of the Kubernetes objects that were deleted.
    pub deleted_objects: Vec<String>,
    /// The plan of the last step.
    pub teardown: Teardown,
    pub notices: Vec<SweepNotice>,
    pub ending: Ending,
}

impl Outcome {
    fn new() -> Self {
        Self {
            deleted: Vec::new(),
            deleted_objects: Vec::new(),
            teardown: Teardown::default(),
            notices: Vec::new(),
            ending: Ending::TimedOut,
        }
    }

    fn tally(&self) -> Tally {
        Tally {
            teardown: self.teardown.clone(),
            ..Tally::default()
        }
    }

    pub fn deleted_ids(&self) -> BTreeSet<&str> {
        self.deleted.iter().map(String::as_str).collect()
    }

    /// `None` unless it is named as left.
    pub fn why_left(&self, id: &str) -> Option<Reason> {
        self.teardown
            .left
            .iter()
            .find(|entry| entry.id == id)
            .map(|entry| entry.reason.clone())
    }

    pub fn refusals(&self) -> Vec<(String, Reason)> {
        self.teardown
            .halts()
            .map(|entry| (entry.id.clone(), entry.reason.clone()))
            .collect()
    }
}

impl Scene {
    pub fn sweep(&mut self) -> Outcome {
        self.sweep_with_change(0, |_| {})
    }

    /// Makes the change just before the step at that second, if the sweep lasts so long.
    pub fn sweep_with_change(&mut self, at_second: u64, mut change: impl FnMut(&mut Self)) -> Outcome {
        let job = Job::Named {
            name: "prod".into(),
            previous: BTreeSet::new(),
        };
        let mut sweep = Sweep::new(job, self.scope.clone(), false);
        let mut outcome = Outcome::new();
        for second in 0..DEADLINE {
            if second == at_second {
                change(self);
            }
            let seen = Snapshot {
                outside_vpc: self.outside_vpc.clone(),
                ..snapshot(&self.network, None)
            };
            let turn = sweep
                .step(&seen, &Learned::default(), Duration::from_secs(second))
                .unwrap();
            for deletion in turn.due {
                self.remove(&deletion.id);
                outcome.deleted.push(deletion.id);
            }
            for tag in &turn.teardown.tag {
                if let Remedy::TagAsKept { id, .. } = tag.remedy() {
                    self.tag(id, KEEP_TAG);
                }
            }
            outcome.notices.extend(turn.notices);
            outcome.teardown = turn.teardown;
            outcome.ending = outcome.tally().ending_of_sweep(turn.verdict, false);
            if turn.verdict != Verdict::Blocked {
                break;
            }
        }
        outcome
    }

    /// Controllers get no grace, so whatever need not stay is deleted directly.
    pub fn pre_destroy(&mut self) -> Outcome {
        self.pre_destroy_with(Settings::default())
    }

    pub fn pre_destroy_with(&mut self, settings: Settings) -> Outcome {
        let settings = Settings {
            cluster: "prod".into(),
            scope: self.scope.clone(),
            ..settings
        };
        let mut state = State::default();
        let mut outcome = Outcome::new();
        for second in 0..DEADLINE {
            let live = self.snapshot_with_cluster();
            let seen = Observation {
                snapshot: &live,
                rejected: &BTreeSet::new(),
                failures: &BTreeMap::new(),
            };
            let (next, turn) = pre_destroy::step(state, &settings, &seen, Duration::from_secs(second)).unwrap();
            state = next;
            for effect in &turn.effects {
                self.apply(effect, &mut outcome);
            }
            let is_partial = turn.leaves_objects || state.handed_over;
            outcome.teardown = turn.teardown;
            outcome.ending = outcome.tally().ending_of_pre_destroy(turn.verdict, false, is_partial);
            if turn.verdict != Verdict::Blocked {
                break;
            }
        }
        outcome
    }

    fn snapshot_with_cluster(&self) -> Snapshot {
        let mut contents = self.compute.clone();
        for object in &self.objects {
            items(contents.objects.entry(object.kind).or_insert(Fact::Known(Vec::new()))).push(object.clone());
        }
        let mut live = snapshot(&self.network, None);
        live.clusters
            .insert("prod".into(), Fact::Known(Some(self.cluster.clone())));
        live.cluster_contents.insert("prod".into(), contents);
        live
    }

    fn apply(&mut self, effect: &Effect, outcome: &mut Outcome) {
        for deleted in effect.deleted_objects() {
            self.objects.retain(|object| object.uid != deleted.uid);
            outcome.deleted_objects.push(deleted.path());
        }
        match effect {
            Effect::Clean(due) => {
                for deletion in due {
                    self.remove(&deletion.id);
                    outcome.deleted.push(deletion.id.clone());
                }
            }
            Effect::DeleteCompute(due) => {
                for (entry, _) in due {
                    items(&mut self.compute.node_groups).retain(|group| group.name != entry.id);
                    outcome.deleted.push(entry.id.clone());
                }
            }
            _ => {}
        }
    }
}
