//! The kinds of resource that a teardown meets. A new kind must answer each question here.

use serde::Serialize;

use super::{
    Created, Tags,
    action::Action,
    balancing::{LoadBalancer, TargetGroup},
    kube::ObjectKind,
    network::{Eni, Instance, SecurityGroup},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::EnumIter)]
pub enum ResourceKind {
    Cluster,
    Object(ObjectKind),
    NodeGroup,
    FargateProfile,
    DnsRecord,
    NlbRule,
    ClassicLoadBalancer,
    LoadBalancer,
    TargetGroup,
    Instance,
    Eni,
    SecurityGroup,
    LaunchTemplate,
    InstanceProfile,
    LogGroup,
    Volume,
    VolumeSnapshot,
    Accelerator,
    Certificate,
    Lattice,
}

/// The kinds that `--also` can name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, clap::ValueEnum, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Also {
    LaunchTemplates,
    InstanceProfiles,
    LogGroups,
    DnsRecords,
    NlbRules,
    Volumes,
}

/// Where the resources of a kind live. The wider the place, the less a cluster's name proves.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Vpc,
    Region,
    Account,
}

/// When a kind goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// With the cluster, or through its controllers.
    Cluster,
    /// Its proof is a load balancer, so it goes first.
    BeforeBalancers,
    Balancers,
    Nodes,
    /// It blocks nothing, and goes once the VPC is clear.
    Afterwards,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Removal {
    WhenProved,
    OnRequest(Also),
    /// A teardown only names it.
    Never,
}

impl ResourceKind {
    pub fn label(self) -> String {
        let label = match self {
            Self::Object(kind) => return kind.name(),
            Self::Cluster => "cluster",
            Self::NodeGroup => "node-group",
            Self::FargateProfile => "fargate-profile",
            Self::DnsRecord => "dns-record",
            Self::NlbRule => "nlb-rule",
            Self::ClassicLoadBalancer => "classic-load-balancer",
            Self::LoadBalancer => "load-balancer",
            Self::TargetGroup => "target-group",
            Self::Instance => "instance",
            Self::Eni => "network-interface",
            Self::SecurityGroup => "security-group",
            Self::LaunchTemplate => "launch-template",
            Self::InstanceProfile => "instance-profile",
            Self::LogGroup => "log-group",
            Self::Volume => "volume",
            Self::VolumeSnapshot => "snapshot",
            Self::Accelerator => "accelerator",
            Self::Certificate => "certificate",
            Self::Lattice => "lattice-resource",
        };
        label.into()
    }

    pub fn place(self) -> Place {
        use ResourceKind::*;
        match self {
            NlbRule | ClassicLoadBalancer | LoadBalancer | TargetGroup | Instance | Eni | SecurityGroup => Place::Vpc,
            Cluster | Object(_) | NodeGroup | FargateProfile => Place::Region,
            LaunchTemplate | LogGroup | Volume | VolumeSnapshot | Certificate | Lattice => Place::Region,
            DnsRecord | InstanceProfile | Accelerator => Place::Account,
        }
    }

    pub fn phase(self) -> Phase {
        use ResourceKind::*;
        match self {
            Cluster | Object(_) | NodeGroup | FargateProfile => Phase::Cluster,
            DnsRecord | NlbRule => Phase::BeforeBalancers,
            ClassicLoadBalancer | LoadBalancer | TargetGroup | SecurityGroup => Phase::Balancers,
            Instance | Eni => Phase::Nodes,
            LaunchTemplate | InstanceProfile | LogGroup | Volume => Phase::Afterwards,
            VolumeSnapshot | Accelerator | Certificate | Lattice => Phase::Afterwards,
        }
    }

    pub fn removal(self) -> Removal {
        use ResourceKind::*;
        match self {
            ClassicLoadBalancer | LoadBalancer | TargetGroup | Instance | Eni | SecurityGroup => Removal::WhenProved,
            DnsRecord => Removal::OnRequest(Also::DnsRecords),
            NlbRule => Removal::OnRequest(Also::NlbRules),
            LaunchTemplate => Removal::OnRequest(Also::LaunchTemplates),
            InstanceProfile => Removal::OnRequest(Also::InstanceProfiles),
            LogGroup => Removal::OnRequest(Also::LogGroups),
            Volume => Removal::OnRequest(Also::Volumes),
            Cluster | Object(_) | NodeGroup | FargateProfile => Removal::Never,
            VolumeSnapshot | Accelerator | Certificate | Lattice => Removal::Never,
        }
    }

    pub fn holds_data(self) -> bool {
        use ResourceKind::*;
        match self {
            LogGroup | Volume | VolumeSnapshot => true,
            Cluster | Object(_) | NodeGroup | FargateProfile | DnsRecord | NlbRule | ClassicLoadBalancer => false,
            LoadBalancer | TargetGroup | Instance | Eni | SecurityGroup | LaunchTemplate | InstanceProfile => false,
            Accelerator | Certificate | Lattice => false,
        }
    }

