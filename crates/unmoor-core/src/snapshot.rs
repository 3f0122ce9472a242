//! What was read of an account at one time. Every command decides from this, and `--snapshot` saves it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use ipnet::IpNet;
use serde::{Deserialize, Serialize};

use crate::base::fact::{Fact, Gap};
use crate::base::tags::Tags;
use crate::kinds::any_object::AnyObject;
use crate::kinds::cluster::{Capability, Cluster, Tagged};
use crate::kinds::compute::{Compute, FargateProfile, NodeGroup};
use crate::kinds::dns_record::DnsRecord;
use crate::kinds::eni::Eni;
use crate::kinds::instance::Instance;
use crate::kinds::load_balancer::{EndpointService, Forwarder, LoadBalancer, VpcLink};
use crate::kinds::object::{Object, ObjectKind};
use crate::kinds::outside_vpc::instance_profiles::InstanceProfile;
use crate::kinds::outside_vpc::log_groups::LogGroup;
use crate::kinds::outside_vpc::{Leftover, OutsideVpc};
use crate::kinds::security_group::SecurityGroup;
use crate::kinds::stack::StackResources;
use crate::kinds::target_group::{Target, TargetGroup};
use crate::kinds::vpc::{Endpoint, Endpoints, Part, PartKind, RouteTable, Subnet};
use crate::kinds::{Resource, ResourceKind};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Snapshot {
    pub account: String,
    pub region: String,
    /// In milliseconds since 1970.
    pub taken: u64,
    /// By VPC ID; `None` for a VPC that is known to be gone.
    pub networks: BTreeMap<String, Option<Network>>,
    /// By name; `None` if EKS has no such cluster in the region.
    pub clusters: BTreeMap<String, Fact<Option<Cluster>>>,
    /// The names that own an Auto Scaling group of the region, which neither EKS nor eksctl made.
    #[serde(default)]
    pub names_with_scaling_groups: Fact<BTreeSet<String>>,
    /// By the cluster's name.
    #[serde(rename = "interiors")]
    pub cluster_contents: BTreeMap<String, ClusterContents>,
    #[serde(rename = "outlying")]
    pub outside_vpc: OutsideVpc,
    /// Listings of the whole region that failed, and so may hide whole VPCs; and why some zones were not read.
    pub regional_gaps: BTreeSet<Gap>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub region_lock: Option<RegionLock>,
    /// Only `orphans` reads these. A listing of them that failed is among the gaps above.
    #[serde(default)]
    pub stack_resources: StackResources,
    /// What `why` was asked about, by ID; `None` if it does not exist.
    pub subjects: BTreeMap<String, Fact<Option<Located>>>,
    /// By host name, the VPC of each of the region's load balancers that a zone among the subjects points at.
    #[serde(default)]
    pub balancers_in_zones: Fact<BTreeMap<String, String>>,
}

impl Snapshot {
    pub fn network(&self, vpc_id: &str) -> Result<Option<&Network>, Gap> {
        self.networks.get(vpc_id).map(Option::as_ref).ok_or(Gap::NotRead)
    }

    pub fn leftovers(&self) -> Vec<Leftover<'_>> {
        self.outside_vpc.leftovers(&self.account, &self.region)
    }

    pub fn cluster(&self, name: &str) -> Result<Option<&Cluster>, Gap> {
        Ok(self.clusters.get(name).ok_or(Gap::NotRead)?.get()?.as_ref())
    }
}

/// The region that a service control policy kept a scan out of.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum RegionLock {
    /// The snapshot's own, so it holds nothing.
    Own,
    /// The one in which AWS lists the accelerators of all regions.
    OfAccelerators,
}

