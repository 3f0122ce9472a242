//! What the VPC Lattice controller has tagged. It adopts Terraform's resources too, and service networks are shared.

use super::{Leftover, OutsideKind, Surroundings, TaggedArn};
use crate::base::action::Action;
use crate::base::tags::Tags;
use crate::kinds::proof::{Maker, Mark, Proof};
use crate::kinds::{ONLY_NAMED, Traits};

/// Its value is `ACCOUNT/CLUSTER/VPC`.
pub const LATTICE_TAG: &str = "application-networking.k8s.aws/ManagedBy";

pub(super) const TRAITS: Traits = Traits {
    label: "lattice-resource",
    found_by: &[Action::GetResources],
    ..ONLY_NAMED
};

pub type Record = TaggedArn;

fn proof(tags: &Tags, account: &str) -> Option<Proof> {
    let value = tags.get(LATTICE_TAG)?;
    let (cluster, _vpc) = value.strip_prefix(account)?.strip_prefix('/')?.split_once('/')?;
    Some(Proof::new(
        cluster,
        Maker::LatticeController,
        [Mark::tag(LATTICE_TAG, value)],
    ))
}

pub(super) fn leftovers<'a>(resources: &'a [Record], surroundings: &Surroundings) -> Vec<Leftover<'a>> {
    let mut found = Vec::new();
    for TaggedArn { arn, tags } in resources {
        if let Some(proof) = proof(tags, surroundings.account) {
            found.push(Leftover {
                monthly_price: None,
                ..Leftover::new(OutsideKind::Lattice, arn, tags, None, proof)
            });
        }
    }
    found
}
