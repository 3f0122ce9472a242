//! The review of one plan, and what it means for a pipeline.

use std::collections::{BTreeSet, HashSet};

use serde::Serialize;
use unmoor_core::terraform::Log;

use crate::command::{Command, Subcommand};
use crate::context::{Context, Settings};
use crate::danger::Danger;
use crate::dialect::Dialect;
use crate::edit::{Edit, Proposal};
use crate::explain::{ambiguities, drops, imports, incomplete, moves, replacements, retypes};
use crate::finding::{Finding, FindingKind};
use crate::gate::Gate;
use crate::hooks;
use crate::imported;
use crate::input::{
    errors::blocked_addresses,
    plan::{Action, Plan, ResourceChange},
};
use crate::mistakes;
use crate::pairing::{ChangeRef, Pairing};
use crate::patterns::Pattern;
use crate::providers::Providers;
use crate::secrets::Secrets;
use crate::stored::Stored;

#[derive(Debug, Clone, Default)]
pub struct Review {
    pub findings: Vec<Finding>,
    pub dangers: Vec<Danger>,
    /// The plan, or the run that it came from, ended in an error.
    pub errored: bool,
    /// Every block was tried in a plan.
    pub checked: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Clean,
    Found,
    Incomplete,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FailOn {
    Any,
    Danger,
}

/// Decides the exit code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Pass,
    Stop,
}

impl Review {
    pub fn has(&self, kind: FindingKind) -> bool {
        self.findings.iter().any(|finding| finding.kind == kind)
    }

    pub fn has_finding_under(&self, pattern: &Pattern) -> bool {
        let mut addresses = self.findings.iter().flat_map(|finding| &finding.addresses);
        addresses.any(|address| pattern.covers(address))
    }

    pub fn status(&self) -> Status {
        if self.findings.is_empty() && self.dangers.is_empty() {
            Status::Clean
        } else if self.has(FindingKind::MissingFromPlan) {
            Status::Incomplete
        } else {
            Status::Found
        }
    }

    pub fn verdict(&self, fail_on: FailOn) -> Verdict {
        // A plan that failed or is incomplete may leave out the very destroy that would be a danger.
        let may_be_dangerous = !self.dangers.is_empty() || self.status() == Status::Incomplete || self.errored;
        if may_be_dangerous || (fail_on == FailOn::Any && !self.findings.iter().all(Finding::is_mistake)) {
            Verdict::Stop
        } else {
            Verdict::Pass
        }
    }

    /// The review of the plan as it is, with the cures that passed their trial and what the plan with them still shows.
    pub fn after_trials(mut self, accepted: Vec<Finding>, remaining: Review) -> Self {
        self.findings = accepted;
        self.findings.extend(remaining.findings);
        sort(&mut self.findings);

        let mut revealed = remaining.dangers;
        revealed.retain(|danger| self.dangers.iter().all(|known| known.address != danger.address));
        self.dangers.extend(revealed);
        self.checked = true;
        self
    }
}

pub fn review(plan: &Plan, log: &Log, run_failed: bool, settings: &Settings) -> Review {
    let declared = &plan.configuration.root_module.declared();
    let providers = Providers::new(plan, declared, &settings.stored_providers);
    let planned: Vec<ChangeRef> = plan.changes().filter(|change| change.mode == "managed").collect();
    let deferred: Vec<ChangeRef> = plan.changes().filter(|change| change.is(Action::Read)).collect();
    let omitted = incomplete::omitted_objects(plan);
    let stored = Stored::new(&planned, &omitted, &settings.state_beside_log, &settings.rule_ids);
    let context = Context {
        dialect: &settings.dialect,
        secrets: Secrets::of(plan),
        declared,
        root: &plan.configuration.root_module,
        stored: &stored,
        deferred: &deferred,
        providers,
        settings,
    };

    let blocked = blocked_addresses(log);
    let failed_check = plan.errored.is_none() && plan.has_failed_condition();
    let errored = run_failed || plan.errored == Some(true) || failed_check || !blocked.is_empty();

    let collisions = imports::with_own_objects(&context, &planned, log);
    let (mut findings, moving) = explain_destruction(&context, &planned, &omitted, &collisions);
    findings.extend(imports::explain(&context, &planned, log, &moving));
    findings.extend(replacements::tainted_among_omitted(&context, plan, &omitted));

    let mut unseen: BTreeSet<&String> = omitted.iter().map(|change| &change.address).collect();
    unseen.extend(
        blocked
            .iter()
            .filter(|address| planned.iter().all(|change| change.address != **address)),
    );
    if !unseen.is_empty() || (findings.is_empty() && (errored || plan.complete == Some(false))) {
        findings.push(incomplete::explain(context.dialect, &unseen, &blocked, errored));
    }
    findings.extend(mistakes::in_plan(&context, plan));

    pass_through_gate(&mut findings, &context);
    sort(&mut findings);
    back_up_first(&mut findings, context.dialect);

    let mut destroyed: Vec<ChangeRef> = planned.iter().copied().filter(|change| change.destroys()).collect();
    for change in &omitted {
        if blocked.contains(&change.address) || moving.contains(change.address.as_str()) {
            destroyed.push(change);
        }
    }
    let mut dangers = Vec::new();
    for change in destroyed {
        dangers.extend(settings.protection.judge(change, context.is_declared(&change.address)));
    }
    dangers.extend(imported::destroyed_too(&context, &planned));
    dangers.extend(hooks::judge(&context, plan, &planned));
    Review {
        findings,
        dangers,
        errored,
        checked: false,
    }
}

