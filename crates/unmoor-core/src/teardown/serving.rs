//! Whether a load balancer still carries traffic for someone else, such as a blue/green successor.

use std::net::IpAddr;

use super::Planner;
use super::reason::{Entry, Reason};
use crate::eni_owner::{Owner, OwnerKind};
use crate::guard::liveness::{Basis, Liveness};
use crate::kinds::cluster::Cluster;
use crate::kinds::eni::Eni;
use crate::kinds::instance::InstanceState;
use crate::kinds::load_balancer::LoadBalancer;
use crate::kinds::proof::Maker;
use crate::kinds::security_group::SecurityGroup;
use crate::kinds::target_group::{Target, TargetGroup, TargetState};
use crate::kinds::{Resource, ResourceKind};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Whose {
    TheClusters,
    /// It runs, and is not the cluster's.
    SomeoneElses,
    /// Not the cluster's, but stopped, detached, or beyond the VPC. Only its health says whether it serves.
    Outside,
    /// Nothing answers to it, so its health may be out of date.
    Unknown,
    /// A terminated instance or a Lambda function. It says nothing about a successor.
    Irrelevant,
}

struct Judged<'a> {
    id: &'a str,
    whose: Whose,
    healthy: bool,
    /// An address of the VPC passes to the next pod, and the health checks notice only later.
    reusable: bool,
    /// It is a node or a pod of another cluster.
    is_rivals: bool,
}

impl Judged<'_> {
    /// Whether the target says anything about whom the load balancer serves.
    fn is_evidence(&self) -> bool {
        match self.whose {
            Whose::Irrelevant => false,
            // An instance's ID is never reused, so an unknown one that fails its checks is simply gone.
            Whose::Unknown => self.reusable || self.healthy,
            Whose::TheClusters | Whose::SomeoneElses | Whose::Outside => true,
        }
    }
}

impl<'a> Planner<'a> {
    pub(super) fn refuse_if_serving_others(&mut self, resource: &Resource, pool: &str) {
        let targets = self.network.targets.known().and_then(|targets| targets.get(pool));
        let mut judged: Vec<Judged> = Vec::new();
        for target in targets.into_iter().flatten() {
            if !matches!(target.state, TargetState::Draining | TargetState::NotRegistered) {
                judged.push(self.judge(target));
            }
        }
        judged.retain(|target| target.is_evidence());

        // A target group without a healthy target sends traffic to all of them. So a successor's nodes may be serving
        // though they all fail their checks.
        let all_foreign = judged.iter().all(|target| target.whose == Whose::SomeoneElses);
        // A successor's first pod fails its checks while it starts, and the addresses of the dead pods stay registered.
        let has_own = judged.iter().any(|target| target.whose == Whose::TheClusters);
        let foreign: Vec<&Judged> = judged
            .iter()
            .filter(|target| {
                all_foreign
                    || (target.is_rivals && !has_own)
                    || (target.healthy && matches!(target.whose, Whose::SomeoneElses | Whose::Outside))
            })
            .collect();
        let unknown: Vec<&Judged> = judged
            .iter()
            .filter(|target| target.healthy && target.whose == Whose::Unknown)
            .collect();

        let ids = |targets: &[&Judged]| targets.iter().map(|target| target.id.to_owned()).collect();
        let entry = |reason| Entry::new(resource.kind, resource.id, reason);
        if !foreign.is_empty() {
            let healthy = foreign.iter().all(|target| target.healthy);
            let entry = entry(Reason::ServesOthers {
                pool: pool.into(),
                targets: ids(&foreign),
                healthy,
            });
            // A dead pod's address can pass to a neighbour's pod and still show as healthy, so an address gets time to
            // fail its checks. An instance ID cannot be mistaken that way.
            let may_settle = foreign.iter().all(|target| target.reusable);
            if may_settle {
                self.teardown.unsettled.push(entry)
            } else {
                self.teardown.refused.push(entry)
            }
        }
        if !unknown.is_empty() {
            self.teardown.unsettled.push(entry(Reason::ServesUnknown {
                pool: pool.into(),
                targets: ids(&unknown),
            }));
        }
    }

    fn judge(&mut self, target: &'a Target) -> Judged<'a> {
        let id = target.id.as_str();
        let address = id.parse::<IpAddr>().ok();
        let reusable = address.is_some_and(|ip| self.network.cidrs.iter().any(|block| block.contains(&ip)));
        let whose = match address {
            Some(address) => self.whose_address(address, reusable),
            None if id.contains(":lambda:") => Whose::Irrelevant,
            None if self.going.contains(id) && id.starts_with("arn:") => Whose::TheClusters,
            None if id.starts_with("arn:") => Whose::Outside,
            None => self.whose_instance(id),
        };
        let is_rivals = whose == Whose::SomeoneElses && self.is_rivals(target, address);
        Judged {
            id,
            is_rivals,
            whose,
            healthy: matches!(target.state, TargetState::Healthy | TargetState::Unchecked),
            reusable,
        }
    }

    fn is_rivals(&self, target: &Target, address: Option<IpAddr>) -> bool {
        let eni = address.and_then(|address| self.holds.eni_at(address));
        let node = self.holds.instance_behind(target);
        eni.is_some_and(|eni| self.scope.has_rival(&eni.tags) || self.guard.uses_rival_group(self.scope, eni))
            || node.is_some_and(|node| self.scope.has_rival(&node.tags))
    }

    fn whose_address(&mut self, address: IpAddr, in_vpc: bool) -> Whose {
        match self.holds.eni_at(address) {
            Some(eni) => self.whose_eni(eni),
            None if in_vpc => Whose::Unknown,
            None if self.scope.remote_networks.iter().any(|block| block.contains(&address)) => Whose::TheClusters,
            // EKS has the name in another VPC, whose pods a peering can make the targets.
            None if self.namesakes_elsewhere().next().is_some() => Whose::SomeoneElses,
            None => Whose::Outside,
        }
    }

    /// The cluster that EKS has under the name, if it is in another VPC.
    fn cluster_elsewhere(&self, name: &str) -> Option<&'a Cluster> {
        let cluster = self.guard.snapshot.cluster(name).ok().flatten()?;
        (!Liveness::in_eks(Some(cluster), Some(&self.network.id)).is_in_eks()).then_some(cluster)
    }

