//! Which of a state's resources delete a Kubernetes object, and which wait until it has gone.

use super::Stack;
use crate::kinds::any_object::AnyObject;
use crate::kinds::object::{Object, ObjectKind};
use crate::snapshot::ClusterContents;
use crate::terraform::state::{Manifest, RELEASE, StateResource};

/// The Kubernetes provider's types that wait for their object's deletion, without `_v1`, and the kind of each.
const TYPES: [(&str, &str); 9] = [
    ("kubernetes_deployment", "Deployment"),
    ("kubernetes_ingress", "Ingress"),
    ("kubernetes_job", "Job"),
    ("kubernetes_namespace", "Namespace"),
    ("kubernetes_persistent_volume", "PersistentVolume"),
    ("kubernetes_persistent_volume_claim", "PersistentVolumeClaim"),
    ("kubernetes_pod", "Pod"),
    ("kubernetes_service", "Service"),
    ("kubernetes_stateful_set", "StatefulSet"),
];

pub(super) fn is_kubernetes(resource: &StateResource) -> bool {
    resource.manifest.is_some() || kind_of(resource).is_some()
}

fn kind_of(resource: &StateResource) -> Option<&'static str> {
    let unversioned = resource.kind.trim_end_matches("_v1");
    TYPES.iter().find(|(own, _)| *own == unversioned).map(|(_, kind)| *kind)
}

fn has_manifest(resource: &StateResource, kind: &str, namespace: Option<&str>, name: &str) -> bool {
    let is_it = |manifest: &Manifest| {
        // A missing namespace means `default`, and kubectl ignores one on a kind that has none.
        let is_there = namespace.is_none_or(|own| own == manifest.namespace.as_deref().unwrap_or("default"));
        manifest.kind == kind && manifest.name == name && is_there
    };
    resource.manifest.as_ref().is_some_and(is_it)
}

/// By the object's own resource, its Helm release, or the definition of its kind.
fn deletes(resource: &StateResource, object: &AnyObject) -> bool {
    let is_release = |name: &String| has_manifest(resource, RELEASE, object.helm_namespace.as_deref(), name);
    (kind_of(resource) == Some(&object.kind) && resource.id == object.path())
        || has_manifest(resource, &object.kind, object.namespace.as_deref(), &object.name)
        || object.helm_release.as_ref().is_some_and(is_release)
        || has_manifest(resource, "CustomResourceDefinition", None, &object.resource)
}

#[derive(Clone, Copy)]
pub(super) struct Deleters<'a> {
    pub stack: &'a Stack,
    pub contents: &'a ClusterContents,
}

impl<'a> Deleters<'a> {
    /// Those of the object itself come before those of its namespace.
    pub fn of(self, object: &AnyObject) -> Vec<&'a StateResource> {
        let namespace = object.namespace.as_deref().map(|name| self.namespace(name));
        let mut deleters = Vec::new();
        for doomed in std::iter::once(object).chain(&namespace) {
            deleters.extend(self.stack.all().iter().filter(|resource| deletes(resource, doomed)));
        }
        deleters
    }

    /// The resource whose deletion ends only once the object has gone.
    pub fn waiter_for(self, object: &AnyObject) -> Option<&'a StateResource> {
        let mut deleters = self.of(object).into_iter();
        deleters.find(|deleter| deleter.manifest.as_ref().is_none_or(|manifest| manifest.waits))
    }

    /// As it was listed, since its annotations name the Helm release that made it.
    fn namespace(self, name: &str) -> AnyObject {
        let listed = self.contents.objects_of(ObjectKind::Namespace).unwrap_or_default();
        let unlisted = Object {
            kind: ObjectKind::Namespace,
            name: name.into(),
            ..Object::default()
        };
        listed
            .iter()
            .find(|namespace| namespace.name == name)
            .unwrap_or(&unlisted)
            .into()
    }
}