    /// The calls that find it, and those that deleting it adds.
    pub fn actions(self) -> (&'static [Action], &'static [Action]) {
        use Action::*;
        match self {
            Self::Cluster => (&[DescribeCluster], &[]),
            Self::Object(_) | Self::NodeGroup | Self::FargateProfile => (&[], &[]),
            Self::DnsRecord => (&[ListHostedZones, ListResourceRecordSets], &[ChangeResourceRecordSets]),
            Self::NlbRule => (&[DescribeSecurityGroups], &[RevokeSecurityGroupIngress]),
            Self::ClassicLoadBalancer => {
                (&[ClassicDescribeLoadBalancers, ClassicDescribeTags], &[DescribeInstanceHealth, DeleteLoadBalancer])
            }
            Self::LoadBalancer => (
                &[DescribeLoadBalancers, DescribeTags],
                &[DescribeLoadBalancerAttributes, DescribeVpcEndpointServiceConfigurations, DeleteLoadBalancer],
            ),
            Self::TargetGroup => (&[DescribeTargetGroups, DescribeTags], &[DescribeTargetHealth, DeleteTargetGroup]),
            Self::Instance => (&[DescribeInstances], &[TerminateInstances]),
            Self::Eni => (&[DescribeNetworkInterfaces], &[DeleteNetworkInterface]),
            Self::SecurityGroup => (
                &[DescribeSecurityGroups],
                &[DeleteSecurityGroup, RevokeSecurityGroupEgress, RevokeSecurityGroupIngress],
            ),
            Self::LaunchTemplate => (&[DescribeLaunchTemplates], &[DeleteLaunchTemplate]),
            Self::InstanceProfile => (
                &[ListInstanceProfiles, ListInstanceProfileTags],
                &[RemoveRoleFromInstanceProfile, DeleteInstanceProfile],
            ),
            Self::LogGroup => (&[DescribeLogGroups], &[ListTagsForResource, DeleteLogGroup]),
            Self::Volume => (&[DescribeVolumes], &[DeleteVolume]),
            Self::VolumeSnapshot => (&[DescribeSnapshots], &[]),
            Self::Accelerator | Self::Certificate | Self::Lattice => (&[GetResources], &[]),
        }
    }

    /// Whether it stands between Terraform and the VPC's deletion.
    pub fn blocks_vpc(self) -> bool {
        matches!(self.phase(), Phase::Balancers | Phase::Nodes)
    }
}

/// Any resource, as far as ownership goes.
#[derive(Debug, Clone, Copy)]
pub struct Resource<'a> {
    pub kind: ResourceKind,
    pub id: &'a str,
    pub name: &'a str,
    /// `None` beyond a VPC.
    pub vpc_id: Option<&'a str>,
    /// `None` for what only its own account can list.
    pub account: Option<&'a str>,
    pub created: Created,
    pub tags: &'a Tags,
}

impl<'a> Resource<'a> {
    pub fn new(kind: ResourceKind, id: &'a str, tags: &'a Tags) -> Self {
        Self { kind, id, name: id, vpc_id: None, account: None, created: None, tags }
    }
}

impl<'a> From<&'a LoadBalancer> for Resource<'a> {
    fn from(balancer: &'a LoadBalancer) -> Self {
        let kind = if balancer.is_classic() { ResourceKind::ClassicLoadBalancer } else { ResourceKind::LoadBalancer };
        let LoadBalancer { id, name, vpc_id, created, tags, .. } = balancer;
        Self { name, vpc_id: Some(vpc_id), created: *created, ..Self::new(kind, id, tags) }
    }
}

impl<'a> From<&'a TargetGroup> for Resource<'a> {
    fn from(TargetGroup { arn, name, vpc_id, tags, .. }: &'a TargetGroup) -> Self {
        Self { name, vpc_id: Some(vpc_id), ..Self::new(ResourceKind::TargetGroup, arn, tags) }
    }
}

impl<'a> From<&'a SecurityGroup> for Resource<'a> {
    fn from(SecurityGroup { id, name, vpc_id, account, tags, .. }: &'a SecurityGroup) -> Self {
        Self { name, vpc_id: Some(vpc_id), account: Some(account), ..Self::new(ResourceKind::SecurityGroup, id, tags) }
    }
}

impl<'a> From<&'a Eni> for Resource<'a> {
    fn from(Eni { id, vpc_id, account, tags, .. }: &'a Eni) -> Self {
        Self { vpc_id: Some(vpc_id), account: Some(account), ..Self::new(ResourceKind::Eni, id, tags) }
    }
}

impl<'a> From<&'a Instance> for Resource<'a> {
    fn from(Instance { id, vpc_id, created, tags, .. }: &'a Instance) -> Self {
        Self { vpc_id: Some(vpc_id), created: *created, ..Self::new(ResourceKind::Instance, id, tags) }
    }
}
