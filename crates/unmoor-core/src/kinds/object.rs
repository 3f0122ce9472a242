//! Kubernetes objects, reduced to what a teardown needs.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{ONLY_NAMED, Phase, Traits};
use crate::base::tags::Tags;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum ObjectKind {
    #[default]
    Service,
    Ingress,
    IngressClass,
    Gateway,
    NodePool,
    NodeClaim,
    TargetGroupBinding,
    AutoModeBinding,
    Deployment,
    Event,
    ServiceAccount,
    AdmissionPolicy,
    AdmissionPolicyBinding,
    GlobalAccelerator,
    PersistentVolume,
    Namespace,
    ValidatingWebhooks,
    MutatingWebhooks,
    /// Only Karpenter's are listed.
    Node,
    NodeClass,
    IngressClassParams,
    LoadBalancerConfiguration,
    PodDisruptionBudget,
}

pub(super) const TRAITS: Traits = Traits {
    phase: Phase::Cluster,
    ..ONLY_NAMED
};

/// Where a kind lives in the API.
pub struct ApiResource {
    pub group: &'static str,
    pub plural: &'static str,
    /// Newest first.
    pub versions: &'static [&'static str],
    /// A custom resource, which a cluster may lack.
    pub optional: bool,
}

impl ObjectKind {
    pub fn name(self) -> String {
        match self {
            Self::AutoModeBinding => "TargetGroupBinding".into(),
            Self::NodeClass => "EC2NodeClass".into(),
            Self::ValidatingWebhooks => "ValidatingWebhookConfiguration".into(),
            Self::MutatingWebhooks => "MutatingWebhookConfiguration".into(),
            _ => format!("{self:?}"),
        }
    }

    pub fn resource(self) -> ApiResource {
        let built_in = |group, plural| ApiResource {
            group,
            plural,
            versions: &["v1"],
            optional: false,
        };
        let custom = |group, plural| ApiResource {
            group,
            plural,
            versions: &["v1", "v1beta1"],
            optional: true,
        };
        match self {
            Self::Service => built_in("", "services"),
            Self::Ingress => built_in("networking.k8s.io", "ingresses"),
            Self::IngressClass => built_in("networking.k8s.io", "ingressclasses"),
            Self::Gateway => custom("gateway.networking.k8s.io", "gateways"),
            Self::NodePool => custom("karpenter.sh", "nodepools"),
            Self::NodeClaim => custom("karpenter.sh", "nodeclaims"),
            Self::NodeClass => custom("karpenter.k8s.aws", "ec2nodeclasses"),
            Self::Node => built_in("", "nodes"),
            Self::IngressClassParams => custom("elbv2.k8s.aws", "ingressclassparams"),
            Self::LoadBalancerConfiguration => custom("gateway.k8s.aws", "loadbalancerconfigurations"),
            Self::PodDisruptionBudget => built_in("policy", "poddisruptionbudgets"),
            Self::TargetGroupBinding => custom("elbv2.k8s.aws", "targetgroupbindings"),
            Self::AutoModeBinding => custom("eks.amazonaws.com", "targetgroupbindings"),
            Self::Deployment => built_in("apps", "deployments"),
            Self::Event => built_in("", "events"),
            Self::ServiceAccount => built_in("", "serviceaccounts"),
            Self::AdmissionPolicy => built_in("admissionregistration.k8s.io", "validatingadmissionpolicies"),
            Self::AdmissionPolicyBinding => {
                built_in("admissionregistration.k8s.io", "validatingadmissionpolicybindings")
            }
            Self::GlobalAccelerator => custom("aga.k8s.aws", "globalaccelerators"),
            Self::PersistentVolume => built_in("", "persistentvolumes"),
            Self::Namespace => built_in("", "namespaces"),
            Self::ValidatingWebhooks => built_in("admissionregistration.k8s.io", "validatingwebhookconfigurations"),
            Self::MutatingWebhooks => built_in("admissionregistration.k8s.io", "mutatingwebhookconfigurations"),
        }
    }
}

/// The annotations that name the Helm release of an object.
pub const HELM_RELEASE: &str = "meta.helm.sh/release-name";
pub const HELM_NAMESPACE: &str = "meta.helm.sh/release-namespace";
/// On Karpenter's Nodes and NodeClaims.
pub const NODE_POOL_LABEL: &str = "karpenter.sh/nodepool";
/// The admission policy, and its binding, that keep deleted objects from coming back.
pub const ADMISSION_POLICY: &str = "unmoor-teardown";
/// The annotation that lists the webhooks whose failure policy unmoor has changed, and must restore.
pub const SET_ASIDE: &str = "unmoor/set-aside";

/// With these an Ingress and a Service ask for their load balancer's name.
pub const NAME_ANNOTATIONS: [&str; 2] = [
    "alb.ingress.kubernetes.io/load-balancer-name",
    "service.beta.kubernetes.io/aws-load-balancer-name",
];

