//! A teardown's progress on stderr: its deletions, counts by kind as they change, and a heartbeat.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::io::IsTerminal;
use std::time::Duration;

use itertools::Itertools;
use tokio::time::Instant;
use unmoor_core::base::error::Error;
use unmoor_core::base::{duration, text};
use unmoor_core::kinds::ResourceKind;
use unmoor_core::kinds::load_balancer::short_name;
use unmoor_core::remedy::Remedy;
use unmoor_core::teardown::{Deletion, Entry, Teardown};

use super::reasons;
use crate::runtime::progress::{say, show_live};

/// Often enough that a quiet wait is not taken for a hang.
const HEARTBEAT: Duration = Duration::from_secs(10);
const COUNTS_INTERVAL: Duration = Duration::from_secs(5);
/// In a larger teardown only load balancers and data get a line each. The rest share lines, by kind.
const MOST_SINGLE_LINES: usize = 25;

pub struct Journal(RefCell<State>);

struct State {
    started: Instant,
    last_spoke: Instant,
    last_counted: Option<Instant>,
    on_terminal: bool,
    is_large: bool,
    /// What the latest step found, as counts and as examples, and the counts that were last said.
    counts: String,
    examples: String,
    counts_said: String,
    unsaid: BTreeMap<ResourceKind, Vec<String>>,
    in_use: BTreeSet<String>,
}

fn title(kind: ResourceKind, id: &str) -> String {
    format!("{} {}", kind.label(), short_name(id))
}

impl Journal {
    pub fn new() -> Self {
        let now = Instant::now();
        Self(RefCell::new(State {
            started: now,
            last_spoke: now,
            last_counted: None,
            on_terminal: std::io::stderr().is_terminal(),
            is_large: false,
            counts: String::new(),
            examples: String::new(),
            counts_said: String::new(),
            unsaid: BTreeMap::new(),
            in_use: BTreeSet::new(),
        }))
    }

    /// `doomed` is what is to be deleted besides the teardown's own.
    pub fn show(&self, teardown: &Teardown, doomed: &[Entry]) {
        let awaited: Vec<&Entry> = teardown.halts().chain(&teardown.waiting).collect();
        let doomed_kinds = doomed.iter().map(|entry| entry.kind);
        let to_delete = counts(doomed_kinds.chain(teardown.delete.iter().map(|deletion| deletion.kind)));
        let waiting_for = counts(awaited.iter().map(|entry| entry.kind));
        let mut parts = Vec::new();
        if !to_delete.is_empty() {
            parts.push(format!("to delete: {to_delete}"));
        }
        if !waiting_for.is_empty() {
            parts.push(format!("waiting for: {waiting_for}"));
        }

        let mut examples = Vec::new();
        for entry in awaited {
            examples.push(format!("{} ({})", title(entry.kind, &entry.id), reasons::reason(entry)));
        }
        for deletion in &teardown.delete {
            examples.push(title(deletion.kind, &deletion.id));
        }

        let mut state = self.0.borrow_mut();
        state.is_large |= teardown.delete.len() > MOST_SINGLE_LINES;
        state.counts = parts.join("; ");
        state.examples = text::some_of(examples, 2);
        state.tick();
    }

    pub fn deleted(&self, deletion: &Deletion) {
        let Deletion { kind, id, proof, .. } = deletion;
        let mut state = self.0.borrow_mut();
        let is_notable = matches!(deletion.remedy(), Remedy::DeleteLoadBalancer { .. }) || kind.traits().holds_data;
        if state.is_large && !is_notable {
            state.unsaid.entry(*kind).or_default().push(short_name(id).into());
            return;
        }
        let revoked = match deletion.remedy() {
            Remedy::DeleteSecurityGroup { revoke, .. } if !revoke.is_empty() => {
                format!(
                    "; revoked the references to it in {}",
                    text::some_of(revoke.iter().map(|rule| &rule.holder).unique(), 5)
                )
            }
            _ => String::new(),
        };
        state.say(format!(
            "deleted {}: {}{revoked}",
            title(*kind, id),
            reasons::made_by(proof)
        ));
    }

    pub fn in_use(&self, deletion: &Deletion, error: &Error) {
        let mut state = self.0.borrow_mut();
        if state.in_use.insert(deletion.id.clone()) {
            state.say(format!(
                "{} is still in use: {error}",
                title(deletion.kind, &deletion.id)
            ));
        }
    }

    pub fn failed(&self, deletion: &Deletion, error: &Error) {
        self.0
            .borrow_mut()
            .say(format!("cannot delete {}: {error}", title(deletion.kind, &deletion.id)));
    }

    pub fn tick(&self) {
        self.0.borrow_mut().tick();
    }

    pub fn close(&self) {
        self.0.borrow_mut().flush();
        show_live(None);
    }
}

fn counts(kinds: impl Iterator<Item = ResourceKind>) -> String {
    kinds
        .sorted()
        .dedup_with_count()
        .map(|(count, kind)| format!("{count} {}", kind.label()))
        .join(", ")
}

impl State {
    fn say(&mut self, line: String) {
        say(line);
        self.last_spoke = Instant::now();
    }

    fn flush(&mut self) {
        for (kind, names) in std::mem::take(&mut self.unsaid) {
            self.say(format!("deleted {} {}", kind.label(), names.join(", ")));
        }
    }

    fn tick(&mut self) {
        let elapsed = duration::show(Duration::from_secs(self.started.elapsed().as_secs()));
        let has_new_counts = self.counts != self.counts_said && !self.counts.is_empty();
        let has_news = has_new_counts || !self.unsaid.is_empty();
        if has_news && self.last_counted.is_none_or(|at| at.elapsed() >= COUNTS_INTERVAL) {
            self.flush();
            self.last_counted = Some(Instant::now());
            if has_new_counts && !self.on_terminal {
                self.say(format!("[{elapsed}] {}", self.counts));
            }
            self.counts_said = self.counts.clone();
        }
        let status = if self.counts.is_empty() {
            "reading the account"
        } else {
            &self.counts
        };
        if self.on_terminal {
            show_live(Some(&format!("[{elapsed}] {status}")));
        } else if self.last_spoke.elapsed() >= HEARTBEAT {
            let line = if self.examples.is_empty() {
                status.to_owned()
            } else {
                format!("waiting for {}", self.examples)
            };
            self.say(format!("[{elapsed}] still {line}"));
        }
    }
}
