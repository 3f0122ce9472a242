//! Load balancers and target groups.

use std::collections::BTreeSet;

use super::{Entry, Lock, Planner, Reason, Spared, Step};
use crate::decisions::ownership::{self, Maker, Source};
use crate::model::{
    balancing::{LoadBalancer, TargetGroup},
    holds::Holder,
    kube::ObjectKind,
    resource::Resource,
};

impl<'a> Planner<'a> {
    pub(super) fn load_balancers(&mut self) {
        for balancer in self.network.load_balancers.items() {
            let resource = Resource::from(balancer);
            match self.admit(&resource, ownership::of_balancing(&balancer.tags)) {
                Some(proof) => {
                    let step = Step::DeleteLoadBalancer { unprotect: self.is_protected(balancer) };
                    self.delete(&resource, proof, step).rests_on = self.pools_of(balancer);
                }
                None if self.scope.newcomers.contains(&balancer.id) => {}
                // A controller can find a load balancer by name, whatever its tags now say.
                None => {
                    let dns_name = Some(balancer.dns_name.clone());
                    self.teardown.spared.push(Spared { id: balancer.id.clone(), source: None, dns_name });
                }
            }
        }
        for balancer in &self.network.distant {
            if self.scope.keep.covers_balancer(balancer) || self.must_outlive(&balancer.into()) {
                self.spare_object_of(balancer, &balancer.id);
            }
        }
    }

    /// The load balancer's own ID, which is a pool if it is Classic, and its target groups'.
    pub(super) fn pools_of(&self, balancer: &LoadBalancer) -> Vec<String> {
        let groups = self.holds.target_groups_of(&balancer.id).iter().map(|group| &group.arn);
        groups.chain([&balancer.id]).cloned().collect()
    }

    /// A group's load balancer is tagged with the group's name alone. Only the API server knows its members.
    pub(super) fn unplaced_keeps(&mut self) {
        let is_groups = |source: &Source| source.kind == ObjectKind::Ingress && !source.path.contains('/');
        let of_groups = self.network.load_balancers.items().iter().filter(|balancer| {
            self.scope.proof_of(balancer).and_then(|proof| proof.source).is_some_and(|source| is_groups(&source))
        });
        let of_groups: Vec<&LoadBalancer> = of_groups.collect();
        let has_api = self.snapshot.interiors.values().any(|interior| interior.objects_of(ObjectKind::Ingress).is_ok());
        if has_api || of_groups.is_empty() || of_groups.iter().any(|one| self.is_kept(&(*one).into())) {
            return;
        }
        let is_object = |entry: &&String| !entry.contains(':') && entry.matches('/').count() == 1;
        let Some(entry) = self.scope.keep.idle(self.network, []).into_iter().find(is_object) else { return };
        for balancer in of_groups.into_iter().filter(|one| self.going.contains(&one.id)) {
            let reason = Reason::MayServeKept(entry.clone());
            self.teardown.refused.push(Entry::new(Resource::from(balancer).kind, &balancer.id, reason));
        }
    }

    fn is_protected(&self, balancer: &LoadBalancer) -> bool {
        self.network.protected.known().is_some_and(|protected| protected.contains(&balancer.id))
    }

    pub(super) fn target_groups(&mut self) {
        for group in self.network.target_groups.items() {
            let resource = Resource::from(group);
            let balancers = self.holds.balancers_on(&group.arn);
            let Some(proof) = self.admit(&resource, ownership::of_balancing(&group.tags)) else {
                self.spare_from_cloud_provider(group, &balancers);
                continue;
            };
            if let Some(staying) = balancers.iter().find(|balancer| !self.going.contains(&balancer.id)) {
                self.leave(&resource, Reason::ForwardedToBy(staying.id.clone()));
                continue;
            }
            if balancers.is_empty() {
                self.refuse_if_serving_others(&resource, &group.arn);
            }
            let deletion = self.delete(&resource, proof, Step::DeleteTargetGroup);
            deletion.ready = balancers.is_empty();
            deletion.rests_on = vec![group.arn.clone()];
        }
    }

    /// The cloud provider deletes every target group of its load balancer, whoever made it.
    fn spare_from_cloud_provider(&mut self, group: &TargetGroup, balancers: &[&LoadBalancer]) {
        let is_ours = ownership::of_balancing(&group.tags).is_some_and(|proof| proof.is_for(&self.scope.names));
        for balancer in balancers {
            let maker = ownership::of_balancing(&balancer.tags).map(|proof| proof.maker);
            if maker == Some(Maker::CloudProvider) && !is_ours {
                self.spare_object_of(balancer, &group.arn);
            }
        }
    }

    /// Comes after both stages above: a target can be a load balancer, and a holder a target group.
    pub(super) fn locks(&mut self) {
        let mut held_by_own_group = BTreeSet::new();
        for balancer in self.network.load_balancers.items() {
            if !self.going.contains(&balancer.id) {
                continue;
            }
            let resource = Resource::from(balancer);
            for lock in self.locks_on(balancer) {
                self.teardown.refused.push(Entry::new(resource.kind, resource.id, Reason::Locked(lock)));
            }
            for pool in self.pools_of(balancer) {
                self.refuse_if_serving_others(&resource, &pool);
            }
            if self.holds.on(&balancer.id).iter().any(|holder| matches!(holder, Holder::TargetGroup(_))) {
                held_by_own_group.insert(&balancer.id);
            }
        }
        for deletion in &mut self.teardown.delete {
            deletion.ready &= !held_by_own_group.contains(&deletion.id);
        }
        if self.scope.cluster_alive {
            self.warn_of_auto_mode();
        }
    }

    fn locks_on(&self, balancer: &LoadBalancer) -> Vec<Lock> {
        let mut locks = Vec::new();
        if self.is_protected(balancer) && !self.scope.disable_deletion_protection {
            locks.push(Lock::DeletionProtection);
        }
        for holder in self.holds.on(&balancer.id) {
            match holder {
                Holder::EndpointService(service) => locks.push(Lock::EndpointService(service.id.clone())),
                Holder::TargetGroup(group) if !self.going.contains(&group.arn) => {
                    let port = self.network.target_port(&group.arn, &balancer.id);
                    locks.push(Lock::TargetOf {
                        group: group.arn.clone(),
                        port,
                        balancers: group.load_balancer_arns.clone(),
                    })
                }
                _ => {}
            }
        }
        locks
    }

    fn warn_of_auto_mode(&mut self) {
        for entry in self.teardown.left.iter_mut().chain(&mut self.teardown.refused) {
            let proof = self.holds.balancer(&entry.id).and_then(|balancer| self.scope.proof_of(balancer));
            if proof.is_some_and(|proof| proof.maker == Maker::AutoMode) {
                entry.reason = Reason::AutoModeDeletesIt(Box::new(entry.reason.clone()));
            }
        }
    }
}
