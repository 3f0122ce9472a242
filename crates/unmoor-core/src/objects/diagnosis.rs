//! Who re-creates an object, why one is stuck, and why an API server cannot be used.

use crate::base::error::{Error, Fault};
use crate::kinds::cluster::Cluster;
use crate::kinds::object::{Object, ObjectKind};
use crate::snapshot::Obstacle;

const BALANCER_CONTROLLER: &str = "aws-load-balancer-controller";
pub const KARPENTER: &str = "karpenter";
pub const CONTROLLERS: [&str; 2] = [BALANCER_CONTROLLER, KARPENTER];

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Manager {
    ArgoApplication(String),
    FluxKustomization(String),
    FluxRelease(String),
    Owner { kind: String, name: String },
    Clients(Vec<String>),
}

impl Manager {
    pub fn of(object: &Object) -> Self {
        let label = |key| object.labels.get(key);
        let tracked = object
            .annotations
            .get("argocd.argoproj.io/tracking-id")
            .and_then(|id| id.split(':').next());
        if let Some(application) = tracked.or(label("argocd.argoproj.io/instance")) {
            Self::ArgoApplication(application.into())
        } else if let Some(name) = label("kustomize.toolkit.fluxcd.io/name") {
            Self::FluxKustomization(name.into())
        } else if let Some(name) = label("helm.toolkit.fluxcd.io/name") {
            Self::FluxRelease(name.into())
        } else if let Some(owner) = object.owners.first() {
            Self::Owner {
                kind: owner.kind.clone(),
                name: owner.name.clone(),
            }
        } else {
            Self::Clients(object.managers.clone())
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ControllerState {
    /// EKS runs it, or unmoor does not know it.
    Unseen,
    Missing(&'static str),
    Deployed {
        path: String,
        ready: u64,
        wanted: u64,
    },
}

impl ControllerState {
    pub fn may_work(&self) -> bool {
        matches!(self, Self::Unseen | Self::Deployed { ready: 1.., .. })
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Stuck {
    pub title: String,
    pub finalizers: Vec<String>,
    /// Its reason and its message.
    pub last_warning: Option<(String, String)>,
    pub controller: ControllerState,
    pub is_held_by_routes: bool,
}

impl Stuck {
    /// `context` holds the cluster's events and Deployments.
    pub fn of(object: &Object, context: &[&Object]) -> Self {
        let warning = context
            .iter()
            .filter(|event| is_about(event, object))
            .max_by_key(|event| time_of(event));
        let field = |event: &Object, pointer| event.text(pointer).unwrap_or_default().to_owned();
        Self {
            title: object.title(),
            finalizers: object.finalizers.clone(),
            last_warning: warning.map(|event| (field(event, "/reason"), field(event, "/message"))),
            controller: controller_of(object, context),
            is_held_by_routes: is_held_by_routes(object, context),
        }
    }
}

/// Before version 3, the Load Balancer Controller leaves a deleted Gateway and its load balancer for as long as a
/// route is attached. Only its later releases record a warning, so its version is looked at too.
pub fn is_held_by_routes(object: &Object, context: &[&Object]) -> bool {
    let is_controllers = |name: &String| name == "gateway.k8s.aws/alb" || name == "gateway.k8s.aws/nlb";
    if object.kind != ObjectKind::Gateway || !object.deleting || !object.finalizers.iter().any(is_controllers) {
        return false;
    }
    let has_warning = context
        .iter()
        .any(|event| is_about(event, object) && event.text("/reason") == Some("FailedDeleteRoutesAttached"));
    let has_routes = object
        .list("/status/listeners")
        .iter()
        .any(|listener| listener["attachedRoutes"].as_u64().is_some_and(|count| count > 0));
    let is_version_2 = context.iter().any(|deployment| {
        let version = deployment.labels.get("app.kubernetes.io/version").unwrap_or_default();
        is_deployment_of(BALANCER_CONTROLLER, deployment) && version.trim_start_matches('v').starts_with("2.")
    });
    has_warning || (has_routes && is_version_2)
}

fn is_deployment_of(name: &str, object: &Object) -> bool {
    object.kind == ObjectKind::Deployment
        && (object.name.contains(name) || object.labels.get("app.kubernetes.io/name") == Some(name))
}

fn time_of(event: &Object) -> Option<String> {
    let fields = ["/series/lastObservedTime", "/lastTimestamp", "/eventTime"];
    fields
        .into_iter()
        .find_map(|field| event.text(field).map(str::to_owned))
}

fn is_about(event: &Object, object: &Object) -> bool {
    let is = |field: &str, value: &str| event.text(&format!("/involvedObject/{field}")) == Some(value);
    let in_namespace = || object.namespace.as_ref().is_none_or(|own| is("namespace", own));
    event.kind == ObjectKind::Event
        && (is("uid", &object.uid) || (is("kind", &object.kind.name()) && is("name", &object.name) && in_namespace()))
}

/// `context` must hold every Deployment, or the controller will seem to be missing.
pub fn controller_of(object: &Object, context: &[&Object]) -> ControllerState {
    let is_balancer_controllers = |name: &String| name.contains("k8s.aws/") && name != super::LATTICE_FINALIZER;
    let name = if matches!(
        object.kind,
        ObjectKind::NodePool | ObjectKind::NodeClaim | ObjectKind::Node | ObjectKind::NodeClass
    ) {
        KARPENTER
    } else if object.finalizers.iter().any(is_balancer_controllers) {
        BALANCER_CONTROLLER
    } else {
        return ControllerState::Unseen;
    };
    controller_named(name, context).unwrap_or(ControllerState::Missing(name))
}

/// Of several that match, the readiest: an idle `karpenter-test` must not make Karpenter seem dead.
pub fn controller_named(name: &str, context: &[&Object]) -> Option<ControllerState> {
    let deployment = context
        .iter()
        .filter(|object| is_deployment_of(name, object))
        .min_by_key(|deployment| std::cmp::Reverse(number_at(deployment, "/status/readyReplicas")))?;
    Some(ControllerState::Deployed {
        path: deployment.path(),
        ready: number_at(deployment, "/status/readyReplicas"),
        wanted: number_at(deployment, "/spec/replicas"),
    })
}

fn number_at(object: &Object, pointer: &str) -> u64 {
    object
        .body
        .pointer(pointer)
        .and_then(|value| value.as_u64())
        .unwrap_or_default()
}

/// The likely reason that an API server cannot be used.
pub fn obstacle(cluster: &Cluster, error: &Error, caller: &str) -> Obstacle {
    let is_open_to_all = cluster.public_cidrs.is_empty() || cluster.public_cidrs.iter().any(|cidr| cidr == "0.0.0.0/0");
    if let Some(hint) = &error.hint {
        return Obstacle::Known(hint.clone());
    }
    match &error.fault {
        Fault::Unauthenticated => Obstacle::UnknownCaller(caller.into()),
        Fault::Denied(permission) => Obstacle::Rbac(permission.clone()),
        _ if !["ACTIVE", "UPDATING"].contains(&cluster.status.as_str()) => Obstacle::Status(cluster.status.clone()),
        _ if !cluster.public_endpoint => Obstacle::PrivateEndpoint,
        _ if !is_open_to_all => Obstacle::AllowedCidrs(cluster.public_cidrs.clone()),
        _ => Obstacle::ThisMachine,
    }
}
