//! Objects that are wanted under another resource type of their provider.
//!
//! Few providers take a `moved` block for that. The others need the old address forgotten and the object imported.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;
use unmoor_core::terraform::address;

use super::{forgetting, relocations::without_own_key};
use crate::context::Context;
use crate::edit::{Edit, Proposal};
use crate::finding::{Advice, Cause, Doubt, Finding};
use crate::hcl;
use crate::identity::Weight;
use crate::pairing::{ChangeRef, Object, Pairing};
use crate::providers::Sameness;
use crate::successors::{import_id, lineage, names};

const MOST_CHOICES: usize = 6;

#[derive(Default)]
pub struct Retypes<'p> {
    pub findings: Vec<Finding>,
    /// The old and new addresses that the findings account for.
    pub explained: HashSet<&'p str>,
}

struct Retype<'p> {
    old: ChangeRef<'p>,
    /// With the ID that each imports. A rule with several peers has one for each.
    successors: Vec<(ChangeRef<'p>, String)>,
}

impl<'p> Retype<'p> {
    fn new_addresses(&self) -> impl Iterator<Item = &'p String> {
        self.successors.iter().map(|(new, _)| &new.address)
    }
}

/// The new objects that an old one could be.
struct Candidates<'p> {
    new: Vec<ChangeRef<'p>>,
    are_identified: bool,
}

pub fn explain<'p>(context: &Context, pairing: &Pairing<'p, '_>) -> Retypes<'p> {
    let mut lineages: BTreeMap<String, Vec<&Object<'p>>> = BTreeMap::new();
    for object in &pairing.objects {
        if object.is_dropped() || object.is_unpaired_create() {
            let key = lineage(&object.change.resource_type);
            lineages.entry(key).or_default().push(object);
        }
    }
    lineages.retain(|_, objects| !objects.iter().map(|object| &object.change.resource_type).all_equal());

    let mut retypes = Retypes::default();
    let mut by_block: BTreeMap<String, Vec<Retype<'p>>> = BTreeMap::new();
    for objects in lineages.values() {
        let found = candidates(context, objects);
        let claims = found
            .iter()
            .flat_map(|(_, candidates)| &candidates.new)
            .counts_by(|new| new.address.as_str());
        for &(old, ref candidates) in &found {
            retypes.explained.insert(old.address.as_str());
            match settle(context, old, candidates, &claims) {
                Ok(retype) => {
                    retypes.explained.extend(retype.new_addresses().map(String::as_str));
                    let block = address::without_keys(&old.address);
                    by_block.entry(block).or_default().push(retype);
                }
                Err(doubt) => retypes.findings.push(in_doubt(old, &candidates.new, doubt)),
            }
        }
    }
    for (block, group) in &by_block {
        retypes.findings.extend(cure_block(context, block, group));
    }
    retypes
}

/// For each deleted object of one lineage that has any.
fn candidates<'p>(context: &Context, objects: &[&Object<'p>]) -> Vec<(ChangeRef<'p>, Candidates<'p>)> {
    let mut by_name: HashMap<String, Vec<ChangeRef<'p>>> = HashMap::new();
    let mut unnamed: Vec<&Object<'p>> = Vec::new();
    for &new in objects.iter().filter(|object| !object.exists()) {
        match name_of_new(new.change) {
            Some(name) => by_name.entry(name).or_default().push(new.change),
            None => unnamed.push(new),
        }
    }

    let mut found = Vec::new();
    for &old in objects.iter().filter(|object| object.exists()) {
        let may_succeed = |new: &ChangeRef| {
            new.resource_type != old.change.resource_type
                && context.providers.compare(old.change, new) != Sameness::Different
        };
        let mut new: Vec<ChangeRef<'p>> = Vec::new();
        for name in names(&old.change.resource_type, &old.change.change.before.parse()) {
            new.extend(by_name.get(&name).into_iter().flatten().copied().filter(may_succeed));
        }
        if new.is_empty() {
            let respelled = unnamed.iter().filter(|new| is_respelled(old, new));
            new.extend(respelled.map(|new| new.change).filter(may_succeed));
        }
        let are_identified = !new.is_empty();
        if !are_identified {
            let possible = unnamed.iter().filter(|new| new.after().could_be_retagged(old.before()));
            new.extend(possible.map(|new| new.change).filter(may_succeed).take(MOST_CHOICES));
        }
        if !new.is_empty() {
            found.push((old.change, Candidates { new, are_identified }));
        }
    }
    found
}

/// A namespace that is imported in the same change has no ID yet. The old objects in it would pass for dropped,
/// and `--forget '*'` would forget them with no import.
fn name_of_new(new: ChangeRef) -> Option<String> {
    if new.change.after_unknown.parse()["metadata"][0]["namespace"] == true {
        return None;
    }
    names(&new.resource_type, &new.change.after.parse()).pop()
}

/// `aws_alb_listener.web` and `aws_lb_listener.web`, whose load balancer has no ARN until that is imported too.
fn is_respelled(old: &Object, new: &Object) -> bool {
    old.change.address.replacen("aws_alb", "aws_lb", 1) == new.change.address
        && !new.after().contradicts(old.before(), Weight::Setting)
}

