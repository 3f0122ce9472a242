//! VPCs, subnets, route tables and endpoints.

use aws_sdk_ec2::types;
use ipnet::IpNet;
use unmoor_core::base::action::Action;
use unmoor_core::base::error::Result;
use unmoor_core::base::tags::Tags;
use unmoor_core::kinds::load_balancer::EndpointService;
use unmoor_core::kinds::vpc::{Endpoint, InstanceConnectEndpoint, RouteTable, Subnet, Vpc};
use unmoor_core::subnets::Offering;

use super::{Filter, PAGE_SIZE, describe, tags};
use crate::gateways::aws::{Aws, owned};

/// DescribeRouteTables and DescribeInstanceConnectEndpoints allow less than other listings.
const ROUTE_TABLE_PAGE_SIZE: i32 = 100;
const INSTANCE_CONNECT_PAGE_SIZE: i32 = 50;

impl Aws {
    pub async fn vpc(&self, id: &str) -> Result<Option<Vpc>> {
        let convert = |vpc: &types::Vpc| {
            let v4 = vpc
                .cidr_block_association_set()
                .iter()
                .map(|block| block.cidr_block())
                .chain([vpc.cidr_block()]);
            let v6 = vpc
                .ipv6_cidr_block_association_set()
                .iter()
                .map(|block| block.ipv6_cidr_block());
            Vpc {
                cidrs: v4.chain(v6).filter_map(|cidr| cidr?.parse().ok()).collect(),
            }
        };
        let vpcs: Result<Vec<Vpc>> = describe!(
            self,
            Action::DescribeVpcs,
            Filter::vpc(id),
            self.ec2().describe_vpcs(),
            vpcs,
            convert
        );
        Ok(vpcs?.pop())
    }

    /// Those of every VPC, by ID.
    pub async fn vpc_tags(&self) -> Result<Vec<(String, Tags)>> {
        let convert = |vpc: &types::Vpc| (owned(vpc.vpc_id()), tags(vpc.tags()));
        describe!(
            self,
            Action::DescribeVpcs,
            Filter::everything(),
            self.ec2().describe_vpcs(),
            vpcs,
            convert
        )
    }

    /// The block of a CIDR association, and its VPC's ID.
    pub async fn cidr_block(&self, association_id: &str) -> Result<Option<(IpNet, String)>> {
        let convert = |vpc: &types::Vpc| {
            let v4 = vpc
                .cidr_block_association_set()
                .iter()
                .map(|block| (block.association_id(), block.cidr_block(), block.cidr_block_state()));
            let v6 = vpc.ipv6_cidr_block_association_set().iter();
            let v6 = v6.map(|block| {
                (
                    block.association_id(),
                    block.ipv6_cidr_block(),
                    block.ipv6_cidr_block_state(),
                )
            });
            let (_, cidr, state) = v4.chain(v6).find(|(id, ..)| *id == Some(association_id))?;
            let is_gone = state.and_then(|state| state.state()) == Some(&types::VpcCidrBlockStateCode::Disassociated);
            if is_gone {
                return None;
            }
            Some((cidr?.parse().ok()?, owned(vpc.vpc_id())))
        };
        let blocks: Result<Vec<_>> = describe!(
            self,
            Action::DescribeVpcs,
            Filter::everything(),
            self.ec2().describe_vpcs(),
            vpcs,
            convert
        );
        Ok(blocks?.into_iter().flatten().next())
    }

    /// Those that are enabled for the account.
    pub async fn regions(&self) -> Result<Vec<String>> {
        let answer = self
            .call(Action::DescribeRegions, || self.ec2().describe_regions().send())
            .await?;
        let enabled = answer
            .regions()
            .iter()
            .filter(|region| region.opt_in_status() != Some("not-opted-in"));
        Ok(enabled.filter_map(|region| region.region_name.clone()).collect())
    }

    pub async fn subnets(&self, filter: Filter) -> Result<Vec<Subnet>> {
        describe!(
            self,
            Action::DescribeSubnets,
            filter,
            self.ec2().describe_subnets().max_results(PAGE_SIZE),
            subnets,
            subnet
        )
    }

    /// The zones that offer each of the types.
    pub async fn offerings(&self, instance_types: &[String]) -> Result<Vec<Offering>> {
        let request = || {
            self.ec2()
                .describe_instance_type_offerings()
                .location_type(types::LocationType::AvailabilityZoneId)
                .max_results(PAGE_SIZE)
        };
        describe!(
            self,
            Action::DescribeInstanceTypeOfferings,
            Filter::new("instance-type", instance_types),
            request(),
            instance_type_offerings,
            offering
        )
    }

