//! What EKS knows about a cluster.

use ipnet::IpNet;
use serde::{Deserialize, Serialize};

use super::{Created, ONLY_NAMED, Phase, Traits};
use crate::base::action::Action;
use crate::base::tags::Tags;

pub(super) const TRAITS: Traits = Traits {
    label: "cluster",
    phase: Phase::Cluster,
    found_by: &[Action::DescribeCluster],
    ..ONLY_NAMED
};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Cluster {
    pub name: String,
    /// As EKS spells it: `ACTIVE`, `DELETING` and so on.
    pub status: String,
    pub vpc_id: Option<String>,
    pub endpoint: Option<String>,
    /// Base64 of PEM.
    pub certificate_authority: Option<String>,
    pub oidc_issuer: Option<String>,
    pub public_endpoint: bool,
    pub public_cidrs: Vec<String>,
    pub deletion_protection: bool,
    #[serde(default)]
    pub has_auto_mode: bool,
    #[serde(default)]
    pub created: Created,
    /// Where its hybrid nodes and their pods have their addresses.
    pub remote_networks: Vec<IpNet>,
}

impl Cluster {
    pub fn is_deleting(&self) -> bool {
        self.status == "DELETING"
    }
}

/// An Auto Scaling group or a CloudFormation stack.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Tagged {
    pub name: String,
    pub status: String,
    /// For an Auto Scaling group, its subnets and their VPCs.
    #[serde(default)]
    pub subnet_ids: Vec<String>,
    pub vpc_ids: Vec<String>,
    pub tags: Tags,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Capability {
    pub arn: String,
    pub name: String,
    pub kind: String,
    pub deleting: bool,
}
