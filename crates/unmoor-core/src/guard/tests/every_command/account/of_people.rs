//! What people and Terraform make.

use std::collections::BTreeMap;

use super::{Account, SUBNET, none};
use crate::base::fact::Fact;
use crate::base::tags::Tags;
use crate::guard::tests::every_command::recipe::Piece;
use crate::kinds::eni::PublicAddress;
use crate::kinds::load_balancer::{EndpointService, Forwarder, VpcLink};
use crate::kinds::outside_vpc::instance_profiles::InstanceProfile;
use crate::kinds::security_group::Reference;
use crate::kinds::target_group::TargetState;
use crate::kinds::vpc::{Endpoint, Part, PartKind, RouteTable, Subnet};
use crate::scenes::scene::NODES_GROUP;
use crate::scenes::{HERE, items};
use crate::why::SubjectKind;

impl Account {
    /// It is named `edge-NUMBER`, and its ENI `eni-edge-NUMBER`. Returns its ARN.
    pub(super) fn add_balancer(&mut self, kind: &str, tags: Tags) -> String {
        let name = self.id("edge");
        let arn = self.scene.load_balancer(kind, &name, &[], &[]);
        self.scene.balancer(&arn).tags = tags;
        arn
    }

    /// It has a security group of its own, which a rule of another group lets in. Returns its ID.
    pub(super) fn add_admitted_instance(&mut self, tags: Tags, piece: &Piece) -> String {
        let (id, eni, group_name) = (self.id("i"), self.id("eni"), self.id("clients"));
        let group = self.scene.security_group(&group_name, "", &[]);
        let rule = Reference {
            holder: NODES_GROUP.into(),
            target: group.clone(),
            ..Reference::default()
        };
        items(&mut self.scene.network.security_groups)[0].references.push(rule);
        self.scene.instance(&id, &[]).tags = tags;
        let interface = self.scene.eni_on(&eni, &id);
        interface.interface_type = "interface".into();
        interface.group_ids = vec![group.clone()];

        self.note_terraforms(&id, "aws_instance", piece);
        self.note_dependent(&id, &eni, piece);
        self.truth.group_users.push((group, id.clone()));
        id
    }

    pub(super) fn add_server(&mut self, piece: &Piece) {
        let id = self.add_admitted_instance(piece.tags(), piece);
        let address = PublicAddress {
            ip: format!("203.0.113.{}", self.number),
            association_id: Some(self.id("eipassoc")),
            allocation_id: Some(self.id("eipalloc")),
        };
        items(&mut self.scene.network.enis)
            .last_mut()
            .unwrap()
            .public_addresses
            .push(address);
        self.truth.bystanders.push((SubjectKind::SecurityGroup, id));
    }

    /// It has deletion protection, a listener with a rule, and is the target of another target group.
    pub(super) fn add_alb_in_three_subnets(&mut self, piece: &Piece) {
        let arn = self.add_balancer("app", piece.tags());
        self.scene.balancer(&arn).subnet_ids = vec![SUBNET.into(), "subnet-bbbbbbbb".into(), "subnet-cccccccc".into()];
        self.scene.protect_from_deletion(&arn);

        let (behind, in_front) = (self.id("behind"), self.id("in-front"));
        let behind = self.scene.target_group(&behind, &[], &[arn.as_str()]);
        let forwarder = |is_rule| Forwarder {
            arn: format!("{arn}/{is_rule}"),
            port: Some(443),
            is_rule,
            target_group_arns: vec![behind.clone()],
        };
        let by_balancer = BTreeMap::from([(arn.clone(), vec![forwarder(false), forwarder(true)])]);
        self.forwarders.insert(behind, by_balancer);
        let in_front = self.scene.target_group(&in_front, &[], &[]);
        items(&mut self.scene.network.target_groups)
            .last_mut()
            .unwrap()
            .targets_balancer = true;
        self.scene.register(&in_front, &[(arn.as_str(), TargetState::Healthy)]);

        self.note_terraforms(&arn, "aws_lb", piece);
        self.note_dependent(&arn, &self.id("eni-edge"), piece);
        self.truth.bystanders.push((SubjectKind::Subnet, arn));
    }

    pub(super) fn add_endpoint_service(&mut self, piece: &Piece) {
        let id = self.id("vpce-svc");
        let arn = self.add_balancer("net", Tags::default());
        let service = EndpointService {
            id: id.clone(),
            load_balancer_arns: vec![arn.clone()],
            tags: piece.tags(),
        };
        items(&mut self.scene.network.endpoint_services).push(service);
        self.note_terraforms(&id, "aws_vpc_endpoint_service", piece);
        self.note_dependent(&id, &arn, piece);
    }