/// What is in one VPC.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Network {
    pub id: String,
    pub cidrs: Vec<IpNet>,
    pub load_balancers: Fact<Vec<LoadBalancer>>,
    pub target_groups: Fact<Vec<TargetGroup>>,
    pub security_groups: Fact<Vec<SecurityGroup>>,
    pub enis: Fact<Vec<Eni>>,
    /// Also those that its ENIs and targets name, wherever they are.
    pub instances: Fact<Vec<Instance>>,

    /// The load balancers that have deletion protection, among those that might be deleted.
    pub protected: Fact<BTreeSet<String>>,
    pub endpoint_services: Fact<Vec<EndpointService>>,
    /// By target group or Classic load balancer, for those that might be deleted or might hold one.
    pub targets: Fact<BTreeMap<String, Vec<Target>>>,
    /// Load balancers and target groups whose tags and targets come from an earlier snapshot of this run.
    pub carried_over: BTreeSet<String>,
    /// Load balancers that an earlier snapshot of this run had, and this one does not.
    pub departed: Vec<LoadBalancer>,
    /// Load balancers of other VPCs that the cluster's Kubernetes objects may stand for.
    pub distant: Vec<LoadBalancer>,

    pub endpoints: Fact<Endpoints>,
    /// The IDs of such NAT gateways and endpoints.
    pub being_deleted: BTreeSet<String>,
    /// The tags of the NAT gateways and transit gateway attachments that own its ENIs, by ID.
    pub owner_tags: BTreeMap<String, Tags>,
    /// Whether the Lambda functions that its ENIs name exist.
    pub functions: Fact<BTreeMap<String, bool>>,
    /// Those of its instances.
    pub auto_scaling_groups: Fact<Vec<Tagged>>,
    pub vpc_links: Fact<Vec<VpcLink>>,
    pub contents: VpcContents,
}

impl Network {
    /// Stands in where there is no VPC.
    pub fn nowhere() -> &'static Self {
        static NOWHERE: LazyLock<Network> = LazyLock::new(Network::empty);
        &NOWHERE
    }

    /// Fails unless all that a deletion here could rest on was read.
    pub fn require_whole(&self) -> Result<(), Gap> {
        self.require_compute()?;
        self.load_balancers.get()?;
        self.target_groups.get()?;
        self.protected.get()?;
        self.targets.get()?;
        self.endpoint_services.get()?;
        Ok(())
    }

    pub fn require_compute(&self) -> Result<(), Gap> {
        self.enis.get()?;
        self.instances.get()?;
        self.security_groups.get()?;
        Ok(())
    }

    /// Known to hold nothing.
    pub fn empty() -> Self {
        Self {
            load_balancers: Vec::new().into(),
            target_groups: Vec::new().into(),
            security_groups: Vec::new().into(),
            enis: Vec::new().into(),
            instances: Vec::new().into(),
            protected: BTreeSet::new().into(),
            endpoint_services: Vec::new().into(),
            targets: BTreeMap::new().into(),
            ..Self::default()
        }
    }

    pub fn endpoint(&self, id: &str) -> Option<&Endpoint> {
        let behind_enis = self.endpoints.known().into_iter().flat_map(|endpoints| &endpoints.vpc);
        behind_enis
            .chain(self.contents.endpoints.items())
            .find(|endpoint| endpoint.id == id)
    }

    pub fn part_tags(&self, id: &str) -> Option<&Tags> {
        let mut parts = self.contents.parts.values().flat_map(Fact::items);
        parts
            .find(|part| part.id == id)
            .map(|part| &part.tags)
            .or(self.owner_tags.get(id))
    }

    /// Those of an ENI's owner, if they were read.
    pub fn tags_of_owner(&self, id: &str) -> Option<&Tags> {
        self.endpoint(id).map(|endpoint| &endpoint.tags).or(self.part_tags(id))
    }

    pub fn target_port(&self, pool: &str, target_id: &str) -> Option<i32> {
        self.targets
            .known()?
            .get(pool)?
            .iter()
            .find(|target| target.id == target_id)?
            .port
    }

    pub fn resources(&self) -> impl Iterator<Item = Resource<'_>> {
        let balancers = self.load_balancers.items().iter().map(Resource::from);
        balancers
            .chain(self.target_groups.items().iter().map(Resource::from))
            .chain(self.security_groups.items().iter().map(Resource::from))
            .chain(self.enis.items().iter().map(Resource::from))
            .chain(
                self.instances
                    .items()
                    .iter()
                    .filter(|instance| instance.vpc_id == self.id)
                    .map(Resource::from),
            )
    }
}

/// What only a question about the VPC itself needs.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct VpcContents {
    pub subnets: Fact<Vec<Subnet>>,
    pub route_tables: Fact<Vec<RouteTable>>,
    pub endpoints: Fact<Vec<Endpoint>>,
    pub parts: BTreeMap<PartKind, Fact<Vec<Part>>>,
}

