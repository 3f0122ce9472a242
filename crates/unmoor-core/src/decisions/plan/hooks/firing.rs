//! Hooks that this plan fires to no good end.

use super::{COMPUTE, Cluster, Danger, DangerKind, Hook, Job, danger, wiring::depends_on};
use crate::model::terraform::plan::{ResourceChange, Stored, Verb};

const TO_RETIRE: &str = "To retire it, first apply it with enabled = false.";

pub(super) struct Scene<'a, 'p> {
    pub hooks: &'a [Hook<'p>],
    pub clusters: &'a [Cluster<'p>],
    pub stored: &'a [&'p Stored<'p>],
    pub planned: &'a [&'p ResourceChange<'p>],
}

impl Scene<'_, '_> {
    pub fn judge(&self, hook: &Hook) -> Vec<Danger> {
        let fires = |why| danger(DangerKind::HookFires, &hook.resource.address, why);
        match hook.job {
            Job::Cleanup => Vec::from_iter(self.waits_in_vain(hook).map(fires)),
            Job::EniWait => Vec::new(),
            Job::PreDestroy => match self.clusters.iter().find(|cluster| hook.precedes(&cluster.values)) {
                Some(cluster) if cluster.is_doomed => self
                    .keeps_less(hook, cluster)
                    .map(fires)
                    .into_iter()
                    .chain(self.sees_no_proof(hook, cluster))
                    .collect(),
                _ => Vec::from_iter(self.sees_false_proof(hook).map(fires)),
            },
        }
    }

    fn waits_in_vain(&self, cleanup: &Hook) -> Option<String> {
        let staying = self.clusters.iter().find(|cluster| cleanup.sweeps(&cluster.values) && !cluster.is_doomed)?;
        Some(format!(
            "This hook would fire, and this plan does not delete {}. It would wait for that until its patience ends, and fail the apply. {TO_RETIRE}",
            staying.stored.address
        ))
    }

    /// The cluster's node groups and Fargate profiles in the state.
    fn compute_of(&self, pre_destroy: &Hook) -> Vec<&Stored<'_>> {
        let mut compute = self.stored.to_vec();
        compute.retain(|resource| COMPUTE.contains(&resource.kind.as_str()));
        compute.retain(|resource| pre_destroy.lists("cluster_name", &resource.values.parse()["cluster_name"]));
        compute
    }

    /// The cluster stays, and loses all its compute, which is how the hook recognises a destroy.
    fn sees_false_proof(&self, pre_destroy: &Hook) -> Option<String> {
        let compute = self.compute_of(pre_destroy);
        let is_destroyed = |resource: &&Stored| {
            self.planned
                .iter()
                .any(|change| change.address == resource.address && change.destroys() && !change.replaces())
        };
        let makes_more = self.planned.iter().any(|change| {
            COMPUTE.contains(&change.kind.as_str())
                && change.is(Verb::Create)
                && pre_destroy.lists("cluster_name", &change.change.after.parse()["cluster_name"])
        });
        if compute.is_empty() || makes_more || !compute.iter().all(is_destroyed) {
            return None;
        }
        Some(format!(
            "This hook would fire, and this plan does not delete cluster {}, but deletes all its node groups and Fargate profiles. \
             The hook could take that for a destroy, and delete the live cluster's load balancers and NodePools. {TO_RETIRE}",
            pre_destroy.request["cluster_name"].as_str()?
        ))
    }

    fn sees_no_proof(&self, pre_destroy: &Hook, cluster: &Cluster) -> Option<Danger> {
        let own = self.stored.iter().find(|resource| resource.address == pre_destroy.resource.address)?;
        let held_back = self.compute_of(pre_destroy).into_iter().find(|compute| depends_on(own, &compute.address))?;
        let why = format!(
            "It depends on {}, so it cannot see that go, and would do nothing before {} is deleted. \
             Let it refer only to the cluster, with no depends_on, and apply; or set UNMOOR_FORCE=1 for this run.",
            held_back.address, cluster.stored.address
        );
        Some(danger(DangerKind::HookSkipped, &own.address, why))
    }

    /// pre-destroy runs before the sweep, so what only cleanup keeps would be gone by then.
    fn keeps_less(&self, pre_destroy: &Hook, cluster: &Cluster) -> Option<String> {
        let cleanup = self.hooks.iter().find(|hook| hook.sweeps(&cluster.values))?;
        let unkept = cleanup.request["keep"].as_array()?.iter().filter(|id| !pre_destroy.lists("keep", id)).count();
        if unkept == 0 {
            return None;
        }
        Some(format!(
            "This hook would fire, and its keep lacks {unkept} of the entries in that of {}, so it could delete them. Apply the same keep to both first.",
            cleanup.resource.address
        ))
    }
}