/// `claims` counts the old objects that each new one could be.
fn settle<'p>(
    context: &Context,
    old: ChangeRef<'p>,
    candidates: &Candidates<'p>,
    claims: &HashMap<&str, usize>,
) -> Result<Retype<'p>, Doubt> {
    if !candidates.are_identified {
        return Err(Doubt::SuccessorIsUnknown);
    }
    let values = old.change.before.parse();
    let peers = names(&old.resource_type, &values);
    let has_several_peers = peers.len() > 1;
    let taken_over: HashSet<String> = candidates.new.iter().filter_map(|new| name_of_new(new)).collect();
    // To import only some of a rule's peers would leave the others in force, and out of the state.
    if has_several_peers && !peers.iter().all(|peer| taken_over.contains(peer)) {
        return Err(Doubt::PeerIsLeftOut);
    }
    let is_claimed_once = |new: &ChangeRef| claims.get(new.address.as_str()) == Some(&1);
    if candidates.new.len() > peers.len().max(1) || !candidates.new.iter().all(is_claimed_once) {
        return Err(Doubt::SeveralFit);
    }

    let mut successors = Vec::new();
    for &new in &candidates.new {
        let id = if has_several_peers {
            let id = name_of_new(new).and_then(|name| context.settings.rule_ids.get(&name).cloned());
            id.ok_or(Doubt::RuleIdsAreUnknown)?
        } else {
            import_id(&new.resource_type, &values).ok_or(Doubt::NoImportId)?
        };
        if !context.may_print_id(&id) {
            return Err(Doubt::NoImportId);
        }
        if context.providers.compare(old, new) != Sameness::Same {
            return Err(Doubt::UnknownProviderConfiguration);
        }
        successors.push((new, id));
    }
    Ok(Retype { old, successors })
}

fn in_doubt(old: ChangeRef, new: &[ChangeRef], doubt: Doubt) -> Finding {
    let new: Vec<String> = new.iter().map(|change| change.address.clone()).collect();
    // To forget that rule by hand would leave the peer in force all the same.
    let advice = (doubt != Doubt::PeerIsLeftOut).then_some(Advice::ForgetAndImportByHand);
    let cause = Cause::MayHaveMoved {
        old: vec![old.address.clone()],
        new: new.clone(),
        doubt,
    };
    let mut finding = Finding::new(cause, std::iter::once(&old.address).chain(&new));
    finding.advice.extend(advice);
    finding
}

fn cure_block(context: &Context, block: &str, group: &[Retype]) -> Vec<Finding> {
    let instances: Vec<ChangeRef> = group.iter().map(|retype| retype.old).collect();
    if !forgetting::are_whole_block(context, block, &instances) {
        let mut findings = Vec::new();
        for retype in group {
            let forget = forgetting::instance(context.dialect, retype.old);
            findings.push(import_again(context, std::slice::from_ref(retype), forget));
        }
        return findings;
    }
    if let Some(edit) = move_to_try(context, group) {
        return vec![retyped(group, true).propose(Proposal::Blocks(vec![edit]))];
    }
    let forget = forgetting::whole_block(context.dialect, block, &instances);
    vec![import_again(context, group, forget)]
}

/// Only a plan can tell whether the provider takes the move, and Terraform makes it only for a whole resource.
fn move_to_try(context: &Context, group: &[Retype]) -> Option<Edit> {
    if !context.settings.tries_cures || !context.dialect.asks_providers_to_move() {
        return None;
    }
    let from = without_own_key(&group[0].old.address);
    let to = without_own_key(group[0].new_addresses().next()?);
    let keeps_keys = group.iter().all(|retype| {
        let key = address::own_key(&retype.old.address);
        let [(new, _)] = retype.successors[..] else {
            return false;
        };
        retype.old.address.strip_suffix(key) == Some(from) && new.address.strip_suffix(key) == Some(to)
    });
    if !keeps_keys || context.settings.refused.contains_key(&hcl::moved(from, to)) {
        return None;
    }
    Some(Edit::moving(from, to))
}

/// The imports come first: if one of those commands fails, nothing has been forgotten.
fn import_again(context: &Context, group: &[Retype], forget: Vec<Edit>) -> Finding {
    let mut edits = Vec::new();
    for (new, id) in group.iter().flat_map(|retype| &retype.successors) {
        edits.push(Edit::Import {
            address: new.address.clone(),
            id: Some(id.clone()),
        });
    }
    edits.extend(forget);
    retyped(group, false).propose(forgetting::propose(context.dialect, edits))
}

fn retyped(group: &[Retype], is_moved: bool) -> Finding {
    let addresses = group
        .iter()
        .flat_map(|retype| std::iter::once(&retype.old.address).chain(retype.new_addresses()));
    let mut finding = Finding::new(Cause::Retyped { is_moved }, addresses);
    finding.destinations = group.iter().flat_map(Retype::new_addresses).cloned().collect();
    finding
}
