//! What holds a VPC, a subnet, an address range, an ENI or an internet gateway.

use ipnet::IpNet;

use super::context::Explainer;
use super::owners::Blocked;
use super::script::Order;
use super::subject::SubjectKind;
use super::tree::{About, Advice, Node, Pace, Topic};
use crate::eni_owner::{self, Owner, OwnerKind};
use crate::guard::{Condition, Ground, Ruling};
use crate::kinds::eni::Eni;
use crate::kinds::vpc::{Endpoint, Part, PartKind, RouteTable, Subnet};
use crate::remedy::{EniPlace, Remedy};

fn terraform_types(kind: PartKind) -> &'static [&'static str] {
    match kind {
        PartKind::InternetGateway => &["aws_internet_gateway"],
        PartKind::VpnGateway => &["aws_vpn_gateway"],
        PartKind::EgressOnlyGateway => &["aws_egress_only_internet_gateway"],
        PartKind::NatGateway => &["aws_nat_gateway"],
        PartKind::Peering => &["aws_vpc_peering_connection", "aws_vpc_peering_connection_accepter"],
        PartKind::NetworkAcl => &["aws_network_acl"],
    }
}

impl Explainer<'_, '_> {
    pub(super) fn subnet(&self, id: &str) -> Vec<Node> {
        let owners = self.enis(&self.holds.enis_on(id), Blocked::Subnet);
        Topic::Enis.gap(&self.network.enis).into_iter().chain(owners).collect()
    }

    pub(super) fn eni(&self, eni: &Eni) -> Vec<Node> {
        if eni.detached && !eni.is_service_managed() {
            return vec![About::IsDetached.advise(Advice::CanBeDeleted)];
        }
        self.enis(&[eni], Blocked::Other)
            .into_iter()
            .flat_map(|group| group.children)
            .collect()
    }

    /// Public addresses keep an internet gateway attached.
    pub(super) fn public_addresses(&self) -> Vec<Node> {
        let enis = &self.network.enis;
        let public = enis.items().iter().filter(|eni| !eni.public_addresses.is_empty());
        let mut nodes = Vec::from_iter(Topic::PublicAddresses.gap(enis));
        for (_, enis) in eni_owner::by_owner(public, &Default::default()) {
            let addresses = enis
                .iter()
                .flat_map(|eni| &eni.public_addresses)
                .map(|address| address.ip.clone());
            let about = About::PublicAddresses(addresses.collect());
            nodes.push(about.node().with(self.address_holder(&enis, None)));
        }
        nodes
    }

    pub(super) fn holder_of_address(&self, eni: &Eni, allocation_id: &str) -> Vec<Node> {
        self.address_holder(&[eni], Some(allocation_id))
    }

    /// A service keeps its addresses until it is deleted. An instance can give one up and live on.
    fn address_holder(&self, enis: &[&Eni], only: Option<&str>) -> Vec<Node> {
        if enis
            .iter()
            .any(|eni| eni.requester_managed || eni.interface_type != "interface")
        {
            return self.enis(enis, Blocked::Other);
        }
        let owner = Owner::roughly(enis[0]);
        let about = About::OwnerWithEnis(owner.clone(), enis.iter().map(|eni| eni.id.clone()).collect());
        let instance_id = enis[0].instance_id.as_deref();
        if let Some(node) = instance_id.and_then(|id| self.context.node_if_in_state(&about, &["aws_instance"], id)) {
            return vec![node];
        }
        let mut node = about.advise(Advice::TakeAddressOff);
        for eni in enis {
            for address in &eni.public_addresses {
                if only.is_none() || address.allocation_id.as_deref() == only {
                    let removal = Remedy::RemovePublicAddress {
                        eni: eni.id.clone(),
                        association: address.association_id.clone(),
                    };
                    node = node.change(Order::ReleaseAddresses, self.judge(removal));
                }
            }
        }
        vec![node]
    }

    pub(super) fn subnets_within(&self, block: &IpNet, subnets: &[Subnet]) -> Vec<Node> {
        let condition = self.condition_for_parts(subnets);
        let mut nodes = Vec::new();
        for subnet in subnets
            .iter()
            .filter(|subnet| subnet.cidrs.iter().any(|cidr| block.contains(cidr)))
        {
            nodes.push(
                self.doomed_subnet(subnet, Blocked::Subnet, condition.as_ref())
                    .await_enis(EniPlace::Subnet(subnet.id.clone())),
            );
        }
        nodes
    }

    pub(super) fn vpc(&self) -> Vec<Node> {
        let network = self.network;
        let contents = &network.contents;
        let condition = self.condition_for_parts(contents.subnets.items());
        let condition = condition.as_ref();
        let all_enis: Vec<&Eni> = network.enis.items().iter().collect();
        let mut nodes = Topic::Subnets.nodes(&contents.subnets, |subnets| {
            let mut subnets: Vec<&Subnet> = subnets.iter().collect();
            subnets.sort_by_key(|subnet| subnet.cidrs.first());
            subnets
                .into_iter()
                .map(|subnet| self.doomed_subnet(subnet, Blocked::Vpc, condition))
                .collect()
        });
        if contents.subnets.known().is_none() {
            nodes.extend(Topic::Enis.gap(&network.enis));
            nodes.extend(self.enis(&all_enis, Blocked::Vpc));
        }

        nodes.extend(Topic::SecurityGroups.nodes(&network.security_groups, |groups| {
            let mut own: Vec<_> = groups.iter().filter(|group| group.name != "default").collect();
            own.sort_by_key(|group| &group.name);
            own.into_iter().map(|group| self.doomed_group(group)).collect()
        }));
        nodes.extend(Topic::Endpoints.nodes(&contents.endpoints, |endpoints| {
            let own = endpoints.iter().filter(|endpoint| !endpoint.tags.has("Firewall"));
            own.map(|endpoint| self.doomed_endpoint(endpoint)).collect()
        }));
        for (kind, parts) in &contents.parts {
            nodes.extend(Topic::Parts(*kind).nodes(parts, |parts| {
                parts.iter().map(|part| self.doomed_part(part, condition)).collect()
            }));
        }
        nodes.extend(Topic::RouteTables.nodes(&contents.route_tables, |tables| {
            tables
                .iter()
                .filter(|table| !table.main)
                .map(|table| self.doomed_table(table, condition))
                .collect()
        }));
        nodes
    }

