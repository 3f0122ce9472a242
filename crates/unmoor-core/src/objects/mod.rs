//! Which Kubernetes objects stand behind AWS resources.

mod diagnosis;
pub mod release;

use serde_json::Value;

use crate::kinds::object::{Object, ObjectKind};
use crate::kinds::proof::Source;

pub use self::diagnosis::{
    CONTROLLERS, ControllerState, KARPENTER, Manager, Stuck, controller_named, controller_of, is_held_by_routes,
    obstacle,
};

/// What pre-destroy needs to see.
pub const TEARDOWN_KINDS: [ObjectKind; 7] = [
    ObjectKind::Service,
    ObjectKind::Ingress,
    ObjectKind::IngressClass,
    ObjectKind::Gateway,
    ObjectKind::NodePool,
    ObjectKind::NodeClaim,
    ObjectKind::AutoModeBinding,
];
/// What explains a stuck object.
pub const DIAGNOSIS_KINDS: [ObjectKind; 2] = [ObjectKind::Event, ObjectKind::Deployment];

/// The group's name follows.
const INGRESS_GROUP_FINALIZERS: [&str; 2] = ["group.ingress.k8s.aws/", "group.ingress.eks.amazonaws.com/"];
/// It shares its domain with the Load Balancer Controller's, and stays while any route refers to the Gateway.
const LATTICE_FINALIZER: &str = "gateway.k8s.aws/resources";
const ALB_CONTROLLERS: [&str; 2] = ["ingress.k8s.aws/alb", "eks.amazonaws.com/alb"];

pub fn endpoints(accelerator: &Object) -> impl Iterator<Item = &Value> {
    let groups = accelerator
        .list("/spec/listeners")
        .iter()
        .filter_map(|listener| listener["endpointGroups"].as_array());
    groups
        .flatten()
        .filter_map(|group| group["endpoints"].as_array())
        .flatten()
}

pub fn is_endpoint(accelerator: &Object, object: &Object) -> bool {
    endpoints(accelerator).any(|endpoint| {
        let namespace = endpoint["namespace"].as_str().or(accelerator.namespace.as_deref());
        endpoint["type"] == object.kind.name()
            && endpoint["name"] == object.name
            && namespace == object.namespace.as_deref()
    })
}

/// Finalizers that guard nothing but AWS load balancer resources.
pub fn is_balancer_finalizer(finalizer: &str) -> bool {
    const DOMAINS: [&str; 8] = [
        "service.k8s.aws",
        "ingress.k8s.aws",
        "group.ingress.k8s.aws",
        "gateway.k8s.aws",
        "service.eks.amazonaws.com",
        "ingress.eks.amazonaws.com",
        "group.ingress.eks.amazonaws.com",
        "gateway.eks.amazonaws.com",
    ];
    let (domain, _) = finalizer.split_once('/').unwrap_or_default();
    finalizer == "service.kubernetes.io/load-balancer-cleanup"
        || (DOMAINS.contains(&domain) && finalizer != LATTICE_FINALIZER)
}

/// A Lattice Gateway has no load balancer, and its routes may hold it for good.
pub fn is_worth_waiting_for(object: &Object) -> bool {
    !(object.deleting && object.finalizers.iter().any(|finalizer| finalizer == LATTICE_FINALIZER))
}

pub fn ingress_groups(object: &Object) -> impl Iterator<Item = &str> {
    let finalized = object.finalizers.iter().filter_map(|finalizer| {
        INGRESS_GROUP_FINALIZERS
            .iter()
            .find_map(|prefix| finalizer.strip_prefix(prefix))
    });
    finalized.chain(object.annotations.get("alb.ingress.kubernetes.io/group.name"))
}

/// Whether resources that are tagged with this source were made for the object.
pub fn is_source(object: &Object, source: &Source) -> bool {
    object.kind == source.kind
        && (object.path() == source.path || ingress_groups(object).any(|group| group == source.path))
}

