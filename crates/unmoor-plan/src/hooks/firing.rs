//! Hooks that this plan fires to no good end.

use super::resources::{Cluster, Hook, HookKind, depends_on};
use crate::danger::Hazard;
use crate::input::plan::{Action, ResourceChange, StateResource};

const COMPUTE: [&str; 2] = ["aws_eks_node_group", "aws_eks_fargate_profile"];

pub(super) struct Stack<'a, 'p> {
    pub hooks: &'a [Hook<'p>],
    pub clusters: &'a [Cluster<'p>],
    pub state: &'a [&'p StateResource<'p>],
    pub planned: &'a [&'p ResourceChange<'p>],
}

impl Stack<'_, '_> {
    pub fn hazards_of_firing(&self, hook: &Hook) -> Vec<Hazard> {
        let mut hazards = Vec::new();
        match hook.kind {
            HookKind::Cleanup => hazards.extend(self.waits_in_vain(hook)),
            HookKind::EniWait => {}
            HookKind::PreDestroy => {
                match self
                    .clusters
                    .iter()
                    .find(|cluster| hook.is_pre_destroy_of(&cluster.values))
                {
                    Some(cluster) if cluster.is_destroyed => {
                        hazards.extend(self.keeps_less(hook, cluster));
                        hazards.extend(self.depends_on_compute(hook, cluster));
                    }
                    _ => hazards.extend(self.looks_like_destroy(hook)),
                }
            }
        }
        hazards
    }

    fn waits_in_vain(&self, cleanup: &Hook) -> Option<Hazard> {
        let staying = self
            .clusters
            .iter()
            .find(|cluster| cleanup.cleans_up_after(&cluster.values) && !cluster.is_destroyed)?;
        Some(Hazard::CleanupWaitsInVain {
            cluster: staying.resource.address.clone(),
        })
    }

    /// The node groups and Fargate profiles in the state whose deletion the hook waits for.
    fn compute_of(&self, pre_destroy: &Hook) -> Vec<&StateResource<'_>> {
        let mut compute = self.state.to_vec();
        compute.retain(|resource| COMPUTE.contains(&resource.resource_type.as_str()));
        compute.retain(|resource| pre_destroy.lists("cluster_name", &resource.values.parse()["cluster_name"]));
        compute.retain(|resource| pre_destroy.manages(resource));
        compute
    }

    fn deletes_for_good(&self, address: &str) -> bool {
        self.planned
            .iter()
            .any(|change| change.address == address && change.destroys() && !change.replaces())
    }

    /// The cluster stays, and loses all its compute, which is how the hook recognises a destroy.
    /// It would then delete the load balancers of a live cluster.
    fn looks_like_destroy(&self, pre_destroy: &Hook) -> Option<Hazard> {
        let compute = self.compute_of(pre_destroy);
        let loses_all = !compute.is_empty() && compute.iter().all(|resource| self.deletes_for_good(&resource.address));
        let gains_some = self.planned.iter().any(|change| {
            COMPUTE.contains(&change.resource_type.as_str())
                && change.is(Action::Create)
                && pre_destroy.lists("cluster_name", &change.change.after.parse()["cluster_name"])
        });
        if !loses_all || gains_some {
            return None;
        }
        Some(Hazard::LooksLikeDestroy {
            cluster_name: pre_destroy.request["cluster_name"].as_str()?.to_owned(),
        })
    }

    /// Terraform destroys the hook before what it depends on, so the hook would never see that node group go.
    fn depends_on_compute(&self, pre_destroy: &Hook, cluster: &Cluster) -> Option<Hazard> {
        let in_state = self
            .state
            .iter()
            .find(|resource| resource.address == pre_destroy.address)?;
        let compute = self
            .compute_of(pre_destroy)
            .into_iter()
            .find(|compute| depends_on(in_state, &compute.address))?;
        Some(Hazard::DependsOnCompute {
            compute: compute.address.clone(),
            cluster: cluster.resource.address.clone(),
        })
    }

    /// pre-destroy runs before cleanup, so a load balancer that only cleanup keeps would be gone by then.
    fn keeps_less(&self, pre_destroy: &Hook, cluster: &Cluster) -> Option<Hazard> {
        let cleanup = self.hooks.iter().find(|hook| hook.cleans_up_after(&cluster.values))?;
        let missing = cleanup.request["keep"]
            .as_array()?
            .iter()
            .filter(|id| !pre_destroy.lists("keep", id))
            .count();
        if missing == 0 {
            return None;
        }
        Some(Hazard::KeepsLess {
            cleanup: cleanup.address.into(),
            missing,
        })
    }
}
