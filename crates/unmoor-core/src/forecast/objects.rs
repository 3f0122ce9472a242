//! What holds a Kubernetes object whose deletion Terraform waits for.

use super::deleters::Deleters;
use super::{Change, Fate, Region, Stack, What};
use crate::base::fact::Gap;
use crate::kinds::ResourceKind;
use crate::kinds::any_object::AnyObject;
use crate::kinds::object::{NODE_POOL_LABEL, Object, ObjectKind};
use crate::kinds::proof::{Maker, Proof};
use crate::objects::{self, release};
use crate::snapshot::ClusterContents;
use crate::terraform::state::StateResource;

const OBJECT_KINDS: [ObjectKind; 9] = [
    ObjectKind::Service,
    ObjectKind::Ingress,
    ObjectKind::Gateway,
    ObjectKind::TargetGroupBinding,
    ObjectKind::Namespace,
    ObjectKind::NodeClass,
    ObjectKind::NodePool,
    ObjectKind::NodeClaim,
    ObjectKind::PodDisruptionBudget,
];
/// The control plane removes these once the pods or dependents have gone, which a destroy brings about.
const CONTROL_PLANES_FINALIZERS: [&str; 5] = [
    "batch.kubernetes.io/job-tracking",
    "foregroundDeletion",
    "kubernetes.io/pv-protection",
    "kubernetes.io/pvc-protection",
    "orphan",
];
/// Auto Mode's own NodeClass, which Terraform does not delete.
const BUILT_IN_CLASS: &str = "default";

impl Stack {
    /// The kinds that a forecast lists. Of the others it reads only what is already terminating.
    pub fn object_kinds(&self) -> Vec<ObjectKind> {
        let mut kinds = OBJECT_KINDS.to_vec();
        if self.needs_persistent_volumes() {
            kinds.push(ObjectKind::PersistentVolume);
        }
        kinds
    }
}

impl Region<'_, '_> {
    pub(super) fn check_objects(&mut self, cluster: &StateResource, contents: &ClusterContents) {
        for kind in self.stack.object_kinds() {
            if let Err(gap) = contents.objects_of(kind) {
                self.note_gap(&gap);
            }
        }
        let deleters = Deleters {
            stack: self.stack,
            contents,
        };
        for object in contents.all_objects() {
            if let Some(waiter) = deleters.waiter_for(&object.into()) {
                self.check_finalizers(cluster, object, waiter);
                self.check_metrics(cluster, object, waiter, contents);
            }
        }
        self.check_other_kinds(deleters);
        for claim in contents.objects_of(ObjectKind::NodeClaim).unwrap_or_default() {
            self.check_node(cluster, claim, deleters);
        }
    }

    fn check_finalizers(&mut self, cluster: &StateResource, object: &Object, waiter: &StateResource) {
        let removal = removal_of(release::other_finalizers(object)).filter(|_| object.deleting);
        let fate = match removal {
            Some(removal) => Fate::until(removal),
            None if needs_a_pod(object) && !self.hooks.has_gap => self.fate_of_finalizer(cluster),
            None => return,
        };
        self.add_object(object, waiter, fate);
    }

    /// No namespace goes while an API does not answer. cleanup finalizes one that waits only for a metrics API.
    fn check_metrics(
        &mut self,
        cluster: &StateResource,
        object: &Object,
        waiter: &StateResource,
        contents: &ClusterContents,
    ) {
        if object.kind != ObjectKind::Namespace || self.hooks.has_gap {
            return;
        }
        for api in &contents.dead_metrics_apis {
            self.add(What::DeadApi, api, waiter, self.fate_of_finalizer(cluster));
        }
    }