/// Whether deleting the object makes a controller delete a load balancer or an accelerator.
/// An Ingress of nginx shows a load balancer's address too, but that one belongs to nginx's Service.
pub fn has_balancer(object: &Object, classes: &[&Object], sources: &[&Source]) -> bool {
    let finalized = object
        .finalizers
        .iter()
        .any(|finalizer| is_balancer_finalizer(finalizer));
    match object.kind {
        ObjectKind::Service => finalized || object.text("/spec/type") == Some("LoadBalancer"),
        ObjectKind::Ingress => {
            finalized || has_alb_class(object, classes) || sources.iter().any(|source| is_source(object, source))
        }
        ObjectKind::Gateway | ObjectKind::GlobalAccelerator => true,
        _ => false,
    }
}

fn has_alb_class(ingress: &Object, classes: &[&Object]) -> bool {
    let annotated = ingress.annotations.get("kubernetes.io/ingress.class");
    let wanted = annotated.or(ingress.text("/spec/ingressClassName"));
    let applies = |class: &&&Object| match wanted {
        Some(name) => class.name == name,
        None => class.annotations.get("ingressclass.kubernetes.io/is-default-class") == Some("true"),
    };
    match classes.iter().find(applies) {
        Some(class) => class
            .text("/spec/controller")
            .is_some_and(|controller| ALB_CONTROLLERS.contains(&controller)),
        None => annotated == Some("alb"),
    }
}

/// EKS runs Auto Mode's pools and removes their nodes with the cluster.
pub fn is_karpenters(object: &Object) -> bool {
    let class = object
        .text("/spec/template/spec/nodeClassRef/group")
        .or(object.text("/spec/nodeClassRef/group"));
    matches!(object.kind, ObjectKind::NodePool | ObjectKind::NodeClaim) && class != Some("eks.amazonaws.com")
}

/// A budget that its controller has not yet seen allows none either. One that selects no pod stops nothing.
pub fn allows_no_eviction(budget: &Object) -> bool {
    let status = &budget.body["status"];
    let selects_nothing = !status["observedGeneration"].is_null() && status["expectedPods"] == 0;
    status["disruptionsAllowed"] == 0 && !selects_nothing
}

/// Whether `dependent` goes when `owner` does, by garbage collection or by its gateway controller.
pub fn depends_on(dependent: &Object, owner: &Object) -> bool {
    let names_gateway = |(key, value): (&String, &String)| key.ends_with("gateway-name") && *value == owner.name;
    dependent.owners.iter().any(|reference| reference.uid == owner.uid)
        || (owner.kind == ObjectKind::Gateway && dependent.labels.0.iter().any(names_gateway))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn ingress(class: &str) -> Object {
        Object {
            kind: ObjectKind::Ingress,
            body: json!({"spec": {"ingressClassName": class}}),
            ..Object::default()
        }
    }

    #[test]
    fn an_ingress_is_judged_by_its_controller_not_its_class_name() {
        let class = |name: &str, controller: &str| Object {
            kind: ObjectKind::IngressClass,
            name: name.into(),
            body: json!({"spec": {"controller": controller}}),
            ..Object::default()
        };
        let all = [
            &class("edge", "ingress.k8s.aws/alb"),
            &class("alb", "k8s.io/ingress-nginx"),
        ];
        assert!(has_balancer(&ingress("edge"), &all, &[]));
        assert!(!has_balancer(&ingress("alb"), &all, &[]));
    }

    #[test]
    fn every_member_of_an_ingress_group_is_its_source() {
        let member = Object {
            finalizers: vec!["group.ingress.k8s.aws/shop".into()],
            ..ingress("")
        };
        assert!(is_source(
            &member,
            &Source {
                kind: ObjectKind::Ingress,
                path: "shop".into()
            }
        ));
        assert!(!is_source(
            &member,
            &Source {
                kind: ObjectKind::Ingress,
                path: "shop-2".into()
            }
        ));
    }

    #[test]
    fn other_finalizers_are_never_taken_for_a_balancers() {
        assert!(is_balancer_finalizer("gateway.k8s.aws/alb"));
        assert!(is_balancer_finalizer("gateway.eks.amazonaws.com/alb"));
        assert!(
            ![
                "kubernetes.io/pv-protection",
                "elbv2.k8s.aws/resources",
                "orphan",
                LATTICE_FINALIZER
            ]
            .into_iter()
            .any(is_balancer_finalizer)
        );
    }
}