    pub async fn route_tables(&self, vpc_id: &str) -> Result<Vec<RouteTable>> {
        let request = || self.ec2().describe_route_tables().max_results(ROUTE_TABLE_PAGE_SIZE);
        describe!(
            self,
            Action::DescribeRouteTables,
            Filter::vpc(vpc_id),
            request(),
            route_tables,
            route_table
        )
    }

    /// Deleted endpoints stay listed for a while, and are left out.
    pub async fn vpc_endpoints(&self, filter: Filter) -> Result<Vec<Endpoint>> {
        let convert = |endpoint: &types::VpcEndpoint| {
            let is = |name| {
                endpoint
                    .state()
                    .is_some_and(|state| state.as_str().eq_ignore_ascii_case(name))
            };
            (!is("deleted")).then(|| Endpoint {
                deleting: is("deleting"),
                id: owned(endpoint.vpc_endpoint_id()),
                service: owned(endpoint.service_name()),
                requester_managed: endpoint.requester_managed() == Some(true),
                tags: tags(endpoint.tags()),
            })
        };
        let request = || self.ec2().describe_vpc_endpoints().max_results(PAGE_SIZE);
        let endpoints: Result<Vec<_>> = describe!(
            self,
            Action::DescribeVpcEndpoints,
            filter,
            request(),
            vpc_endpoints,
            convert
        );
        Ok(endpoints?.into_iter().flatten().collect())
    }

    pub async fn instance_connect_endpoints(&self, filter: Filter) -> Result<Vec<InstanceConnectEndpoint>> {
        let convert = |endpoint: &types::Ec2InstanceConnectEndpoint| InstanceConnectEndpoint {
            id: owned(endpoint.instance_connect_endpoint_id()),
            eni_ids: endpoint.network_interface_ids().to_vec(),
        };
        let request = || {
            self.ec2()
                .describe_instance_connect_endpoints()
                .max_results(INSTANCE_CONNECT_PAGE_SIZE)
        };
        describe!(
            self,
            Action::DescribeInstanceConnectEndpoints,
            filter,
            request(),
            instance_connect_endpoints,
            convert
        )
    }

    pub async fn endpoint_services(&self) -> Result<Vec<EndpointService>> {
        let request = || {
            self.ec2()
                .describe_vpc_endpoint_service_configurations()
                .max_results(PAGE_SIZE)
        };
        let convert = |service: &types::ServiceConfiguration| EndpointService {
            id: owned(service.service_id()),
            load_balancer_arns: [
                service.network_load_balancer_arns(),
                service.gateway_load_balancer_arns(),
            ]
            .concat(),
            tags: tags(service.tags()),
        };
        let live =
            |service: &&types::ServiceConfiguration| service.service_state() != Some(&types::ServiceState::Deleted);
        let send = |token| request().set_next_token(token).send();
        self.pages(Action::DescribeVpcEndpointServiceConfigurations, send, |page| {
            (
                page.service_configurations().iter().filter(live).map(convert).collect(),
                page.next_token,
            )
        })
        .await
    }
}

fn subnet(subnet: &types::Subnet) -> Subnet {
    let v6 = subnet
        .ipv6_cidr_block_association_set()
        .iter()
        .map(|block| block.ipv6_cidr_block());
    Subnet {
        id: owned(subnet.subnet_id()),
        vpc_id: owned(subnet.vpc_id()),
        account: owned(subnet.owner_id()),
        zone: owned(subnet.availability_zone()),
        zone_id: owned(subnet.availability_zone_id()),
        cidrs: [subnet.cidr_block()]
            .into_iter()
            .chain(v6)
            .filter_map(|cidr| cidr?.parse().ok())
            .collect(),
        on_outpost: subnet.outpost_arn().is_some_and(|arn| !arn.is_empty()),
        tags: tags(subnet.tags()),
    }
}

fn offering(offering: &types::InstanceTypeOffering) -> Offering {
    Offering {
        instance_type: owned(offering.instance_type().map(|name| name.as_str())),
        zone_id: owned(offering.location()),
    }
}

fn route_table(table: &types::RouteTable) -> RouteTable {
    let associations = || {
        table.associations().iter().filter(|association| {
            let state = association.association_state().and_then(|state| state.state());
            state.is_none_or(|state| matches!(state.as_str(), "associated" | "associating"))
        })
    };
    RouteTable {
        id: owned(table.route_table_id()),
        tags: tags(table.tags()),
        main: associations().any(|association| association.main() == Some(true)),
        subnet_ids: associations()
            .filter_map(|association| association.subnet_id.clone())
            .collect(),
        reaches_internet_gateway: table.routes().iter().any(|route| {
            route.gateway_id().is_some_and(|id| id.starts_with("igw-"))
                && route.state() != Some(&types::RouteState::Blackhole)
        }),
    }
}