    fn check_other_kinds(&mut self, deleters: Deleters) {
        let contents = deleters.contents;
        let namespaces = contents.objects_of(ObjectKind::Namespace).unwrap_or_default();
        let has_terminating_namespace = namespaces.iter().any(|namespace| namespace.deleting);
        for (resource, listing) in &contents.other_terminating {
            match listing.gap() {
                // The printed ClusterRole leaves these out, since the right to list every kind is the right to read
                // Secrets. So a denial counts against the forecast only beside a sign that something is stuck.
                Some(Gap::Denied(_)) if !has_terminating_namespace => {
                    self.forecast.denied_kinds.insert(resource.clone());
                }
                Some(gap) => self.note_gap(gap),
                None => {}
            }
            for object in listing.items() {
                if let Some(waiter) = deleters.waiter_for(object)
                    && let Some(removal) = removal_of(&object.finalizers)
                {
                    let what = What::OtherObject(object.kind.clone());
                    self.add(what, &object.path(), waiter, Fate::until(removal));
                }
            }
        }
    }

    /// A node class stays for as long as one of its nodes does. Those go with their NodePool, once they are drained.
    fn check_node(&mut self, cluster: &StateResource, claim: &Object, deleters: Deleters) {
        let contents = deleters.contents;
        let find = |kind, name: Option<&str>| {
            let listed = contents.objects_of(kind).ok()?;
            listed.iter().find(|object| Some(object.name.as_str()) == name)
        };
        let class_name = claim.text("/spec/nodeClassRef/name");
        let pool = find(ObjectKind::NodePool, claim.labels.get(NODE_POOL_LABEL));
        let is_karpenters = objects::is_karpenters(claim);
        let awaited = if is_karpenters {
            find(ObjectKind::NodeClass, class_name)
        } else {
            // Auto Mode's classes are not read. One of the user's own is taken to go with its pool.
            pool.filter(|_| class_name != Some(BUILT_IN_CLASS))
        };
        let Some(waiter) = awaited.and_then(|object| deleters.waiter_for(&object.into())) else {
            return;
        };
        let outlasts_waiter = |object: &&Object| {
            let mut own = deleters.of(&(*object).into()).into_iter();
            !object.deleting && own.all(|deleter| waiter.goes_before(deleter))
        };
        if let Some(pool) = pool.filter(outlasts_waiter) {
            self.add_object(pool, waiter, Fate::until(Change::DeletePoolFirst));
            return;
        }

        // cleanup terminates a node of Karpenter's that does not drain, and leaves Auto Mode's to EKS.
        let fate = if is_karpenters {
            self.fate_of_finalizer(cluster)
        } else {
            Fate::until(Change::AllowEviction)
        };
        if matches!(fate, Fate::Removed(_)) || self.hooks.has_gap {
            return;
        }
        let budgets = contents.objects_of(ObjectKind::PodDisruptionBudget).unwrap_or_default();
        for budget in budgets.iter().filter(outlasts_waiter) {
            if objects::allows_no_eviction(budget) {
                self.add_object(budget, waiter, fate.clone());
            }
        }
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

    fn add_object(&mut self, object: &Object, waiter: &StateResource, fate: Fate) {
        let what = What::Resource(ResourceKind::Object(object.kind));
        self.add(what, &object.path(), waiter, fate);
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
        let deleters = Deleters {
            stack: self.stack,
            contents,
        };
        let is_awaited = |object: &&Object| deleters.waiter_for(&AnyObject::from(*object)).is_some();
        !users.is_empty() && users.iter().all(is_awaited)
    }
}

/// `None` if a terminating object with these finalizers will go by itself.
fn removal_of<'a>(finalizers: impl IntoIterator<Item = &'a String>) -> Option<Change> {
    let mut lasting: Vec<String> = finalizers.into_iter().cloned().collect();
    lasting.retain(|finalizer| !CONTROL_PLANES_FINALIZERS.contains(&finalizer.as_str()));
    (!lasting.is_empty()).then_some(Change::RemoveFinalizers(lasting))
}

/// Whether it has a finalizer of the Load Balancer Controller, or Karpenter's on a node class. Both run on the nodes.
fn needs_a_pod(object: &Object) -> bool {
    object
        .finalizers
        .iter()
        .any(|finalizer| release::is_controllers_finalizer(object.kind, finalizer) && finalizer.contains("k8s.aws/"))
}
