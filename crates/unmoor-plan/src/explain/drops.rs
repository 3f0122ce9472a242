//! Objects that are destroyed and not wanted anywhere else.

use std::collections::BTreeMap;

use itertools::Itertools;
use unmoor_core::terraform::address;

use super::forgetting;
use crate::context::Context;
use crate::edit::Edit;
use crate::finding::{Advice, Cause, DropReason, Finding};
use crate::input::plan::ResourceChange;

pub fn explain(context: &Context, deleted: &[&ResourceChange]) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut by_destroy_mode = Vec::new();
    let mut by_block: BTreeMap<String, Vec<&ResourceChange>> = BTreeMap::new();
    for &change in deleted {
        if change.deposed.is_some() {
            findings.push(Finding::new(Cause::Deposed, [&change.address]).advise(Advice::DeposedIsExpected));
        } else if change.action_reason.is_none() {
            by_destroy_mode.push(&change.address);
        } else if context.settings.statements.removes(&change.address) {
            findings.push(Finding::new(Cause::RemovedBlock, [&change.address]));
        } else {
            let block = address::without_keys(&change.address);
            by_block.entry(block).or_default().push(change);
        }
    }
    for (block, instances) in by_block {
        let share_a_fate = instances
            .iter()
            .map(|change| context.is_to_be_forgotten(&change.address))
            .all_equal();
        if share_a_fate && forgetting::are_whole_block(context, &block, &instances) {
            let edits = forgetting::whole_block(context.dialect, &block, &instances);
            findings.push(dropped(context, &block, &instances, edits));
            continue;
        }
        for change in instances {
            let edits = forgetting::instance(context.dialect, change);
            findings.push(dropped(context, &change.address, &[change], edits));
        }
    }
    if !by_destroy_mode.is_empty() {
        findings.push(Finding::new(Cause::DestroyMode, by_destroy_mode));
    }
    findings
}

/// `name` is what `--forget` would take for these instances.
fn dropped(context: &Context, name: &str, instances: &[&ResourceChange], edits: Vec<Edit>) -> Finding {
    let cause = Cause::Dropped(reason(instances[0]));
    let finding = Finding::new(cause, instances.iter().map(|change| &change.address));
    // That file may hold `removed` with `destroy = true`. A cure would leave running what its owner wants gone.
    if let Some(file) = &context.settings.statements.unreadable {
        return finding.advise(Advice::UnparsedFile(file.clone()));
    }
    let advice = if context.is_to_be_forgotten(&instances[0].address) {
        Advice::LivesOn
    } else {
        Advice::ForgetIfItShouldLive(name.into())
    };
    finding
        .advise(advice)
        .propose(forgetting::propose(context.dialect, edits))
}

fn reason(change: &ResourceChange) -> DropReason {
    match change.reason() {
        "delete_because_no_resource_config" => DropReason::NoResourceConfig,
        "delete_because_count_index" => DropReason::CountIndex,
        "delete_because_each_key" => DropReason::EachKey,
        "delete_because_wrong_repetition" => DropReason::WrongRepetition,
        "delete_because_no_module" => DropReason::NoModule,
        "delete_because_no_move_target" => DropReason::NoMoveTarget,
        _ => DropReason::Other,
    }
}
