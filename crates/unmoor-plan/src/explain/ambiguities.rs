//! Deleted objects that a new one could be. They are neither moved nor forgotten: a wrong move gives away an object,
//! and a wrong `removed` block leaves it running beside its copy.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::evidence::Comparison;
use crate::context::Context;
use crate::finding::{Advice, Cause, Doubt, Finding};
use crate::identity::{Weight, family};
use crate::pairing::{ChangeRef, Object, Pairing, have_other_keys, is_another_job};
use crate::providers::Sameness;

const MOST_CHOICES: usize = 6;

#[derive(Default)]
pub struct Ambiguities<'p> {
    pub findings: Vec<Finding>,
    /// The old addresses that the findings account for.
    pub explained: HashSet<&'p str>,
    /// By the old address: how it differs from the one new object of its type, which is another.
    pub near_misses: HashMap<&'p str, Advice>,
}

/// `retyped` holds the addresses that a change of type accounts for.
pub fn explain<'p>(context: &Context, pairing: &Pairing<'p, '_>, retyped: &HashSet<&str>) -> Ambiguities<'p> {
    let mut families: BTreeMap<&str, (Vec<&Object>, Vec<&Object>)> = BTreeMap::new();
    for object in &pairing.objects {
        if retyped.contains(object.change.address.as_str()) {
            continue;
        }
        let (deleted, created) = families.entry(family(&object.change.resource_type)).or_default();
        if object.is_dropped() && !is_forgotten_by_name(context, object.change) {
            deleted.push(object);
        } else if object.is_unpaired_create() {
            created.push(object);
        }
    }
    let mut ambiguities = Ambiguities::default();
    for (deleted, created) in families.values() {
        if deleted.is_empty() || created.is_empty() {
            continue;
        }
        for (candidates, old) in by_candidates(deleted, created) {
            let new: Vec<ChangeRef> = candidates.iter().map(|position| created[*position].change).collect();
            if !new.is_empty() {
                ambiguities
                    .explained
                    .extend(old.iter().map(|change| change.address.as_str()));
                ambiguities.findings.push(may_have_moved(context, pairing, &old, &new));
            } else if let ([old], [new]) = (&deleted[..], &created[..]) {
                let differences = Comparison::of(old.change, new.change).differences(context);
                if !differences.is_empty() {
                    let advice = Advice::AnotherObject {
                        created: new.change.address.clone(),
                        differences,
                    };
                    ambiguities.near_misses.insert(&old.change.address, advice);
                }
            }
        }
    }
    ambiguities
}

/// The user has then settled that no new object is this one. A `*` settles nothing.
fn is_forgotten_by_name(context: &Context, old: ChangeRef) -> bool {
    let mut patterns = context.settings.forget.iter();
    patterns.any(|pattern| pattern.text == old.address || (!pattern.has_wildcard() && pattern.covers(&old.address)))
}

/// The deleted objects, grouped by the positions of the first few created ones that each could be.
fn by_candidates<'p>(deleted: &[&Object<'p>], created: &[&Object]) -> BTreeMap<Vec<usize>, Vec<ChangeRef<'p>>> {
    // Indexed by the attribute that identifies each best, so that thousands on each side are not all compared.
    let mut index: BTreeMap<Option<u64>, BTreeMap<u64, Vec<usize>>> = BTreeMap::new();
    for (position, new) in created.iter().enumerate() {
        let identifying = new
            .after()
            .attributes
            .iter()
            .filter(|attribute| attribute.weight > Weight::Other && !attribute.is_label);
        let best = identifying.max_by_key(|attribute| attribute.weight);
        let by_value = index.entry(best.map(|attribute| attribute.path)).or_default();
        by_value
            .entry(best.map_or(0, |attribute| attribute.value))
            .or_default()
            .push(position);
    }
    let mut groups: BTreeMap<Vec<usize>, Vec<ChangeRef>> = BTreeMap::new();
    for old in deleted {
        let near = index
            .iter()
            .flat_map(|(path, by_value)| match path.and_then(|path| old.before().get(path)) {
                Some(value) => by_value.range(value..=value),
                None => by_value.range(..),
            });
        let positions = near.flat_map(|(_, positions)| positions).copied();
        let possible = positions.filter(|position| created[*position].after().could_be_retagged(old.before()));
        groups
            .entry(possible.take(MOST_CHOICES).collect())
            .or_default()
            .push(old.change);
    }
    groups
}

fn may_have_moved(context: &Context, pairing: &Pairing, old: &[ChangeRef], new: &[ChangeRef]) -> Finding {
    let obstacle = obstacle_to_move(context, old[0], new[0]);
    let can_move = obstacle.is_none();
    let has_secret = pairing.could_pass_on_a_secret(old[0], new[0]);
    let doubt = match obstacle {
        Some(obstacle) if new.len() == 1 => obstacle,
        _ if old.len() > 1 || new.len() > 1 => Doubt::SeveralFit,
        _ if is_another_job(context, old[0], new[0]) && !has_secret => Doubt::ProvisionerWouldNotRun,
        _ => {
            let differences = Comparison::of(old[0], new[0]).differences(context);
            if !differences.is_empty() {
                Doubt::Differences(differences)
            } else if has_secret {
                Doubt::SecretOfAnotherKey
            } else {
                Doubt::NoIdentity
            }
        }
    };
    let flag_would_help = !context.settings.accept_unique && !have_other_keys(old[0], new[0]);
    let is_near_miss = matches!(doubt, Doubt::Differences(_)) && flag_would_help;
    let (old, new) = (addresses(old), addresses(new));
    let cause = Cause::MayHaveMoved {
        old: old.clone(),
        new: new.clone(),
        doubt,
    };
    let mut finding = Finding::new(cause, old.iter().chain(&new));
    if can_move {
        for (from, to) in itertools::iproduct!(&old, &new).take(MOST_CHOICES) {
            finding.advice.push(Advice::PossibleMove {
                from: from.clone(),
                to: to.clone(),
            });
        }
    }
    if is_near_miss {
        finding.advice.push(Advice::AcceptUnique);
    }
    finding.advise(Advice::ChooseAMove)
}

fn addresses(changes: &[ChangeRef]) -> Vec<String> {
    changes.iter().map(|change| change.address.clone()).collect()
}

fn obstacle_to_move(context: &Context, old: ChangeRef, new: ChangeRef) -> Option<Doubt> {
    if !context.dialect.can_move(&old.resource_type, &new.resource_type) {
        return Some(Doubt::TypeCannotChange);
    }
    match context.providers.compare(old, new) {
        Sameness::Same => None,
        Sameness::Different => Some(Doubt::OtherProviderConfiguration),
        Sameness::Unknown => Some(Doubt::UnknownProviderConfiguration),
    }
}
