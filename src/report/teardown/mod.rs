//! The plan and the result of a teardown, as text or JSON.

mod headlines;

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;
use unmoor_core::base::{
    error::Result,
    shell::Shell,
    text::{self, REPORT_BUDGET},
};
use unmoor_core::decisions::teardown::{Deletion, Entry, Lock, Reason, Step, Teardown};

use super::{
    hook::Hook,
    notes::Notes,
    outcome::{Exit, Outcome},
    reasons,
};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    #[default]
    Planned,
    Clear,
    Refused,
    Blocked,
    /// Not clear, and left to the sweep or to the reader.
    HandedOver,
    /// Something could not be deleted.
    Failed,
}

#[derive(Debug, Clone, Serialize)]
struct Item {
    kind: String,
    id: String,
    reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    cure: Option<String>,
    #[serde(skip)]
    cause: Reason,
}

#[derive(Debug, Default, Serialize)]
pub struct Report {
    status: Status,
    delete: Vec<Item>,
    deleted: Vec<Item>,
    waiting: Vec<Item>,
    left: Vec<Item>,
    refused: Vec<Item>,
    failed: Vec<Item>,
    notes: Notes,
    /// Why the wait was given up, if it was.
    #[serde(skip)]
    stopped: Option<(Status, String)>,
    #[serde(skip)]
    headline: String,
    /// The notes that stderr has not had, and that the text therefore ends with.
    #[serde(skip)]
    unsaid: Vec<String>,
    #[serde(skip)]
    shell: Shell,
    #[serde(skip)]
    dry_run: bool,
    #[serde(skip)]
    as_json: bool,
}

impl Report {
    pub fn new(shell: Shell, dry_run: bool, as_json: bool) -> Self {
        Self { shell, dry_run, as_json, ..Self::default() }
    }

    fn item(&self, entry: &Entry) -> Item {
        let (reason, cure) = (reasons::reason(entry), reasons::cure(entry, &self.shell));
        Item { kind: entry.kind.label(), id: entry.id.clone(), reason, cure, cause: entry.reason.clone() }
    }

