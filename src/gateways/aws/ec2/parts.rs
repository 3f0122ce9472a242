//! Gateways, peerings and network ACLs: the rest of what holds a VPC.

use aws_sdk_ec2::types;
use unmoor_core::base::action::Action;
use unmoor_core::base::error::Result;
use unmoor_core::base::tags::Tags;
use unmoor_core::kinds::vpc::{Part, PartKind};

use super::{Filter, describe, tags};
use crate::gateways::aws::{Aws, owned};

type Listed = Result<Vec<Option<Part>>>;

/// `None` for what is gone but still listed.
fn part(
    kind: PartKind,
    id: Option<&str>,
    vpc_id: Option<&str>,
    state: Option<&str>,
    tagged: &[types::Tag],
) -> Option<Part> {
    let gone = matches!(state, Some("deleted" | "failed" | "rejected" | "expired" | "detached"));
    let deleting = matches!(state, Some("deleting" | "detaching"));
    (!gone).then(|| Part {
        kind,
        id: owned(id),
        vpc_id: vpc_id.map(str::to_owned),
        deleting,
        tags: tags(tagged),
    })
}

impl Aws {
    /// One internet or NAT gateway.
    pub async fn gateway(&self, id: &str) -> Result<Option<Part>> {
        let listed = if id.starts_with("igw-") {
            self.internet_gateways(Filter::new("internet-gateway-id", [id])).await
        } else {
            self.nat_gateways(Filter::new("nat-gateway-id", [id])).await
        };
        Ok(listed?.into_iter().flatten().find(|part| part.id == id))
    }

    pub async fn parts(&self, kind: PartKind, vpc_id: &str) -> Result<Vec<Part>> {
        let listed = match kind {
            PartKind::InternetGateway => self.internet_gateways(Filter::new("attachment.vpc-id", [vpc_id])).await,
            PartKind::NatGateway => self.nat_gateways(Filter::vpc(vpc_id)).await,
            PartKind::EgressOnlyGateway => self.egress_only_gateways().await,
            PartKind::VpnGateway => self.vpn_gateways(vpc_id).await,
            PartKind::NetworkAcl => self.network_acls(vpc_id).await,
            PartKind::Peering => {
                let (requested, accepted) =
                    futures::try_join!(self.peerings("requester", vpc_id), self.peerings("accepter", vpc_id))?;
                Ok([requested, accepted].concat())
            }
        };
        let mut parts: Vec<_> = listed?
            .into_iter()
            .flatten()
            .filter(|part| part.vpc_id.as_deref() == Some(vpc_id))
            .collect();
        parts.sort_by(|a, b| a.id.cmp(&b.id));
        parts.dedup_by(|a, b| a.id == b.id);
        Ok(parts)
    }

    pub async fn all_nat_gateways(&self) -> Result<Vec<Part>> {
        let listed = self.nat_gateways(Filter::everything()).await?;
        Ok(listed.into_iter().flatten().collect())
    }

    async fn internet_gateways(&self, filter: Filter) -> Listed {
        let convert = |gateway: &types::InternetGateway| {
            let vpc_id = gateway.attachments().first().and_then(|attachment| attachment.vpc_id());
            part(
                PartKind::InternetGateway,
                gateway.internet_gateway_id(),
                vpc_id,
                None,
                gateway.tags(),
            )
        };
        describe!(
            self,
            Action::DescribeInternetGateways,
            filter,
            self.ec2().describe_internet_gateways(),
            internet_gateways,
            convert
        )
    }

    async fn nat_gateways(&self, filter: Filter) -> Listed {
        let filters = filter.batches().pop().flatten();
        let send = |token| {
            self.ec2()
                .describe_nat_gateways()
                .set_filter(filters.clone())
                .set_next_token(token)
                .send()
        };
        let convert = |gateway: &types::NatGateway| {
            part(
                PartKind::NatGateway,
                gateway.nat_gateway_id(),
                gateway.vpc_id(),
                gateway.state().map(|state| state.as_str()),
                gateway.tags(),
            )
        };
        self.pages(Action::DescribeNatGateways, send, |page| {
            (page.nat_gateways().iter().map(convert).collect(), page.next_token)
        })
        .await
    }

