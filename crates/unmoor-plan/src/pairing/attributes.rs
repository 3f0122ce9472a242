//! Pairs objects by their own attributes.

use unmoor_core::terraform::address;

use super::{
    Pairing,
    matching::{Candidate, unique_pairs},
    object::{Basis, Object, keys_differ},
};
use crate::generated::Generated;
use crate::identity::{HashedAttribute, Weight, each_attribute};

/// What must agree, from the strictest round to the loosest.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Round {
    /// Every attribute, and the name of the resource block.
    SameBlockName,
    AllAttributes,
    /// Only the attributes that identify. A resource is often renamed and resized in one commit.
    Identity,
}

/// The objects that are compared with each other.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Among {
    InstancesOfBlock,
    ObjectsOfType,
}

impl Round {
    fn label<'p>(self, object: &Object<'p>) -> &'p str {
        if self == Self::SameBlockName {
            object.change.name.as_str()
        } else {
            ""
        }
    }

    fn least_weight(self) -> Weight {
        if self == Self::Identity {
            Weight::Setting
        } else {
            Weight::Other
        }
    }
}

impl Among {
    /// When a list loses its first element, Terraform rewrites `[0]` into what `[1]` was, and deletes only the last.
    fn may_have_shifted(self, object: &Object) -> bool {
        self == Self::InstancesOfBlock && object.is_updated_or_replaced()
    }
}

impl Pairing<'_, '_> {
    pub(super) fn pair_by_attributes(&mut self, blocks: &[Vec<usize>], families: &[Vec<usize>]) {
        for round in [Round::SameBlockName, Round::AllAttributes, Round::Identity] {
            for ids in blocks {
                self.pair_in_group(ids, round, Among::InstancesOfBlock);
            }
            for ids in families {
                self.pair_in_group(ids, round, Among::ObjectsOfType);
            }
        }
    }

    fn pair_in_group(&mut self, ids: &[usize], round: Round, among: Among) {
        for (from, to) in self.unique_matches(ids, round, among) {
            let (old, new) = (&self.objects[from], &self.objects[to]);
            if !old.is_unpaired_delete() && !among.may_have_shifted(old) {
                continue;
            }
            if keys_differ(old, new) && !self.identity_outweighs_key(new) {
                continue;
            }
            if Generated::by(&old.change.resource_type).needs_siblings_to_agree() && self.siblings_differ(from, to) {
                continue;
            }
            let has_expected_values = new.after().attributes.iter().any(|attribute| attribute.is_expected);
            let basis = if new.has_own_identity() && !has_expected_values {
                Basis::Attributes
            } else {
                Basis::References
            };
            self.pair(from, to, basis);
        }
    }

    fn unique_matches(&self, ids: &[usize], round: Round, among: Among) -> Vec<(usize, usize)> {
        let mut new = Vec::new();
        for &id in ids {
            let object = &self.objects[id];
            let may_receive = object.is_unpaired_create() || among.may_have_shifted(object);
            if object.comes_from.is_none() && may_receive && self.is_identified(object, round) {
                new.push(Candidate {
                    id,
                    fingerprint: object.after(),
                    label: round.label(object),
                });
            }
        }
        if new.is_empty() {
            return Vec::new();
        }
        // Objects that stay take part as well. If three servers have `Name = "web"`, and one goes as a fourth comes,
        // the two that stay show that the tag identifies none of them.
        let mut old = Vec::new();
        for &id in ids {
            let object = &self.objects[id];
            if object.exists() && object.moves_to.is_none() {
                old.push(Candidate {
                    id,
                    fingerprint: object.before(),
                    label: round.label(object),
                });
            }
        }
        unique_pairs(&old, &new, |attribute| attribute.weight >= round.least_weight())
    }

    /// Two volumes of one size in one zone agree in everything, and are still two volumes. So agreement counts only
    /// for an object with a name, an attachment such as a role's policy, or one that refers to an object that moves.
    fn is_identified(&self, new: &Object, round: Round) -> bool {
        if new.after().is_named() {
            return true;
        }
        if round == Round::Identity || !new.unresolved.is_empty() {
            return false;
        }
        new.after().is_attached(&new.change.resource_type) || self.follows_a_moving_object(new, round)
    }

    /// As a route table does whose `vpc_id` is the ID of a VPC that moves.
    fn follows_a_moving_object(&self, new: &Object, round: Round) -> bool {
        let needs_same_name = Generated::by(&new.change.resource_type).needs_same_name_to_follow_a_reference();
        if needs_same_name && round != Round::SameBlockName {
            return false;
        }
        new.after()
            .attributes
            .iter()
            .any(|attribute| self.moving_identifiers.contains(&attribute.value))
    }

