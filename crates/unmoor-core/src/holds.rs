//! What holds what in a VPC: the one relation behind the teardown's order and `why`'s trees.

use std::collections::HashMap;
use std::net::IpAddr;

use ipnet::IpNet;

use crate::kinds::eni::Eni;
use crate::kinds::instance::Instance;
use crate::kinds::load_balancer::{EndpointService, LoadBalancer, eni_description};
use crate::kinds::security_group::{Reference, SecurityGroup};
use crate::kinds::target_group::{Target, TargetGroup, TargetState};
use crate::snapshot::Network;

/// AWS refuses to delete a resource while it has one of these.
#[derive(Debug, Clone, Copy)]
pub enum Holder<'a> {
    /// Holds its subnet and its security groups, and is listed under its instance too.
    Eni(&'a Eni),
    /// Holds its target groups, and its security groups even before it has ENIs.
    LoadBalancer(&'a LoadBalancer),
    /// Holds the group that it refers to.
    Rule(&'a SecurityGroup, &'a Reference),
    /// Holds its load balancers.
    EndpointService(&'a EndpointService),
    /// Holds the ALB that is its target.
    TargetGroup(&'a TargetGroup),
}

/// The relation, and lookups that keep work on a large VPC linear.
#[derive(Default)]
pub struct Holds<'a> {
    holders: HashMap<&'a str, Vec<Holder<'a>>>,
    instances: HashMap<&'a str, &'a Instance>,
    groups: HashMap<&'a str, &'a SecurityGroup>,
    enis: HashMap<&'a str, &'a Eni>,
    balancers: HashMap<String, &'a LoadBalancer>,
    target_groups: HashMap<&'a str, Vec<&'a TargetGroup>>,
    target_groups_by_arn: HashMap<&'a str, &'a TargetGroup>,
    by_description: HashMap<&'a str, Vec<&'a Eni>>,
    addresses: HashMap<IpNet, &'a Eni>,
}

impl<'a> Holds<'a> {
    pub fn of(network: &'a Network) -> Self {
        let mut holds = Self::default();
        holds.instances.extend(
            network
                .instances
                .items()
                .iter()
                .map(|instance| (instance.id.as_str(), instance)),
        );
        for eni in network.enis.items() {
            holds.enis.insert(&eni.id, eni);
            holds
                .addresses
                .extend(eni.addresses.iter().map(|block| (block.trunc(), eni)));
            holds.add(
                eni.group_ids.iter().chain([&eni.subnet_id]).chain(&eni.instance_id),
                Holder::Eni(eni),
            );
            holds.by_description.entry(&eni.description).or_default().push(eni);
        }
        for balancer in network.load_balancers.items() {
            holds.balancers.insert(eni_description(&balancer.id), balancer);
            holds.add(&balancer.group_ids, Holder::LoadBalancer(balancer));
        }
        for group in network.target_groups.items() {
            holds.target_groups_by_arn.insert(&group.arn, group);
            holds.add_target_group(group, network);
        }
        for group in network.security_groups.items() {
            holds.groups.insert(&group.id, group);
            for reference in group.references.iter().filter(|reference| reference.target != group.id) {
                holds.add([&reference.target], Holder::Rule(group, reference));
            }
        }
        for service in network.endpoint_services.items() {
            holds.add(&service.load_balancer_arns, Holder::EndpointService(service));
        }
        holds
    }

    fn add(&mut self, held: impl IntoIterator<Item = &'a String>, holder: Holder<'a>) {
        for id in held {
            self.holders.entry(id).or_default().push(holder);
        }
    }

    fn add_target_group(&mut self, group: &'a TargetGroup, network: &'a Network) {
        for arn in &group.load_balancer_arns {
            self.target_groups.entry(arn).or_default().push(group);
            if let Some(balancer) = self.balancer(arn) {
                self.add([&group.arn], Holder::LoadBalancer(balancer));
            }
        }
        let targets = network.targets.known().and_then(|targets| targets.get(&group.arn));
        for target in targets.into_iter().flatten() {
            if target.id.contains(":loadbalancer/") && target.state != TargetState::NotRegistered {
                self.add([&target.id], Holder::TargetGroup(group));
            }
        }
    }

    pub fn on(&self, id: &str) -> &[Holder<'a>] {
        self.holders.get(id).map_or(&[], Vec::as_slice)
    }

    pub fn enis_on(&self, id: &str) -> Vec<&'a Eni> {
        self.on(id)
            .iter()
            .filter_map(|holder| {
                if let Holder::Eni(eni) = holder {
                    Some(*eni)
                } else {
                    None
                }
            })
            .collect()
    }

    pub fn balancers_on(&self, id: &str) -> Vec<&'a LoadBalancer> {
        let holders = self.on(id).iter();
        holders
            .filter_map(|holder| {
                if let Holder::LoadBalancer(balancer) = holder {
                    Some(*balancer)
                } else {
                    None
                }
            })
            .collect()
    }

    pub fn rules_on(&self, id: &str) -> Vec<(&'a SecurityGroup, &'a Reference)> {
        let holders = self.on(id).iter();
        holders
            .filter_map(|holder| {
                if let Holder::Rule(by, rule) = holder {
                    Some((*by, *rule))
                } else {
                    None
                }
            })
            .collect()
    }

    pub fn instance(&self, id: &str) -> Option<&'a Instance> {
        self.instances.get(id).copied()
    }

    pub fn group(&self, id: &str) -> Option<&'a SecurityGroup> {
        self.groups.get(id).copied()
    }

    pub fn target_group(&self, arn: &str) -> Option<&'a TargetGroup> {
        self.target_groups_by_arn.get(arn).copied()
    }

    pub fn eni(&self, id: &str) -> Option<&'a Eni> {
        self.enis.get(id).copied()
    }

    pub fn balancer(&self, id: &str) -> Option<&'a LoadBalancer> {
        self.balancers.get(&eni_description(id)).copied()
    }

    pub fn balancer_behind(&self, eni: &Eni) -> Option<&'a LoadBalancer> {
        self.balancers.get(&eni.description).copied()
    }

    pub fn enis_of(&self, balancer: &LoadBalancer) -> &[&'a Eni] {
        self.by_description
            .get(eni_description(&balancer.id).as_str())
            .map_or(&[], Vec::as_slice)
    }

    pub fn groups_of(&self, eni: &Eni) -> Vec<&'a SecurityGroup> {
        eni.group_ids
            .iter()
            .filter_map(|id| self.groups.get(id.as_str()).copied())
            .collect()
    }

    pub fn target_groups_of(&self, balancer_arn: &str) -> &[&'a TargetGroup] {
        self.target_groups.get(balancer_arn).map_or(&[], Vec::as_slice)
    }

    /// The ENI that has the address, or a delegated prefix around it.
    pub fn eni_at(&self, address: IpAddr) -> Option<&'a Eni> {
        let mut blocks = std::iter::successors(Some(IpNet::from(address)), IpNet::supernet);
        blocks.find_map(|block| self.addresses.get(&block).copied())
    }

    /// The instance that the target is, or that has its address.
    pub fn instance_behind(&self, target: &Target) -> Option<&'a Instance> {
        match target.id.parse() {
            Ok(address) => self.instance(self.eni_at(address)?.instance_id.as_ref()?),
            Err(_) => self.instance(&target.id),
        }
    }
}
