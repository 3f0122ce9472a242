//! Judges blocks by the plan that was made with them. Terraform only warns of some moves that it does not make.

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use unmoor_core::terraform::{Diagnostic, Log, address};

use crate::finding::{Cause, Finding, FindingKind, Refusal};
use crate::input::{
    errors::is_blocked,
    plan::{Action, Plan, ResourceChange},
};
use crate::secrets::{at, has_true};

/// The blocks of `tried` that did not do their job, each with the reason. `earlier` is the log without them.
pub fn refusals(tried: &[Finding], plan: Option<&Plan>, log: &Log, earlier: &Log) -> Vec<(String, Refusal)> {
    let known: HashSet<String> = earlier.errors.iter().map(Diagnostic::text).collect();
    let errors: Vec<&Diagnostic> = log
        .errors
        .iter()
        .filter(|error| !known.contains(&error.text()) && !is_blocked(error))
        .collect();

    let blamed = refuse(tried, |finding| {
        errors
            .iter()
            .copied()
            .find(|error| blames(error, finding))
            .map(plan_failed)
    });
    if !blamed.is_empty() {
        return blamed;
    }
    // The error names no block, so any of them may have caused it. A provider's refusal to change a type never
    // names one, so those moves are blamed first.
    if let Some(error) = errors.first() {
        let changes_type = |finding: &Finding| matches!(finding.cause, Cause::Retyped { is_moved: true });
        let any_changes_type = tried.iter().any(changes_type);
        return refuse(tried, |finding| {
            (changes_type(finding) || !any_changes_type).then(|| plan_failed(error))
        });
    }
    let Some(plan) = plan else {
        return refuse(tried, |_| Some(Refusal::NoPlan));
    };
    let trial = TrialPlan::of(plan);
    refuse(tried, |finding| trial.shortfall(finding))
}

fn refuse(tried: &[Finding], reason: impl Fn(&Finding) -> Option<Refusal>) -> Vec<(String, Refusal)> {
    tried
        .iter()
        .filter_map(|finding| Some((finding.hcl()?.to_owned(), reason(finding)?)))
        .collect()
}

fn plan_failed(error: &Diagnostic) -> Refusal {
    Refusal::PlanFailed(error.lines.first().cloned().unwrap_or_default())
}

fn blames(error: &Diagnostic, finding: &Finding) -> bool {
    let text = error.text();
    // An older provider's refusal to import names the type alone.
    let cannot_import = |address: &str| {
        address::resource_type(address).is_some_and(|own| text.contains(&format!("{own} doesn't support import")))
    };
    finding
        .addresses
        .iter()
        .any(|address| error.address.as_ref() == Some(address) || mentions(&text, address) || cannot_import(address))
}

/// An error about `aws_vpc.main_2` or `aws_vpc.main[1]` does not mention `aws_vpc.main`.
fn mentions(text: &str, address: &str) -> bool {
    text.match_indices(address).any(|(start, _)| {
        let rest = text[start + address.len()..].trim_start_matches('.');
        !rest.starts_with(|next: char| next.is_alphanumeric() || "_-[".contains(next))
    })
}

struct TrialPlan<'a> {
    changes: HashMap<&'a str, &'a ResourceChange<'a>>,
    destroyed: HashSet<&'a str>,
    stored: HashSet<&'a str>,
}

impl<'a> TrialPlan<'a> {
    fn of(plan: &'a Plan<'a>) -> Self {
        let current = || plan.changes().filter(|change| change.deposed.is_none());
        let destroyed = current().filter(|change| change.destroys());
        Self {
            changes: current().map(|change| (change.address.as_str(), change)).collect(),
            destroyed: destroyed
                .flat_map(|change| [change.address.as_str(), change.address_in_state()])
                .collect(),
            stored: plan
                .state_resources()
                .into_iter()
                .map(|stored| stored.address.as_str())
                .collect(),
        }
    }

    fn shortfall(&self, finding: &Finding) -> Option<Refusal> {
        let types: HashSet<_> = finding
            .addresses
            .iter()
            .map(|address| address::resource_type(address))
            .collect();
        match finding.kind {
            FindingKind::Moved if !self.has_all(&finding.destinations) => Some(Refusal::NotMoved),
            FindingKind::Moved if types.len() > 1 && self.destroys_any(&finding.destinations) => {
                Some(Refusal::ReplacedAfterMove)
            }
            FindingKind::Moved if finding.near_fits.iter().any(|new| self.cannot_update(new)) => {
                Some(Refusal::NotUpdatedInPlace)
            }
            FindingKind::Retyped if !self.has_all(&finding.destinations) => Some(Refusal::NotMoved),
            FindingKind::Dropped | FindingKind::Retyped if self.destroys_any(&finding.addresses) => {
                Some(Refusal::StillDestroyed)
            }
            FindingKind::Exists if !self.has_all(&finding.addresses) => Some(Refusal::NothingImported),
            _ => None,
        }
    }

    /// Whether an object is at each address without being created.
    fn has_all(&self, addresses: &[String]) -> bool {
        addresses
            .iter()
            .all(|address| match self.changes.get(address.as_str()) {
                Some(change) => !change.is(Action::Create),
                // A plan that stopped at prevent_destroy shows a move only in its state.
                None => self.stored.contains(address.as_str()),
            })
    }

    /// A value that is still unknown proves nothing: it may come from an object that a later trial moves.
    fn cannot_update(&self, address: &str) -> bool {
        let Some(resource) = self.changes.get(address) else {
            return false;
        };
        let unknown = resource.change.after_unknown.parse();
        let paths: Vec<Vec<Value>> = serde_json::from_value(resource.change.replace_paths.parse()).unwrap_or_default();
        resource.replaces() && paths.iter().any(|path| !has_true(at(&unknown, path)))
    }

    fn destroys_any(&self, addresses: &[String]) -> bool {
        addresses
            .iter()
            .any(|address| self.destroyed.contains(address.as_str()))
    }
}
