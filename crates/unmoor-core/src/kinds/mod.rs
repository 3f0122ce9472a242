//! The kinds of resource. Each file has one kind's record, its proof, its traits and its price.

pub mod any_object;
pub mod cluster;
pub mod compute;
pub mod dns_record;
pub mod eni;
pub mod instance;
pub mod load_balancer;
pub mod marks;
pub mod object;
pub mod outside_vpc;
pub mod proof;
pub mod security_group;
pub mod stack;
pub mod target_group;
pub mod vpc;

use std::sync::LazyLock;

use serde::Serialize;
use strum::IntoEnumIterator;

use self::object::ObjectKind;
use self::outside_vpc::OutsideKind;
use crate::base::action::Action;
use crate::base::tags::Tags;

/// Monthly prices are list prices in US dollars, in us-east-1, of this month. They leave out traffic and discounts.
pub const PRICES_DATE: &str = "2026-07";
const HOURS_A_MONTH: f64 = 730.0;

/// When a resource was made, in milliseconds since 1970, if AWS says.
pub type Created = Option<u64>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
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
    Outside(OutsideKind),
}

pub struct Traits {
    pub label: &'static str,
    pub phase: Phase,
    pub removal: Removal,
    pub holds_data: bool,
    pub takes_along: &'static [Dependents],
    /// The calls that find it. The first is its listing.
    pub found_by: &'static [Action],
    /// The calls that deleting it adds, or tagging it where it is kept.
    pub deleted_by: &'static [Action],
}

/// The traits of a kind that blocks nothing, and that a teardown only names.
const ONLY_NAMED: Traits = Traits {
    label: "",
    phase: Phase::Afterwards,
    removal: Removal::Never,
    holds_data: false,
    takes_along: &[],
    found_by: &[],
    deleted_by: &[],
};

/// What else a deletion removes, or cuts off. The guard checks the tags of each.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dependents {
    Enis,
    /// A node group's instances.
    Nodes,
    /// What has a security group attached, and would lose the traffic that the group's rules admit.
    Users,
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

/// A word of `--also`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Also(pub &'static str);

impl clap::ValueEnum for Also {
    fn value_variants<'a>() -> &'a [Self] {
        static ALL: LazyLock<Vec<Also>> =
            LazyLock::new(|| ResourceKind::all().filter_map(ResourceKind::also).collect());
        &ALL
    }

    fn to_possible_value(&self) -> Option<clap::builder::PossibleValue> {
        Some(self.0.into())
    }
}

impl ResourceKind {
    /// The kinds in AWS.
    pub fn all() -> impl Iterator<Item = Self> {
        let in_eks = [Self::Cluster, Self::NodeGroup, Self::FargateProfile];
        let balancing = [
            Self::DnsRecord,
            Self::NlbRule,
            Self::ClassicLoadBalancer,
            Self::LoadBalancer,
            Self::TargetGroup,
        ];
        let in_ec2 = [Self::Instance, Self::Eni, Self::SecurityGroup];
        in_eks
            .into_iter()
            .chain(balancing)
            .chain(in_ec2)
            .chain(OutsideKind::iter().map(Self::Outside))
    }

    pub fn traits(self) -> &'static Traits {
        match self {
            Self::Cluster => &cluster::TRAITS,
            Self::Object(_) => &object::TRAITS,
            Self::NodeGroup => &compute::NODE_GROUP_TRAITS,
            Self::FargateProfile => &compute::FARGATE_PROFILE_TRAITS,
            Self::DnsRecord => &dns_record::TRAITS,
            Self::NlbRule => &security_group::NLB_RULE_TRAITS,
            Self::ClassicLoadBalancer => &load_balancer::CLASSIC_TRAITS,
            Self::LoadBalancer => &load_balancer::TRAITS,
            Self::TargetGroup => &target_group::TRAITS,
            Self::Instance => &instance::TRAITS,
            Self::Eni => &eni::TRAITS,
            Self::SecurityGroup => &security_group::TRAITS,
            Self::Outside(kind) => kind.traits(),
        }
    }

    pub fn label(self) -> String {
        match self {
            Self::Object(kind) => kind.name(),
            _ => self.traits().label.into(),
        }
    }

    pub fn phase(self) -> Phase {
        self.traits().phase
    }

    /// The word of `--also` that has it deleted.
    pub fn also(self) -> Option<Also> {
        match self.traits().removal {
            Removal::OnRequest(also) => Some(also),
            Removal::WhenProved | Removal::Never => None,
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
        Self {
            kind,
            id,
            name: id,
            vpc_id: None,
            account: None,
            created: None,
            tags,
        }
    }
}