    /// By ID.
    pub async fn transit_gateway_attachment_tags(&self, vpc_id: &str) -> Result<Vec<(String, Tags)>> {
        let convert = |attachment: &types::TransitGatewayAttachment| {
            (
                owned(attachment.transit_gateway_attachment_id()),
                tags(attachment.tags()),
            )
        };
        describe!(
            self,
            Action::DescribeTransitGatewayAttachments,
            Filter::new("resource-id", [vpc_id]),
            self.ec2().describe_transit_gateway_attachments(),
            transit_gateway_attachments,
            convert
        )
    }

    async fn egress_only_gateways(&self) -> Listed {
        let send = |token| {
            self.ec2()
                .describe_egress_only_internet_gateways()
                .set_next_token(token)
                .send()
        };
        let convert = |gateway: &types::EgressOnlyInternetGateway| {
            let vpc_id = gateway.attachments().first().and_then(|attachment| attachment.vpc_id());
            part(
                PartKind::EgressOnlyGateway,
                gateway.egress_only_internet_gateway_id(),
                vpc_id,
                None,
                gateway.tags(),
            )
        };
        self.pages(Action::DescribeEgressOnlyInternetGateways, send, |page| {
            (
                page.egress_only_internet_gateways().iter().map(convert).collect(),
                page.next_token,
            )
        })
        .await
    }

    async fn vpn_gateways(&self, vpc_id: &str) -> Listed {
        let filters = Filter::new("attachment.vpc-id", [vpc_id]).batches().pop().flatten();
        let send = || self.ec2().describe_vpn_gateways().set_filters(filters.clone()).send();
        let convert = |gateway: &types::VpnGateway| {
            let attachment = gateway
                .vpc_attachments()
                .iter()
                .find(|attachment| attachment.vpc_id() == Some(vpc_id))?;
            part(
                PartKind::VpnGateway,
                gateway.vpn_gateway_id(),
                Some(vpc_id),
                attachment.state().map(|state| state.as_str()),
                gateway.tags(),
            )
        };
        Ok(self
            .call(Action::DescribeVpnGateways, send)
            .await?
            .vpn_gateways()
            .iter()
            .map(convert)
            .collect())
    }

    async fn network_acls(&self, vpc_id: &str) -> Listed {
        let convert = |acl: &types::NetworkAcl| {
            if acl.is_default() == Some(true) {
                return None;
            }
            part(
                PartKind::NetworkAcl,
                acl.network_acl_id(),
                acl.vpc_id(),
                None,
                acl.tags(),
            )
        };
        describe!(
            self,
            Action::DescribeNetworkAcls,
            Filter::vpc(vpc_id),
            self.ec2().describe_network_acls(),
            network_acls,
            convert
        )
    }

    async fn peerings(&self, side: &str, vpc_id: &str) -> Listed {
        let convert = |peering: &types::VpcPeeringConnection| {
            let mut ends = [peering.requester_vpc_info(), peering.accepter_vpc_info()]
                .into_iter()
                .filter_map(|end| end?.vpc_id());
            let state = peering
                .status()
                .and_then(|status| status.code())
                .map(|code| code.as_str());
            part(
                PartKind::Peering,
                peering.vpc_peering_connection_id(),
                ends.find(|end| *end == vpc_id),
                state,
                peering.tags(),
            )
        };
        let filter = Filter::new(&format!("{side}-vpc-info.vpc-id"), [vpc_id]);
        let request = self.ec2().describe_vpc_peering_connections();
        describe!(
            self,
            Action::DescribeVpcPeeringConnections,
            filter,
            request.clone(),
            vpc_peering_connections,
            convert
        )
    }
}
