//! Who owns an ENI, and how it goes away.

mod kind;

mod owner;
#[cfg(test)]
pub(crate) mod tests;

use std::collections::BTreeMap;

use crate::kinds::eni::Eni;
use crate::kinds::vpc::Endpoints;

pub use self::{kind::OwnerKind, owner::Owner};

/// ENIs by owner, in an order that does not depend on the listing.
pub fn by_owner<'a>(enis: impl IntoIterator<Item = &'a Eni>, endpoints: &Endpoints) -> BTreeMap<Owner, Vec<&'a Eni>> {
    let mut groups: BTreeMap<Owner, Vec<&Eni>> = BTreeMap::new();
    for eni in enis {
        groups.entry(Owner::of(eni, endpoints)).or_default().push(eni);
    }
    for enis in groups.values_mut() {
        enis.sort_by_key(|eni| &eni.id);
    }
    groups
}
