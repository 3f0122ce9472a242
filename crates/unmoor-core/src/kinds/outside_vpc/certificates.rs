//! The Load Balancer Controller's certificates. Other load balancers may have come to use one.

use super::{Leftover, OutsideKind, Surroundings, TaggedArn};
use crate::base::action::Action;
use crate::kinds::{ONLY_NAMED, Traits, proof};

pub(super) const TRAITS: Traits = Traits {
    label: "certificate",
    found_by: &[Action::GetResources],
    ..ONLY_NAMED
};

pub type Record = TaggedArn;

pub(super) fn leftovers<'a>(certificates: &'a [Record], _: &Surroundings) -> Vec<Leftover<'a>> {
    let mut found = Vec::new();
    for TaggedArn { arn, tags } in certificates {
        if let Some(proof) = proof::by_stack(tags) {
            found.push(Leftover::new(OutsideKind::Certificate, arn, tags, None, proof));
        }
    }
    found
}
