//! The Load Balancer Controller's certificates.

use unmoor_core::base::error::Result;
use unmoor_core::kinds::marks::CONTROLLER_CLUSTER;
use unmoor_core::kinds::outside_vpc::TaggedArn;

use super::Wanted;
use crate::gateways::aws::Aws;

pub use super::only_named::{delete, tag};

pub async fn list(aws: &Aws, _: Wanted<'_>) -> Result<Vec<TaggedArn>> {
    aws.tagged_arns(CONTROLLER_CLUSTER, Some("acm:certificate")).await
}
