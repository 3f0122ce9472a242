//! Pairs the objects of a module instance by where the others in it went.

use std::collections::{BTreeMap, HashMap};

use unmoor_core::terraform::address;

use super::{
    Pairing,
    object::{Basis, Object},
};
use crate::identity::{Fingerprint, Weight};

impl<'p> Pairing<'p, '_> {
    pub(super) fn pair_siblings(&mut self) {
        self.agreeing_modules.clear();
        for (old_module, new_module) in self.modules_that_went_together() {
            let Some(siblings) = self.unpaired_siblings(old_module, new_module) else {
                continue;
            };
            for (from, to) in siblings {
                self.pair(from, to, Basis::Siblings);
            }
            self.agreeing_modules.push((old_module, new_module));
        }
    }

    /// Old and new instances such that all that left the one went to the other, and nothing else arrived there.
    fn modules_that_went_together(&self) -> Vec<(&'p str, &'p str)> {
        let mut together: BTreeMap<(&str, &str), usize> = BTreeMap::new();
        let mut left: HashMap<&str, usize> = HashMap::new();
        let mut arrived: HashMap<&str, usize> = HashMap::new();
        for pair in self.pairs() {
            let mut old = address::scopes(&pair.from.address);
            let mut new = address::scopes(&pair.to.address);
            if old == new {
                continue;
            }
            count_crossings(&mut left, &old, &new);
            count_crossings(&mut arrived, &new, &old);
            // A module that holds the same inner module may have moved as well.
            while let (Some(from), Some(to)) = (old.pop(), new.pop()) {
                *together.entry((from, to)).or_default() += 1;
                if innermost_call(from, &old) != innermost_call(to, &new) {
                    break;
                }
            }
        }
        together.retain(|(old, new), count| left.get(old) == Some(count) && arrived.get(new) == Some(count));
        together.into_keys().collect()
    }

    /// Objects at the same address within the two module instances.
    fn counterparts(&self, old_module: &str, new_module: &str) -> impl Iterator<Item = (usize, usize)> {
        let is_nested = are_nested(old_module, new_module);
        self.ids_under(old_module).filter_map(move |from| {
            let instance = &self.objects[from].change.address;
            let to = *self
                .by_address
                .get(format!("{new_module}{}", &instance[old_module.len()..]).as_str())?;
            let is_member = !is_nested || address::scope(instance) == old_module;
            (is_member && self.objects[from].exists() && self.objects[to].is_declared()).then_some((from, to))
        })
    }

    /// `None` if one of them contradicts its counterpart: then the modules are two, and share only some objects.
    fn unpaired_siblings(&self, old_module: &str, new_module: &str) -> Option<Vec<(usize, usize)>> {
        // In a list of modules, an object that the plan leaves alone still belongs to the instance that shifts.
        let is_list = address::without_keys(old_module) == address::without_keys(new_module);
        let mut siblings = Vec::new();
        for (from, to) in self.counterparts(old_module, new_module) {
            let (old, new) = (&self.objects[from], &self.objects[to]);
            let are_unpaired = old.moves_to.is_none() && new.comes_from.is_none();
            if are_unpaired && (is_list || (old.is_unpaired_delete() && new.is_unpaired_create())) {
                if configured_attributes(new).contradicts(old.before(), Weight::Setting) {
                    return None;
                }
                siblings.push((from, to));
            }
        }
        Some(siblings)
    }

    /// Whether the two are in separate module instances, and objects beside them have different names.
    pub(super) fn siblings_differ(&self, from: usize, to: usize) -> bool {
        let old_module = address::scope(&self.objects[from].change.address);
        let new_module = address::scope(&self.objects[to].change.address);
        if are_nested(old_module, new_module) {
            return false;
        }
        self.counterparts(old_module, new_module).any(|(old, new)| {
            self.objects[new]
                .after()
                .contradicts(self.objects[old].before(), Weight::NameTag)
        })
    }
}

fn are_nested(module: &str, other: &str) -> bool {
    module.starts_with(other) || other.starts_with(module)
}

/// Counts a move for the object's own module, and for each module around it that the other end is not in.
fn count_crossings<'p>(counts: &mut HashMap<&'p str, usize>, scopes: &[&'p str], other_end: &[&'p str]) {
    for scope in scopes {
        if !other_end.contains(scope) || scopes.last() == Some(scope) {
            *counts.entry(*scope).or_default() += 1;
        }
    }
}

/// `module.b.` for `module.a.module.b.`; `None` for the root module.
fn innermost_call<'p>(scope: &'p str, outer_scopes: &[&str]) -> Option<&'p str> {
    outer_scopes.last().map(|outer| &scope[outer.len()..])
}

/// A value that the plan leaves in place, such as an ID, belongs to whoever has the address now, so it is left out.
fn configured_attributes(object: &Object) -> Fingerprint {
    let mut attributes = object.after().attributes.clone();
    if object.exists() && !object.change.replaces() {
        attributes.retain(|attribute| object.before().get(attribute.path) != Some(attribute.value));
    }
    Fingerprint { attributes }
}
