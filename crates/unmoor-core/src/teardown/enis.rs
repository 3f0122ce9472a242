//! ENIs: those to delete, and those that go by themselves.

use std::time::Duration;

use super::reason::{Entry, Reason};
use super::{Deletion, Planner};
use crate::eni_owner::{Owner, OwnerKind};
use crate::guard::Condition;
use crate::kinds::eni::Eni;
use crate::kinds::instance::InstanceState;
use crate::kinds::load_balancer::eni_description;
use crate::kinds::proof::{self, Maker};
use crate::kinds::{Resource, ResourceKind, marks};
use crate::leaks;
use crate::remedy::Remedy;

/// EKS detaches its own ENIs and then deletes them. It gets this long to do so.
const CONTROL_PLANE_PATIENCE: Duration = Duration::from_secs(60);

impl Planner<'_> {
    pub(super) fn enis(&mut self) {
        for eni in self.network.enis.items() {
            let resource = Resource::from(eni);
            if self.guard.abandonment(self.scope, eni).is_some() {
                let Some(deletion) = self.admit(&resource, Remedy::DeleteEni(eni.id.clone())) else {
                    continue;
                };
                let settling_time = if deletion.proof.maker == Maker::Eks {
                    CONTROL_PLANE_PATIENCE
                } else {
                    Duration::ZERO
                };
                self.delete(Deletion {
                    ready: !self.vouching.contains(resource.id),
                    settling_time,
                    ..deletion
                });
                continue;
            }
            let owner = Owner::roughly(eni);
            if eni.account == self.guard.snapshot.account
                && !self.guard.is_kept(&resource)
                && self.goes_by_itself(eni, &owner)
            {
                self.wait_for(&resource, Reason::GoesWith(owner));
            } else if !self.scope.cluster_alive {
                self.leave_to_its_owner(eni);
            }
        }
    }

    fn leave_to_its_owner(&mut self, eni: &Eni) {
        let owner = match self.network.endpoints.known() {
            Some(endpoints) => Owner::of(eni, endpoints),
            None => Owner::roughly(eni),
        };
        let mut cure = None;
        // AWS makes these behind Terraform's back, so nothing will remove them.
        if matches!(owner.kind, OwnerKind::Guardduty | OwnerKind::GlobalAccelerator) {
            let vpc_goes = Condition::AllIsDoomed(self.network.id.clone());
            let removal = Remedy::for_owner(&owner, &[eni], &self.guard.snapshot.region).pop();
            cure = removal.map(|removal| Box::new(self.guard.judge_cure(removal).only_if(Some(&vpc_goes))));
        }
        let entry = Entry::new(
            ResourceKind::Eni,
            &eni.id,
            Reason::BelongsTo(owner, self.scope.rivals(&eni.tags)),
        );
        self.teardown.left.push(Entry { cure, ..entry });
    }

    fn uses_own_group(&self, eni: &Eni) -> bool {
        self.holds
            .groups_of(eni)
            .iter()
            .any(|group| self.scope.has_claim_on(&group.tags))
    }

    /// For an ENI that names no cluster: its groups do, or else no other cluster could be meant.
    fn may_be_ours(&self, eni: &Eni) -> bool {
        self.uses_own_group(eni) || (!self.guard.uses_rival_group(self.scope, eni) && !self.has_neighbour)
    }

    /// Also true of an ENI that will come loose, and be deleted at a later step.
    fn goes_by_itself(&self, eni: &Eni, owner: &Owner) -> bool {
        let scope = self.scope;
        if owner.kind.is_load_balancer() {
            return self.goes_with_balancer(eni);
        }
        let plugins_node = if matches!(owner.kind, OwnerKind::VpcCni | OwnerKind::Cilium) {
            owner.id.as_deref()
        } else {
            None
        };
        if let Some(node_id) = eni.instance_id.as_deref().or(plugins_node) {
            return self.goes_with_node(eni, node_id);
        }
        if scope.cluster_alive {
            return false;
        }
        match owner.kind {
            OwnerKind::Eks => owner.id.as_ref().is_some_and(|cluster| scope.names.contains(cluster)),
            OwnerKind::Trunk | OwnerKind::Branch => self.is_own_plugins(eni) && !self.is_on_staying_node(eni),
            OwnerKind::Fargate => !eni.detached && !scope.has_rival(&eni.tags) && self.may_be_ours(eni),
            _ => scope.has_claim_on(&eni.tags) && proof::of_auto_mode_compute(&eni.tags).is_some(),
        }
    }

    fn goes_with_balancer(&self, eni: &Eni) -> bool {
        if let Some(balancer) = self.holds.balancer_behind(eni) {
            return self.going.contains(&balancer.id);
        }
        // A load balancer's ENIs linger after its deletion, and its tags do not. Unless this run saw it, the ENIs could
        // be those of a neighbouring cluster's.
        match self
            .network
            .departed
            .iter()
            .find(|balancer| eni_description(&balancer.id) == eni.description)
        {
            Some(balancer) if !marks::claims(&balancer.tags).is_empty() => self.scope.proof_of(balancer).is_some(),
            _ => self.may_be_ours(eni),
        }
    }

    fn goes_with_node(&self, eni: &Eni, node_id: &str) -> bool {
        let by_plugin = self.is_own_plugins(eni);
        let deleted_with_node = !eni.detached && !eni.outlives_instance;
        // An ENI that a user attached to a node is only detached when the node ends. To wait for it would last until
        // the deadline.
        if !(by_plugin || deleted_with_node || self.scope.has_claim_on(&eni.tags)) {
            return false;
        }
        let node_has_ended = match self.holds.instance(node_id) {
            Some(node) => node.state == InstanceState::Terminated && !self.scope.has_rival(&node.tags),
            None => by_plugin,
        };
        self.going.contains(node_id) || (node_has_ended && !eni.detached)
    }

    fn is_own_plugins(&self, eni: &Eni) -> bool {
        leaks::parent(eni).is_some() && !self.scope.has_rival(&eni.tags) && !marks::is_shared(&eni.tags)
    }

    fn is_on_staying_node(&self, branch: &Eni) -> bool {
        let trunk = branch
            .tags
            .get("vpcresources.k8s.aws/trunk-eni-id")
            .and_then(|id| self.holds.eni(id));
        trunk
            .and_then(|trunk| trunk.instance_id.as_deref())
            .is_some_and(|node_id| !self.going.contains(node_id))
    }
}
