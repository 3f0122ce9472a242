//! Instances.

use super::reason::Reason;
use super::{Deletion, Planner};
use crate::kinds::instance::{Instance, InstanceState};
use crate::kinds::{Resource, marks, proof};
use crate::remedy::Remedy;

impl Planner<'_> {
    pub(super) fn instances(&mut self) {
        for instance in self.network.instances.items() {
            // A live cluster's other nodes are its node groups', and go with them.
            let matters = !self.scope.cluster_alive || instance.proof().is_some();
            if matters && self.guard.is_here(instance) && instance.state != InstanceState::Terminated {
                self.instance(instance);
            }
        }
    }

    fn instance(&mut self, instance: &Instance) {
        let resource = Resource::from(instance);
        let is_ours = self.scope.has_node(&instance.tags) && !self.guard.is_kept(&resource);
        if is_ours && instance.state == InstanceState::ShuttingDown {
            self.wait_for(&resource, Reason::ShuttingDown);
        } else if is_ours && instance.proof().is_none() && proof::of_auto_mode_compute(&instance.tags).is_some() {
            self.wait_for(&resource, Reason::AutoModeRemovesIt);
        } else if is_ours && instance.proof().is_none() && !marks::is_shared(&instance.tags) {
            self.leave(&resource, Reason::NodeStays);
        } else if let Some(deletion) = self.admit(&resource, Remedy::TerminateInstance(instance.id.clone())) {
            self.delete(Deletion {
                ready: !self.vouching.contains(resource.id),
                ..deletion
            });
        }
    }
}
