//! The objects that the state has, by address and by the ID that an import would take.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::ops::Bound;

use unmoor_core::terraform::address;

use crate::input::plan::{Action, ResourceChange};
use crate::input::state::{Holders, StateBesideLog};
use crate::patterns::Pattern;
use crate::successors::{RuleIds, ids, lineage};

pub struct Stored<'a> {
    objects: Vec<&'a ResourceChange<'a>>,
    /// By the address in the plan, and by the one in the state.
    by_address: HashMap<&'a str, &'a ResourceChange<'a>>,
    by_block: HashMap<String, Vec<&'a ResourceChange<'a>>>,
    addresses_in_state: BTreeSet<&'a str>,
    /// Made on first use, since it parses every object.
    holders: OnceCell<Holders>,
    beside_log: &'a StateBesideLog,
    rule_ids: &'a RuleIds,
}

impl<'a> Stored<'a> {
    pub fn new(
        planned: &[&'a ResourceChange<'a>],
        omitted: &'a [ResourceChange<'a>],
        beside_log: &'a StateBesideLog,
        rule_ids: &'a RuleIds,
    ) -> Self {
        let mut objects = planned.to_vec();
        objects.retain(|change| !change.is(Action::Create) && change.deposed.is_none());
        objects.extend(omitted);

        let mut by_address = HashMap::new();
        let mut by_block: HashMap<String, Vec<&'a ResourceChange<'a>>> = HashMap::new();
        let mut addresses_in_state = BTreeSet::new();
        for &object in &objects {
            by_address.insert(object.address.as_str(), object);
            by_address.entry(object.address_in_state()).or_insert(object);
            let block = address::without_keys(&object.address);
            by_block.entry(block).or_default().push(object);
            addresses_in_state.insert(object.address_in_state());
        }
        Self {
            objects,
            by_address,
            by_block,
            addresses_in_state,
            holders: OnceCell::new(),
            beside_log,
            rule_ids,
        }
    }

    pub fn at(&self, instance: &str) -> Option<&'a ResourceChange<'a>> {
        self.by_address.get(instance).copied()
    }

    /// Its instances, in every instance of its module.
    pub fn of_block(&self, block: &str) -> &[&'a ResourceChange<'a>] {
        self.by_block.get(block).map(Vec::as_slice).unwrap_or_default()
    }

    /// Whether the state has an object at the address, or inside it if it is a module's.
    pub fn occupies(&self, place: &str) -> bool {
        let inside = format!("{place}.");
        let mut following = self
            .addresses_in_state
            .range::<str, _>((Bound::Included(inside.as_str()), Bound::Unbounded));
        self.addresses_in_state.contains(place) || following.next().is_some_and(|next| next.starts_with(&inside))
    }

    /// The addresses at which the state keeps the object that an import of `id` to `target` would take.
    pub fn holders_of(&self, target: &str, id: &str) -> Vec<&str> {
        let holders = match self.beside_log {
            StateBesideLog::Read(holders) => holders,
            _ => self.holders.get_or_init(|| self.index_by_id()),
        };
        let resource_type = address::resource_type(target).unwrap_or_default();
        let found = holders.get(&(lineage(&resource_type), id.to_owned()));
        found.into_iter().flatten().map(String::as_str).collect()
    }

    fn index_by_id(&self) -> Holders {
        let mut holders = Holders::new();
        for object in self.objects.iter().filter(|object| !object.is(Action::Forget)) {
            for id in ids(&object.resource_type, &object.change.before.parse()) {
                // A rule's peer is known by its name, until its ID has been looked up.
                let id = self.rule_ids.get(&id).cloned().unwrap_or(id);
                let key = (lineage(&object.resource_type), id);
                holders.entry(key).or_default().push(object.address.clone());
            }
        }
        holders
    }

    pub fn is_hidden(&self) -> bool {
        matches!(self.beside_log, StateBesideLog::HiddenByTarget)
    }

    /// A pattern that is an object's address means that object alone: `cert["*.shop.com"]` is not `cert["www.shop.com"]`.
    pub fn is_chosen(&self, patterns: &[Pattern], instance: &str) -> bool {
        patterns.iter().any(|pattern| match self.at(&pattern.text) {
            Some(named) => named.address == instance,
            None => pattern.covers(instance),
        })
    }
}
