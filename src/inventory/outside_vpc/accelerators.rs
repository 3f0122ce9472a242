//! The Load Balancer Controller's accelerators.

use unmoor_core::base::error::Result;
use unmoor_core::base::ids::partition_of;
use unmoor_core::kinds::marks::CONTROLLER_CLUSTER;
use unmoor_core::kinds::outside_vpc::TaggedArn;
use unmoor_core::kinds::outside_vpc::accelerators::ACCELERATOR_REGION;

use super::Wanted;
use crate::gateways::aws::Aws;

pub use super::only_named::{delete, tag};

pub async fn list(aws: &Aws, _: Wanted<'_>) -> Result<Vec<TaggedArn>> {
    // Only the commercial partition has the service.
    if partition_of(&aws.shell.region) != "aws" {
        return Ok(Vec::new());
    }
    aws.in_region(ACCELERATOR_REGION)
        .tagged_arns(CONTROLLER_CLUSTER, Some("globalaccelerator"))
        .await
}
