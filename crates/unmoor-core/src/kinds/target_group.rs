//! Target groups and their targets.

use serde::{Deserialize, Serialize};

use super::proof::{self, Proof};
use super::{ONLY_NAMED, Phase, Removal, Resource, ResourceKind, Traits};
use crate::base::action::Action;
use crate::base::tags::Tags;

pub(super) const TRAITS: Traits = Traits {
    label: "target-group",
    phase: Phase::Balancers,
    removal: Removal::WhenProved,
    found_by: &[Action::DescribeTargetGroups, Action::DescribeTags],
    deleted_by: &[Action::DescribeTargetHealth, Action::DeleteTargetGroup],
    ..ONLY_NAMED
};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct TargetGroup {
    pub arn: String,
    pub name: String,
    pub vpc_id: String,
    pub load_balancer_arns: Vec<String>,
    /// Its target is an Application Load Balancer.
    pub targets_balancer: bool,
    /// Its targets are IP addresses, the only kind that can be in another VPC.
    #[serde(default)]
    pub has_ip_targets: bool,
    pub tags: Tags,
}

impl TargetGroup {
    pub fn proof(&self) -> Option<Proof> {
        proof::of_balancing(&self.tags)
    }
}

impl<'a> From<&'a TargetGroup> for Resource<'a> {
    fn from(
        TargetGroup {
            arn,
            name,
            vpc_id,
            tags,
            ..
        }: &'a TargetGroup,
    ) -> Self {
        Self {
            name,
            vpc_id: Some(vpc_id),
            ..Self::new(ResourceKind::TargetGroup, arn, tags)
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum TargetState {
    #[default]
    Healthy,
    /// Health checks are off or failing to run, and the load balancer sends traffic anyway.
    Unchecked,
    /// Registered, but starting, unhealthy or unused.
    NotServing,
    Draining,
    NotRegistered,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Target {
    /// An instance ID, an IP address, or the ARN of a function or load balancer.
    pub id: String,
    pub port: Option<i32>,
    pub zone: Option<String>,
    pub state: TargetState,
}
