//! Groups pairs into what one `moved` block or `state mv` can take: whole modules where it can, or else objects.

use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;
use unmoor_core::terraform::{Engine, address};

use crate::context::Context;
use crate::edit::Edit;
use crate::hcl;
use crate::input::plan::Action;
use crate::pairing::{Basis, Object, Pair, Pairing};

/// One object, one resource, or one module instance with all that it holds.
pub struct Relocation<'p> {
    pub from: &'p str,
    /// Where `state` commands find it.
    pub in_state: &'p str,
    pub to: &'p str,
    /// The one with the best evidence comes first.
    pub pairs: Vec<Pair<'p>>,
    /// The configuration still has the old address.
    is_source_declared: bool,
    /// The state has something else at the new address.
    pub is_target_occupied: bool,
}

pub struct Relocations<'p> {
    pub movable: Vec<Relocation<'p>>,
    /// Instances whose type and key both change, which Terraform cannot do at once.
    pub unmovable: Vec<Relocation<'p>>,
}

impl<'p> Relocation<'p> {
    fn of_object(pair: Pair<'p>) -> Self {
        // Any `moved` block overrides the move that Terraform makes by itself when `count` comes or goes.
        let Pair { from, to, .. } = pair;
        Self {
            from: if from.has_implied_move() {
                from.address_in_state()
            } else {
                &from.address
            },
            in_state: from.address_in_state(),
            to: &to.address,
            pairs: vec![pair],
            is_source_declared: !from.is(Action::Delete) && !from.has_implied_move(),
            is_target_occupied: !to.is(Action::Create) && !to.has_implied_move(),
        }
    }

    /// A `moved` block can neither start at a declared address nor end at an occupied one.
    pub fn is_shift(&self) -> bool {
        self.is_source_declared || self.is_target_occupied
    }

    fn changes_type_of_an_instance(&self) -> bool {
        let pair = &self.pairs[0];
        pair.from.resource_type != pair.to.resource_type
            && (address::has_own_key(self.from) || address::has_own_key(self.to))
    }
}

pub fn find<'p>(context: &Context, pairing: &Pairing<'p, '_>) -> Relocations<'p> {
    let mut all = whole_modules(context, pairing);
    let single = pairs_outside(pairing, &all);
    all.extend(single.into_iter().map(Relocation::of_object));
    if context.dialect.engine == Engine::Terraform {
        change_types_by_resource(pairing, all)
    } else {
        Relocations {
            movable: all,
            unmovable: Vec::new(),
        }
    }
}

pub fn moved_block(context: &Context, from: &str, to: &str) -> Vec<Edit> {
    let head = context.settings.statements.head_of_chain(to);
    vec![Edit::moving(from, if head == from { to } else { &head })]
}

/// The old object is known only from the state, as in a plan of Terraform 1.5 that `prevent_destroy` stopped.
pub fn is_omitted_from_plan(pair: &Pair) -> bool {
    pair.from.action_reason.is_none() && pair.from.is(Action::Delete)
}

fn pairs_outside<'p>(pairing: &Pairing<'p, '_>, modules: &[Relocation<'p>]) -> Vec<Pair<'p>> {
    let inside: HashSet<&str> = modules
        .iter()
        .flat_map(|module| &module.pairs)
        .map(|pair| pair.from.address.as_str())
        .collect();
    pairing
        .pairs()
        .filter(|pair| !inside.contains(pair.from.address.as_str()))
        .collect()
}

fn whole_modules<'p>(context: &Context, pairing: &Pairing<'p, '_>) -> Vec<Relocation<'p>> {
    let mut modules = Vec::new();
    let mut moved_whole: HashSet<&str> = HashSet::new();
    for &(old, new) in &pairing.agreeing_modules {
        let are_nested = old.starts_with(new) || new.starts_with(old);
        let moves_with_parent = address::scopes(old).iter().any(|scope| moved_whole.contains(scope));
        if are_nested || moves_with_parent {
            continue;
        }
        if let Some(module) = whole_module(context, pairing, old, new) {
            moved_whole.insert(old);
            modules.push(module);
        }
    }

    // `state mv` refuses a module that holds anything, so a list shifts either in whole instances or in objects.
    let mut with_single_moves = BTreeSet::new();
    for pair in pairs_outside(pairing, &modules) {
        for scope in address::scopes(&pair.from.address)
            .into_iter()
            .chain(address::scopes(&pair.to.address))
        {
            with_single_moves.insert(address::without_keys(scope.trim_end_matches('.')));
        }
    }
    modules.retain(|module| !module.is_shift() || !with_single_moves.contains(&address::without_keys(module.from)));
    modules
}

/// `old` and `new` end in a dot. `None` if the module's objects must move one by one.
fn whole_module<'p>(
    context: &Context,
    pairing: &Pairing<'p, '_>,
    old: &'p str,
    new: &'p str,
) -> Option<Relocation<'p>> {
    let mut pairs = Vec::new();
    for member in pairing.under(old).filter(|object| object.exists()) {
        let pair = pairing.pair_of(member)?;
        let keeps_inner_address = pair.to.address.strip_prefix(new) == pair.from.address.strip_prefix(old);
        if !keeps_inner_address || is_omitted_from_plan(&pair) {
            return None;
        }
        pairs.push(pair);
    }
    pairs.sort_by_key(|pair| pair.basis != Basis::Attributes);

    // Terraform takes a module's move beside one of its objects' for a cycle.
    if pairing
        .under(old)
        .chain(pairing.under(new))
        .any(|object| object.change.previous_address.is_some())
    {
        return None;
    }
    let (from, to) = (old.trim_end_matches('.'), new.trim_end_matches('.'));
    let block = hcl::blocks(&moved_block(context, from, to), context.dialect);
    if context.settings.refused.contains_key(&block) {
        return None;
    }
    let module = Relocation {
        from,
        in_state: from,
        to,
        pairs,
        is_source_declared: pairing.under(old).any(Object::is_declared),
        is_target_occupied: pairing.under(new).any(Object::exists),
    };
    let is_same_call = address::without_keys(from) == address::without_keys(to);
    if module.is_shift() && !is_same_call {
        return None;
    }
    Some(module)
}

pub fn without_own_key(instance: &str) -> &str {
    &instance[..instance.len() - address::own_key(instance).len()]
}

/// Terraform cannot move one instance to another type, but it can move a resource with all its instances.
fn change_types_by_resource<'p>(pairing: &Pairing<'p, '_>, all: Vec<Relocation<'p>>) -> Relocations<'p> {
    let (instances, mut movable): (Vec<_>, Vec<_>) = all.into_iter().partition(Relocation::changes_type_of_an_instance);
    let by_resource = instances
        .into_iter()
        .into_group_map_by(|instance| (without_own_key(instance.from), without_own_key(instance.to)));
    let mut unmovable = Vec::new();
    for ((from, to), group) in by_resource {
        let keeps_keys = group
            .iter()
            .all(|instance| address::own_key(instance.from) == address::own_key(instance.to));
        if keeps_keys && pairing.under(&format!("{from}[")).count() == group.len() {
            let pairs = group.into_iter().flat_map(|instance| instance.pairs).collect();
            movable.push(Relocation {
                from,
                in_state: from,
                to,
                pairs,
                is_source_declared: false,
                is_target_occupied: false,
            });
        } else {
            unmovable.extend(group);
        }
    }
    Relocations { movable, unmovable }
}
