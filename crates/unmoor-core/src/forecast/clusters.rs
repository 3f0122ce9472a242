//! What holds a cluster.

use super::{Change, Fate, Region, Unchecked, What};
use crate::base::fact::Gap;
use crate::kinds::cluster::Cluster;
use crate::kinds::compute::Compute;
use crate::terraform::state::StateResource;

impl Region<'_, '_> {
    pub(super) fn check_cluster(&mut self, resource: &StateResource, cluster: &Cluster) -> Result<(), Gap> {
        let (stack, snapshot) = (self.stack, self.snapshot);
        if cluster.deletion_protection {
            let fate = Fate::until(Change::TurnOffProtection);
            self.add(What::DeletionProtection, &cluster.name, resource, fate);
        }
        let contents = snapshot.cluster_contents.get(&cluster.name).ok_or(Gap::NotRead)?;
        if let Some(unusable) = &contents.unusable {
            self.forecast.unchecked.insert(Unchecked::ApiServer {
                cluster: cluster.name.clone(),
                error: unusable.error.clone(),
            });
        } else if stack.needs_api_server() {
            self.check_objects(resource, contents);
        }
        let gaps = [
            contents.node_groups.gap(),
            contents.fargate_profiles.gap(),
            contents.addons.gap(),
            contents.capabilities.gap(),
        ];
        for gap in gaps.into_iter().flatten() {
            self.note_gap(gap);
        }

        for capability in contents.capabilities.items() {
            if !capability.deleting && stack.find(&capability.arn).is_none() {
                self.add(What::Capability, &capability.name, resource, Fate::by_hand());
            }
        }
        for compute in contents.compute()? {
            if stack.compute(&cluster.name, &compute).is_none() && !self.hooks.has_gap {
                let fate = self.fate_of_compute(&cluster.name, &compute);
                self.add(What::Resource(compute.kind), compute.name, resource, fate);
            }
        }
        Ok(())
    }

    fn fate_of_compute(&self, cluster: &str, compute: &Compute) -> Fate {
        if compute.is_deleting() {
            return Fate::GoesByItself;
        }
        let mut hooks = self.hooks.pre_destroys.iter();
        match hooks.find(|hook| hook.cluster == cluster && hook.removed_compute.contains(&compute.key())) {
            Some(hook) if hook.acts => Fate::Removed(hook.resource.address.clone()),
            Some(hook) => Fate::until(Change::MendHook(hook.resource.address.clone())),
            None => Fate::until(Change::DeleteUnmanaged),
        }
    }
}
