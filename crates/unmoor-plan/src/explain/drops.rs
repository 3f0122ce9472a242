//! Objects that are destroyed and not wanted anywhere else.

use std::collections::{BTreeMap, HashSet};

use unmoor_core::terraform::address;

use crate::context::Context;
use crate::dialect::Dialect;
use crate::finding::{Advice, Cause, DropReason, Finding, FindingKind};
use crate::hcl;
use crate::identity::hash;
use crate::input::plan::ResourceChange;

/// `moving` holds the addresses that move, or may.
pub fn explain(context: &Context, deleted: &[&ResourceChange], moving: &HashSet<&str>) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut by_destroy_mode = Vec::new();
    let mut whole_blocks: BTreeMap<String, Vec<&ResourceChange>> = BTreeMap::new();
    // A `removed` block for one of these would also forget the instances that should move.
    let partly_moving: HashSet<String> = moving.iter().map(|address| address::without_keys(address)).collect();
    for change in deleted {
        let block = address::without_keys(&change.address);
        if change.deposed.is_some() {
            findings.push(Finding::new(Cause::Deposed, [&change.address]).advise(Advice::DeposedIsExpected));
        } else if change.action_reason.is_none() {
            by_destroy_mode.push(&change.address);
        } else if context.settings.statements.removes(&change.address) {
            findings.push(Finding::new(Cause::RemovedBlock, [&change.address]));
        } else if change.reason() == "delete_because_no_resource_config"
            && !partly_moving.contains(&block)
            && change.previous_address.is_none()
        {
            whole_blocks.entry(block).or_default().push(change);
        } else {
            findings.push(forget_instance(context.dialect, change));
        }
    }
    for (block, instances) in whole_blocks {
        findings.push(forget_block(context.dialect, &block, &instances));
    }
    // That file may hold `removed` with `destroy = true`. A cure would leave running what its owner wants gone.
    if let Some(file) = &context.settings.statements.unreadable {
        for finding in findings
            .iter_mut()
            .filter(|finding| finding.kind == FindingKind::Dropped)
        {
            finding.hcl = None;
            finding.commands.clear();
            finding.advice = vec![Advice::UnparsedFile(file.clone())];
        }
    }
    if !by_destroy_mode.is_empty() {
        findings.push(Finding::new(Cause::DestroyMode, by_destroy_mode));
    }
    findings
}

fn forget_block(dialect: &Dialect, block: &str, instances: &[&ResourceChange]) -> Finding {
    let cause = Cause::Dropped(DropReason::NoResourceConfig);
    let mut finding = Finding::new(cause, instances.iter().map(|change| &change.address));
    if dialect.since(7) {
        finding.hcl = Some(hcl::removed(block, dialect));
    } else {
        // Removing an address without a key also removes its keyed siblings, so it goes last.
        finding.commands = instances
            .iter()
            .rev()
            .map(|change| dialect.state_rm(&change.address))
            .collect();
    }
    finding.advise(Advice::ForgetIfItShouldLive)
}

/// `removed` takes only whole blocks, so the instance first moves to a block of its own.
fn forget_instance(dialect: &Dialect, change: &ResourceChange) -> Finding {
    let reason = match change.reason() {
        "delete_because_count_index" => DropReason::CountIndex,
        "delete_because_each_key" => DropReason::EachKey,
        "delete_because_wrong_repetition" => DropReason::WrongRepetition,
        "delete_because_no_module" => DropReason::NoModule,
        "delete_because_no_move_target" => DropReason::NoMoveTarget,
        _ => DropReason::Other,
    };
    let mut finding = Finding::new(Cause::Dropped(reason), [&change.address]);
    let block = format!(
        "{}.{}_kept_{:08x}",
        change.resource_type,
        change.name,
        hash(&change.address) as u32
    );
    let has_key = address::has_own_key(&change.address);
    // Without a key on one side, `moved` and `state rm` would take the instance's siblings too.
    let parked = if has_key { block.clone() } else { format!("{block}[0]") };
    if dialect.since(7) {
        finding.hcl = Some(format!(
            "{}\n{}",
            hcl::moved(&change.address, &parked),
            hcl::removed(&block, dialect)
        ));
    } else if has_key {
        finding.commands = vec![dialect.state_rm(change.address_in_state())];
    } else {
        finding.commands = vec![
            dialect.state_mv(change.address_in_state(), &parked),
            dialect.state_rm(&parked),
        ];
    }
    finding.advise(Advice::ForgetIfItShouldLive)
}
