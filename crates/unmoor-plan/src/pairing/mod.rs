//! Decides which old object is wanted at which new address.
//!
//! Objects with an identity of their own come first. Each pair can then settle more: what refers to it, what it
//! refers to, and its siblings in a module instance. This repeats until nothing is added.

mod attributes;
mod followers;
mod matching;
mod object;
mod references;
mod referrers;
mod siblings;

use std::{
    collections::{BTreeMap, HashSet},
    ops::Bound,
};

use unmoor_core::terraform::address;

use self::object::holds_a_secret;
pub use self::object::{Basis, ChangeRef, Object, Pair, have_other_keys, is_another_job};
use crate::context::Context;
use crate::identity::{family, path_hash};
use crate::providers::Sameness;

pub struct Pairing<'p, 'c> {
    context: &'c Context<'c>,
    /// An object's ID is its position here.
    pub objects: Vec<Object<'p>>,
    by_address: BTreeMap<&'p str, usize>,
    /// Hashes of the `id` and `arn` attributes of objects that move.
    moving_identifiers: HashSet<u64>,
    /// Old and new module instances whose contents agree, outermost first.
    pub agreeing_modules: Vec<(&'p str, &'p str)>,
}

impl<'p, 'c> Pairing<'p, 'c> {
    /// `collisions` are the old and new addresses that an error shows to be one object.
    pub fn of(
        context: &'c Context<'c>,
        changes: impl Iterator<Item = ChangeRef<'p>>,
        collisions: &[(String, String)],
    ) -> Self {
        let objects: Vec<Object<'p>> = changes.map(Object::new).collect();
        let by_address = objects
            .iter()
            .enumerate()
            .map(|(id, object)| (object.change.address.as_str(), id))
            .collect();
        let mut pairing = Self {
            context,
            objects,
            by_address,
            moving_identifiers: HashSet::new(),
            agreeing_modules: Vec::new(),
        };
        if pairing.objects.iter().any(|object| object.change.destroys()) {
            pairing.pair_all(collisions);
        }
        pairing
    }

    fn pair_all(&mut self, collisions: &[(String, String)]) {
        self.read_references();
        for id in 0..self.objects.len() {
            let change = self.objects[id].change;
            if change.previous_address.is_some() && !change.has_implied_move() {
                self.note_as_moving(id);
            }
        }
        let mut blocks = self.groups(
            |change| address::without_keys(&change.address),
            Object::is_updated_or_replaced,
        );
        blocks.retain(|ids| ids.iter().any(|id| self.objects[*id].change.destroys()));
        let families = self.groups(
            |change| family(&change.resource_type).into(),
            Object::is_unpaired_delete,
        );
        self.pair_collisions(collisions);

        loop {
            let paired_before = self.count_paired();
            self.pair_by_attributes(&blocks, &families);
            self.pair_null_resources();
            self.pair_referenced_objects(&families);
            self.pair_by_referrers(&families);
            self.pair_followers();
            // Siblings are the weaker evidence, so they wait until references have nothing more to say.
            if self.resolve_references() || self.count_paired() > paired_before {
                continue;
            }
            self.pair_siblings();
            if self.count_paired() == paired_before && self.context.settings.accept_unique {
                self.pair_unique_fits(&families);
            }
            if self.count_paired() == paired_before {
                break;
            }
        }
        for object in &mut self.objects {
            object.forget_expected();
        }
        // An expected value is a guess, and a wrong one may have kept an only fit apart.
        if self.context.settings.accept_unique {
            for (from, to) in self.only_fits(&families) {
                self.pair(from, to, Basis::OnlyFit);
            }
        }
    }

    fn pair_collisions(&mut self, collisions: &[(String, String)]) {
        let region = path_hash("region");
        for (old, new) in collisions {
            let (Some(&from), Some(&to)) = (self.by_address.get(old.as_str()), self.by_address.get(new.as_str()))
            else {
                continue;
            };
            let (old, new) = (&self.objects[from], &self.objects[to]);
            let is_elsewhere = new
                .after()
                .differs_in(old.before(), |attribute| attribute.path == region);
            if old.is_unpaired_delete() && new.is_unpaired_create() && !is_elsewhere {
                self.pair(from, to, Basis::Collision);
            }
        }
    }

