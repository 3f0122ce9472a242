//! Load balancers of both APIs.

use serde::{Deserialize, Serialize};

use super::proof::{self, Proof};
use super::{Created, Dependents, HOURS_A_MONTH, ONLY_NAMED, Phase, Removal, Resource, ResourceKind, Traits};
use crate::base::action::Action;
use crate::base::tags::Tags;

pub(super) const TRAITS: Traits = Traits {
    label: "load-balancer",
    phase: Phase::Balancers,
    removal: Removal::WhenProved,
    takes_along: &[Dependents::Enis],
    found_by: &[Action::DescribeLoadBalancers, Action::DescribeTags],
    deleted_by: &[
        Action::DescribeLoadBalancerAttributes,
        Action::DescribeVpcEndpointServiceConfigurations,
        Action::DeleteLoadBalancer,
    ],
    ..ONLY_NAMED
};

pub(super) const CLASSIC_TRAITS: Traits = Traits {
    label: "classic-load-balancer",
    found_by: &[Action::ClassicDescribeLoadBalancers, Action::ClassicDescribeTags],
    deleted_by: &[Action::DescribeInstanceHealth, Action::DeleteLoadBalancer],
    ..TRAITS
};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct LoadBalancer {
    /// The ARN, or for a Classic load balancer its name.
    pub id: String,
    pub name: String,
    pub vpc_id: String,
    pub dns_name: String,
    pub created: Created,
    pub group_ids: Vec<String>,
    #[serde(default)]
    pub subnet_ids: Vec<String>,
    pub tags: Tags,
}

impl LoadBalancer {
    pub fn is_classic(&self) -> bool {
        is_classic(&self.id)
    }

    /// Only Network and Gateway load balancers can stand behind an endpoint service.
    pub fn can_back_endpoint_service(&self) -> bool {
        !self.is_classic() && !self.is_application()
    }

    pub fn is_application(&self) -> bool {
        self.id.contains(":loadbalancer/app/")
    }

    pub fn proof(&self) -> Option<Proof> {
        proof::of_balancing(&self.tags)
    }

    pub fn monthly_price(&self) -> Option<f64> {
        if self.id.contains(":loadbalancer/gwy/") {
            return None;
        }
        Some(if self.is_classic() { 0.025 } else { 0.0225 } * HOURS_A_MONTH)
    }
}

impl<'a> From<&'a LoadBalancer> for Resource<'a> {
    fn from(balancer: &'a LoadBalancer) -> Self {
        let kind = if balancer.is_classic() {
            ResourceKind::ClassicLoadBalancer
        } else {
            ResourceKind::LoadBalancer
        };
        let LoadBalancer {
            id,
            name,
            vpc_id,
            created,
            tags,
            ..
        } = balancer;
        Self {
            name,
            vpc_id: Some(vpc_id),
            created: *created,
            ..Self::new(kind, id, tags)
        }
    }
}

pub fn is_classic(id: &str) -> bool {
    !id.starts_with("arn:")
}

/// The description that ELB gives the ENIs of the load balancer with this ARN or Classic name.
pub fn eni_description(id: &str) -> String {
    format!(
        "ELB {}",
        id.split_once(":loadbalancer/").map_or(id, |(_, suffix)| suffix)
    )
}

/// A host name as it is compared: Route 53 adds a prefix to aliases, and a final dot.
pub fn plain_host(name: &str) -> String {
    let name = name.trim_end_matches('.').to_ascii_lowercase();
    name.strip_prefix("dualstack.")
        .map_or_else(|| name.clone(), str::to_owned)
}

/// `web` for `arn:…:targetgroup/web/0123` or `arn:…:loadbalancer/app/web/0123`; other text as it is.
pub fn short_name(id: &str) -> &str {
    if is_classic(id) {
        return id;
    }
    id.rsplit('/').nth(1).unwrap_or(id)
}

/// A listener, or one of its rules, that forwards to target groups.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Forwarder {
    pub arn: String,
    pub port: Option<i32>,
    pub is_rule: bool,
    pub target_group_arns: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct EndpointService {
    pub id: String,
    pub load_balancer_arns: Vec<String>,
    pub tags: Tags,
}

/// A REST API's link to Network Load Balancers. API Gateway makes an endpoint service for it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct VpcLink {
    pub id: String,
    pub name: String,
    pub load_balancer_arns: Vec<String>,
    pub tags: Tags,
}
