//! A cluster's node groups and Fargate profiles.

use serde::{Deserialize, Serialize};

use super::{Created, Dependents, ONLY_NAMED, Phase, ResourceKind, Traits};
use crate::base::tags::Tags;

pub(super) const NODE_GROUP_TRAITS: Traits = Traits {
    label: "node-group",
    phase: Phase::Cluster,
    takes_along: &[Dependents::Nodes],
    ..ONLY_NAMED
};

pub(super) const FARGATE_PROFILE_TRAITS: Traits = Traits {
    label: "fargate-profile",
    phase: Phase::Cluster,
    ..ONLY_NAMED
};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct NodeGroup {
    pub name: String,
    pub status: String,
    #[serde(default)]
    pub created: Created,
    pub subnet_ids: Vec<String>,
    /// The name of the one that it was given.
    #[serde(default)]
    pub launch_template: Option<String>,
    pub auto_scaling_groups: Vec<String>,
    pub health_issues: Vec<String>,
    pub tags: Tags,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct FargateProfile {
    pub name: String,
    pub status: String,
    pub tags: Tags,
}

/// A node group or a Fargate profile. EKS deletes no cluster that has one.
#[derive(Debug, Clone, Copy)]
pub struct Compute<'a> {
    pub kind: ResourceKind,
    pub name: &'a str,
    pub status: &'a str,
    pub health_issues: &'a [String],
    pub tags: &'a Tags,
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
    fn from(
        NodeGroup {
            name,
            status,
            health_issues,
            tags,
            ..
        }: &'a NodeGroup,
    ) -> Self {
        Self {
            kind: ResourceKind::NodeGroup,
            name,
            status,
            health_issues,
            tags,
        }
    }
}

impl<'a> From<&'a FargateProfile> for Compute<'a> {
    fn from(FargateProfile { name, status, tags }: &'a FargateProfile) -> Self {
        Self {
            kind: ResourceKind::FargateProfile,
            name,
            status,
            health_issues: &[],
            tags,
        }
    }
}