    fn count_paired(&self) -> usize {
        self.objects.iter().filter(|object| object.moves_to.is_some()).count()
    }

    /// The groups of two or more in which some object passes the test.
    fn groups(&self, key: impl Fn(ChangeRef) -> String, test: impl Fn(&Object<'p>) -> bool) -> Vec<Vec<usize>> {
        let mut groups: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for (id, object) in self.objects.iter().enumerate() {
            groups.entry(key(object.change)).or_default().push(id);
        }
        groups
            .into_values()
            .filter(|ids| ids.len() > 1 && ids.iter().any(|id| test(&self.objects[*id])))
            .collect()
    }

    /// Every pair is made here, so none crosses a type that the engine cannot change, or provider configurations.
    /// After a move from `aws.east` to `aws.west`, Terraform would not find the object, make another, and orphan it.
    fn pair(&mut self, from: usize, to: usize, basis: Basis) {
        let (old, new) = (&self.objects[from], &self.objects[to]);
        let is_accepted = matches!(basis, Basis::OnlyFit | Basis::NearFit);
        if !is_accepted && basis != Basis::Siblings && is_another_job(self.context, old.change, new.change) {
            return;
        }
        if is_accepted && self.could_pass_on_a_secret(old.change, new.change) {
            return;
        }
        let has_same_provider = match self.context.providers.compare(old.change, new.change) {
            Sameness::Same => true,
            Sameness::Unknown => is_accepted,
            Sameness::Different => false,
        };
        let are_unpaired = old.moves_to.is_none() && new.comes_from.is_none();
        let can_move = self
            .context
            .dialect
            .can_move(&old.change.resource_type, &new.change.resource_type);
        if are_unpaired && has_same_provider && can_move {
            self.objects[from].moves_to = Some((to, basis));
            self.objects[to].comes_from = Some(from);
            if from != to {
                self.note_as_moving(from);
            }
        }
    }

    /// If Alice leaves as Bob joins, `["alice"]` and `["bob"]` are each other's only fit, and he would get her password.
    /// So would he if any other object of `module.user["alice"]` moved, since its siblings follow it.
    /// A key that is only added or dropped, as by a module around the block, changes no owner.
    pub fn could_pass_on_a_secret(&self, old: ChangeRef, new: ChangeRef) -> bool {
        let lacks_a_key_of = |instance: &str, other: &str| {
            let keys = address::names(instance);
            address::names(other).iter().any(|key| !keys.contains(key))
        };
        if !lacks_a_key_of(&new.address, &old.address) || !lacks_a_key_of(&old.address, &new.address) {
            return false;
        }
        let scopes = address::scopes(&old.address);
        match scopes.into_iter().find(|scope| lacks_a_key_of(&new.address, scope)) {
            Some(module) => self.under(module).any(|object| holds_a_secret(object.change)),
            None => holds_a_secret(old),
        }
    }

    fn note_as_moving(&mut self, id: usize) {
        for attribute in ["id", "arn"] {
            if let Some(value) = self.objects[id].before().get(path_hash(attribute)) {
                self.moving_identifiers.insert(value);
            }
        }
    }

    pub fn pair_of(&self, old: &Object<'p>) -> Option<Pair<'p>> {
        old.moves_to.map(|(to, basis)| Pair {
            from: old.change,
            to: self.objects[to].change,
            basis,
        })
    }

    /// Those whose address changes.
    pub fn pairs(&self) -> impl Iterator<Item = Pair<'p>> {
        self.objects
            .iter()
            .filter_map(|old| self.pair_of(old))
            .filter(|pair| pair.from.address != pair.to.address)
    }

    fn ids_under(&self, prefix: &str) -> impl Iterator<Item = usize> {
        let from_here = self
            .by_address
            .range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        from_here
            .take_while(move |(address, _)| address.starts_with(prefix))
            .map(|(_, id)| *id)
    }

    /// The objects whose address starts so.
    pub fn under(&self, prefix: &str) -> impl Iterator<Item = &Object<'p>> {
        self.ids_under(prefix).map(|id| &self.objects[id])
    }
}