    fn namesakes_elsewhere(&self) -> impl Iterator<Item = &'a Cluster> {
        self.scope.names.iter().filter_map(|name| self.cluster_elsewhere(name))
    }

    /// EKS gives a name to one cluster at a time, so a dead predecessor made nothing after its namesake was created.
    /// No target shows that while the namesake's pods are scaled to zero.
    pub(super) fn refuse_if_namesakes(&mut self, balancer: &LoadBalancer) {
        let proof = balancer.proof();
        let Some(namesake) = proof
            .as_ref()
            .and_then(|proof| self.cluster_elsewhere(proof.cluster()?))
        else {
            return;
        };
        let is_newer = namesake.created.is_some() && balancer.created > namesake.created;
        let groups = self.holds.target_groups_of(&balancer.id);
        let needs_nodes_here =
            balancer.is_classic() || (!groups.is_empty() && !groups.iter().any(|group| group.has_ip_targets));
        if is_newer && !needs_nodes_here {
            let reason = Reason::NewerThanNamesake(namesake.name.clone());
            let entry = Entry::new(ResourceKind::LoadBalancer, &balancer.id, reason);
            self.teardown.refused.push(entry);
        }
    }

    /// A successor's target group is empty until its pods have started, or while they are scaled to zero.
    pub(super) fn refuse_if_live_clusters(&mut self, balancer: &Resource, group: &TargetGroup) {
        for cluster in self.scope.rivals(&group.tags) {
            if self.cluster_elsewhere(&cluster).is_some()
                || self.guard.census.liveness(&cluster, Basis::Given, self.guard.snapshot) != Ok(Liveness::Gone)
            {
                let reason = Reason::ForwardsToRival {
                    pool: group.arn.clone(),
                    cluster,
                };
                self.teardown
                    .refused
                    .push(Entry::new(balancer.kind, balancer.id, reason));
            }
        }
    }

    fn whose_instance(&mut self, id: &str) -> Whose {
        let Some(instance) = self.holds.instance(id) else {
            return Whose::Unknown;
        };
        self.vouching.insert(&instance.id);
        match instance.state {
            InstanceState::Terminated => Whose::Irrelevant,
            _ if self.scope.has_node(&instance.tags) => Whose::TheClusters,
            InstanceState::Running => Whose::SomeoneElses,
            InstanceState::Stopped | InstanceState::ShuttingDown => Whose::Outside,
        }
    }

    fn whose_eni(&mut self, eni: &'a Eni) -> Whose {
        self.vouching.insert(&eni.id);
        let foreign = if eni.detached {
            Whose::Outside
        } else {
            Whose::SomeoneElses
        };
        if eni.account != self.guard.snapshot.account || self.scope.has_rival(&eni.tags) {
            return foreign;
        }
        if let Some(instance) = &eni.instance_id {
            return self.whose_instance(instance);
        }
        let is_leaked = self.guard.abandonment(self.scope, eni).is_some();
        if self.scope.has_claim_on(&eni.tags) || is_leaked || self.is_own_fargate_pod(eni) {
            return Whose::TheClusters;
        }
        foreign
    }

    /// A Fargate pod's ENI has no tags, and its description is unconfirmed.
    fn is_own_fargate_pod(&self, eni: &Eni) -> bool {
        let scope = self.scope;
        if !scope.cluster_alive || !matches!(Owner::roughly(eni).kind, OwnerKind::Fargate | OwnerKind::Unknown) {
            return false;
        }
        let mut proofs = self.holds.groups_of(eni).into_iter().filter_map(SecurityGroup::proof);
        let has_cluster_group = proofs.any(|proof| proof.maker == Maker::Eks && proof.is_for(&scope.names));
        // A security group policy can replace that group.
        let mut clusters = scope
            .names
            .iter()
            .filter_map(|name| self.guard.snapshot.cluster_contents.get(name));
        let runs_on_fargate = clusters.any(|contents| !contents.fargate_profiles.items().is_empty());
        let no_other_candidate = !self.has_neighbour && !self.guard.uses_rival_group(self.scope, eni);
        has_cluster_group || (runs_on_fargate && no_other_candidate && !eni.detached)
    }
}
