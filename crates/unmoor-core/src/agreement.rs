//! Whether two snapshots agree. Every proof rests on something being absent from a listing, and AWS's listings lag: one
//! that lacks a node launched a moment ago makes that node's ENI seem leaked.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::base::exit::Exit;

/// How long a reading stands in for a new one. A queue of deletions can be minutes long.
const SHELF_LIFE: Duration = Duration::from_secs(60);

/// What one step concluded about the state of things.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Clear,
    Blocked,
    /// Not clear, and reading again would not change that.
    Settled,
}

impl Verdict {
    pub fn clear_if(clear: bool) -> Self {
        if clear { Self::Clear } else { Self::Blocked }
    }

    /// For a command that only waits.
    pub fn exit(self) -> Exit {
        if self == Self::Clear { Exit::Done } else { Exit::Blocked }
    }
}

#[derive(Debug, Clone, Copy)]
struct Streak {
    began: Duration,
    readings: u32,
    last_read: Duration,
}

/// Conclusions that every step has reached since each was first reached. Times count from the start of the run.
#[derive(Debug, Clone)]
pub struct Agreement<Conclusion> {
    streaks: BTreeMap<Conclusion, Streak>,
    now: Duration,
}

impl<Conclusion> Default for Agreement<Conclusion> {
    fn default() -> Self {
        Self {
            streaks: BTreeMap::new(),
            now: Duration::ZERO,
        }
    }
}

impl<Conclusion: Ord> Agreement<Conclusion> {
    /// Records a step that read everything anew.
    pub fn record(&mut self, now: Duration, conclusions: impl IntoIterator<Item = Conclusion>) {
        self.record_partly(now, conclusions.into_iter().map(|conclusion| (conclusion, true)));
    }

    /// Each conclusion comes with whether all that it rests on was read anew. If not, its streak only goes on.
    pub fn record_partly(&mut self, now: Duration, conclusions: impl IntoIterator<Item = (Conclusion, bool)>) {
        let earlier = std::mem::take(&mut self.streaks);
        for (conclusion, fresh) in conclusions {
            let mut streak = *earlier.get(&conclusion).unwrap_or(&Streak {
                began: now,
                readings: 0,
                last_read: now,
            });
            if fresh {
                streak.readings += 1;
                streak.last_read = now;
            }
            self.streaks.insert(conclusion, streak);
        }
        self.now = now;
    }

    pub fn confirms(&self, conclusion: &Conclusion) -> bool {
        let is_sure = |streak: &Streak| streak.readings >= 2 && self.now - streak.last_read <= SHELF_LIFE;
        self.streaks.get(conclusion).is_some_and(is_sure)
    }

    pub fn has_stood_for(&self, conclusion: &Conclusion, time: Duration) -> bool {
        self.streaks
            .get(conclusion)
            .is_some_and(|streak| self.now - streak.began >= time)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_takes_two_fresh_readings_with_no_dissent_between_and_none_too_old() {
        // Each step: its second, and whether it reached the conclusion freshly, from old readings, or not at all.
        let (fresh, old, no) = (Some(true), Some(false), None);
        for (looks, confirmed) in [
            (vec![(0, fresh)], false),
            (vec![(0, fresh), (1, fresh)], true),
            (vec![(0, fresh), (1, no), (2, fresh)], false),
            (vec![(0, fresh), (1, old)], false),
            (vec![(0, fresh), (1, old), (200, fresh), (201, old)], true),
            (vec![(0, fresh), (1, fresh), (62, old)], false),
        ] {
            let mut agreement = Agreement::default();
            for (second, reached) in &looks {
                agreement.record_partly(Duration::from_secs(*second), reached.map(|fresh| ((), fresh)));
            }
            assert_eq!(agreement.confirms(&()), confirmed, "{looks:?}");
        }
    }
}
