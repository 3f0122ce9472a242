//! Tests a read permission by using it on a resource that does not exist. A real call also meets
//! service control policies and session policies, which a simulation can miss.

use std::collections::{BTreeMap, BTreeSet};

use strum::IntoEnumIterator;
use unmoor_core::base::action::Action;
use unmoor_core::base::error::{Result, found};
use unmoor_core::base::ids::partition_of;
use unmoor_core::kinds::outside_vpc::OutsideKind;
use unmoor_core::kinds::vpc::PartKind;
use unmoor_core::permissions::{Grant, Simulated};

use super::outside_vpc::{self, Wanted};
use crate::gateways::aws::{Aws, Filter, Identity};
use crate::gateways::kube::Kube;

const VPC: &str = "vpc-00000000000000000";
const NAME: &str = "unmoor-doctor-probe";

impl Aws {
    /// Returns whether the action could be tried. A denial is an error.
    pub async fn probe(&self, action: Action, cluster: Option<&str>) -> Result<bool> {
        let region = &self.shell.region;
        let account = &self.identity().await?.account;
        let arn = |resource: &str| {
            format!(
                "arn:{}:elasticloadbalancing:{region}:{account}:{resource}/{NAME}/0000000000000000",
                partition_of(region)
            )
        };
        let balancer = arn("loadbalancer/app");
        let group = arn("targetgroup");
        let cluster = cluster.unwrap_or(NAME);
        let nowhere = Filter::vpc(VPC);
        let tried = match action {
            Action::DescribeVpcs => self.vpc(VPC).await.map(drop),
            Action::DescribeSubnets => self.subnets(nowhere).await.map(drop),
            Action::DescribeRouteTables => self.route_tables(VPC).await.map(drop),
            Action::DescribeNetworkInterfaces => self.enis(nowhere).await.map(drop),
            Action::DescribeInstances => self.instances(nowhere).await.map(drop),
            Action::DescribeInstanceTypeOfferings => self.offerings(&["t3.micro".to_owned()]).await.map(drop),
            Action::DescribeSecurityGroups => self.security_groups(nowhere).await.map(drop),
            Action::DescribeVpcEndpoints => self.vpc_endpoints(nowhere).await.map(drop),
            Action::DescribeInstanceConnectEndpoints => self.instance_connect_endpoints(nowhere).await.map(drop),
            Action::DescribeVpcEndpointServiceConfigurations => self.endpoint_services().await.map(drop),
            Action::DescribeInternetGateways => self.parts(PartKind::InternetGateway, VPC).await.map(drop),
            Action::DescribeEgressOnlyInternetGateways => self.parts(PartKind::EgressOnlyGateway, VPC).await.map(drop),
            Action::DescribeVpnGateways => self.parts(PartKind::VpnGateway, VPC).await.map(drop),
            Action::DescribeNatGateways => self.parts(PartKind::NatGateway, VPC).await.map(drop),
            Action::DescribeVpcPeeringConnections => self.parts(PartKind::Peering, VPC).await.map(drop),
            Action::DescribeNetworkAcls => self.parts(PartKind::NetworkAcl, VPC).await.map(drop),
            Action::DescribeLoadBalancers => self.load_balancer(&balancer).await.map(drop),
            Action::DescribeLoadBalancerAttributes => self.has_deletion_protection(&balancer).await.map(drop),
            Action::DescribeListeners => self.forwarders(&balancer).await.map(drop),
            Action::DescribeTags => self.balancing_tags(vec![balancer]).await.map(drop),
            Action::DescribeTargetGroups => self.target_group(&group).await.map(drop),
            Action::DescribeTargetGroupAttributes => self.deregistration_delay(&group).await.map(drop),
            Action::DescribeTargetHealth => self.targets(&group).await.map(drop),
            Action::ClassicDescribeLoadBalancerAttributes => self.deregistration_delay(NAME).await.map(drop),
            Action::DescribeInstanceHealth => self.targets(NAME).await.map(drop),
            Action::DescribeCluster => self.cluster(cluster).await.map(drop),
            Action::DescribeNodegroup => self.node_group(cluster, NAME).await.map(drop),
            Action::DescribeFargateProfile => self.fargate_profile(cluster, NAME).await.map(drop),
            Action::ListNodegroups => self.node_group_names(cluster).await.map(drop),
            Action::ListFargateProfiles => self.fargate_profile_names(cluster).await.map(drop),
            Action::ListAddons => self.addon_names(cluster).await.map(drop),
            Action::ListClusters => self.cluster_names().await.map(drop),
            Action::DescribeAutoScalingGroups => self.auto_scaling_groups_tagged(NAME).await.map(drop),
            Action::DescribeTransitGatewayAttachments => self.transit_gateway_attachment_tags(VPC).await.map(drop),
            Action::DescribeStacks => self.has_termination_protection(NAME).await.map(drop),
            Action::GetVpcLinks => self.vpc_links().await.map(drop),
            Action::DescribeAddresses => self.address_user("eipalloc-00000000000000000").await.map(drop),
            Action::DescribeRegions => self.regions().await.map(drop),
            Action::ListCapabilities => self.capabilities(cluster).await.map(drop),
            Action::ListHostedZones => self.hosted_zones().await.map(drop),
            Action::GetResources => self.tagged_arns(NAME, None).await.map(drop),
            _ => {
                let Some(kind) = OutsideKind::iter().find(|kind| kind.traits().found_by.first() == Some(&action))
                else {
                    return Ok(false);
                };
                let wanted = Wanted::Of {
                    names: &[NAME.to_owned()].into(),
                    also: &BTreeSet::new(),
                };
                outside_vpc::try_listing(self, kind, wanted).await
            }
        };
        found(tried).map(|_| true)
    }
}

pub async fn caller(aws: &Aws) -> Result<&Identity> {
    aws.identity().await
}

/// Whether IAM's simulator allows each action. It is for those that cannot be tried.
pub async fn simulated(aws: &Aws, actions: &[String]) -> Result<BTreeMap<String, Simulated>> {
    aws.simulate(actions.to_vec()).await
}

pub async fn is_granted(kube: &Kube<'_>, grant: &Grant) -> Result<bool> {
    kube.may(grant).await
}
