//! Pairs objects by the objects that refer to them.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;

use super::{
    Pairing,
    object::{Basis, Object, Reference, keys_differ},
};
use crate::generated::Generated;
use crate::identity::{Weight, path_hash};

/// Anything shorter would be found inside many names by chance.
const SHORTEST_PART: usize = 4;
/// The types that people make names unique with, and the attributes that give their text.
const SUFFIX_TYPES: [&str; 4] = ["random_id", "random_integer", "random_pet", "random_string"];
const SUFFIX_ATTRIBUTES: [&str; 3] = ["id", "hex", "dec"];

/// The deleted objects of a type with their values of an attribute, by that type and attribute.
type DeletedValues<'p> = HashMap<(&'p str, String), Vec<(usize, String)>>;

impl<'p> Pairing<'p, '_> {
    /// An alias that pointed to a deleted key, and now points to a new one, shows that the key was renamed.
    pub(super) fn pair_by_referrers(&mut self, families: &[Vec<usize>]) {
        let suffixes = self.suffixes_with_one_fit(families);
        let mut deleted_values = DeletedValues::new();
        let mut claims = BTreeSet::new();
        for referrer in &self.objects {
            let Some(old_referrer) = self.former_self(referrer) else {
                continue;
            };
            for reference in &referrer.unresolved {
                claims.extend(self.claim(old_referrer, reference, &mut deleted_values));
                claims.extend(self.suffixes_in_name(old_referrer, reference, &suffixes));
            }
        }
        // Referrers that disagree show that objects were merged or split.
        let by_old = claims.iter().counts_by(|(from, _)| *from);
        let by_new = claims.iter().counts_by(|(_, to)| *to);
        for (from, to) in claims {
            let (old, new) = (&self.objects[from], &self.objects[to]);
            if by_old[&from] > 1 || by_new[&to] > 1 || keys_differ(old, new) {
                continue;
            }
            if Generated::by(&old.change.resource_type).needs_siblings_to_agree() && self.siblings_differ(from, to) {
                continue;
            }
            if !new.after().contradicts(old.before(), Weight::Other) {
                self.pair(from, to, Basis::References);
            } else if self.context.settings.accept_unique && self.differ_only_in_place(old, new) {
                self.pair(from, to, Basis::NearFit);
            }
        }
    }

    /// The old object that is wanted at the referrer's address, if that is certain.
    fn former_self<'s>(&'s self, referrer: &'s Object<'p>) -> Option<&'s Object<'p>> {
        if referrer.unresolved.is_empty() {
            return None;
        }
        if let Some(source) = referrer.comes_from {
            return Some(&self.objects[source]);
        }
        // A login whose user is replaced along with its password is another person's, though at the same address.
        let is_recognised = referrer.after().is_named() || referrer.unresolved.len() == 1;
        let stays = referrer.exists()
            && referrer.moves_to.is_none()
            && !referrer.after().contradicts(referrer.before(), Weight::Setting);
        (stays && is_recognised).then_some(referrer)
    }

    /// The one deleted object that the referrer's old value came from, and the new one that it now refers to.
    fn claim(
        &self,
        old_referrer: &Object,
        reference: &Reference,
        deleted_values: &mut DeletedValues<'p>,
    ) -> Option<(usize, usize)> {
        let (to, attribute) = reference.referenced.as_ref()?;
        if !self.objects[*to].is_unpaired_create() {
            return None;
        }
        let new = self.objects[*to].change;
        let resource_type = new.resource_type.as_str();
        let deleted = deleted_values
            .entry((resource_type, attribute.clone()))
            .or_insert_with(|| self.values_of_deleted(resource_type, attribute));
        if deleted.is_empty() {
            return None;
        }
        let before = old_referrer.change.change.before.parse();
        let old_value = before[&reference.attribute].as_str()?;
        // As in `bucket = "logs-${random_id.suffix.hex}"`.
        let may_be_a_part = Generated::by(resource_type) != Generated::Nothing;
        let sources = deleted.iter().filter(|(_, value)| {
            value == old_value || (may_be_a_part && value.len() >= SHORTEST_PART && old_value.contains(value.as_str()))
        });
        let from = sources.map(|(from, _)| *from).dedup().exactly_one().ok()?;
        Some((from, *to))
    }

    fn suffixes_with_one_fit(&self, families: &[Vec<usize>]) -> Vec<(usize, usize)> {
        let mut suffixes = Vec::new();
        for ids in families {
            if SUFFIX_TYPES.contains(&self.objects[ids[0]].change.resource_type.as_str()) {
                suffixes.extend(self.only_fits(std::slice::from_ref(ids)));
            }
        }
        suffixes
    }

    /// A plan does not show what a name is made from if it comes from a local, a variable or several objects.
    /// Only a name counts here: what is part of one is no secret, so a wrong move gives none away.
    fn suffixes_in_name(
        &self,
        old_referrer: &Object,
        reference: &Reference,
        suffixes: &[(usize, usize)],
    ) -> Vec<(usize, usize)> {
        if suffixes.is_empty() || reference.referenced.is_some() {
            return Vec::new();
        }
        let path = path_hash(&reference.attribute);
        let mut attributes = old_referrer.before().attributes.iter();
        if !attributes.any(|attribute| attribute.path == path && attribute.weight == Weight::Name) {
            return Vec::new();
        }
        let before = old_referrer.change.change.before.parse();
        let name = before[&reference.attribute].as_str().unwrap_or_default();
        let mut found = suffixes.to_vec();
        found.retain(|(from, _)| {
            let values = self.objects[*from].change.change.before.parse();
            let mut parts = SUFFIX_ATTRIBUTES.iter().filter_map(|key| values[*key].as_str());
            parts.any(|part| part.len() >= SHORTEST_PART && name.contains(part))
        });
        found
    }

    fn values_of_deleted(&self, resource_type: &str, attribute: &str) -> Vec<(usize, String)> {
        // An alias that is given its key's ARN keeps the key's ID, and a volume does the reverse.
        let mut spellings = vec![attribute];
        if Generated::by(resource_type) == Generated::Nothing {
            spellings.extend(["id", "arn"]);
        }
        let mut values = Vec::new();
        for (id, object) in self.objects.iter().enumerate() {
            if !object.is_unpaired_delete() || object.change.resource_type != resource_type {
                continue;
            }
            let before = object.change.change.before.parse();
            for &spelling in &spellings {
                if let Some(value) = before[spelling].as_str().filter(|value| !value.is_empty()) {
                    values.push((id, value.to_owned()));
                }
            }
        }
        values
    }
}
