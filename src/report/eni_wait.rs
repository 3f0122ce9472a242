//! What `unmoor-eni-wait` says while it waits, and at the end.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;
use serde_json::json;
use unmoor_core::agreement::Verdict;
use unmoor_core::base::duration;
use unmoor_core::base::error::Result;
use unmoor_core::base::text::{self, REPORT_BUDGET};
use unmoor_core::eni_owner::OwnerKind;
use unmoor_core::eni_wait::{LeakedEni, OwnedEnis};
use unmoor_core::kinds::eni::Eni;
use unmoor_core::leaks::Parent;

use super::commands::Speller;
use super::outcome::{Outcome, status_of};
use crate::runtime::progress::Progress;

const MOST_IDS_SHOWN: usize = 3;
const MOST_COMMANDS_SHOWN: usize = 2;

#[derive(Serialize)]
struct Group {
    kind: OwnerKind,
    owner_id: Option<String>,
    interfaces: Vec<String>,
    commands: Vec<String>,
    #[serde(skip)]
    summary: String,
}

impl Group {
    fn of(OwnedEnis { owner, enis, remedies }: &OwnedEnis, speller: &Speller) -> Self {
        let interfaces: Vec<String> = enis.iter().map(|eni| eni.id.clone()).collect();
        let summary = if owner.kind == OwnerKind::Unknown {
            format!("{owner}: {}", described(enis))
        } else {
            format!("{owner}: {}", listed(enis))
        };
        let commands = remedies.iter().flat_map(|ruling| speller.lines(ruling)).collect();
        Self {
            kind: owner.kind,
            owner_id: owner.id.clone(),
            interfaces,
            commands,
            summary,
        }
    }
}

fn listed(enis: &[&Eni]) -> String {
    let mut list = text::some_of(enis.iter().map(|eni| &eni.id), MOST_IDS_SHOWN);
    if enis.iter().all(|eni| eni.detached) {
        list += " (detached)";
    }
    list
}

/// ENIs of no known owner can have several, and their types and descriptions are the only clues.
fn described(enis: &[&Eni]) -> String {
    let mut by_clues: BTreeMap<String, Vec<&Eni>> = BTreeMap::new();
    for &eni in enis {
        let mut clues = String::new();
        if !matches!(eni.interface_type.as_str(), "" | "interface") {
            clues += &format!(", of type {}", text::one_line(&eni.interface_type));
        }
        if !eni.description.is_empty() {
            let description = text::shorten(&text::one_line(&eni.description), 80);
            clues += &format!(", described as \"{description}\"");
        }
        by_clues.entry(clues).or_default().push(eni);
    }
    let mut parts = Vec::new();
    for (clues, alike) in by_clues.iter().take(MOST_IDS_SHOWN) {
        parts.push(format!("{}{clues}", listed(alike)));
    }
    let others: usize = by_clues.values().skip(MOST_IDS_SHOWN).map(Vec::len).sum();
    if others > 0 {
        parts.push(format!("and {others} more"));
    }
    parts.join("; ")
}

#[derive(Default)]
pub struct Report {
    blockers: Vec<Group>,
    passed: Vec<Group>,
}

impl Report {
    pub fn observe(
        &mut self,
        blocking: &[OwnedEnis],
        passed: &[OwnedEnis],
        speller: &Speller,
        progress: &mut Progress,
    ) {
        self.blockers = blocking.iter().map(|owned| Group::of(owned, speller)).collect();
        self.passed = passed.iter().map(|owned| Group::of(owned, speller)).collect();
        for group in &self.passed {
            progress.mention(format!("not waiting for {}", group.summary));
        }
        progress.waiting_for(self.blockers.iter().map(|group| group.summary.clone()));
    }

    pub fn finish(self, verdict: Verdict, deleted: Vec<String>, timeout: Duration, as_json: bool) -> Result<Outcome> {
        let Self { blockers, passed } = self;
        if as_json {
            let document = json!({
                "status": status_of(verdict),
                "blockers": blockers,
                "not_waited_for": passed,
                "deleted": deleted,
            });
            return Outcome::json(verdict.exit(), &document);
        }
        let enis_in = |groups: &[Group]| text::count(groups.iter().map(|group| group.interfaces.len()).sum(), "ENI");
        let mut report = match verdict {
            Verdict::Clear => "Clear: no ENI is left to wait for.\n".to_owned(),
            _ => {
                let heading = format!(
                    "Still blocked after {} by {}:\n",
                    duration::show(timeout),
                    enis_in(&blockers)
                );
                heading + &text::fit(&blocks(&blockers), REPORT_BUDGET)
            }
        };
        if !deleted.is_empty() {
            report += &format!("Deleted {}.\n", text::count(deleted.len(), "leaked ENI"));
        }
        if !passed.is_empty() {
            report += &format!(
                "Did not wait for {} that Terraform deletes later, or that --ignore names.\n",
                enis_in(&passed)
            );
        }
        if verdict == Verdict::Blocked {
            report += "Remove the owners you no longer need and run again. \
                UNMOOR_TIMEOUT=40m waits longer; UNMOOR_SKIP=1 does not wait.\n";
        }
        Ok(Outcome::text(verdict.exit(), &report))
    }
}

/// One block per owner. The first of each kind comes first, so that a cut report still shows every kind.
fn blocks(groups: &[Group]) -> Vec<String> {
    let block = |group: &Group| {
        let commands: String = group
            .commands
            .iter()
            .take(MOST_COMMANDS_SHOWN)
            .map(|command| format!("    {command}\n"))
            .collect();
        format!("  {}\n{commands}", group.summary)
    };
    let mut ranked: Vec<_> = groups
        .chunk_by(|a, b| a.kind == b.kind)
        .flat_map(|kind| kind.iter().enumerate())
        .collect();
    if ranked.iter().map(|(_, group)| block(group).len()).sum::<usize>() > REPORT_BUDGET {
        ranked.sort_by_key(|(rank, _)| *rank);
    }
    ranked.into_iter().map(|(_, group)| block(group)).collect()
}

pub fn deleted(LeakedEni { id, parent, .. }: &LeakedEni) -> String {
    match parent {
        Parent::Instance(instance) => format!("deleted {id}: detached, and its instance {instance} is gone"),
        Parent::Cluster(name) => format!("deleted {id}: detached, and its cluster {name} is gone"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unknown_enis_keep_their_own_descriptions_and_unusual_types() {
        let eni = |id: &str, interface_type: &str, description: &str| Eni {
            id: id.into(),
            interface_type: interface_type.into(),
            description: description.into(),
            ..Eni::default()
        };
        let (plain, new) = (eni("eni-1", "interface", "one"), eni("eni-2", "novel", "two"));

        assert_eq!(
            described(&[&plain, &new]),
            r#"eni-1, described as "one"; eni-2, of type novel, described as "two""#
        );
    }
}