    pub(super) fn add_vpc_link(&mut self, piece: &Piece) {
        let id = self.id("link");
        let arn = self.add_balancer("net", Tags::default());
        let link = VpcLink {
            id: id.clone(),
            name: id.clone(),
            load_balancer_arns: vec![arn.clone()],
            tags: piece.tags(),
        };
        items(&mut self.scene.network.vpc_links).push(link);
        self.note_terraforms(&id, "aws_api_gateway_vpc_link", piece);
        self.note_dependent(&id, &arn, piece);
    }

    fn add_eni_of(&mut self, owner: &str, interface_type: &str, description: &str, piece: &Piece) {
        let eni = self.id("eni");
        self.scene.service_eni(&eni, description).interface_type = interface_type.into();
        self.note_dependent(owner, &eni, piece);
    }

    pub(super) fn add_endpoint(&mut self, piece: &Piece) {
        let id = self.id("vpce");
        let endpoint = Endpoint {
            id: id.clone(),
            tags: piece.tags(),
            ..Endpoint::default()
        };
        if let Fact::Known(endpoints) = &mut self.scene.network.endpoints {
            endpoints.vpc.push(endpoint.clone());
        }
        items(&mut self.scene.network.contents.endpoints).push(endpoint);
        self.note_terraforms(&id, "aws_vpc_endpoint", piece);
        self.add_eni_of(&id, "vpc_endpoint", &format!("VPC Endpoint Interface {id}"), piece);
    }

    pub(super) fn add_mount_target(&mut self, piece: &Piece) {
        let id = self.id("fsmt");
        self.note_if_listed(&id, piece);
        self.put_in_state(&id, "aws_efs_mount_target", &id, piece);
        self.add_eni_of(&id, "efs", &format!("EFS mount target for fs-0123abcd ({id})"), piece);
    }

    pub(super) fn add_subnet(&mut self, piece: &Piece) {
        let id = self.id("subnet");
        let subnet = Subnet {
            id: id.clone(),
            vpc_id: HERE.into(),
            cidrs: vec![format!("10.1.{}.0/24", self.number).parse().unwrap()],
            tags: piece.tags(),
            ..Subnet::default()
        };
        items(&mut self.scene.network.contents.subnets).push(subnet);
        self.note_terraforms(&id, "aws_subnet", piece);
    }

    pub(super) fn add_route_table(&mut self, piece: &Piece) {
        let id = self.id("rtb");
        let table = RouteTable {
            id: id.clone(),
            tags: piece.tags(),
            ..RouteTable::default()
        };
        items(&mut self.scene.network.contents.route_tables).push(table);
        self.note_terraforms(&id, "aws_route_table", piece);
    }

    pub(super) fn add_part(&mut self, kind: PartKind, piece: &Piece) {
        let (prefix, terraform_type) = match kind {
            PartKind::NatGateway => ("nat", "aws_nat_gateway"),
            PartKind::InternetGateway => ("igw", "aws_internet_gateway"),
            PartKind::EgressOnlyGateway => ("eigw", "aws_egress_only_internet_gateway"),
            PartKind::VpnGateway => ("vgw", "aws_vpn_gateway"),
            PartKind::Peering => ("pcx", "aws_vpc_peering_connection"),
            PartKind::NetworkAcl => ("acl", "aws_network_acl"),
        };
        let id = self.id(prefix);
        let part = Part {
            kind,
            id: id.clone(),
            vpc_id: Some(HERE.into()),
            deleting: false,
            tags: piece.tags(),
        };
        items(self.scene.network.contents.parts.entry(kind).or_insert_with(none)).push(part);
        self.note_terraforms(&id, terraform_type, piece);
        if kind == PartKind::NatGateway {
            self.add_eni_of(&id, "nat_gateway", &format!("Interface for NAT Gateway {id}"), piece);
        }
    }

    pub(super) fn add_profile(&mut self, piece: &Piece) {
        let name = self.id("profile");
        self.note_terraforms(&name, "aws_iam_instance_profile", piece);
        self.profiles.push(InstanceProfile {
            name,
            tags: Fact::Known(piece.tags()),
            ..InstanceProfile::default()
        });
    }
}