    /// The network's own parts are nearly always Terraform's, so only the network's state can show that one is not.
    pub(super) fn condition_for_parts(&self, subnets: &[Subnet]) -> Option<Condition> {
        if self.context.question.state.is_none() {
            return Some(Condition::NotTerraforms);
        }
        let manages = |kind: SubjectKind, id: &str| self.context.address_of(kind.traits().types, id).is_some();
        let is_networks_state = manages(SubjectKind::Vpc, &self.network.id)
            || subnets.iter().any(|subnet| manages(SubjectKind::Subnet, &subnet.id));
        (!is_networks_state).then_some(Condition::InNoOtherState)
    }

    /// A part's tags for clusters, `shared` among them, say less than whether Terraform manages it.
    fn judge_part(&self, remedy: Remedy, condition: Option<&Condition>) -> Ruling {
        let ruling = self.judge(remedy);
        let is_kept = ruling
            .objection()
            .is_some_and(|objection| matches!(objection.ground, Ground::KeepTag | Ground::Kept));
        match condition {
            Some(condition) if !is_kept => Ruling::OnlyIf(ruling.remedy().clone(), condition.clone()),
            _ => ruling,
        }
    }

    fn doomed_subnet(&self, subnet: &Subnet, blocked: Blocked, condition: Option<&Condition>) -> Node {
        let about = About::Subnet {
            id: subnet.id.clone(),
            zone: subnet.zone.clone(),
        };
        let in_state = self
            .context
            .node_if_in_state(&about, &["aws_subnet", "aws_default_subnet"], &subnet.id);
        let node = in_state.unwrap_or_else(|| {
            let deletion = self.judge_part(Remedy::DeleteSubnet(subnet.id.clone()), condition);
            about.advise(Advice::Delete).change(Order::DeleteParts, deletion)
        });
        let holders = self.enis(&self.holds.enis_on(&subnet.id), blocked);
        node.with(Topic::Enis.gap(&self.network.enis)).with(holders)
    }

    fn doomed_endpoint(&self, endpoint: &Endpoint) -> Node {
        let Endpoint {
            id, service, deleting, ..
        } = endpoint;
        let about = About::Endpoint {
            id: id.clone(),
            service: service.clone(),
        };
        if *deleting {
            return about.advise(Advice::BeingDeleted(Pace::Minutes));
        }
        if OwnerKind::of_endpoint(endpoint) == OwnerKind::ServiceEndpoint {
            return about.advise(Advice::DeleteOwner(OwnerKind::ServiceEndpoint));
        }
        self.context
            .node_if_in_state(&about, &["aws_vpc_endpoint"], id)
            .unwrap_or_else(|| {
                about
                    .advise(Advice::Delete)
                    .change(Order::DeleteOwners, self.judge(Remedy::DeleteEndpoint(id.clone())))
            })
    }

    fn doomed_table(&self, RouteTable { id, .. }: &RouteTable, condition: Option<&Condition>) -> Node {
        let about = About::RouteTable(id.clone());
        if let Some(node) = self.context.node_if_in_state(&about, &["aws_route_table"], id) {
            return node;
        }
        let deletion = self.judge_part(Remedy::DeleteRouteTable(id.clone()), condition);
        about.advise(Advice::Delete).change(Order::DeleteLast, deletion)
    }

    fn doomed_part(&self, part: &Part, condition: Option<&Condition>) -> Node {
        let (kind, id) = (part.kind, &part.id);
        let about = About::Part(kind, id.clone());
        if part.deleting {
            return about.advise(Advice::BeingDeleted(Pace::Minutes));
        }
        if let Some(node) = self.context.node_if_in_state(&about, terraform_types(kind), id) {
            return node;
        }
        let mut node = about.advise(Advice::Delete);
        if matches!(kind, PartKind::InternetGateway | PartKind::VpnGateway) {
            let detachment = Remedy::DetachPart {
                kind,
                id: id.clone(),
                vpc_id: self.network.id.clone(),
            };
            node = node.change(Order::Detach, self.judge_part(detachment, condition));
        }
        let order = match kind {
            PartKind::NatGateway => Order::DeleteOwners,
            PartKind::NetworkAcl => Order::DeleteLast,
            _ => Order::DeleteParts,
        };
        let deletion = Remedy::DeletePart { kind, id: id.clone() };
        node = node.change(order, self.judge_part(deletion, condition));
        let addresses = self.network.enis.items().iter().flat_map(|eni| &eni.public_addresses);
        let addresses: Vec<String> = addresses.map(|address| address.ip.clone()).collect();
        if kind == PartKind::InternetGateway && !addresses.is_empty() {
            return node.with([About::PublicAddresses(addresses).advise(Advice::GoesWithEni)]);
        }
        node
    }
}
