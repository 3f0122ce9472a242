//! Load balancers and target groups.

use std::collections::BTreeSet;

use super::reason::{Entry, Lock, Reason};
use super::{Deletion, Planner, Teardown};
use crate::holds::Holder;
use crate::kinds::Resource;
use crate::kinds::load_balancer::LoadBalancer;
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
            for group in self.holds.target_groups_of(&balancer.id) {
                self.refuse_if_live_clusters(&resource, group);
            }
            self.refuse_if_namesakes(balancer);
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
            self.auto_mode_balancers();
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
    /// think that it is safe, so a kept one refuses the teardown.
    fn auto_mode_balancers(&mut self) {
        let is_auto_modes = |entry: &Entry| {
            let proof = self
                .holds
                .balancer(&entry.id)
                .and_then(|balancer| self.scope.proof_of(balancer));
            proof.is_some_and(|proof| proof.maker == Maker::AutoMode)
        };
        let Teardown { left, refused, .. } = &mut self.teardown;
        // cleanup, which sets `only`, cannot stop the cluster's deletion.
        if self.scope.only.is_none() {
            refused.extend(left.extract_if(.., |entry| entry.reason.is_kept() && is_auto_modes(entry)));
        }
        for entry in left.iter_mut().chain(refused) {
            if is_auto_modes(entry) {
                entry.reason = Reason::AutoModeDeletesIt(Box::new(entry.reason.clone()));
            }
        }
    }
}
