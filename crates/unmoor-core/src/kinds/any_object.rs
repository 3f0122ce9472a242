//! A Kubernetes object of any kind that the API server offers, known only by its metadata.

use serde::{Deserialize, Serialize};

use super::object::{HELM_NAMESPACE, HELM_RELEASE, Object};

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct AnyObject {
    pub kind: String,
    /// As kubectl takes it: `configmaps`, or `ec2nodeclasses.karpenter.k8s.aws`.
    pub resource: String,
    pub namespace: Option<String>,
    pub name: String,
    pub uid: String,
    pub finalizers: Vec<String>,
    #[serde(default)]
    pub helm_release: Option<String>,
    #[serde(default)]
    pub helm_namespace: Option<String>,
}

impl AnyObject {
    /// `namespace/name`, or the name alone.
    pub fn path(&self) -> String {
        match &self.namespace {
            Some(namespace) => format!("{namespace}/{}", self.name),
            None => self.name.clone(),
        }
    }
}

impl From<&Object> for AnyObject {
    fn from(object: &Object) -> Self {
        let resource = object.kind.resource();
        Self {
            kind: object.kind.name(),
            resource: resource_name(resource.plural, resource.group),
            namespace: object.namespace.clone(),
            name: object.name.clone(),
            uid: object.uid.clone(),
            finalizers: object.finalizers.clone(),
            helm_release: object.annotations.get(HELM_RELEASE).map(str::to_owned),
            helm_namespace: object.annotations.get(HELM_NAMESPACE).map(str::to_owned),
        }
    }
}

/// The core group has no name.
pub fn resource_name(plural: &str, group: &str) -> String {
    if group.is_empty() {
        plural.into()
    } else {
        format!("{plural}.{group}")
    }
}