    fn items<'a>(&self, entries: impl IntoIterator<Item = &'a Entry>) -> Vec<Item> {
        entries.into_iter().map(|entry| self.item(entry)).collect()
    }

    fn planned(&self, deletion: &Deletion) -> Item {
        let mut item = self.item(&deletion.entry());
        match &deletion.step {
            Step::DeleteLoadBalancer { unprotect: true } => item.reason += "; has deletion protection",
            Step::DeleteSecurityGroup { revoke } if !revoke.is_empty() => {
                item.reason += &format!(
                    "; references to it are revoked in {}",
                    text::some_of(revoke.iter().map(|rule| &rule.holder), 5)
                );
            }
            _ => {}
        }
        item
    }

    /// Replaces what the last look found.
    fn show(&mut self, teardown: &Teardown, doomed: &[Entry]) {
        self.delete =
            self.items(doomed).into_iter().chain(teardown.delete.iter().map(|one| self.planned(one))).collect();
        self.waiting = self.items(&teardown.waiting);
        self.refused = self.items(teardown.halts());
        self.failed = self.items(&teardown.failed);
        self.show_left(teardown);
    }

    pub fn show_left(&mut self, teardown: &Teardown) {
        self.left = self.items(&teardown.left);
    }

    pub fn leave(&mut self, entries: impl IntoIterator<Item = Entry>) {
        self.left.extend(self.items(&Vec::from_iter(entries)));
    }

    /// Deletions go on beside the looks, so the last look may not know of the last ones.
    pub fn add_results(&mut self, deleted: Vec<Entry>, failed: Vec<Entry>) {
        self.deleted = self.items(&deleted);
        let is_unseen = |entry: &&Entry| self.delete.iter().any(|item| item.id == entry.id);
        self.failed.extend(self.items(failed.iter().filter(is_unseen)));
        self.delete.retain(|item| !failed.iter().any(|entry| entry.id == item.id));
    }

    /// A run that takes minutes says it at once. A plan is read whole, and has it at the end.
    pub fn note(&mut self, note: String) {
        if self.dry_run && !self.as_json {
            return self.closing_note(note);
        }
        self.notes.say(note);
    }

    /// For a loop that runs beside the one that holds the report.
    pub fn notes(&self) -> Notes {
        self.notes.clone()
    }

    fn closing_note(&mut self, note: String) {
        if self.notes.add(&note) {
            self.unsaid.push(note);
        }
    }

    pub fn exit(&self) -> Exit {
        match self.status {
            Status::Refused | Status::Failed => Exit::Failed,
            Status::Blocked => Exit::Blocked,
            Status::Planned | Status::Clear | Status::HandedOver => Exit::Done,
        }
    }

    pub fn outcome(mut self, hook: Option<&Hook>) -> Result<Outcome> {
        if let Some(way_out) = hook.and_then(|hook| self.way_out(hook)) {
            self.headline += &format!(" To go on: {way_out}");
            if self.as_json {
                self.note(format!("To go on: {way_out}"));
            }
        }
        if self.as_json { Outcome::json(self.exit(), &self) } else { Ok(Outcome::text(self.exit(), &self.text())) }
    }

    /// The destroy that gets past every refusal and failure.
    fn way_out(&self, hook: &Hook) -> Option<String> {
        let (mut keep, mut settings) = (Vec::new(), Vec::new());
        let obstacles: Vec<&Item> = match self.exit() {
            Exit::Failed => self.refused.iter().chain(&self.failed).collect(),
            // A refusal inside a living cluster stops the work on one object, and not the run.
            Exit::Blocked => self.waiting.iter().filter(|item| item.cause.is_refusal()).collect(),
            Exit::Done | Exit::BadInput => Vec::new(),
        };
        for item in obstacles {
            let cause = if let Reason::AutoModeDeletesIt(inner) = &item.cause { inner } else { &item.cause };
            match cause {
                Reason::AliveIn(_) | Reason::ClusterProtected => {
                    return Some(hook.destroy_with(&[("UNMOOR_SKIP", "1".into())]));
                }
                Reason::Locked(Lock::DeletionProtection) => {
                    settings = vec![("UNMOOR_DISABLE_DELETION_PROTECTION", "1".to_owned())]
                }
                Reason::IsProofOf(_) => {}
                _ => keep.push(item.id.clone()),
            }
        }
        if !keep.is_empty() {
            let earlier = std::env::var("UNMOOR_KEEP").ok().filter(|list| !list.trim().is_empty());
            settings.push(("UNMOOR_KEEP", earlier.into_iter().chain(keep).unique().join(",")));
        }
        (!settings.is_empty()).then(|| hook.destroy_with(&settings))
    }

    pub fn text(&self) -> String {
        let planned = self.status == Status::Planned;
        let sections = [
            (
                if planned { "Would refuse, and delete nothing, because of" } else { "Refused because of" },
                &self.refused,
            ),
            ("Could not delete", &self.failed),
            (if planned { "Would delete" } else { "Still to delete" }, &self.delete),
            (if planned { "Would wait for" } else { "Still waiting for" }, &self.waiting),
            ("Left alone", &self.left),
        ];
        // Terraform repeats only the end of a failed hook's output. A plan is read whole.
        let (most_ids, budget) = if self.exit() == Exit::Done { (usize::MAX, usize::MAX) } else { (3, REPORT_BUDGET) };
        let mut blocks = Vec::new();
        for (title, items) in sections.into_iter().filter(|(_, items)| !items.is_empty()) {
            blocks.push(format!("{title}:\n"));
            blocks.extend(lines(items, most_ids));
        }
        blocks.extend(self.unsaid.iter().map(|note| format!("{}\n", text::one_line(note))));
        format!("{}{}", text::fit(&blocks, budget), self.headline)
    }
}

/// One line for the items that share a kind, a reason and a cure, in the order of their first appearance.
fn lines(items: &[Item], most_ids: usize) -> Vec<String> {
    let mut groups: BTreeMap<_, (usize, Vec<&str>)> = BTreeMap::new();
    for (position, item) in items.iter().enumerate() {
        groups.entry((&item.kind, &item.reason, &item.cure)).or_insert((position, Vec::new())).1.push(&item.id);
    }
    let line = |((kind, reason, cure), (_, ids)): ((_, _, &Option<String>), (_, Vec<&str>))| {
        let cure = cure.as_ref().map(|cure| format!("    cure: {}\n", text::one_line(cure))).unwrap_or_default();
        format!("  {}\n{cure}", text::one_line(&format!("{kind} {}: {reason}", text::some_of(ids, most_ids))))
    };
    groups.into_iter().sorted_by_key(|(_, (position, _))| *position).map(line).collect()
}
