//! When a list shifts, so do the resources that go by the same index.
//!
//! If only the subnets moved, their associations and NAT gateways would be replaced. If the gateways moved too, and
//! their addresses did not, they would be replaced still. So a shift follows a reference in both directions.

use std::collections::{BTreeMap, HashSet};

use unmoor_core::terraform::address;

use super::{
    Pairing,
    object::{Basis, Object, keys_differ},
    references::arguments_of,
};
use crate::generated::Generated;
use crate::identity::{Fingerprint, Weight, path_hash};

/// The old and the new key of each instance that moves within its resource.
type Shift<'p> = Vec<(&'p str, &'p str)>;

/// As in `subnet_id = aws_subnet.private[count.index].id`. The blocks are named within their module.
struct Link {
    module: String,
    referrer: String,
    argument: String,
    referenced: String,
}

impl<'p> Pairing<'p, '_> {
    pub(super) fn pair_followers(&mut self) {
        if self.shifts().is_empty() {
            return;
        }
        let links = self.links();
        loop {
            let paired_before = self.pairs().count();
            for (leader, shift) in self.shifts() {
                for follower in self.linked_to(leader, &links) {
                    for (from, to) in self.same_shift(&follower, &shift).unwrap_or_default() {
                        self.release_from_itself(from);
                        self.release_from_itself(to);
                        self.pair(from, to, Basis::References);
                    }
                }
            }
            if self.pairs().count() == paired_before {
                break;
            }
        }
    }

    /// By the resource's address.
    fn shifts(&self) -> BTreeMap<&'p str, Shift<'p>> {
        let mut shifts: BTreeMap<&'p str, Shift<'p>> = BTreeMap::new();
        for pair in self.pairs() {
            let (resource, old_key) = split_key(&pair.from.address);
            let (new_resource, new_key) = split_key(&pair.to.address);
            if resource == new_resource && !old_key.is_empty() && !new_key.is_empty() {
                shifts.entry(resource).or_default().push((old_key, new_key));
            }
        }
        shifts
    }

    fn links(&self) -> Vec<Link> {
        let mut links = Vec::new();
        for (block, declared) in self.context.declared {
            let module = address::scope(block);
            for (argument, referent) in arguments_of(declared) {
                let Some(referent) = referent.filter(|referent| referent.by_own_key) else {
                    continue;
                };
                links.push(Link {
                    module: module.into(),
                    referrer: block[module.len()..].into(),
                    argument,
                    referenced: referent.resource,
                });
            }
        }
        links
    }

    /// The resources that refer to this one by their own key, or that it refers to so.
    fn linked_to(&self, resource: &str, links: &[Link]) -> Vec<String> {
        let scope = address::scope(resource);
        let (module, name) = (address::without_keys(scope), &resource[scope.len()..]);
        let mut linked = Vec::new();
        for link in links.iter().filter(|link| link.module == module) {
            let other = if link.referrer == name {
                &link.referenced
            } else if link.referenced == name {
                &link.referrer
            } else {
                continue;
            };
            if self.holds_in_state(scope, link) {
                linked.push(format!("{scope}{other}"));
            }
        }
        linked
    }

    /// A plan does not tell `[count.index]` from `[count.index % 2]`, but the old values do.
    fn holds_in_state(&self, scope: &str, link: &Link) -> bool {
        let referrers = self.instances(&format!("{scope}{}", link.referrer));
        let referenced = self.instances(&format!("{scope}{}", link.referenced));
        let argument = path_hash(&link.argument);
        referrers.keys().eq(referenced.keys())
            && referrers.values().zip(referenced.values()).all(|(referrer, other)| {
                let value = referrer.before().get(argument);
                let mut attributes = other.before().attributes.iter();
                attributes.any(|attribute| Some(attribute.value) == value)
            })
    }

    /// Those that the state has, by their key.
    fn instances(&self, resource: &str) -> BTreeMap<&'p str, &Object<'p>> {
        let mut instances = BTreeMap::new();
        for id in self.ids_under(&format!("{resource}[")) {
            let object = &self.objects[id];
            if object.exists() {
                instances.insert(address::own_key(&object.change.address), object);
            }
        }
        instances
    }

    /// The pairs that make this shift in the resource. `None` unless all of them can be made.
    fn same_shift(&self, resource: &str, shift: &[(&str, &str)]) -> Option<Vec<(usize, usize)>> {
        let own_arguments = self.own_arguments(resource)?;
        let mut pairs = Vec::new();
        for (old_key, new_key) in shift {
            let from = *self.by_address.get(format!("{resource}{old_key}").as_str())?;
            let to = *self.by_address.get(format!("{resource}{new_key}").as_str())?;
            let (old, new) = (&self.objects[from], &self.objects[to]);
            let is_free = old.moves_to.is_none_or(|(target, _)| target == from || target == to)
                && new.comes_from.is_none_or(|source| source == from || source == to);
            if !is_free || !new.is_declared() || !may_follow(old, new, &own_arguments) {
                return None;
            }
            pairs.push((from, to));
        }

        // An object that is displaced gets destroyed. A shift must not cost a volume that the plan would keep.
        let sources: HashSet<usize> = pairs.iter().map(|(from, _)| *from).collect();
        let displaced = pairs
            .iter()
            .filter(|(_, to)| self.objects[*to].exists() && !sources.contains(to));
        let instances = self.instances(resource);
        let destroyed = instances.values().filter(|object| object.change.destroys());
        if displaced.count() > destroyed.count() {
            return None;
        }
        Some(pairs)
    }

    /// The arguments of the resource's block, but for its links: their values go by the places before the shift.
    fn own_arguments(&self, resource: &str) -> Option<HashSet<String>> {
        let block = self.context.declared.get(&address::without_keys(resource))?;
        let expressions = block.expressions.parse();
        let mut names = HashSet::new();
        if let Some(arguments) = expressions.as_object() {
            names.extend(arguments.keys().cloned());
        }
        for (name, referent) in arguments_of(block) {
            if referent.is_some_and(|referent| referent.by_own_key) {
                names.remove(&name);
            }
        }
        Some(names)
    }

    /// An update keeps the ID of whatever has the address, so it can pass for the same object by that alone.
    fn release_from_itself(&mut self, id: usize) {
        let object = &mut self.objects[id];
        if object.comes_from == Some(id) {
            object.comes_from = None;
            object.moves_to = None;
        }
    }
}

fn split_key(instance: &str) -> (&str, &str) {
    instance.split_at(instance.len() - address::own_key(instance).len())
}

/// An object whose name, range or zone goes by the index belongs to its place, and not to the element.
fn may_follow(old: &Object, new: &Object, own_arguments: &HashSet<String>) -> bool {
    let resource_type = &new.change.resource_type;
    if keys_differ(old, new) && Generated::by(resource_type).needs_same_key() {
        return false;
    }
    let mut values = new.change.change.after.parse();
    if let Some(attributes) = values.as_object_mut() {
        attributes.retain(|name, _| own_arguments.contains(name));
    }
    !Fingerprint::of(resource_type, values).differs_in(old.before(), |attribute| {
        matches!(attribute.weight, Weight::Name | Weight::Range | Weight::Setting)
    })
}
