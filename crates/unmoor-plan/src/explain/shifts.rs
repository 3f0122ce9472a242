//! Instances of one resource or module block that traded places.
//!
//! `moved` refuses a source that is still declared, so this takes `state mv`.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use unmoor_core::terraform::address;

use super::{evidence::Comparison, relocations::Relocation};
use crate::context::Context;
use crate::edit::{Edit, Proposal};
use crate::finding::{Advice, Cause, Finding};
use crate::hcl;
use crate::input::plan::Action;
use crate::pairing::{ChangeRef, Object, Pair, Pairing};
use crate::secrets::at;

const MOST_ELEMENTS_LISTED: usize = 50;

/// The relocations are all from one block, and all to one.
pub fn explain(context: &Context, pairing: &Pairing, group: &[Relocation]) -> Finding {
    let first = &group[0];
    let is_list = group
        .iter()
        .all(|shift| address::indexes(shift.from).is_some() && address::indexes(shift.to).is_some());
    let cause = Cause::Shifted {
        block: address::without_keys(first.to),
        instances: group.len(),
        is_list,
    };
    let mut finding = Finding::new(cause, group.iter().map(|shift| shift.from));
    let before_first_key = first.to.split('[').next().unwrap_or_default();
    let neighbours: Vec<ChangeRef> = pairing.under(before_first_key).map(|object| object.change).collect();
    if is_list {
        finding.advice.push(list_order(context, &neighbours, group));
    }

    let mut spares = SpareAddresses::after(&neighbours);
    let mut moves: BTreeMap<String, String> = group
        .iter()
        .map(|shift| (shift.in_state.into(), shift.to.into()))
        .collect();
    for shift in group {
        let occupant_stays =
            shift.is_target_occupied && shift.pairs[0].to.previous_address.is_none() && !moves.contains_key(shift.to);
        if !occupant_stays {
            continue;
        }
        // The element may have left the list for a block of its own. Parked, it would be destroyed.
        if let Some(wanted_at) = new_address_of_occupant(pairing, shift.to) {
            return finding.advise(Advice::OccupantMayBeWanted {
                address: shift.to.into(),
                wanted_at,
            });
        }
        let parked_at = spares.take(shift.to);
        moves.insert(shift.to.into(), parked_at.clone());
        finding.advice.push(Advice::OccupantParked {
            address: shift.to.into(),
            parked_at,
        });
    }
    let ordered = in_safe_order(moves, |near| spares.take(near));
    let edits = ordered.into_iter().map(|(from, to)| Edit::Move { from, to });
    finding.proposal = Some(Proposal::Commands(edits.collect()));

    if !is_list {
        return finding.advise(Advice::AcceptNewKeys);
    }
    let is_module = first.to != first.pairs[0].to.address;
    if !is_module {
        finding.advice.push(Advice::UnidentifiedStayAtIndex);
    }
    finding.advise(Advice::AcceptNewOrder)
}

/// Unused indexes of the same block. An object that is parked in another block would lose its `prevent_destroy`.
struct SpareAddresses {
    next_index: u64,
}

impl SpareAddresses {
    fn after(instances: &[ChangeRef]) -> Self {
        let indexes = instances
            .iter()
            .filter_map(|change| address::indexes(&change.address))
            .flatten();
        Self {
            next_index: indexes.max().unwrap_or_default().saturating_add(1),
        }
    }

    fn take(&mut self, near: &str) -> String {
        let spare = address::with_index(near, self.next_index);
        self.next_index = self.next_index.wrapping_add(1);
        spare
    }
}

/// A new object elsewhere that has the name of one at this address.
fn new_address_of_occupant(pairing: &Pairing, occupied: &str) -> Option<String> {
    let occupants: Vec<&Object> = pairing.under(occupied).filter(|object| object.exists()).collect();
    for new in &pairing.objects {
        if !new.is_unpaired_create() || !new.after().is_named() {
            continue;
        }
        let mut of_its_type = occupants
            .iter()
            .filter(|old| old.change.resource_type == new.change.resource_type);
        if of_its_type.any(|old| new.after().could_be(old.before())) {
            return Some(new.change.address.clone());
        }
    }
    None
}

