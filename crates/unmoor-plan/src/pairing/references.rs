//! Pairs objects by what they refer to, and by what refers to them.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use serde_json::Value;
use unmoor_core::terraform::address;

use super::{
    Pairing,
    object::{Basis, Reference, keys_differ},
};
use crate::identity::{Weight, path_hash};
use crate::input::plan::ResourceBlock;

const NOT_RESOURCES: [&str; 8] = ["var", "local", "data", "module", "count", "each", "path", "terraform"];

/// What an argument of a resource block refers to.
pub(super) struct Referent {
    pub resource: String,
    /// As in `aws_subnet.a[count.index]`: the instance has the key of the one that refers to it.
    pub by_own_key: bool,
    attribute: String,
}

/// Each argument that has references, with its referent if that is one resource.
pub(super) type Arguments = Vec<(String, Option<Referent>)>;

fn references_in(expression: &Value) -> Vec<&str> {
    expression["references"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .collect()
}

/// A plan lists what an expression mentions, longest first, but not how. A wrong guess here only fails to match.
fn referent(argument: &str, expression: &Value, for_each: &Value) -> Option<Referent> {
    let mut references = references_in(expression);
    let is_repeated = references
        .iter()
        .any(|name| *name == "count.index" || name.starts_with("each."));
    let each_value = references.iter().copied().find(|name| name.starts_with("each.value"));
    if each_value.is_some() {
        references.extend(references_in(for_each));
    }
    let resources: Vec<Vec<&str>> = references
        .into_iter()
        .map(address::steps)
        .filter(|steps| steps.len() > 1 && !NOT_RESOURCES.contains(&steps[0]))
        .collect();
    let blocks: BTreeSet<String> = resources
        .iter()
        .map(|steps| address::without_keys(&steps[..2].join(".")))
        .collect();
    if blocks.len() != 1 {
        return None;
    }
    let steps = &resources[0];
    let attribute = steps
        .get(2)
        .copied()
        .or_else(|| each_value?.strip_prefix("each.value."));
    Some(Referent {
        resource: steps[..2].join("."),
        by_own_key: is_repeated && steps.len() == 2 && !address::has_own_key(steps[1]),
        attribute: attribute
            .unwrap_or(if argument.ends_with("_arn") { "arn" } else { "id" })
            .into(),
    })
}

pub(super) fn arguments_of(block: &ResourceBlock) -> Arguments {
    let expressions = block.expressions.parse();
    let for_each = block.for_each_expression.parse();
    let mut arguments = Vec::new();
    for (name, expression) in expressions.as_object().into_iter().flatten() {
        if expression["references"].is_array() {
            arguments.push((name.clone(), referent(name, expression, &for_each)));
        }
    }
    arguments
}

impl Pairing<'_, '_> {
    pub(super) fn read_references(&mut self) {
        let mut by_block: HashMap<String, Arguments> = HashMap::new();
        for id in 0..self.objects.len() {
            let object = &self.objects[id];
            if !object.is_unpaired_create() && !object.is_updated_or_replaced() {
                continue;
            }
            let change = object.change;
            let arguments = by_block
                .entry(address::without_keys(&change.address))
                .or_insert_with_key(|block| {
                    self.context
                        .declared
                        .get(block)
                        .map(|block| arguments_of(block))
                        .unwrap_or_default()
                });
            if arguments.is_empty() {
                continue;
            }
            let unknown = change.change.after_unknown.parse();
            for (name, referent) in arguments.iter() {
                if unknown[name] == true {
                    let referenced = referent
                        .as_ref()
                        .and_then(|referent| self.locate(referent, &change.address));
                    self.objects[id].unresolved.push(Reference {
                        attribute: name.clone(),
                        referenced,
                    });
                }
            }
        }
    }

    /// The object and attribute that a referent means to the instance at `referrer`.
    fn locate(&self, referent: &Referent, referrer: &str) -> Option<(usize, String)> {
        let key = if referent.by_own_key {
            address::own_key(referrer)
        } else {
            ""
        };
        let instance = format!("{}{}{key}", address::scope(referrer), referent.resource);
        let id = match self.by_address.get(instance.as_str()) {
            Some(id) => *id,
            // As in `element(aws_route_table.private[*].id, count.index)` with one table for all subnets.
            None if referent.by_own_key => {
                let keyed = format!("{}{}[", address::scope(referrer), referent.resource);
                self.ids_under(&keyed).exactly_one().ok()?
            }
            None => return None,
        };
        Some((id, referent.attribute.clone()))
    }

    /// Once a VPC is paired, the `vpc_id` of its new subnets is known. Returns whether anything was learned.
    pub(super) fn resolve_references(&mut self) -> bool {
        let mut has_learned = false;
        for id in 0..self.objects.len() {
            if self.objects[id].comes_from.is_some() {
                continue;
            }
            for reference in std::mem::take(&mut self.objects[id].unresolved) {
                if let Some(value) = self.value_after_move(&reference) {
                    self.objects[id].add_expected(&reference.attribute, &value);
                    has_learned = true;
                } else {
                    self.objects[id].unresolved.push(reference);
                }
            }
        }
        has_learned
    }

    fn value_after_move(&self, reference: &Reference) -> Option<Value> {
        let (referenced, attribute) = reference.referenced.as_ref()?;
        let old = &self.objects[self.objects[*referenced].comes_from?];
        old.change
            .change
            .before
            .parse()
            .get(attribute)
            .filter(|value| value.is_string())
            .cloned()
    }

    /// A paired subnet shows which old VPC its new VPC was. So does an unpaired one with a CIDR block of its own:
    /// one range is no identity, but a network with the same ranges inside it is.
    pub(super) fn pair_referenced_objects(&mut self, families: &[Vec<usize>]) {
        if self.objects.iter().all(|object| object.unresolved.is_empty()) {
            return;
        }
        let only_fit: HashMap<usize, usize> = self
            .only_fits(families)
            .into_iter()
            .map(|(from, to)| (to, from))
            .collect();
        let mut pairs = Vec::new();
        for (id, referrer) in self.objects.iter().enumerate() {
            for reference in &referrer.unresolved {
                let Some((to, attribute)) = &reference.referenced else {
                    continue;
                };
                let Some(from) = only_fit.get(to) else { continue };
                let (old, new) = (&self.objects[*from], &self.objects[*to]);
                let old_referrer = match referrer.comes_from {
                    Some(source) if source != id => Some(source),
                    _ if referrer.after().has(Weight::Range) && new.after().has(Weight::Range) => {
                        only_fit.get(&id).copied()
                    }
                    _ => None,
                };
                let Some(old_referrer) = old_referrer else { continue };
                let old_value = self.objects[old_referrer].before().get(path_hash(&reference.attribute));
                if old_value.is_some() && old_value == old.before().get(path_hash(attribute)) && !keys_differ(old, new)
                {
                    pairs.push((*from, *to));
                }
            }
        }
        for (from, to) in pairs {
            self.pair(from, to, Basis::References);
        }
    }
}
