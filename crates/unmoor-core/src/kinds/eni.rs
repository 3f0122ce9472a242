//! Network interfaces. `eni_owner` tells whose one is, and `leaks` whether it is abandoned.

use ipnet::IpNet;
use serde::{Deserialize, Serialize};

use super::{ONLY_NAMED, Phase, Removal, Resource, ResourceKind, Traits};
use crate::base::action::Action;
use crate::base::tags::Tags;

pub(super) const TRAITS: Traits = Traits {
    label: "network-interface",
    phase: Phase::Nodes,
    removal: Removal::WhenProved,
    found_by: &[Action::DescribeNetworkInterfaces],
    deleted_by: &[Action::DeleteNetworkInterface],
    ..ONLY_NAMED
};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Eni {
    pub id: String,
    pub vpc_id: String,
    pub subnet_id: String,
    pub account: String,
    pub interface_type: String,
    pub description: String,
    pub requester: String,
    pub requester_managed: bool,
    /// Run by an AWS service in the customer's account, as EKS Auto Mode's are.
    pub operator_managed: bool,
    /// Status `available`, with no attachment.
    pub detached: bool,
    pub instance_id: Option<String>,
    /// Attached, and stays behind when its instance is terminated.
    pub outlives_instance: bool,
    pub group_ids: Vec<String>,
    /// Private addresses and delegated prefixes.
    pub addresses: Vec<IpNet>,
    pub public_addresses: Vec<PublicAddress>,
    pub tags: Tags,
}

impl Eni {
    /// AWS lets only the service that made it delete it.
    pub fn is_service_managed(&self) -> bool {
        self.requester_managed || self.operator_managed
    }
}

impl<'a> From<&'a Eni> for Resource<'a> {
    fn from(
        Eni {
            id,
            vpc_id,
            account,
            tags,
            ..
        }: &'a Eni,
    ) -> Self {
        Self {
            vpc_id: Some(vpc_id),
            account: Some(account),
            ..Self::new(ResourceKind::Eni, id, tags)
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct PublicAddress {
    pub ip: String,
    /// Set for an Elastic IP.
    pub association_id: Option<String>,
    pub allocation_id: Option<String>,
}
