//! The strangers in a VPC.

use std::collections::BTreeMap;

use super::projection::owner_of;
use super::{Change, Fate, Region, Stranger, What};
use crate::eni_owner::{Owner, OwnerKind};
use crate::holds::{Holder, Holds};
use crate::kinds::eni::Eni;
use crate::kinds::load_balancer::LoadBalancer;
use crate::kinds::proof::{Maker, Proof};
use crate::kinds::security_group::SecurityGroup;
use crate::kinds::vpc::PartKind;
use crate::kinds::{Resource, ResourceKind};
use crate::snapshot::{Located, Network};
use crate::terraform::state::StateResource;

/// A stranger whose fate is still open.
pub(super) struct Suspect<'a> {
    pub what: What,
    /// Its own comes first, then those of its ENIs.
    pub ids: Vec<String>,
    pub proof: Option<Proof>,
    pub held: Vec<&'a StateResource>,
    pub goes_by_itself: bool,
}

impl Suspect<'_> {
    pub fn new(what: What, id: &str, proof: Option<Proof>) -> Self {
        Self {
            what,
            ids: vec![id.into()],
            proof,
            held: Vec::new(),
            goes_by_itself: false,
        }
    }
}

impl<'a> Region<'a, '_> {
    /// `network` is as the destroy leaves it, once the clusters are gone.
    pub(super) fn check_network(&mut self, network: &Network) {
        let holds = Holds::of(network);
        let stack = self.stack;
        for balancer in network.load_balancers.items() {
            if self.own_balancer(balancer).is_none() {
                let mut suspect = self.balancer(balancer, network);
                self.add_enis(&mut suspect, holds.enis_of(balancer), network);
                self.judge(suspect, Some(&network.id));
            }
        }
        for instance in network.instances.items() {
            let mut suspect = Suspect::new(What::Resource(ResourceKind::Instance), &instance.id, instance.proof());
            self.add_enis(&mut suspect, &holds.enis_on(&instance.id), network);
            self.judge(suspect, Some(&network.id));
        }
        for eni in network.enis.items() {
            let is_on_instance = eni
                .instance_id
                .as_deref()
                .is_some_and(|id| holds.instance(id).is_some());
            if !is_on_instance && holds.balancer_behind(eni).is_none() {
                let owner = owner_of(eni, network);
                let goes_by_itself = self.lingers(eni, &owner, network);
                let mut suspect = Suspect::new(What::EniOf(owner), &eni.id, None);
                suspect.goes_by_itself = goes_by_itself;
                suspect.held = self.held_by(eni, network);
                self.judge(suspect, Some(&network.id));
            }
        }
        for group in network.security_groups.items() {
            self.check_group(group, network, &holds);
        }
        if let Some(vpc) = stack.find(&network.id) {
            self.check_parts(vpc, network);
        }
        self.check_terraforms_own(network);
    }

    pub(super) fn judge(&mut self, mut suspect: Suspect, vpc_id: Option<&str>) {
        if suspect.held.is_empty() || self.hooks.has_gap {
            return;
        }
        suspect.held.sort_by(|a, b| a.address.cmp(&b.address));
        suspect.held.dedup_by(|a, b| a.address == b.address);
        let fate = if suspect.goes_by_itself {
            Fate::GoesByItself
        } else {
            self.fate(&suspect.ids, &suspect.held)
                .unwrap_or_else(|| self.fate_unswept(&suspect.ids, vpc_id))
        };
        self.forecast.add(Stranger {
            what: suspect.what,
            id: suspect.ids.swap_remove(0),
            proof: suspect.proof,
            holds: suspect.held.iter().map(|held| held.address.clone()).collect(),
            fate,
        });
    }

    pub(super) fn own_balancer(&self, balancer: &LoadBalancer) -> Option<&'a StateResource> {
        self.stack.named(&["aws_lb", "aws_alb", "aws_elb"], &balancer.id)
    }

    fn balancer(&self, balancer: &LoadBalancer, network: &Network) -> Suspect<'a> {
        let stack = self.stack;
        let what = What::Resource(Resource::from(balancer).kind);
        let mut suspect = Suspect::new(what, &balancer.id, balancer.proof());
        suspect.held = balancer.group_ids.iter().filter_map(|id| stack.find(id)).collect();
        suspect.goes_by_itself = !is_protected(balancer, network) && self.goes_with_object(suspect.proof.as_ref());
        suspect
    }

    fn add_enis(&self, suspect: &mut Suspect<'a>, enis: &[&Eni], network: &Network) {
        for eni in enis {
            // Terraform detaches its own ENI from a stranger's instance.
            if self.stack.find(&eni.id).is_none() {
                suspect.ids.push(eni.id.clone());
                suspect.held.extend(self.held_by(eni, network));
            }
        }
    }

    fn held_by(&self, eni: &Eni, network: &Network) -> Vec<&'a StateResource> {
        let stack = self.stack;
        let mut held: Vec<&StateResource> = eni.group_ids.iter().filter_map(|id| stack.find(id)).collect();
        held.extend(stack.find(&eni.subnet_id).or_else(|| stack.find(&network.id)));
        if !eni.public_addresses.is_empty() {
            for located in self
                .snapshot
                .subjects
                .values()
                .filter_map(|fact| fact.known()?.as_ref())
            {
                if let Located::Gateway(gateway) = located
                    && gateway.kind == PartKind::InternetGateway
                    && gateway.vpc_id.as_ref() == Some(&network.id)
                {
                    held.extend(stack.find(&gateway.id));
                }
            }
        }
        held
    }

    /// Whether the ENI's owner is gone or going. Another account's load balancer is not listed, and may well live.
    fn lingers(&self, eni: &Eni, owner: &Owner, network: &Network) -> bool {
        let Some(id) = owner.id.as_ref().filter(|_| eni.account == self.snapshot.account) else {
            return false;
        };
        match owner.kind {
            OwnerKind::Lambda => network.functions.known().and_then(|all| all.get(id)) == Some(&false),
            kind => kind.is_load_balancer() || network.being_deleted.contains(id),
        }
    }

    fn check_group(&mut self, group: &SecurityGroup, network: &Network, holds: &Holds) {
        let stack = self.stack;
        let mut referred_to: Vec<&StateResource> = Vec::new();
        for rule in group.references.iter().filter(|rule| rule.target != group.id) {
            referred_to.extend(stack.find(&rule.target).filter(|target| !target.frees_itself));
        }
        referred_to.sort_by(|a, b| a.address.cmp(&b.address));
        referred_to.dedup_by(|a, b| a.address == b.address);

        let own = stack.find(&group.id);
        if own.is_some() || group.name == "default" {
            // A rule goes with Terraform's group, unless that group waits for the one which the rule holds.
            for target in referred_to {
                if own.is_none_or(|own| target.goes_before(own)) {
                    self.add(What::Rule, &group.id, target, Fate::by_hand());
                }
            }
            return;
        }
        let mut suspect = Suspect::new(What::Resource(ResourceKind::SecurityGroup), &group.id, group.proof());
        suspect.goes_by_itself = self.goes_with_object(suspect.proof.as_ref())
            || (referred_to.is_empty() && self.goes_with_cluster(group, holds));
        suspect.held = referred_to;
        suspect.held.extend(stack.find(&network.id));
        self.judge(suspect, Some(&network.id));
    }

    /// EKS tries once to delete its own security group, so whatever holds that must have gone before the cluster.
    fn goes_with_cluster(&self, group: &SecurityGroup, holds: &Holds) -> bool {
        // An earlier cluster of the same name may have left a group too. The live one's is on its control plane.
        let is_of_control_plane = |eni: &Eni| {
            let owner = Owner::roughly(eni);
            let is_terraforms = owner.id.is_some_and(|name| self.stack.has_cluster(&name));
            owner.kind == OwnerKind::Eks && is_terraforms && !eni.detached && eni.group_ids.contains(&group.id)
        };
        let now = self.snapshot.network(&group.vpc_id).ok().flatten();
        let is_in_use = now.is_some_and(|network| network.enis.items().iter().any(is_of_control_plane));
        let is_by_eks = group.proof().is_some_and(|proof| proof.maker == Maker::Eks);
        let goes_first = |holder: &Holder| {
            let id = match holder {
                Holder::Eni(eni) => &eni.id,
                Holder::LoadBalancer(balancer) => &balancer.id,
                Holder::Rule(by, _) => &by.id,
                _ => return false,
            };
            let pre_destroys = &self.hooks.pre_destroys;
            pre_destroys.iter().any(|hook| hook.acts && hook.removed.contains(id))
        };
        is_by_eks && is_in_use && holds.on(&group.id).iter().all(goes_first)
    }

    /// No hook deletes any of these.
    fn check_parts(&mut self, vpc: &StateResource, network: &Network) {
        let contents = &network.contents;
        let mut parts: Vec<(What, &String, bool)> = Vec::new();
        for subnet in contents.subnets.items() {
            parts.push((What::Subnet, &subnet.id, false));
        }
        for table in contents.route_tables.items().iter().filter(|table| !table.main) {
            parts.push((What::RouteTable, &table.id, false));
        }
        // A firewall's endpoints go with it, and their ENIs name it.
        for endpoint in contents.endpoints.items() {
            if !endpoint.tags.has("Firewall") {
                parts.push((What::Endpoint, &endpoint.id, endpoint.deleting));
            }
        }
        for part in contents.parts.values().flat_map(|listing| listing.items()) {
            parts.push((What::Part(part.kind), &part.id, part.deleting));
        }
        for (what, id, is_deleting) in parts {
            if self.stack.find(id).is_none() {
                let fate = if is_deleting {
                    Fate::GoesByItself
                } else {
                    Fate::by_hand()
                };
                self.add(what, id, vpc, fate);
            }
        }
    }

    /// What the projection has left out, and is worth knowing all the same.
    fn check_terraforms_own(&mut self, network: &Network) {
        let (snapshot, projection) = (self.snapshot, self.projection);
        if let Ok(Some(now)) = snapshot.network(&network.id) {
            for balancer in now.load_balancers.items() {
                if let Some(own) = self.own_balancer(balancer).filter(|_| is_protected(balancer, now)) {
                    let fate = Fate::until(Change::TurnOffProtection);
                    self.add(What::DeletionProtection, &balancer.name, own, fate);
                }
            }
        }
        for (eni, owner, resource) in &projection.presumed {
            let held = self.held_by(eni, network);
            if eni.vpc_id == network.id && !held.is_empty() {
                self.forecast.add(Stranger {
                    what: What::EniOf(owner.clone()),
                    id: eni.id.clone(),
                    proof: None,
                    holds: held.iter().map(|held| held.address.clone()).collect(),
                    fate: Fate::PresumedTerraforms(resource.address.clone()),
                });
            }
        }
    }

    /// `peers` are the groups of each VPC that AWS says refers to the group.
    pub(super) fn check_peered_rules(&mut self, group: &StateResource, peers: &BTreeMap<String, Vec<SecurityGroup>>) {
        let stack = self.stack;
        for (vpc_id, groups) in peers {
            let rules = groups.iter().flat_map(|holder| &holder.references);
            let are_terraforms: Vec<bool> = rules
                .filter(|rule| rule.target == group.id)
                .map(|rule| stack.has_rule(rule) || stack.find(&rule.holder).is_some())
                .collect();
            // Another account's groups cannot be listed.
            if are_terraforms.is_empty() || are_terraforms.contains(&false) {
                self.add(What::Rule, vpc_id, group, Fate::by_hand());
            }
        }
    }
}

fn is_protected(balancer: &LoadBalancer, network: &Network) -> bool {
    let protected = network.protected.known();
    protected.is_some_and(|protected| protected.contains(&balancer.id))
}
