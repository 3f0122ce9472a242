//! Load balancers and target groups.

use std::collections::BTreeSet;

use super::reason::{Entry, Lock, Reason};
use super::{Deletion, Planner};
use crate::holds::Holder;
use crate::kinds::Resource;
use crate::kinds::load_balancer::LoadBalancer;
use crate::kinds::object::ObjectKind;
use crate::kinds::proof::Maker;
use crate::remedy::Remedy;

impl<'a> Planner<'a> {
    pub(super) fn load_balancers(&mut self) {
        for balancer in self.network.load_balancers.items() {
            let unprotect = self.scope.disable_deletion_protection && self.is_protected(balancer);
            let remedy = Remedy::DeleteLoadBalancer {
                id: balancer.id.clone(),
                unprotect,
            };
            if let Some(deletion) = self.admit(&balancer.into(), remedy) {
                self.delete(Deletion {
                    rests_on: self.pools_of(balancer),
                    ..deletion
                });
            }
        }
    }

    /// The load balancer's own ID, which is a pool if it is Classic, and its target groups'.
    pub(super) fn pools_of(&self, balancer: &LoadBalancer) -> Vec<String> {
        let groups = self.holds.target_groups_of(&balancer.id).iter().map(|group| &group.arn);
        groups.chain([&balancer.id]).cloned().collect()
    }

    /// A group's load balancer is tagged with the group's name alone. Only the API server knows its members,
    /// so without it a kept `shop/web` that matches nothing may be served by any of them.
    pub(super) fn unplaced_keeps(&mut self) {
        let mut contents = self.guard.snapshot.cluster_contents.values();
        if contents.any(|contents| contents.objects_of(ObjectKind::Ingress).is_ok()) {
            return;
        }
        let mut of_groups: Vec<&LoadBalancer> = self.network.load_balancers.items().iter().collect();
        of_groups.retain(|balancer| {
            let source = self.scope.proof_of(balancer).and_then(|proof| proof.source);
            source.is_some_and(|source| source.kind == ObjectKind::Ingress && !source.path.contains('/'))
        });
        if of_groups.is_empty() || of_groups.iter().any(|balancer| self.guard.is_kept(&(*balancer).into())) {
            return;
        }
        let mut unmatched = self.scope.keep.unmatched(self.network, []).into_iter();
        let Some(entry) = unmatched.find(|entry| !entry.contains(':') && entry.matches('/').count() == 1) else {
            return;
        };
        for balancer in of_groups
            .into_iter()
            .filter(|balancer| self.going.contains(&balancer.id))
        {
            let reason = Reason::MayServeKept(entry.clone());
            self.teardown
                .refused
                .push(Entry::new(Resource::from(balancer).kind, &balancer.id, reason));
        }
    }

    fn is_protected(&self, balancer: &LoadBalancer) -> bool {
        self.network
            .protected
            .known()
            .is_some_and(|protected| protected.contains(&balancer.id))
    }

    pub(super) fn target_groups(&mut self) {
        for group in self.network.target_groups.items() {
            let resource = Resource::from(group);
            let balancers = self.holds.balancers_on(&group.arn);
            let Some(deletion) = self.admit(&resource, Remedy::DeleteTargetGroup(group.arn.clone())) else {
                continue;
            };
            // A kept load balancer keeps its target groups: its listeners forward to them.
            if let Some(staying) = balancers.iter().find(|balancer| !self.going.contains(&balancer.id)) {
                self.leave(&resource, Reason::ForwardedToBy(staying.id.clone()));
                continue;
            }
            if balancers.is_empty() {
                self.refuse_if_serving_others(&resource, &group.arn);
            }
            self.delete(Deletion {
                ready: balancers.is_empty(),
                rests_on: vec![group.arn.clone()],
                ..deletion
            });
        }
    }

    /// Comes after both stages above: a target can be a load balancer, and a holder a target group.
    /// Refuses the load balancers that AWS would not delete, or that serve someone else.
    pub(super) fn locks(&mut self) {
        let mut held_by_own_group = BTreeSet::new();
        for balancer in self.network.load_balancers.items() {
            if !self.going.contains(&balancer.id) {
                continue;
            }
            let resource = Resource::from(balancer);
            for lock in self.locks_on(balancer) {
                let cure = self.guard.judge_cure(lock.remedy(resource.id));
                let entry = Entry::new(resource.kind, resource.id, Reason::Locked(lock));
                self.teardown.refused.push(entry.with_cure(cure));
            }
            for pool in self.pools_of(balancer) {
                self.refuse_if_serving_others(&resource, &pool);
            }
            if self
                .holds
                .on(&balancer.id)
                .iter()
                .any(|holder| matches!(holder, Holder::TargetGroup(_)))
            {
                held_by_own_group.insert(&balancer.id);
            }
        }
        // AWS refuses to delete an ALB while it is the target of an NLB's target group, so that group goes first.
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

    /// EKS deletes an Auto Mode load balancer with its cluster, even a kept one. A plain "left" would let the reader
    /// think that it is safe.
    fn warn_of_auto_mode(&mut self) {
        for entry in self.teardown.left.iter_mut().chain(&mut self.teardown.refused) {
            let proof = self
                .holds
                .balancer(&entry.id)
                .and_then(|balancer| self.scope.proof_of(balancer));
            if proof.is_some_and(|proof| proof.maker == Maker::AutoMode) {
                entry.reason = Reason::AutoModeDeletesIt(Box::new(entry.reason.clone()));
            }
        }
    }
}
