//! Which instances and ENIs go with something that Terraform deletes.

use super::eni_types::unnamed_types;
use super::stack::{CLUSTER, Stack};
use crate::eni_owner::{Owner, OwnerKind};
use crate::kinds::eni::Eni;
use crate::kinds::instance::Instance;
use crate::kinds::{marks, proof};
use crate::terraform::state::StateResource;

impl Stack {
    pub(super) fn has_cluster(&self, name: &str) -> bool {
        self.named(&[CLUSTER], name).is_some()
    }

    /// A node group that the state lacks counts too, if its cluster is the state's: it is a stranger in itself, and
    /// its nodes go with it.
    pub(super) fn takes_instance(&self, instance: &Instance) -> bool {
        let tags = &instance.tags;
        if let (Some(cluster), Some(group)) = (marks::joined(tags), tags.get(marks::NODE_GROUP)) {
            let id = format!("{cluster}:{group}");
            return self.has_cluster(cluster) || self.named(&["aws_eks_node_group"], &id).is_some();
        }
        if let Some(group) = tags.get(marks::AUTO_SCALING_GROUP) {
            return self.named(&["aws_autoscaling_group"], group).is_some();
        }
        if instance.proof().is_none()
            && let Some(auto_mode) = proof::of_auto_mode_compute(tags)
        {
            return auto_mode.clusters.iter().all(|cluster| self.has_cluster(cluster));
        }
        self.find(&instance.id).is_some()
    }

    /// For an ENI that is not on an instance.
    pub(super) fn takes_eni(&self, eni: &Eni, owner: &Owner, region: &str) -> bool {
        if self.find(&eni.id).is_some() {
            return true;
        }
        let Some(id) = owner.load_balancer_id(eni, region).or_else(|| owner.id.clone()) else {
            return false;
        };
        match owner.kind {
            // The control plane deletes a pod's interface when the pod ends.
            OwnerKind::Branch => !eni.detached && self.has_cluster(&id),
            kind => self.named(kind.terraform_types(), &id).is_some(),
        }
    }

    /// A database's ENI does not say which database. It fits one that was given its subnet and all of its groups.
    pub(super) fn presumed_owner(&self, eni: &Eni, owner: &Owner) -> Option<&StateResource> {
        let types = unnamed_types(owner.kind);
        let ids = eni.group_ids.iter().chain([&eni.subnet_id]);
        let held: Vec<&StateResource> = ids.filter_map(|id| self.find(id)).collect();
        self.all().iter().find(|candidate| {
            types.contains(&candidate.kind.as_str()) && held.iter().all(|held| candidate.goes_before(held))
        })
    }
}
