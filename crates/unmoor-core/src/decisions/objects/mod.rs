//! Which Kubernetes objects stand behind AWS resources, and which of them must stay.

mod diagnosis;
pub mod release;

use serde_json::Value;

pub use self::diagnosis::{
    CONTROLLERS, ControllerState, KARPENTER, Manager, Stuck, controller_named, controller_of, obstacle,
};
use super::{
    keep::Keep,
    marks,
    ownership::Source,
    teardown::{Entry, Reason, Spared, Teardown},
};
use crate::model::{
    kube::{Object, ObjectKind},
    resource::ResourceKind,
    snapshot::Snapshot,
};

/// What [`Selection::of`] needs to see.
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

/// The objects that a teardown deletes, and those it must not.
#[derive(Default)]
pub struct Selection<'a> {
    /// Services, Ingresses, Gateways and GlobalAccelerators.
    pub balancers: Vec<&'a Object>,
    pub pools: Vec<&'a Object>,
    /// Watched, never deleted: they go with their NodePool.
    pub claims: Vec<&'a Object>,
    pub held: Vec<Entry>,
    auto_mode_bindings: Vec<&'a Object>,
}

impl<'a> Selection<'a> {
    pub fn of(all: &[&'a Object], teardown: &Teardown, keep: &Keep, snapshot: &Snapshot) -> Self {
        let sources: Vec<&Source> = teardown.delete.iter().filter_map(|one| one.proof.source.as_ref()).collect();
        let classes: Vec<&Object> = all.iter().copied().filter(|one| one.kind == ObjectKind::IngressClass).collect();
        let reason_to_stay = |object: &Object| match teardown.spared.iter().find(|spared| goes_with(spared, object)) {
            Some(spared) => Some(Reason::WouldDelete(spared.id.clone())),
            None if is_kept(object, keep) => Some(Reason::Kept),
            None => spared_accelerator(object, keep, snapshot).map(Reason::WouldDelete),
        };
        let mut staying: Vec<_> = all.iter().filter_map(|object| Some((*object, reason_to_stay(object)?))).collect();
        // An accelerator's addresses cannot be had again, so it stays with whatever it fronts.
        let fronts = all.iter().filter_map(|front| {
            let held = staying.iter().find(|(object, _)| is_endpoint(front, object)).map(|(_, reason)| reason.clone());
            let arns = || endpoints(front).filter_map(|endpoint| endpoint["endpointID"].as_str());
            let kept = || arns().find(|arn| keep.names(arn) || teardown.spared.iter().any(|spared| spared.id == *arn));
            Some((*front, held.or_else(|| kept().map(|arn| Reason::WouldDelete(arn.into())))?))
        });
        let fronts: Vec<_> = fronts.collect();
        staying.extend(fronts);

        let mut selection = Self::default();
        for object in all {
            let list = match object.kind {
                ObjectKind::AutoModeBinding => &mut selection.auto_mode_bindings,
                ObjectKind::NodeClaim if is_karpenters(object) => &mut selection.claims,
                ObjectKind::NodePool if is_karpenters(object) => &mut selection.pools,
                _ if has_balancer(object, &classes, &sources) => &mut selection.balancers,
                _ => continue,
            };
            match staying.iter().find(|(other, _)| other.uid == object.uid || depends_on(other, object)) {
                Some((_, reason)) => selection.held.push(entry(object, reason.clone())),
                None => list.push(object),
            }
        }
        selection
    }

    /// Garbage collection of an Auto Mode binding would delete its target group, which may be Terraform's.
    pub fn must_orphan(&self, object: &Object) -> bool {
        self.auto_mode_bindings.iter().any(|binding| depends_on(binding, object))
    }

    pub fn doomed(&self) -> impl Iterator<Item = &'a Object> {
        self.balancers.iter().chain(&self.pools).copied()
    }
}

pub fn entry(object: &Object, reason: Reason) -> Entry {
    Entry::new(ResourceKind::Object(object.kind), &object.path(), reason)
}

/// The entry for an object that is deleted.
pub fn doom(object: &Object) -> Entry {
    let reason = match object.kind {
        ObjectKind::NodePool => Reason::RunsNodes,
        ObjectKind::GlobalAccelerator => Reason::RunsAccelerator,
        _ => Reason::RunsBalancer,
    };
    entry(object, reason)
}

fn is_kept(object: &Object, keep: &Keep) -> bool {
    let is_deletable = !matches!(object.kind, ObjectKind::IngressClass | ObjectKind::NodeClaim);
    is_deletable && keep.names(&object.path())
}

/// A kept object keeps what it owns, and the load balancer whose address it shows or whose group it is in.
pub fn widen(keep: &Keep, all: &[&Object]) -> Keep {
    let kept: Vec<&&Object> = all.iter().filter(|object| is_kept(object, keep)).collect();
    let is_owned = |one: &&&Object| one.kind == ObjectKind::Service && kept.iter().any(|owner| depends_on(one, owner));
    let staying = || kept.iter().copied().chain(all.iter().filter(is_owned));
    let names = staying().flat_map(|object| ingress_groups(object).chain(object.hostnames())).map(str::to_owned);
    keep.and(names.chain(staying().map(|object| object.path())))
}

/// The ARN of the object's accelerator, if that must stay or may have to.
fn spared_accelerator(object: &Object, keep: &Keep, snapshot: &Snapshot) -> Option<String> {
    let arn = object.text("/status/acceleratorARN")?;
    let must_stay = match snapshot.outlying.accelerators.known() {
        Some(all) => all.iter().any(|one| one.arn == arn && (marks::is_kept(&one.tags) || marks::is_shared(&one.tags))),
        None => true,
    };
    (must_stay || keep.names(arn)).then(|| arn.into())
}

