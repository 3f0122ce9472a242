"""VPCs and what is routed or filtered in them."""

import ipaddress
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from rig.aws.behaviour import interfaces
from rig.aws.seed.base import SeedBase, Tags


@dataclass
class Network:
    vpc: str
    subnets: list[str]


class NetworkSeed(SeedBase):
    def vpc(self, cidr: str = "10.0.0.0/16", tags: Tags = None) -> str:
        return self.tag(self._client("ec2").create_vpc(CidrBlock=cidr)["Vpc"]["VpcId"], tags)

    def subnet(self, vpc: str, cidr: str, zone: str = "a", tags: Tags = None, **shown: Any) -> str:
        name = self._region().name + zone if len(zone) == 1 else zone
        made = self._client("ec2").create_subnet(VpcId=vpc, CidrBlock=cidr, AvailabilityZone=name)
        return self.show(self.tag(made["Subnet"]["SubnetId"], tags), **shown)

    def network(self, cidr: str = "10.0.0.0/16") -> Network:
        """A VPC whose last two quarters are subnets, in zones a and c. The first half is free."""
        vpc = self.vpc(cidr)
        quarters = list(ipaddress.ip_network(cidr).subnets(2))[2:]
        zones = zip(quarters, "ac", strict=True)
        return Network(vpc, [self.subnet(vpc, str(block), zone) for block, zone in zones])

    def internet_gateway(self, vpc: str) -> str:
        ec2 = self._client("ec2")
        gateway: str = ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"]
        ec2.attach_internet_gateway(InternetGatewayId=gateway, VpcId=vpc)
        return gateway

    def route_table(
        self, vpc: str, subnets: Iterable[str] = (), gateway: str | None = None, main: bool = False
    ) -> str:
        """A new table, or the main one, with a default route to an internet or NAT gateway."""
        ec2 = self._client("ec2")
        if main:
            wanted = {"vpc-id": vpc, "association.main": "true"}
            filters = [{"Name": name, "Values": [value]} for name, value in wanted.items()]
            table: str = ec2.describe_route_tables(Filters=filters)["RouteTables"][0][
                "RouteTableId"
            ]
        else:
            table = ec2.create_route_table(VpcId=vpc)["RouteTable"]["RouteTableId"]
        if gateway:
            target = {"NatGatewayId" if gateway.startswith("nat-") else "GatewayId": gateway}
            ec2.create_route(RouteTableId=table, DestinationCidrBlock="0.0.0.0/0", **target)
        for subnet in subnets:
            ec2.associate_route_table(RouteTableId=table, SubnetId=subnet)
        return table

    def peering(self, vpc: str, peer_vpc: str) -> str:
        ec2 = self._client("ec2")
        made = ec2.create_vpc_peering_connection(VpcId=vpc, PeerVpcId=peer_vpc)
        peering: str = made["VpcPeeringConnection"]["VpcPeeringConnectionId"]
        ec2.accept_vpc_peering_connection(VpcPeeringConnectionId=peering)
        return peering

    def nat_gateway(self, subnet: str) -> str:
        ec2 = self._client("ec2")
        address = ec2.allocate_address(Domain="vpc")["AllocationId"]
        made = ec2.create_nat_gateway(SubnetId=subnet, AllocationId=address)
        return str(made["NatGateway"]["NatGatewayId"])

    def endpoint(
        self,
        vpc: str,
        subnets: Iterable[str],
        service: str = "ecr.api",
        groups: Iterable[str] = (),
        tags: Tags = None,
        type: str = "Interface",
    ) -> str:
        """`service` is a whole name, or what follows the region in one."""
        prefix = "" if service.startswith("com.") else f"com.amazonaws.{self._region().name}."
        made = self._client("ec2").create_vpc_endpoint(
            VpcId=vpc,
            VpcEndpointType=type,
            ServiceName=prefix + service,
            SubnetIds=list(subnets),
            SecurityGroupIds=list(groups),
        )
        return self.tag(made["VpcEndpoint"]["VpcEndpointId"], tags)

    def transit_gateway_attachment(self, vpc: str, subnet: str, tags: Tags = None) -> str:
        """Its tags are not on its interface."""
        ec2 = self._client("ec2")
        made = ec2.create_transit_gateway_vpc_attachment(
            TransitGatewayId=ec2.create_transit_gateway()["TransitGateway"]["TransitGatewayId"],
            VpcId=vpc,
            SubnetIds=[subnet],
        )
        attachment: str = made["TransitGatewayVpcAttachment"]["TransitGatewayAttachmentId"]
        description = f"Network Interface for Transit Gateway Attachment {attachment}"
        kind = interfaces.Traits("transit_gateway", requester_managed=True, attached=True)
        with self._lock:
            interfaces.create(self._region(), subnet, description, kind)
        return self.tag(attachment, tags)

    def instance_connect_endpoint(self, subnet: str) -> str:
        made = self._client("ec2").create_instance_connect_endpoint(SubnetId=subnet)
        return str(made["InstanceConnectEndpoint"]["InstanceConnectEndpointId"])

    def security_group(
        self, vpc: str, name: str, description: str = "test", tags: Tags = None, **shown: Any
    ) -> str:
        ec2 = self._client("ec2")
        made = ec2.create_security_group(VpcId=vpc, GroupName=name, Description=description)
        return self.show(self.tag(made["GroupId"], tags), **shown)

    def allow(
        self,
        group: str,
        from_group: str,
        port: int = 443,
        egress: bool = False,
        description: str | None = None,
    ) -> None:
        """Gives `group` a rule that refers to `from_group`."""
        ec2 = self._client("ec2")
        pair = {"GroupId": from_group} | ({"Description": description} if description else {})
        rule = {"IpProtocol": "tcp", "FromPort": port, "ToPort": port, "UserIdGroupPairs": [pair]}
        add = (
            ec2.authorize_security_group_egress if egress else ec2.authorize_security_group_ingress
        )
        add(GroupId=group, IpPermissions=[rule])