/// A resource that `why` was asked about, and the way to what holds it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Located {
    Vpc,
    Subnet(Subnet),
    /// With the groups of each VPC that AWS says refers to it.
    SecurityGroup(SecurityGroup, Fact<BTreeMap<String, Vec<SecurityGroup>>>),
    Eni(Eni),
    Gateway(Part),
    LoadBalancer(LoadBalancer),
    /// With the listeners and rules of each load balancer that uses it.
    TargetGroup(TargetGroup, Fact<BTreeMap<String, Vec<Forwarder>>>),
    /// Its load balancer and its port.
    Listener(LoadBalancer, Option<i32>),
    /// The ARNs that use it, and the load balancers among those.
    Certificate(Vec<String>, Vec<LoadBalancer>),
    /// The ENI that it is associated with.
    ElasticIp(Option<Eni>),
    HostedZone(Vec<DnsRecord>),
    Role(Vec<InstanceProfile>),
    /// The block, its VPC's ID, and that VPC's subnets.
    CidrBlock(IpNet, String, Vec<Subnet>),
    LogGroup(LogGroup),
    /// Whether it exists, and the clusters that use it.
    OidcProvider(bool, Fact<Vec<String>>),
}

impl Located {
    /// The VPCs that must be read to explain it.
    pub fn vpc_ids(&self) -> Vec<&String> {
        match self {
            Self::Subnet(subnet) => vec![&subnet.vpc_id],
            Self::SecurityGroup(group, _) => vec![&group.vpc_id],
            Self::Eni(eni) | Self::ElasticIp(Some(eni)) => vec![&eni.vpc_id],
            Self::Gateway(part) if part.kind == PartKind::InternetGateway => part.vpc_id.iter().collect(),
            Self::LoadBalancer(balancer) | Self::Listener(balancer, _) => vec![&balancer.vpc_id],
            Self::TargetGroup(group, _) => vec![&group.vpc_id],
            Self::Certificate(_, balancers) => balancers.iter().map(|balancer| &balancer.vpc_id).collect(),
            Self::CidrBlock(_, vpc_id, _) => vec![vpc_id],
            Self::Vpc | Self::Gateway(_) | Self::ElasticIp(None) | Self::HostedZone(_) | Self::Role(_) => Vec::new(),
            Self::LogGroup(_) | Self::OidcProvider(..) => Vec::new(),
        }
    }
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
pub struct ClusterContents {
    pub node_groups: Fact<Vec<NodeGroup>>,
    pub fargate_profiles: Fact<Vec<FargateProfile>>,
    pub addons: Fact<Vec<String>>,
    pub capabilities: Fact<Vec<Capability>>,
    /// `true` also for a cluster without an issuer.
    pub has_oidc_provider: Fact<bool>,
    pub unusable: Option<Unusable>,
    pub objects: BTreeMap<ObjectKind, Fact<Vec<Object>>>,
    /// The ARNs in its TargetGroupBindings that were looked up, and that do not exist.
    #[serde(default)]
    pub missing_target_groups: BTreeSet<String>,
    pub auto_scaling_groups: Fact<Vec<Tagged>>,
    pub stacks: Fact<Vec<Tagged>>,
    /// The names of those that have termination protection.
    #[serde(default)]
    pub protected_stacks: BTreeSet<String>,
    /// What is being deleted of the kinds that `objects` lacks, by resource. A kind that has none is left out.
    #[serde(default)]
    pub other_terminating: BTreeMap<String, Fact<Vec<AnyObject>>>,
    /// Such as `metrics.k8s.io/v1beta1`. Only a forecast reads them.
    #[serde(default)]
    pub dead_metrics_apis: Vec<String>,
    /// Its own VPC, or for a deleted cluster those in which something carries its name.
    pub vpc_ids: Fact<Vec<String>>,
}

impl ClusterContents {
    pub fn compute(&self) -> Result<Vec<Compute<'_>>, Gap> {
        let node_groups = self.node_groups.get()?.iter().map(Compute::from);
        Ok(node_groups
            .chain(self.fargate_profiles.get()?.iter().map(Compute::from))
            .collect())
    }

    /// Those of a node group or a Fargate profile.
    pub fn tags_of(&self, kind: ResourceKind, name: &str) -> Option<&Tags> {
        let node_groups = self.node_groups.items().iter().map(Compute::from);
        let mut all = node_groups.chain(self.fargate_profiles.items().iter().map(Compute::from));
        all.find(|compute| compute.kind == kind && compute.name == name)
            .map(|compute| compute.tags)
    }

    pub fn objects_of(&self, kind: ObjectKind) -> Result<&[Object], Gap> {
        Ok(self.objects.get(&kind).ok_or(Gap::NotRead)?.get()?)
    }

    pub fn all_objects(&self) -> Vec<&Object> {
        self.objects.values().flat_map(Fact::items).collect()
    }

    pub fn unlisted_kinds(&self) -> impl Iterator<Item = (ObjectKind, &Gap)> {
        self.objects
            .iter()
            .filter_map(|(kind, listing)| Some((*kind, listing.gap()?)))
    }
}
