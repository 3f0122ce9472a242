//! Network interfaces, and the instances behind them.

use std::net::IpAddr;

use aws_sdk_ec2::types;
use ipnet::IpNet;
use unmoor_core::base::action::Action;
use unmoor_core::base::error::Result;
use unmoor_core::kinds::eni::{Eni, PublicAddress};
use unmoor_core::kinds::instance::{Instance, InstanceState};

use super::{Filter, PAGE_SIZE, describe, tags};
use crate::gateways::aws::{Aws, created, owned};

// Newer accounts hide the ENIs and instances of managed workloads unless a listing asks for them.
impl Aws {
    pub async fn enis(&self, filter: Filter) -> Result<Vec<Eni>> {
        let request = || {
            self.ec2()
                .describe_network_interfaces()
                .include_managed_resources(true)
                .max_results(PAGE_SIZE)
        };
        describe!(
            self,
            Action::DescribeNetworkInterfaces,
            filter,
            request(),
            network_interfaces,
            eni
        )
    }

    pub async fn instances(&self, filter: Filter) -> Result<Vec<Instance>> {
        let request = || {
            self.ec2()
                .describe_instances()
                .include_managed_resources(true)
                .max_results(PAGE_SIZE)
        };
        let convert = |reservation: &types::Reservation| reservation.instances().iter().map(instance).collect();
        let reservations: Result<Vec<Vec<Instance>>> = describe!(
            self,
            Action::DescribeInstances,
            filter,
            request(),
            reservations,
            convert
        );
        Ok(reservations?.into_iter().flatten().collect())
    }

    /// The ID of the ENI that an Elastic IP is associated with; `None` if the address does not exist.
    pub async fn address_user(&self, allocation_id: &str) -> Result<Option<Option<String>>> {
        let filters = Filter::new("allocation-id", [allocation_id]).batches().pop().flatten();
        let send = || self.ec2().describe_addresses().set_filters(filters.clone()).send();
        let addresses = self
            .call(Action::DescribeAddresses, send)
            .await?
            .addresses
            .unwrap_or_default();
        Ok(addresses
            .into_iter()
            .next()
            .map(|address| address.network_interface_id.filter(|id| !id.is_empty())))
    }
}

fn is_managed(operator: Option<&types::OperatorResponse>) -> bool {
    operator.is_some_and(|operator| operator.managed() == Some(true))
}

fn eni(eni: &types::NetworkInterface) -> Eni {
    let attachment = eni
        .attachment()
        .filter(|attachment| attachment.status() != Some(&types::AttachmentStatus::Detached));
    let instance_id = attachment
        .and_then(|attachment| attachment.instance_id.clone())
        .filter(|id| !id.is_empty());
    let private = eni
        .private_ip_addresses()
        .iter()
        .map(|address| address.private_ip_address());
    let v6 = eni.ipv6_addresses().iter().map(|address| address.ipv6_address());
    let addresses = private
        .chain(v6)
        .chain([eni.private_ip_address()])
        .filter_map(|ip| ip?.parse::<IpAddr>().ok());
    let prefixes = (eni.ipv4_prefixes().iter().map(|prefix| prefix.ipv4_prefix()))
        .chain(eni.ipv6_prefixes().iter().map(|prefix| prefix.ipv6_prefix()))
        .filter_map(|prefix| prefix?.parse().ok());
    let mut public_addresses: Vec<PublicAddress> =
        (eni.private_ip_addresses().iter().map(|address| address.association()))
            .chain([eni.association()])
            .filter_map(|link| {
                let types::NetworkInterfaceAssociation {
                    public_ip,
                    association_id,
                    allocation_id,
                    ..
                } = link?.clone();
                Some(PublicAddress {
                    ip: public_ip?,
                    association_id,
                    allocation_id,
                })
            })
            .collect();
    public_addresses.sort_by(|a, b| a.ip.cmp(&b.ip));
    public_addresses.dedup_by(|a, b| a.ip == b.ip);
    Eni {
        id: owned(eni.network_interface_id()),
        vpc_id: owned(eni.vpc_id()),
        subnet_id: owned(eni.subnet_id()),
        account: owned(eni.owner_id()),
        // The SDK's enum lacks some types and misspells one.
        interface_type: owned(eni.interface_type().map(|kind| kind.as_str())),
        description: owned(eni.description()),
        requester: owned(eni.requester_id()),
        requester_managed: eni.requester_managed() == Some(true),
        operator_managed: is_managed(eni.operator()),
        detached: eni.status() == Some(&types::NetworkInterfaceStatus::Available) && attachment.is_none(),
        outlives_instance: instance_id.is_some()
            && attachment.is_some_and(|link| link.delete_on_termination() == Some(false)),
        instance_id,
        group_ids: eni.groups().iter().filter_map(|group| group.group_id.clone()).collect(),
        addresses: addresses.map(IpNet::from).chain(prefixes).collect(),
        public_addresses,
        tags: tags(eni.tag_set()),
    }
}

fn instance(instance: &types::Instance) -> Instance {
    Instance {
        id: owned(instance.instance_id()),
        vpc_id: owned(instance.vpc_id()),
        zone: owned(instance.placement().and_then(|placement| placement.availability_zone())),
        state: match instance
            .state()
            .and_then(|state| state.name())
            .map(|name| name.as_str())
        {
            Some("terminated") => InstanceState::Terminated,
            Some("shutting-down") => InstanceState::ShuttingDown,
            Some("stopping" | "stopped") => InstanceState::Stopped,
            _ => InstanceState::Running,
        },
        instance_type: owned(instance.instance_type().map(|kind| kind.as_str())),
        spot: instance.instance_lifecycle() == Some(&types::InstanceLifecycleType::Spot),
        profile_arn: instance.iam_instance_profile().and_then(|profile| profile.arn.clone()),
        created: created(instance.launch_time()),
        operator_managed: is_managed(instance.operator()),
        tags: tags(instance.tags()),
    }
}
