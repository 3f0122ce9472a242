//! The Load Balancer Controller's accelerators. One may serve other regions too, and its addresses cannot be had again.

use super::{Leftover, OutsideKind, Surroundings, TaggedArn};
use crate::base::action::Action;
use crate::kinds::proof::{Maker, Mark, Proof};
use crate::kinds::{ONLY_NAMED, Traits, marks};

/// Global Accelerator's API lives in one region, wherever its endpoints are.
pub const ACCELERATOR_REGION: &str = "us-west-2";
const STACK_TAG: &str = "aga.k8s.aws/stack";

pub(super) const TRAITS: Traits = Traits {
    label: "accelerator",
    found_by: &[Action::GetResources],
    ..ONLY_NAMED
};

pub type Record = TaggedArn;

pub(super) fn leftovers<'a>(accelerators: &'a [Record], surroundings: &Surroundings) -> Vec<Leftover<'a>> {
    let mut found = Vec::new();
    for TaggedArn { arn, tags } in accelerators {
        if tags.has(STACK_TAG)
            && tags.get("elbv2.k8s.aws/cluster-region") == Some(surroundings.region)
            && let Some(proof) = Proof::named(
                tags,
                marks::CONTROLLER_CLUSTER,
                Maker::BalancerController,
                Mark::key(STACK_TAG),
            )
        {
            found.push(Leftover {
                monthly_price: Some(18.25),
                ..Leftover::new(OutsideKind::Accelerator, arn, tags, None, proof)
            });
        }
    }
    found
}
