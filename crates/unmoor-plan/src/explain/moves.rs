//! Objects that are wanted at another address: `moved` blocks where Terraform takes them, or else `state mv`.

use std::collections::{BTreeMap, HashSet};

use unmoor_core::terraform::address;

use super::{
    evidence::Comparison,
    relocations::{self, Relocation, is_omitted_from_plan, moved_block},
    shifts,
};
use crate::command::{Command, Subcommand};
use crate::context::Context;
use crate::edit::{Edit, Proposal};
use crate::finding::{AddressChange, Advice, Cause, Evidence, Finding};
use crate::pairing::{Basis, Pair, Pairing};

const MOST_SHARED_ATTRIBUTES: usize = 2;

#[derive(Default)]
pub struct Moves<'p> {
    pub findings: Vec<Finding>,
    /// The old and new addresses that the findings account for.
    pub explained: HashSet<&'p str>,
}

pub fn explain<'p>(context: &Context, pairing: &Pairing<'p, '_>) -> Moves<'p> {
    let relocations = relocations::find(context, pairing);
    let mut moves = Moves::default();
    for relocation in &relocations.unmovable {
        let finding = Finding::new(Cause::TypeAndKeysChanged, [relocation.from, relocation.to]);
        moves.add(relocation, finding.advise(Advice::ChangeTypeThenKeys));
    }

    let mut by_blocks: BTreeMap<(String, String), Vec<Relocation>> = BTreeMap::new();
    for relocation in relocations.movable {
        let blocks = (
            address::without_keys(relocation.from),
            address::without_keys(relocation.to),
        );
        by_blocks.entry(blocks).or_default().push(relocation);
    }
    for group in by_blocks.values() {
        if group.iter().any(Relocation::is_shift) {
            for relocation in group {
                moves.account_for(relocation);
            }
            moves.findings.push(shifts::explain(context, pairing, group));
            continue;
        }
        for relocation in group {
            if is_omitted_from_plan(&relocation.pairs[0]) {
                moves.add_omitted(context, pairing, relocation);
            } else {
                moves.add(relocation, moved(context, relocation, relocation.from));
            }
        }
    }
    moves
}

impl<'p> Moves<'p> {
    fn account_for(&mut self, relocation: &Relocation<'p>) {
        for pair in &relocation.pairs {
            self.explained.insert(pair.from.address.as_str());
            self.explained.insert(pair.to.address.as_str());
        }
    }

    fn add(&mut self, relocation: &Relocation<'p>, finding: Finding) {
        self.account_for(relocation);
        self.findings.push(finding);
    }

    /// The plan does not say that the old object is deleted, so only the configuration can show it.
    fn add_omitted(&mut self, context: &Context, pairing: &Pairing, relocation: &Relocation<'p>) {
        let (from, to) = (relocation.from, relocation.to);
        let is_same_block = address::without_keys(from) == address::without_keys(to);
        if context.is_declared(from) && !is_same_block {
            return;
        }
        let changes_only_index = is_same_block
            && address::indexes(from)
                .zip(address::indexes(to))
                .is_some_and(|(old, new)| old.len() == new.len());
        if !changes_only_index || follows_a_gap(pairing, from) {
            self.add(relocation, moved(context, relocation, from));
        } else if let Some(without_index) = from.strip_suffix("[0]") {
            // The plan shows an object without a key at [0], and does not say that it moved it there.
            // If it was at [0] all along, this block does nothing.
            let check = Command::terraform(
                context.dialect,
                Subcommand::StateList {
                    address: without_index.into(),
                },
            );
            self.add(
                relocation,
                moved(context, relocation, without_index).advise(Advice::CheckIndexInState(check)),
            );
        } else {
            let cause = Cause::ShiftedInPartialPlan {
                from: from.into(),
                to: to.into(),
            };
            self.findings
                .push(Finding::new(cause, [from, to]).advise(Advice::RestoreOrder));
        }
    }
}

/// A count leaves no gaps, so if there is no `[2]`, then `[3]` is no longer declared.
fn follows_a_gap(pairing: &Pairing, instance: &str) -> bool {
    let previous = address::indexes(instance).and_then(|indexes| indexes.last()?.checked_sub(1));
    previous.is_some_and(|index| pairing.under(&address::with_index(instance, index)).next().is_none())
}

fn moved(context: &Context, relocation: &Relocation, from: &str) -> Finding {
    let (to, pair) = (relocation.to, &relocation.pairs[0]);
    let evidence = evidence_for(context, pair);
    let is_module = to.len() <= address::scope(&pair.to.address).len();
    let cause = if is_module {
        Cause::ModuleMoved {
            member: pair.to.address[to.len() + 1..].to_owned(),
            evidence,
        }
    } else {
        Cause::Moved {
            change: address_change(from, to),
            evidence,
        }
    };
    let mut finding = Finding::new(cause, [from, to]);
    finding.destinations = relocation.pairs.iter().map(|pair| pair.to.address.clone()).collect();
    for pair in relocation.pairs.iter().filter(|pair| pair.basis == Basis::NearFit) {
        finding.near_fits.push(pair.to.address.clone());
    }

    // With no key on either side, a `moved` block means the whole resource, whose block is still there.
    let means_whole_block = pair.from.reason() == "delete_because_wrong_repetition"
        && !address::has_own_key(from)
        && !address::has_own_key(to);
    // Before 1.3, `moved` could not cross into a module from a registry.
    let crosses_modules = from.starts_with("module.") || to.starts_with("module.");
    if context.dialect.since(if crosses_modules { 3 } else { 1 }) && !means_whole_block {
        finding.propose(Proposal::Blocks(moved_block(context, from, to)))
    } else {
        let in_state = if from == relocation.from {
            relocation.in_state
        } else {
            from
        };
        finding.propose(Proposal::Commands(vec![Edit::moving(in_state, to)]))
    }
}

/// The meta-argument that an instance's own key comes from.
enum Repetition {
    Single,
    Count,
    ForEach,
}

impl Repetition {
    fn of(instance: &str) -> Self {
        if instance.ends_with("\"]") {
            Self::ForEach
        } else if address::has_own_key(instance) {
            Self::Count
        } else {
            Self::Single
        }
    }
}

fn address_change(from: &str, to: &str) -> AddressChange {
    if address::resource_type(from) != address::resource_type(to) {
        return AddressChange::Type;
    }
    if address::without_keys(address::scope(from)) != address::without_keys(address::scope(to)) {
        return AddressChange::Module;
    }
    if address::without_keys(from) != address::without_keys(to) {
        return AddressChange::Name;
    }
    match (Repetition::of(from), Repetition::of(to)) {
        (Repetition::Single, Repetition::Count | Repetition::ForEach) => AddressChange::KeyAdded,
        (Repetition::Count | Repetition::ForEach, Repetition::Single) => AddressChange::KeyRemoved,
        (Repetition::Count, Repetition::ForEach) => AddressChange::CountToForEach,
        (Repetition::ForEach, Repetition::Count) => AddressChange::ForEachToCount,
        _ => AddressChange::Key,
    }
}

fn evidence_for(context: &Context, pair: &Pair) -> Evidence {
    match pair.basis {
        Basis::References => Evidence::References,
        Basis::Siblings => Evidence::Siblings,
        Basis::OnlyFit => Evidence::OnlyFit,
        Basis::NearFit => Evidence::NearFit,
        Basis::Collision => Evidence::Collision,
        Basis::Attributes => {
            let mut shared = Comparison::of(pair.from, pair.to).shared(context);
            shared.truncate(MOST_SHARED_ATTRIBUTES);
            Evidence::Attributes(shared)
        }
    }
}
