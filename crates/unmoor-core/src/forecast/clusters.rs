//! What holds a cluster, or a Kubernetes object that Terraform deletes first.

use super::{Change, Fate, Region, Unchecked, What};
use crate::base::fact::Gap;
use crate::kinds::ResourceKind;
use crate::kinds::cluster::Cluster;
use crate::kinds::compute::Compute;
use crate::kinds::object::{HELM_RELEASE, Object, ObjectKind};
use crate::kinds::proof::{Maker, Proof};
use crate::objects::{self, release};
use crate::terraform::state::StateResource;

pub const OBJECT_KINDS: [ObjectKind; 5] = [
    ObjectKind::Service,
    ObjectKind::Ingress,
    ObjectKind::Gateway,
    ObjectKind::TargetGroupBinding,
    ObjectKind::Namespace,
];
const NAMESPACES: [&str; 2] = ["kubernetes_namespace", "kubernetes_namespace_v1"];

impl<'a> Region<'a, '_> {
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
            for kind in OBJECT_KINDS {
                match contents.objects_of(kind) {
                    Ok(listed) => listed.iter().for_each(|object| self.check_object(resource, object)),
                    Err(gap) => self.note_gap(&gap),
                }
            }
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

    fn check_object(&mut self, cluster: &StateResource, object: &Object) {
        let Some(deleter) = self.deleter_of(object) else {
            return;
        };
        let others = release::other_finalizers(object);
        let fate = if object.deleting && !others.is_empty() {
            Fate::until(Change::RemoveFinalizers(others.into_iter().cloned().collect()))
        } else if needs_a_pod(object) && !self.hooks.has_gap {
            self.fate_of_finalizer(cluster)
        } else {
            return;
        };
        self.add(
            What::Resource(ResourceKind::Object(object.kind)),
            &object.path(),
            deleter,
            fate,
        );
    }

    /// Whatever the order of the Helm releases, the controller's IAM policy or NAT route may go in the first second.
    fn fate_of_finalizer(&self, cluster: &StateResource) -> Fate {
        let mut cleanups = self.hooks.cleanups.iter();
        let Some(cleanup) = cleanups.find(|cleanup| cleanup.runs_beside_clusters && cleanup.awaited.contains(&cluster))
        else {
            return Fate::until(Change::AddCleanup);
        };
        match (cleanup.change_to_run(), cleanup.resource) {
            (None, Some(hook)) => Fate::Removed(hook.address.clone()),
            (change, _) => Fate::Stays(change.into_iter().collect()),
        }
    }

    /// The resource whose deletion waits for the object's: itself, its Helm release or its namespace.
    fn deleter_of(&self, object: &Object) -> Option<&'a StateResource> {
        let stack = self.stack;
        let types: &[&str] = match object.kind {
            ObjectKind::Service => &["kubernetes_service", "kubernetes_service_v1"],
            ObjectKind::Ingress => &["kubernetes_ingress", "kubernetes_ingress_v1"],
            ObjectKind::Namespace => &NAMESPACES,
            _ => &[],
        };
        stack
            .named(types, &object.path())
            .or_else(|| stack.named(&["helm_release"], object.annotations.get(HELM_RELEASE)?))
            .or_else(|| stack.named(&NAMESPACES, object.namespace.as_deref()?))
    }

    /// The cloud provider and Auto Mode run in the control plane, so they still clean up after an object that
    /// Terraform deletes.
    pub(super) fn goes_with_object(&self, proof: Option<&Proof>) -> bool {
        let Some(proof) = proof.filter(|proof| matches!(proof.maker, Maker::CloudProvider | Maker::AutoMode)) else {
            return false;
        };
        let contents = proof
            .cluster()
            .and_then(|name| self.snapshot.cluster_contents.get(name));
        let (Some(source), Some(contents)) = (&proof.source, contents) else {
            return false;
        };
        let mut users = contents.all_objects();
        users.retain(|object| objects::is_source(object, source));
        !users.is_empty() && users.iter().all(|object| self.deleter_of(object).is_some())
    }
}

/// Whether it has a finalizer of the Load Balancer Controller, which runs on the nodes.
fn needs_a_pod(object: &Object) -> bool {
    object
        .finalizers
        .iter()
        .any(|finalizer| release::is_controllers_finalizer(object.kind, finalizer) && finalizer.contains("k8s.aws/"))
}
