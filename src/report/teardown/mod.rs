//! The plan and the result of a teardown, as text or JSON.

mod headlines;
mod notices;

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;
use unmoor_core::base::error::Result;
use unmoor_core::base::exit::Exit;
use unmoor_core::base::text::{self, REPORT_BUDGET};
use unmoor_core::ending::{Ending, Status, Tally};
use unmoor_core::remedy::Remedy;
use unmoor_core::teardown::{Deletion, Entry, Lock, Reason};

use super::commands::Speller;
use super::hook::Hook;
use super::notes::Notes;
use super::outcome::Outcome;
use super::reasons;
use crate::report::hook;
use crate::runtime::progress;

pub use self::headlines::Occasion;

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

impl Item {
    fn of(entry: &Entry, speller: &Speller) -> Self {
        let reason = reasons::reason(entry);
        let cure = reasons::cure(entry, speller);
        Self {
            kind: entry.kind.label(),
            id: entry.id.clone(),
            reason,
            cure,
            cause: entry.reason.clone(),
        }
    }

    fn planned(deletion: &Deletion, speller: &Speller) -> Self {
        let mut item = Self::of(&deletion.entry(), speller);
        match deletion.remedy() {
            Remedy::DeleteLoadBalancer { unprotect: true, .. } => item.reason += "; has deletion protection",
            Remedy::DeleteSecurityGroup { revoke, .. } if !revoke.is_empty() => {
                let holders = text::some_of(revoke.iter().map(|rule| &rule.holder), 5);
                item.reason += &format!("; references to it are revoked in {holders}");
            }
            _ => {}
        }
        item
    }
}

#[derive(Serialize)]
pub struct Report {
    status: Status,
    delete: Vec<Item>,
    deleted: Vec<Item>,
    waiting: Vec<Item>,
    left: Vec<Item>,
    refused: Vec<Item>,
    failed: Vec<Item>,
    notes: Vec<String>,
    #[serde(skip)]
    pub exit: Exit,
    #[serde(skip)]
    exit_of_hook: Exit,
    #[serde(skip)]
    headline: String,
    /// The notes that stderr has not had, and that the text therefore ends with.
    #[serde(skip)]
    unsaid: Vec<String>,
}

impl Report {
    pub fn new(occasion: &Occasion, ending: &Ending, tally: &Tally, notes: &Notes) -> Self {
        if let Some(note) = occasion.closing_note(ending) {
            notes.say_at_end(note);
        }
        let mut headline = occasion.headline(ending, tally);
        if !tally.deleted.is_empty() {
            headline += &format!(" Deleted {}.", text::count(tally.deleted.len(), "resource"));
        }
        if tally.teardown.is_finished() {
            headline += &headlines::what_still_holds(&tally.teardown, &notes.speller);
        }
        let Tally {
            teardown,
            doomed,
            deleted,
        } = tally;
        let item = |entry| Item::of(entry, &notes.speller);
        let planned = teardown
            .delete
            .iter()
            .map(|deletion| Item::planned(deletion, &notes.speller));
        let (all_notes, unsaid) = notes.take();
        Self {
            status: ending.status(),
            delete: doomed.iter().map(item).chain(planned).collect(),
            deleted: deleted.iter().map(item).collect(),
            waiting: teardown.waiting.iter().map(item).collect(),
            left: teardown.left.iter().map(item).collect(),
            refused: teardown.halts().map(item).collect(),
            failed: teardown.failed.iter().map(item).collect(),
            notes: all_notes,
            exit: ending.exit(),
            exit_of_hook: ending.exit_of_hook(),
            headline,
            unsaid,
        }
    }

    pub fn outcome(mut self, hook: Option<&Hook>, as_json: bool) -> Result<Outcome> {
        if hook.is_some() {
            self.exit = self.exit_of_hook;
        }
        let way_out = hook
            .and_then(|hook| self.way_out(hook))
            .map(|command| format!("To go on: {command}"));
        if as_json {
            if let Some(way_out) = way_out {
                progress::say(&way_out);
                self.notes.push(way_out);
            }
            return Outcome::json(self.exit, &self);
        }
        if let Some(way_out) = way_out {
            self.headline += &format!(" {way_out}");
        }
        Ok(Outcome::text(self.exit, &self.text()))
    }

    /// The destroy that gets past every refusal and failure.
    fn way_out(&self, hook: &Hook) -> Option<String> {
        let mut keep = Vec::new();
        let mut unmatched = Vec::new();
        let mut settings = Vec::new();
        let obstacles: Vec<&Item> = match self.exit {
            Exit::Failed => self.refused.iter().chain(&self.failed).collect(),
            // A refusal inside a living cluster stops the work on one object, and not the run.
            Exit::Blocked => self.waiting.iter().filter(|item| item.cause.is_refusal()).collect(),
            Exit::Done | Exit::BadInput => Vec::new(),
        };
        for item in obstacles {
            let cause = if let Reason::AutoModeDeletesIt(inner) = &item.cause {
                inner
            } else {
                &item.cause
            };
            match cause {
                Reason::AliveIn(_) | Reason::ClusterProtected => {
                    return Some(hook.destroy_with(&[("UNMOOR_SKIP", "1".into())]));
                }
                Reason::Locked(Lock::DeletionProtection) => {
                    settings = vec![("UNMOOR_DISABLE_DELETION_PROTECTION", "1".to_owned())]
                }
                Reason::IsProofOf(_) => {}
                // To go on would be to lose it.
                cause if cause.is_kept() => return None,
                Reason::MayBeKept(_) if *cause != item.cause => return None,
                Reason::MayBeKept(entry) => {
                    keep.push(item.id.clone());
                    unmatched.push(entry.clone());
                }
                _ => keep.push(item.id.clone()),
            }
        }
        if !keep.is_empty() {
            settings.push(hook.adding_to(hook::KEEP, keep));
        }
        if !unmatched.is_empty() {
            settings.push(hook.adding_to(hook::ALLOW_UNMATCHED, unmatched));
        }
        if settings.is_empty() {
            None
        } else {
            Some(hook.destroy_with(&settings))
        }
    }

    pub fn text(&self) -> String {
        let planned = self.status == Status::Planned;
        let sections = [
            (
                if planned {
                    "Would refuse, and delete nothing, because of"
                } else {
                    "Refused because of"
                },
                &self.refused,
            ),
            ("Could not delete", &self.failed),
            (if planned { "Would delete" } else { "Still to delete" }, &self.delete),
            (
                if planned { "Would wait for" } else { "Still waiting for" },
                &self.waiting,
            ),
            ("Left alone", &self.left),
        ];
        // Terraform repeats only the end of a failed hook's output. A plan is read whole.
        let (most_ids, budget) = if self.exit_of_hook == Exit::Done {
            (usize::MAX, usize::MAX)
        } else {
            (3, REPORT_BUDGET)
        };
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
        groups
            .entry((&item.kind, &item.reason, &item.cure))
            .or_insert((position, Vec::new()))
            .1
            .push(&item.id);
    }
    let line = |((kind, reason, cure), (_, ids)): ((_, _, &Option<String>), (_, Vec<&str>))| {
        let cure = cure
            .as_ref()
            .map(|cure| format!("    cure: {}\n", text::one_line(cure)))
            .unwrap_or_default();
        format!(
            "  {}\n{cure}",
            text::one_line(&format!("{kind} {}: {reason}", text::some_of(ids, most_ids)))
        )
    };
    groups
        .into_iter()
        .sorted_by_key(|(_, (position, _))| *position)
        .map(line)
        .collect()
}
