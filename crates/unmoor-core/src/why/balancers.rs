//! Load balancers: what holds them, what they hold, and the objects behind them.

use std::collections::BTreeMap;

use super::context::Explainer;
use super::script::{Order, Step};
use super::subject::SubjectKind;
use super::tree::{About, Advice, Node, SweepAction, Topic};
use crate::base::fact::Fact;
use crate::eni_owner::Owner;
use crate::guard::Condition;
use crate::holds::Holder;
use crate::kinds::eni::Eni;
use crate::kinds::load_balancer::{EndpointService, Forwarder, LoadBalancer};
use crate::kinds::proof::Proof;
use crate::kinds::target_group::TargetGroup;
use crate::remedy::Remedy;
use crate::teardown::Lock;

impl Explainer<'_, '_> {
    pub(super) fn balancer_owner(&self, owner: &Owner, enis: &[&Eni]) -> Node {
        let about = About::Owner(owner.clone());
        match (self.network.load_balancers.gap(), self.holds.balancer_behind(enis[0])) {
            (Some(gap), _) => {
                let node = about
                    .advise(Advice::Delete)
                    .with([Topic::Maker.not_checked(gap.clone())]);
                node.with_steps(self.removal(owner, enis))
            }
            (None, None) => about.advise(Advice::OwnerDeleted(owner.kind)),
            (None, Some(balancer)) => match self.view.guard.subnets_to_keep(balancer) {
                Some(subnet_ids) => {
                    let move_out = self.judge(Remedy::SetSubnets {
                        arn: balancer.id.clone(),
                        subnet_ids,
                    });
                    about.advise(Advice::LeaveSubnet).change(Order::DeleteOwners, move_out)
                }
                None => self.doomed_balancer(about, balancer, Advice::DeleteOwner(owner.kind)),
            },
        }
    }

    pub(super) fn doomed_balancer(&self, about: About, balancer: &LoadBalancer, advice: Advice) -> Node {
        let deletion = self.judge(Remedy::DeleteLoadBalancer {
            id: balancer.id.clone(),
            unprotect: false,
        });
        // Whatever speaks against the deletion speaks against each step towards it.
        let condition = deletion.condition();
        let proof = balancer.proof();
        let serves_others = self.view.serving_others.contains(&balancer.id);
        let mut node = about.node();
        if !serves_others {
            node = node.with(self.locks(balancer));
        }
        if let Some(source) = self.live_source(proof.as_ref()) {
            return node.with([source]).only_if(condition.as_ref());
        }
        let (advice, steps) = if serves_others {
            let step = Step::change(Order::DeleteOwners, deletion).only_if(&Condition::NothingNeedsIt);
            (Advice::ServesOthers, vec![step])
        } else if let Some(sweep) = self.sweep_of(&balancer.id) {
            (Advice::Swept(SweepAction::Deleted), sweep)
        } else if proof.as_ref().is_some_and(|proof| self.source_is_gone(proof)) {
            (Advice::ObjectIsGone, vec![Step::change(Order::DeleteOwners, deletion)])
        } else {
            (advice, vec![Step::change(Order::DeleteOwners, deletion)])
        };
        let node = match &proof {
            Some(proof) => node.with([self.origin(proof).advise(advice)]),
            None => node.advise(advice),
        };
        node.with_steps(steps).only_if(condition.as_ref())
    }

    /// What makes AWS refuse to delete a load balancer.
    pub(super) fn locks(&self, balancer: &LoadBalancer) -> Vec<Node> {
        let network = self.network;
        let mut locks = Vec::new();
        if balancer.is_classic() {
            return locks;
        }
        locks.extend(Topic::DeletionProtection.gap(&network.protected));
        if network
            .protected
            .known()
            .is_some_and(|protected| protected.contains(&balancer.id))
        {
            let mut unprotect = self.judge(Remedy::UnprotectLoadBalancer(balancer.id.clone()));
            if self
                .context
                .address_of(SubjectKind::LoadBalancer.traits().types, &balancer.id)
                .is_some()
            {
                unprotect = unprotect.only_if(Some(&Condition::NotInConfiguration));
            }
            locks.push(
                About::DeletionProtection
                    .advise(Advice::TurnOff)
                    .change(Order::Unlock, unprotect),
            );
        }
        if balancer.can_back_endpoint_service() {
            locks.extend(self.endpoint_services(balancer));
        } else {
            locks.extend(self.target_groups_holding(balancer, None));
        }
        locks
            .into_iter()
            .map(|lock| self.unless_serving_others(lock, &balancer.id))
            .collect()
    }

    /// API Gateway makes an endpoint service for a link, possibly out of sight, and removes it with the link.
    fn endpoint_services(&self, balancer: &LoadBalancer) -> Vec<Node> {
        let network = self.network;
        let mut links = Vec::new();
        for link in network
            .vpc_links
            .items()
            .iter()
            .filter(|link| link.load_balancer_arns.contains(&balancer.id))
        {
            let about = About::VpcLink {
                id: link.id.clone(),
                name: link.name.clone(),
            };
            if let Some(node) = self
                .context
                .node_if_in_state(&about, &["aws_api_gateway_vpc_link"], &link.id)
            {
                links.push(node);
            } else {
                let deletion = self.judge(Remedy::DeleteVpcLink(link.id.clone()));
                links.push(about.advise(Advice::Delete).change(Order::Unlock, deletion));
            }
        }
        let mut nodes = Vec::from_iter(Topic::EndpointServices.gap(&network.endpoint_services));
        for holder in self.holds.on(&balancer.id) {
            let Holder::EndpointService(service) = holder else {
                continue;
            };
            if links.is_empty() {
                nodes.push(self.endpoint_service(service));
            } else {
                nodes.push(
                    About::EndpointService(service.id.clone())
                        .node()
                        .with(std::mem::take(&mut links)),
                );
            }
        }
        nodes
            .into_iter()
            .chain(links)
            .chain(Topic::VpcLinks.gap(&network.vpc_links))
            .collect()
    }

