//! What the VPC Lattice controller has tagged.

use unmoor_core::base::error::Result;
use unmoor_core::kinds::outside_vpc::TaggedArn;
use unmoor_core::kinds::outside_vpc::lattice::LATTICE_TAG;

use super::Wanted;
use crate::gateways::aws::Aws;

pub use super::only_named::{delete, tag};

pub async fn list(aws: &Aws, _: Wanted<'_>) -> Result<Vec<TaggedArn>> {
    aws.tagged_arns(LATTICE_TAG, None).await
}