/// Gives each finding the blocks or commands that it proposes, with the gate's ruling.
fn pass_through_gate(findings: &mut [Finding], context: &Context) {
    let mut gate = Gate::new(context.stored, context.dialect, &context.settings.forget);
    for finding in findings {
        match finding.proposal.take() {
            Some(Proposal::Blocks(edits)) => finding.blocks = Some(gate.judge_blocks(&edits)),
            Some(Proposal::Commands(edits)) => {
                for ruling in gate.judge_commands(&edits) {
                    finding.commands.push(Command::Edit(context.dialect.program(), ruling));
                }
            }
            None => {}
        }
        let refusal = finding.hcl().and_then(|blocks| context.settings.refused.get(blocks));
        if let Some(refusal) = refusal {
            finding.withhold(refusal.clone());
        }
    }
}

/// A finding for all that is deleted or replaced. Also returns the addresses that move, or may.
fn explain_destruction<'p>(
    context: &Context,
    planned: &[ChangeRef<'p>],
    omitted: &'p [ResourceChange<'p>],
    collisions: &[(String, String)],
) -> (Vec<Finding>, HashSet<&'p str>) {
    let (moves, retypes, ambiguities) = {
        let current = planned.iter().copied().filter(|change| change.deposed.is_none());
        let changes = current.filter(|change| !is_asked_for(context, change)).chain(omitted);
        let pairing = Pairing::of(context, changes, collisions);
        let retypes = retypes::explain(context, &pairing);
        let ambiguities = ambiguities::explain(context, &pairing, &retypes.explained);
        (moves::explain(context, &pairing), retypes, ambiguities)
    };
    let mut moving = moves.explained;
    moving.extend(retypes.explained);
    moving.extend(ambiguities.explained);

    let mut deleted = Vec::new();
    let mut replaced = Vec::new();
    for &change in planned {
        let is_moving = change.deposed.is_none() && moving.contains(change.address.as_str());
        if !change.destroys() || is_moving {
            continue;
        }
        if change.replaces() {
            replaced.push(replacements::explain(context, change));
        } else {
            deleted.push(change);
        }
    }

    let mut findings = drops::explain(context, &deleted);
    for finding in &mut findings {
        if let Some(near_miss) = ambiguities.near_misses.get(finding.addresses[0].as_str()) {
            finding.advice.insert(0, near_miss.clone());
        }
    }
    findings.extend(replaced);
    findings.extend(moves.findings);
    findings.extend(retypes.findings);
    findings.extend(ambiguities.findings);
    (findings, moving)
}

/// A destroy, or a `removed` block, is no accident. A move would keep an object that its owner wants gone.
fn is_asked_for(context: &Context, change: &ResourceChange) -> bool {
    change.is(Action::Delete)
        && (change.action_reason.is_none() || context.settings.statements.removes(&change.address))
}

fn sort(findings: &mut [Finding]) {
    findings.sort_by(|a, b| (a.kind, a.addresses.first()).cmp(&(b.kind, b.addresses.first())));
}

/// A wrong `state rm` cannot be undone without a copy of the state.
fn back_up_first(findings: &mut [Finding], dialect: &Dialect) {
    for finding in findings {
        let mut edits = finding.commands.iter().filter_map(Command::allowed_edit);
        if edits.any(|edit| matches!(edit, Edit::Move { .. } | Edit::Forget { .. })) {
            let backup = Command::terraform(dialect, Subcommand::BackUpState);
            finding.commands.insert(0, backup);
            return;
        }
    }
}