    fn endpoint_service(&self, service: &EndpointService) -> Node {
        let about = About::EndpointService(service.id.clone());
        if let Some(node) = self
            .context
            .node_if_in_state(&about, &["aws_vpc_endpoint_service"], &service.id)
        {
            return node;
        }
        about
            .advise(Advice::RejectAndDelete)
            .change(
                Order::Unlock,
                self.judge(Remedy::RejectEndpointConnections(service.id.clone())),
            )
            .change(
                Order::Unlock,
                self.judge(Remedy::DeleteEndpointService(service.id.clone())),
            )
    }

    /// An ALB, and its listener, cannot be deleted while it is another load balancer's target on that port.
    pub(super) fn target_groups_holding(&self, balancer: &LoadBalancer, listener: Option<i32>) -> Vec<Node> {
        let network = self.network;
        let mut nodes = Vec::from_iter(Topic::Targets.gap(&network.targets));
        for holder in self.holds.on(&balancer.id) {
            let Holder::TargetGroup(group) = holder else { continue };
            let port = network.target_port(&group.arn, &balancer.id);
            if port.zip(listener).is_some_and(|(port, listener)| port != listener) {
                continue;
            }
            nodes.push(self.holding_group(group, port, balancer));
        }
        nodes
    }

    fn holding_group(&self, group: &TargetGroup, port: Option<i32>, balancer: &LoadBalancer) -> Node {
        let balancers = group.load_balancer_arns.clone();
        let about = About::TargetOf {
            group: group.arn.clone(),
            balancers: balancers.clone(),
        };
        if let Some(node) = self
            .context
            .node_if_in_state(&about, SubjectKind::TargetGroup.traits().types, &group.arn)
        {
            return node;
        }
        if let Some(cause) = self.controllers_cause(group.proof(), &group.arn, SweepAction::Deleted) {
            return about.node().with([cause]);
        }
        let lock = Lock::TargetOf {
            group: group.arn.clone(),
            port,
            balancers,
        };
        about
            .advise(Advice::Deregister)
            .change(Order::Unlock, self.judge(lock.remedy(&balancer.id)))
    }

    /// A controller's resource goes with its live object, or with the sweep of its dead cluster.
    fn controllers_cause(&self, proof: Option<Proof>, id: &str, action: SweepAction) -> Option<Node> {
        let proof = proof?;
        self.live_source(Some(&proof)).or_else(|| {
            Some(
                self.origin(&proof)
                    .advise(Advice::Swept(action))
                    .with_steps(self.sweep_of(id)?),
            )
        })
    }

    pub(super) fn target_group(
        &self,
        group: &TargetGroup,
        forwarders: &Fact<BTreeMap<String, Vec<Forwarder>>>,
    ) -> Vec<Node> {
        Topic::Listeners.nodes(forwarders, |by_balancer| {
            let mut nodes = Vec::new();
            for (balancer_arn, all) in by_balancer {
                for forwarder in all
                    .iter()
                    .filter(|forwarder| forwarder.target_group_arns.contains(&group.arn))
                {
                    nodes.push(self.forwarder(forwarder, all, balancer_arn, group));
                }
            }
            nodes
        })
    }

    fn forwarder(&self, forwarder: &Forwarder, all: &[Forwarder], balancer_arn: &str, group: &TargetGroup) -> Node {
        let about = About::Forwarder {
            is_rule: forwarder.is_rule,
            port: forwarder.port,
            balancer: balancer_arn.into(),
        };
        let types = [
            "aws_lb_listener",
            "aws_alb_listener",
            "aws_lb_listener_rule",
            "aws_alb_listener_rule",
        ];
        if let Some(node) = self.context.node_if_in_state(&about, &types, &forwarder.arn) {
            return node;
        }
        let proof = self.holds.balancer(balancer_arn).and_then(LoadBalancer::proof);
        if let Some(cause) = self.controllers_cause(proof, balancer_arn, SweepAction::WithBalancer) {
            return about.node().with([cause]);
        }
        let arn = forwarder.arn.clone();
        let load_balancer = balancer_arn.to_owned();
        let node = about.advise(Advice::DeleteOrRepoint);
        let node = if forwarder.is_rule {
            node.change(
                Order::Unlock,
                self.judge(Remedy::DeleteListenerRule { arn, load_balancer }),
            )
        } else {
            node.change(
                Order::DeleteOwners,
                self.judge(Remedy::DeleteListener { arn, load_balancer }),
            )
        };
        let node = self.unless_serving_others(node, balancer_arn);
        // Deleting a listener takes its rules with it.
        let going = all
            .iter()
            .filter(|other| other.arn == forwarder.arn || (!forwarder.is_rule && other.port == forwarder.port));
        if going
            .flat_map(|other| &other.target_group_arns)
            .any(|arn| *arn != group.arn)
        {
            return node.only_if(Some(&Condition::ServesOtherGroups));
        }
        node
    }
}