    /// A prefix, a `Name` tag or a constant can be the same under every key. The buckets `["acme"]` and `["globex"]`
    /// may both have `bucket_prefix = "tenant-"`, and a move would give one tenant the other's data.
    fn identity_outweighs_key(&self, new: &Object) -> bool {
        let resource_type = &new.change.resource_type;
        if !new.has_own_identity() || Generated::by(resource_type).needs_same_key() {
            return false;
        }
        if new
            .after()
            .attributes
            .iter()
            .any(|attribute| attribute.is_expected && attribute.weight >= Weight::Place)
        {
            return true;
        }
        let block = self.context.declared.get(&address::without_keys(&new.change.address));
        let expressions = block.map(|block| block.expressions.parse()).unwrap_or_default();
        let is_attached = new.after().is_attached(resource_type);
        let mut varies_by_key = false;
        each_attribute(
            resource_type,
            &new.change.change.after.parse(),
            &mut Vec::new(),
            &mut |path, _, weight| {
                let name = path[0].as_str().unwrap_or_default();
                let identifies =
                    matches!(weight, Weight::Name | Weight::Range) || (weight == Weight::Place && is_attached);
                let is_constant = expressions[name].get("constant_value").is_some();
                if identifies && !is_constant && !name.ends_with("_prefix") {
                    varies_by_key = true;
                }
            },
        );
        varies_by_key
    }

    /// `null_resource.x` becomes `terraform_data.x`.
    pub(super) fn pair_null_resources(&mut self) {
        for from in 0..self.objects.len() {
            let old = &self.objects[from];
            if !old.is_unpaired_delete() || old.change.resource_type != "null_resource" {
                continue;
            }
            let (scope, rest) = old.change.address.split_at(address::scope(&old.change.address).len());
            let successor = format!("{scope}{}", rest.replacen("null_resource", "terraform_data", 1));
            let Some(&to) = self.by_address.get(successor.as_str()) else {
                continue;
            };
            let new = &self.objects[to];
            if new.is_unpaired_create() && !new.after().contradicts(old.before(), Weight::Other) {
                self.pair(from, to, Basis::Attributes);
            }
        }
    }

    /// What `--accept-unique` adds. Objects that agree in everything come before those that nearly do.
    pub(super) fn pair_unique_fits(&mut self, families: &[Vec<usize>]) {
        let paired_before = self.count_paired();
        for (from, to) in self.only_fits(families) {
            self.pair(from, to, Basis::OnlyFit);
        }
        if self.count_paired() > paired_before {
            return;
        }
        let near_fits = self.fits(families, |attribute| !self.may_change_in_place(attribute));
        for (from, to) in near_fits {
            if !keys_differ(&self.objects[from], &self.objects[to]) {
                self.pair(from, to, Basis::NearFit);
            }
        }
    }

    /// Of all but tags, only the provider knows, so a trial plan must ask it.
    fn may_change_in_place(&self, attribute: &HashedAttribute) -> bool {
        // Before 1.3 some moves are commands, which are never tried.
        let is_tried = self.context.settings.tries_cures && self.context.dialect.since(3);
        attribute.is_label || (attribute.weight == Weight::Other && is_tried)
    }

    pub(super) fn differ_only_in_place(&self, old: &Object, new: &Object) -> bool {
        !new.after()
            .differs_in(old.before(), |attribute| !self.may_change_in_place(attribute))
    }

    /// Deleted and created objects that agree in everything, with each other alone. That is no identity.
    pub(super) fn only_fits(&self, families: &[Vec<usize>]) -> Vec<(usize, usize)> {
        self.fits(families, |_| true)
    }

    fn fits(&self, families: &[Vec<usize>], must_agree: impl Fn(&HashedAttribute) -> bool) -> Vec<(usize, usize)> {
        let mut fits = Vec::new();
        for ids in families {
            let mut old = Vec::new();
            let mut new = Vec::new();
            for &id in ids {
                let object = &self.objects[id];
                if object.is_unpaired_delete() {
                    old.push(Candidate {
                        id,
                        fingerprint: object.before(),
                        label: "",
                    });
                } else if object.is_unpaired_create() {
                    new.push(Candidate {
                        id,
                        fingerprint: object.after(),
                        label: "",
                    });
                }
            }
            fits.extend(unique_pairs(&old, &new, &must_agree));
        }
        fits
    }
}