/// The old elements at their old places, then the new ones, by the attribute that tells them apart.
fn list_order(context: &Context, neighbours: &[ChangeRef], group: &[Relocation]) -> Advice {
    // In a list of modules, the instances of one resource block stand for the list.
    let first = group[0].pairs[0];
    let block = address::without_keys(&first.to.address);
    let mut instances = neighbours.to_vec();
    instances.retain(|change| address::without_keys(&change.address) == block);
    let Some(path) = distinguishing_path(&first, &instances) else {
        return Advice::AvoidByOldOrder;
    };

    let mut sources = BTreeSet::new();
    let mut targets = BTreeSet::new();
    for pair in group.iter().flat_map(|shift| &shift.pairs) {
        if address::without_keys(&pair.to.address) == block {
            sources.insert(&pair.from.address);
            targets.insert(&pair.to.address);
        }
    }

    instances.sort_by_cached_key(|change| address::indexes(&change.address));
    let mut ordered = Vec::new();
    for resource in instances.iter().filter(|resource| !resource.is(Action::Create)) {
        ordered.push((&resource.change, resource.change.before));
    }
    for resource in &instances {
        let is_vacant = resource.is(Action::Create) || sources.contains(&resource.address);
        if is_vacant && !resource.is(Action::Delete) && !targets.contains(&resource.address) {
            ordered.push((&resource.change, resource.change.after));
        }
    }

    let mut elements = Vec::new();
    for (change, values) in ordered.iter().take(MOST_ELEMENTS_LISTED) {
        let marks = [change.before_sensitive.parse(), change.after_sensitive.parse()];
        elements.push(context.secrets.show(&values.parse(), &path, &marks));
    }
    let more = ordered.len() - elements.len();
    Advice::AvoidByOrder {
        attribute: hcl::path(&path),
        elements,
        more,
    }
}

/// An attribute that identifies the pair's object, and that another element does not share.
fn distinguishing_path(pair: &Pair, instances: &[ChangeRef]) -> Option<Vec<Value>> {
    let other = instances
        .iter()
        .find(|change| change.address != pair.from.address && !change.is(Action::Create));
    let other_values = other.map(|change| change.change.before.parse()).unwrap_or_default();
    let own_values = pair.from.change.before.parse();
    let shared = Comparison::of(pair.from, pair.to).shared_paths();
    shared
        .into_iter()
        .find(|path| at(&own_values, path) != at(&other_values, path))
}

/// `state mv` refuses an occupied target, so each chain starts at its free end,
/// and a cycle goes through a spare address.
fn in_safe_order(moves: BTreeMap<String, String>, mut spare: impl FnMut(&str) -> String) -> Vec<(String, String)> {
    let mut source_of: BTreeMap<String, String> = moves
        .iter()
        .filter(|(from, to)| from != to)
        .map(|(from, to)| (to.clone(), from.clone()))
        .collect();
    let mut free: Vec<String> = source_of
        .keys()
        .filter(|target| !moves.contains_key(*target))
        .cloned()
        .collect();
    let mut ordered = Vec::new();
    while let Some((_, some_source)) = source_of.first_key_value() {
        let mut vacant = free.pop().unwrap_or_else(|| some_source.clone());
        if let Some(target) = moves.get(&vacant) {
            let parked = spare(&vacant);
            source_of.insert(target.clone(), parked.clone());
            ordered.push((vacant.clone(), parked));
        }
        while let Some(source) = source_of.remove(&vacant) {
            ordered.push((source.clone(), vacant));
            vacant = source;
        }
    }
    ordered
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn seeded() -> ProptestConfig {
        ProptestConfig {
            cases: 200,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_rearrangement_is_carried_out_without_a_collision(
            count in 1..8usize,
            places in Just((0..9).map(|place| place.to_string()).collect::<Vec<_>>()).prop_shuffle(),
        ) {
            let sources = || (0..count).map(|place| place.to_string());
            let mut state: BTreeMap<String, String> = sources().zip(sources()).collect();
            let moves: BTreeMap<String, String> = sources().zip(places).collect();
            for (from, to) in in_safe_order(moves.clone(), |near| format!("spare{near}")) {
                let object = state.remove(&from).unwrap();
                assert_eq!(state.insert(to, object), None);
            }
            assert_eq!(state, moves.into_iter().map(|(from, to)| (to, from)).collect());
        }
    }
}
