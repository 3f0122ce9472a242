//! A VPC and its own parts, which are Terraform's to delete.

use ipnet::IpNet;
use serde::{Deserialize, Serialize};

use crate::base::tags::Tags;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Vpc {
    pub cidrs: Vec<IpNet>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Subnet {
    pub id: String,
    pub vpc_id: String,
    pub account: String,
    pub zone: String,
    pub zone_id: String,
    /// The IPv4 block, if there is one, comes first.
    pub cidrs: Vec<IpNet>,
    pub on_outpost: bool,
    pub tags: Tags,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct RouteTable {
    pub id: String,
    pub main: bool,
    pub subnet_ids: Vec<String>,
    pub reaches_internet_gateway: bool,
    pub tags: Tags,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Endpoint {
    pub id: String,
    pub service: String,
    /// A service made it, and AWS lets only that service delete it.
    #[serde(default)]
    pub requester_managed: bool,
    pub deleting: bool,
    pub tags: Tags,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct InstanceConnectEndpoint {
    pub id: String,
    pub eni_ids: Vec<String>,
}

/// What tells apart ENIs whose own fields do not name their owner.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Endpoints {
    pub vpc: Vec<Endpoint>,
    pub instance_connect: Vec<InstanceConnectEndpoint>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::EnumIter)]
pub enum PartKind {
    NatGateway,
    InternetGateway,
    EgressOnlyGateway,
    VpnGateway,
    Peering,
    NetworkAcl,
}

/// Something that belongs to a VPC, and must go before it does.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Part {
    pub kind: PartKind,
    pub id: String,
    /// `None` for a gateway that is not attached.
    pub vpc_id: Option<String>,
    pub deleting: bool,
    pub tags: Tags,
}
