//! What EKS knows about a cluster.

use std::collections::BTreeMap;

use ipnet::IpNet;
use serde::{Deserialize, Serialize};

use super::{
    fact::{Fact, Gap},
    kube::{Object, ObjectKind},
    resource::ResourceKind,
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
    /// Where its hybrid nodes and their pods have their addresses.
    pub remote_networks: Vec<IpNet>,
}

impl Cluster {
    /// A cluster that does not say where it is counts as here: "gone" needs proof.
    pub fn may_be_in(&self, vpc_id: &str) -> bool {
        self.vpc_id.as_deref().is_none_or(|own| own == vpc_id)
    }

    pub fn is_deleting(&self) -> bool {
        self.status == "DELETING"
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct NodeGroup {
    pub name: String,
    pub status: String,
    pub subnet_ids: Vec<String>,
    pub auto_scaling_groups: Vec<String>,
    pub health_issues: Vec<String>,
    pub tags: super::Tags,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct FargateProfile {
    pub name: String,
    pub status: String,
    pub tags: super::Tags,
}

/// A node group or a Fargate profile. EKS deletes no cluster that has one.
#[derive(Debug, Clone, Copy)]
pub struct Compute<'a> {
    pub kind: ResourceKind,
    pub name: &'a str,
    pub status: &'a str,
    pub health_issues: &'a [String],
    pub tags: &'a super::Tags,
}

impl Compute<'_> {
    pub fn key(&self) -> (ResourceKind, String) {
        (self.kind, self.name.to_owned())
    }

    pub fn is_deleting(&self) -> bool {
        self.status == "DELETING"
    }
}

impl<'a> From<&'a NodeGroup> for Compute<'a> {
    fn from(NodeGroup { name, status, health_issues, tags, .. }: &'a NodeGroup) -> Self {
        Self { kind: ResourceKind::NodeGroup, name, status, health_issues, tags }
    }
}

impl<'a> From<&'a FargateProfile> for Compute<'a> {
    fn from(FargateProfile { name, status, tags }: &'a FargateProfile) -> Self {
        Self { kind: ResourceKind::FargateProfile, name, status, health_issues: &[], tags }
    }
}

/// An Auto Scaling group or a CloudFormation stack.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Tagged {
    pub name: String,
    pub status: String,
    /// For an Auto Scaling group, the VPCs of its subnets.
    pub vpc_ids: Vec<String>,
    pub tags: super::Tags,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Capability {
    pub arn: String,
    pub name: String,
    pub kind: String,
    pub deleting: bool,
}

/// Why an API server could not be used.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unusable {
    pub error: String,
    pub cause: Obstacle,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Obstacle {
    UnknownCaller(String),
    Rbac(String),
    Status(String),
    PrivateEndpoint,
    AllowedCidrs(Vec<String>),
    ThisMachine,
    /// The error itself says what to do.
    Known(String),
}

/// What is in a cluster, or carries its name.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Interior {
    pub node_groups: Fact<Vec<NodeGroup>>,
    pub fargate_profiles: Fact<Vec<FargateProfile>>,
    pub addons: Fact<Vec<String>>,
    pub capabilities: Fact<Vec<Capability>>,
    /// `true` also for a cluster without an issuer.
    pub has_oidc_provider: Fact<bool>,
    pub unusable: Option<Unusable>,
    pub objects: BTreeMap<ObjectKind, Fact<Vec<Object>>>,
    pub auto_scaling_groups: Fact<Vec<Tagged>>,
    pub stacks: Fact<Vec<Tagged>>,
    /// Its own VPC, or for a deleted cluster those in which something carries its name.
    pub vpc_ids: Fact<Vec<String>>,
}

impl Interior {
    pub fn compute(&self) -> Result<Vec<Compute<'_>>, Gap> {
        let node_groups = self.node_groups.get()?.iter().map(Compute::from);
        Ok(node_groups.chain(self.fargate_profiles.get()?.iter().map(Compute::from)).collect())
    }

    pub fn objects_of(&self, kind: ObjectKind) -> Result<&[Object], Gap> {
        Ok(self.objects.get(&kind).ok_or(Gap::NotRead)?.get()?)
    }

    pub fn all_objects(&self) -> Vec<&Object> {
        self.objects.values().flat_map(Fact::items).collect()
    }

    pub fn unlisted_kinds(&self) -> impl Iterator<Item = (ObjectKind, &Gap)> {
        self.objects.iter().filter_map(|(kind, listing)| Some((*kind, listing.gap()?)))
    }
}