fn endpoints(accelerator: &Object) -> impl Iterator<Item = &Value> {
    let groups =
        accelerator.list("/spec/listeners").iter().filter_map(|listener| listener["endpointGroups"].as_array());
    groups.flatten().filter_map(|group| group["endpoints"].as_array()).flatten()
}

fn is_endpoint(accelerator: &Object, object: &Object) -> bool {
    endpoints(accelerator).any(|endpoint| {
        let namespace = endpoint["namespace"].as_str().or(accelerator.namespace.as_deref());
        endpoint["type"] == object.kind.name()
            && endpoint["name"] == object.name
            && namespace == object.namespace.as_deref()
    })
}

fn goes_with(spared: &Spared, object: &Object) -> bool {
    let has_host = |name: &String| object.hostnames().any(|host| host.eq_ignore_ascii_case(name));
    spared.source.as_ref().is_some_and(|source| is_source(object, source))
        || spared.dns_name.as_ref().is_some_and(has_host)
}

/// Finalizers that guard nothing but AWS load balancer resources.
pub fn is_balancer_finalizer(finalizer: &str) -> bool {
    const DOMAINS: [&str; 7] = [
        "service.k8s.aws",
        "ingress.k8s.aws",
        "group.ingress.k8s.aws",
        "gateway.k8s.aws",
        "service.eks.amazonaws.com",
        "ingress.eks.amazonaws.com",
        "group.ingress.eks.amazonaws.com",
    ];
    let (domain, _) = finalizer.split_once('/').unwrap_or_default();
    finalizer == "service.kubernetes.io/load-balancer-cleanup"
        || (DOMAINS.contains(&domain) && finalizer != LATTICE_FINALIZER)
}

/// A Lattice Gateway has no load balancer, and its routes may hold it for good.
pub fn is_worth_waiting_for(object: &Object) -> bool {
    !(object.deleting && object.finalizers.iter().any(|finalizer| finalizer == LATTICE_FINALIZER))
}

fn ingress_groups(object: &Object) -> impl Iterator<Item = &str> {
    let finalized = object
        .finalizers
        .iter()
        .filter_map(|finalizer| INGRESS_GROUP_FINALIZERS.iter().find_map(|prefix| finalizer.strip_prefix(prefix)));
    finalized.chain(object.annotations.get("alb.ingress.kubernetes.io/group.name"))
}

/// Whether resources that are tagged with this source were made for the object.
pub fn is_source(object: &Object, source: &Source) -> bool {
    object.kind == source.kind
        && (object.path() == source.path || ingress_groups(object).any(|group| group == source.path))
}

/// Whether deleting the object makes a controller delete a load balancer or an accelerator.
/// An Ingress of nginx shows a load balancer's address too, but that one belongs to nginx's Service.
fn has_balancer(object: &Object, classes: &[&Object], sources: &[&Source]) -> bool {
    let finalized = object.finalizers.iter().any(|finalizer| is_balancer_finalizer(finalizer));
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
        Some(class) => class.text("/spec/controller").is_some_and(|controller| ALB_CONTROLLERS.contains(&controller)),
        None => annotated == Some("alb"),
    }
}

/// EKS runs Auto Mode's pools and removes their nodes with the cluster.
pub fn is_karpenters(object: &Object) -> bool {
    let class = object.text("/spec/template/spec/nodeClassRef/group").or(object.text("/spec/nodeClassRef/group"));
    matches!(object.kind, ObjectKind::NodePool | ObjectKind::NodeClaim) && class != Some("eks.amazonaws.com")
}

/// Whether `dependent` goes when `owner` does, by garbage collection or by its gateway controller.
fn depends_on(dependent: &Object, owner: &Object) -> bool {
    let names_gateway = |(key, value): (&String, &String)| key.ends_with("gateway-name") && *value == owner.name;
    dependent.owners.iter().any(|reference| reference.uid == owner.uid)
        || (owner.kind == ObjectKind::Gateway && dependent.labels.0.iter().any(names_gateway))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn ingress(class: &str) -> Object {
        Object { kind: ObjectKind::Ingress, body: json!({"spec": {"ingressClassName": class}}), ..Object::default() }
    }

    #[test]
    fn an_ingress_is_judged_by_its_controller_not_its_class_name() {
        let class = |name: &str, controller: &str| Object {
            kind: ObjectKind::IngressClass,
            name: name.into(),
            body: json!({"spec": {"controller": controller}}),
            ..Object::default()
        };
        let all = [&class("edge", "ingress.k8s.aws/alb"), &class("alb", "k8s.io/ingress-nginx")];
        assert!(has_balancer(&ingress("edge"), &all, &[]));
        assert!(!has_balancer(&ingress("alb"), &all, &[]));
    }

    #[test]
    fn every_member_of_an_ingress_group_is_its_source() {
        let member = Object { finalizers: vec!["group.ingress.k8s.aws/shop".into()], ..ingress("") };
        assert!(is_source(&member, &Source { kind: ObjectKind::Ingress, path: "shop".into() }));
        assert!(!is_source(&member, &Source { kind: ObjectKind::Ingress, path: "shop-2".into() }));
    }

    #[test]
    fn other_finalizers_are_never_taken_for_a_balancers() {
        assert!(is_balancer_finalizer("gateway.k8s.aws/alb"));
        assert!(
            !["kubernetes.io/pv-protection", "elbv2.k8s.aws/resources", "orphan", LATTICE_FINALIZER]
                .into_iter()
                .any(is_balancer_finalizer)
        );
    }
}