/// The fields that decisions read. The others can hold secrets, and are dropped before they can reach a snapshot.
pub const READ_FIELDS: &[&str] = &[
    "/eventTime",
    "/involvedObject",
    "/lastTimestamp",
    "/message",
    "/reason",
    "/series/lastObservedTime",
    "/spec/awsElasticBlockStore/volumeID",
    "/spec/controller",
    "/spec/csi/driver",
    "/spec/csi/volumeHandle",
    "/spec/ingressClassName",
    "/spec/listeners",
    "/spec/loadBalancerName",
    "/spec/nodeClassRef/group",
    "/spec/nodeClassRef/name",
    "/spec/persistentVolumeReclaimPolicy",
    "/spec/providerID",
    "/spec/replicas",
    "/spec/targetGroupARN",
    "/spec/template/spec/nodeClassRef/group",
    "/spec/type",
    "/status/acceleratorARN",
    "/status/addresses",
    "/status/conditions",
    "/status/disruptionsAllowed",
    "/status/expectedPods",
    "/status/listeners",
    "/status/loadBalancer/ingress",
    "/status/observedGeneration",
    "/status/providerID",
    "/status/readyReplicas",
    "/webhooks",
];
/// Likewise for annotations, one of which can repeat the whole object.
pub const READ_ANNOTATIONS: &[&str] = &[
    NAME_ANNOTATIONS[0],
    NAME_ANNOTATIONS[1],
    "alb.ingress.kubernetes.io/group.name",
    "argocd.argoproj.io/tracking-id",
    "eks.amazonaws.com/role-arn",
    "ingressclass.kubernetes.io/is-default-class",
    "kubernetes.io/ingress.class",
    HELM_NAMESPACE,
    HELM_RELEASE,
    SET_ASIDE,
];

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Object {
    pub kind: ObjectKind,
    /// The API version it was read at.
    pub version: String,
    pub namespace: Option<String>,
    pub name: String,
    pub uid: String,
    pub resource_version: String,
    pub deleting: bool,
    pub finalizers: Vec<String>,
    pub labels: Tags,
    pub annotations: Tags,
    pub owners: Vec<OwnerReference>,
    /// Field managers of the object itself, not of its status.
    pub managers: Vec<String>,
    /// What [`READ_FIELDS`] names.
    pub body: Value,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct OwnerReference {
    pub kind: String,
    pub name: String,
    pub uid: String,
}

/// One object as it was read. A change to it fails if the object is another by then.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ObjectRef {
    pub kind: ObjectKind,
    pub version: String,
    pub namespace: Option<String>,
    pub name: String,
    pub uid: String,
    pub resource_version: String,
}

impl ObjectRef {
    pub fn path(&self) -> String {
        path(self.namespace.as_deref(), &self.name)
    }

    pub fn title(&self) -> String {
        format!("{} {}", self.kind.name(), self.path())
    }
}

fn path(namespace: Option<&str>, name: &str) -> String {
    namespace.map_or_else(|| name.into(), |namespace| format!("{namespace}/{name}"))
}

impl Object {
    pub fn reference(&self) -> ObjectRef {
        ObjectRef {
            kind: self.kind,
            version: self.version.clone(),
            namespace: self.namespace.clone(),
            name: self.name.clone(),
            uid: self.uid.clone(),
            resource_version: self.resource_version.clone(),
        }
    }

    /// `namespace/name`, or the name alone.
    pub fn path(&self) -> String {
        path(self.namespace.as_deref(), &self.name)
    }

    pub fn title(&self) -> String {
        format!("{} {}", self.kind.name(), self.path())
    }

    /// The string at a JSON pointer.
    pub fn text(&self, pointer: &str) -> Option<&str> {
        self.body.pointer(pointer)?.as_str()
    }

    /// The items of the list at a JSON pointer.
    pub fn list(&self, pointer: &str) -> &[Value] {
        self.body
            .pointer(pointer)
            .and_then(Value::as_array)
            .map_or(&[], Vec::as_slice)
    }

    /// The type and message of each condition that is true.
    pub fn conditions(&self) -> impl Iterator<Item = (&str, &str)> {
        let holding = self
            .list("/status/conditions")
            .iter()
            .filter(|condition| condition["status"] == "True");
        holding.map(|condition| {
            (
                condition["type"].as_str().unwrap_or_default(),
                condition["message"].as_str().unwrap_or_default(),
            )
        })
    }

    /// The DNS names that its status gives.
    pub fn hostnames(&self) -> impl Iterator<Item = &str> {
        let entries = self
            .list("/status/loadBalancer/ingress")
            .iter()
            .chain(self.list("/status/addresses"));
        entries.filter_map(|entry| entry.get("hostname").or(entry.get("value"))?.as_str())
    }
}
