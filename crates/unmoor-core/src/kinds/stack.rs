//! CloudFormation's stacks, which eksctl makes too, and the networks in them. unmoor only names these.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::cluster::Tagged;
use super::vpc::Part;
use super::{HOURS_A_MONTH, marks};
use crate::base::ids;
use crate::base::tags::Tags;

/// Without its traffic and its public address.
pub const NAT_GATEWAY_MONTHLY_PRICE: f64 = 0.045 * HOURS_A_MONTH;

/// The stacks, NAT gateways and VPCs that name a cluster which EKS does not have.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StackResources {
    pub stacks: Vec<Tagged>,
    /// The names of those that have termination protection.
    pub protected_stacks: BTreeSet<String>,
    pub nat_gateways: Vec<Part>,
    /// Each with its ID.
    pub vpcs: Vec<(String, Tags)>,
}

/// The one cluster that a stack's tags give it to. `None` if they say that it is to outlive that cluster.
pub fn cluster_of_stack(tags: &Tags) -> Option<&str> {
    let name = tags.get(marks::EKSCTL_CLUSTER).or(marks::owners(tags).next())?;
    let has_rival = marks::claims(tags).iter().any(|other| *other != name);
    let is_name = ids::name(name).is_ok_and(|valid| valid == name);
    (is_name && !has_rival && !marks::is_shared(tags)).then_some(name)
}

/// Likewise for what is in a stack. The cluster's tag alone is no sign of one, since Terraform's resources have it too.
pub fn cluster_of_resource(tags: &Tags) -> Option<&str> {
    cluster_of_stack(tags).filter(|_| tags.has(marks::EKSCTL_CLUSTER) || tags.has(marks::STACK_NAME))
}
