//! The Kubernetes objects that pre-destroy deletes.

use crate::guard::{Allowed, Guard, Ruling};
use crate::kinds::ResourceKind;
use crate::kinds::object::{Object, ObjectKind, ObjectRef};
use crate::kinds::proof::Source;
use crate::objects;
use crate::remedy::Remedy;
use crate::teardown::{Entry, Reason, Teardown};

/// An object, and the guard's leave to delete it.
#[derive(Debug, Clone)]
pub struct Doomed<'a> {
    pub object: &'a Object,
    pub deletion: Allowed,
}

#[derive(Default)]
pub(super) struct ObjectsToDelete<'a> {
    /// Services, Ingresses, Gateways and GlobalAccelerators.
    pub balancers: Vec<Doomed<'a>>,
    pub pools: Vec<Doomed<'a>>,
    /// Watched, never deleted: they go with their NodePool.
    pub claims: Vec<&'a Object>,
    /// Those that the guard forbids to delete.
    pub left: Vec<Entry>,
}

impl<'a> ObjectsToDelete<'a> {
    pub fn of(all: &[&'a Object], teardown: &Teardown, guard: &Guard) -> Self {
        let sources: Vec<&Source> = teardown
            .delete
            .iter()
            .filter_map(|deletion| deletion.proof.source.as_ref())
            .collect();
        let of_kind = |kind| {
            all.iter()
                .copied()
                .filter(|object| object.kind == kind)
                .collect::<Vec<_>>()
        };
        let classes = of_kind(ObjectKind::IngressClass);
        let auto_mode_bindings = of_kind(ObjectKind::AutoModeBinding);

        let mut selection = Self::default();
        for &object in all {
            if !objects::is_karpenters(object) && !objects::has_balancer(object, &classes, &sources) {
                continue;
            }
            // Garbage collection of an Auto Mode binding would delete its target group, which may be Terraform's.
            let orphan = auto_mode_bindings
                .iter()
                .any(|binding| objects::depends_on(binding, object));
            match (
                guard.judge(Remedy::DeleteObject {
                    object: object.reference(),
                    orphan,
                }),
                object.kind,
            ) {
                (Ruling::Allowed(_), ObjectKind::NodeClaim) => selection.claims.push(object),
                (Ruling::Allowed(deletion), ObjectKind::NodePool) => selection.pools.push(Doomed { object, deletion }),
                (Ruling::Allowed(deletion), _) => selection.balancers.push(Doomed { object, deletion }),
                (Ruling::Forbidden(_, objection), _) => selection
                    .left
                    .push(Entry::of_object(object, Reason::Forbidden(objection.ground))),
                (Ruling::OnlyIf(..), _) => {}
            }
        }
        selection
    }

    pub fn doomed(&self) -> impl Iterator<Item = &'a Object> {
        self.balancers.iter().chain(&self.pools).map(|doomed| doomed.object)
    }
}

/// The entry for an object that is deleted.
pub fn entry_of(object: &ObjectRef) -> Entry {
    let reason = match object.kind {
        ObjectKind::NodePool => Reason::RunsNodes,
        ObjectKind::GlobalAccelerator => Reason::RunsAccelerator,
        _ => Reason::RunsBalancer,
    };
    Entry::new(ResourceKind::Object(object.kind), &object.path(), reason)
}
