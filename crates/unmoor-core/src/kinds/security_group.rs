//! Security groups, and the rules in them that matter to a teardown.

use serde::{Deserialize, Serialize};

use super::marks::{AUTO_MODE_CLUSTER, CONTROLLER_CLUSTER, EKS_CLUSTER};
use super::object::ObjectKind;
use super::proof::{self, Maker, Mark, Proof};
use super::{Also, Dependents, ONLY_NAMED, Phase, Removal, Resource, ResourceKind, Traits};
use crate::base::action::Action;
use crate::base::tags::Tags;

const CONTROLLER_RESOURCE: &str = "elbv2.k8s.aws/resource";

pub(super) const TRAITS: Traits = Traits {
    label: "security-group",
    phase: Phase::Balancers,
    removal: Removal::WhenProved,
    takes_along: &[Dependents::Users],
    found_by: &[Action::DescribeSecurityGroups],
    deleted_by: &[
        Action::DeleteSecurityGroup,
        Action::RevokeSecurityGroupEgress,
        Action::RevokeSecurityGroupIngress,
    ],
    ..ONLY_NAMED
};

pub(super) const NLB_RULE_TRAITS: Traits = Traits {
    label: "nlb-rule",
    phase: Phase::BeforeBalancers,
    removal: Removal::OnRequest(Also("nlb-rules")),
    found_by: &[Action::DescribeSecurityGroups],
    deleted_by: &[Action::RevokeSecurityGroupIngress],
    ..ONLY_NAMED
};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct SecurityGroup {
    pub id: String,
    pub vpc_id: String,
    pub account: String,
    pub name: String,
    pub description: String,
    pub references: Vec<Reference>,
    /// Only the rules that the cloud provider has described as an NLB's.
    pub nlb_rules: Vec<NlbRule>,
    pub tags: Tags,
}

impl SecurityGroup {
    /// GuardDuty makes it for its endpoint, and leaves it when that is deleted.
    pub fn is_guarddutys(&self) -> bool {
        self.name.starts_with("GuardDutyManagedSecurityGroup-")
    }

    pub fn proof(&self) -> Option<Proof> {
        proof::by_stack(&self.tags)
            .or_else(|| of_backend_group(self))
            .or_else(|| of_cloud_provider_group(self))
            .or_else(|| of_cluster_group(self))
    }
}

impl<'a> From<&'a SecurityGroup> for Resource<'a> {
    fn from(
        SecurityGroup {
            id,
            name,
            vpc_id,
            account,
            tags,
            ..
        }: &'a SecurityGroup,
    ) -> Self {
        Self {
            name,
            vpc_id: Some(vpc_id),
            account: Some(account),
            ..Self::new(ResourceKind::SecurityGroup, id, tags)
        }
    }
}

fn of_backend_group(SecurityGroup { name, tags, .. }: &SecurityGroup) -> Option<Proof> {
    if tags.get(CONTROLLER_RESOURCE) == Some("backend-sg") && tags.has(CONTROLLER_CLUSTER) {
        let mark = Mark::tag(CONTROLLER_RESOURCE, "backend-sg");
        return Proof::named(tags, CONTROLLER_CLUSTER, Maker::BalancerController, mark);
    }
    // Auto Mode's lacks that tag.
    if !name.starts_with("k8s-traffic-") {
        return None;
    }
    Proof::named(tags, AUTO_MODE_CLUSTER, Maker::AutoMode, Mark::Name)
}

fn of_cloud_provider_group(
    SecurityGroup {
        name,
        description,
        tags,
        ..
    }: &SecurityGroup,
) -> Option<Proof> {
    let proof = Proof::owned(tags, Maker::CloudProvider, Mark::NameAndDescription)?;
    if name.starts_with("k8s-") && description == "[k8s] Managed SecurityGroup for LoadBalancer" {
        return Some(proof);
    }
    let balancer = name.strip_prefix("k8s-elb-")?;
    let service = description.strip_prefix(&format!("Security group for Kubernetes ELB {balancer} ("))?;
    Some(proof.made_for(ObjectKind::Service, service.strip_suffix(')')?))
}

fn of_cluster_group(SecurityGroup { name, tags, .. }: &SecurityGroup) -> Option<Proof> {
    let proof = Proof::named(tags, EKS_CLUSTER, Maker::Eks, Mark::Name)?;
    let suffix = name.strip_prefix(&format!("eks-cluster-sg-{}-", proof.cluster()?))?;
    (!suffix.is_empty()).then_some(proof)
}

/// One address range of an ingress rule, opened for the load balancer of that name.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct NlbRule {
    pub group_id: String,
    pub balancer_name: String,
    pub protocol: String,
    pub from_port: Option<i32>,
    pub to_port: Option<i32>,
    pub cidr: String,
}

impl NlbRule {
    pub fn id(&self) -> String {
        let (from, to) = (self.from_port.unwrap_or(-1), self.to_port.unwrap_or(-1));
        format!("{}/{}/{from}-{to}/{}", self.group_id, self.protocol, self.cidr)
    }
}

/// The part of a rule in `holder` that names the group `target`.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Reference {
    pub holder: String,
    pub target: String,
    pub egress: bool,
    pub protocol: String,
    pub from_port: Option<i32>,
    pub to_port: Option<i32>,
}

impl Reference {
    /// `None` if the rule is for all traffic, or its protocol has no ports.
    pub fn ports(&self) -> Option<(i32, i32)> {
        if self.protocol == "-1" {
            None
        } else {
            self.from_port.zip(self.to_port)
        }
    }
}
