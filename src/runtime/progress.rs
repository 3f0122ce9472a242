//! Progress on stderr: what blocks at first, then what changed, with a heartbeat between.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::io::Write;
use std::time::Duration;

use indicatif::ProgressBar;
use tokio::time::{Instant, timeout};
use unmoor_core::base::{duration, text};

/// Often enough that a quiet wait is not taken for a hang.
const HEARTBEAT: Duration = Duration::from_secs(15);
const MOST_LINES_PER_CHANGE: usize = 30;

thread_local! {
    static LIVE_LINE: RefCell<Option<ProgressBar>> = const { RefCell::new(None) };
}

pub fn say(line: impl AsRef<str>) {
    // A closed stderr must not stop a teardown.
    let write = || drop(writeln!(std::io::stderr(), "{}", text::one_line(line.as_ref())));
    LIVE_LINE.with_borrow(|live| live.as_ref().map_or_else(write, |live| live.suspend(write)));
}

/// Rewrites the terminal's last line, or with `None` takes it away. Other lines scroll by above it.
pub fn show_live(line: Option<&str>) {
    LIVE_LINE.with_borrow_mut(|live| match line {
        Some(line) => {
            let bar = live.get_or_insert_with(ProgressBar::new_spinner);
            bar.set_message(text::one_line(line));
            bar.tick();
        }
        None => {
            if let Some(bar) = live.take() {
                bar.finish_and_clear();
            }
        }
    });
}

/// Says a line at every heartbeat for as long as `work` goes on.
pub async fn with_heartbeat<T>(work: impl Future<Output = T>, line: impl Fn() -> String) -> T {
    let mut work = Box::pin(work);
    loop {
        match timeout(HEARTBEAT, work.as_mut()).await {
            Ok(result) => return result,
            Err(_) => say(line()),
        }
    }
}

pub struct Progress {
    started: Instant,
    last_spoke: Instant,
    blockers: BTreeSet<String>,
    mentioned: BTreeSet<String>,
}

impl Progress {
    pub fn new() -> Self {
        let now = Instant::now();
        Self {
            started: now,
            last_spoke: now,
            blockers: BTreeSet::new(),
            mentioned: BTreeSet::new(),
        }
    }

    /// Says something that stays true, the first time only.
    pub fn mention(&mut self, line: String) {
        if !self.mentioned.contains(&line) {
            say(&line);
            self.mentioned.insert(line);
        }
    }

    pub fn waiting_for(&mut self, blockers: impl IntoIterator<Item = String>) {
        for line in self.changes(blockers.into_iter().collect()) {
            say(line);
        }
    }

    fn changes(&mut self, blockers: BTreeSet<String>) -> Vec<String> {
        let new = blockers
            .difference(&self.blockers)
            .map(|blocker| format!("waiting for {blocker}"));
        let ended = self
            .blockers
            .difference(&blockers)
            .map(|blocker| format!("no longer waiting for {blocker}"));
        let mut lines: Vec<String> = new.chain(ended).collect();
        if lines.len() > MOST_LINES_PER_CHANGE {
            let more = lines.split_off(MOST_LINES_PER_CHANGE).len();
            lines.push(format!("... and {more} more"));
        }
        if lines.is_empty() && !blockers.is_empty() && self.last_spoke.elapsed() >= HEARTBEAT {
            lines.push(format!("still waiting for {}", text::some_of(&blockers, 2)));
        }
        if !lines.is_empty() {
            self.last_spoke = Instant::now();
        }
        self.blockers = blockers;
        let elapsed = duration::show(Duration::from_secs(self.started.elapsed().as_secs()));
        lines.into_iter().map(|line| format!("[{elapsed}] {line}")).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn speaks_at_first_on_change_and_as_a_heartbeat() {
        let set = |names: &[&str]| names.iter().map(|name| name.to_string()).collect();
        let mut progress = Progress::new();
        assert_eq!(
            progress.changes(set(&["a", "b"])),
            ["[0s] waiting for a", "[0s] waiting for b"]
        );
        assert!(progress.changes(set(&["a", "b"])).is_empty());
        assert_eq!(progress.changes(set(&["b"])), ["[0s] no longer waiting for a"]);
        tokio::time::advance(HEARTBEAT).await;
        assert_eq!(progress.changes(set(&["b"])), ["[15s] still waiting for b"]);
    }
}
