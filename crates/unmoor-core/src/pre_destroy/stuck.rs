//! The objects that are still terminating once AWS is clear, and what `--strip-finalizers` may do about them.

use super::selection::ObjectsToDelete;
use crate::base::fact::Gap;
use crate::guard::{Allowed, Guard, Ruling, Scope};
use crate::kinds::object::{Object, ObjectKind};
use crate::objects::release;
use crate::remedy::Remedy;
use crate::snapshot::Snapshot;

#[derive(Debug, Default)]
pub struct StuckObjects {
    pub objects: Vec<Object>,
    /// The load balancer finalizers that guard nothing any more.
    pub releases: Vec<Allowed>,
    pub aws_is_clear: bool,
}

impl StuckObjects {
    pub(super) fn of(selection: &ObjectsToDelete, guard: &Guard, aws_is_clear: bool) -> Self {
        let mut stuck = Self {
            aws_is_clear,
            ..Self::default()
        };
        let balancers = selection.balancers.iter().map(|doomed| doomed.object);
        for object in balancers.chain(selection.claims.iter().copied()) {
            if !object.deleting || object.finalizers.is_empty() {
                continue;
            }
            stuck.objects.push(object.clone());
            if aws_is_clear && object.kind != ObjectKind::NodeClaim && release::has_controllers_finalizer(object) {
                stuck
                    .releases
                    .extend(guard.judge(release::remedy_for(object)).allowed().cloned());
            }
        }
        stuck
    }
}

/// A binding keeps its namespace until the controller has deregistered targets, from a group that may be gone.
pub struct DanglingBinding {
    pub release: Allowed,
    /// A live controller would have deleted its own binding with the Ingress or Service.
    pub deletion: Option<Allowed>,
}

pub fn dangling_bindings(scope: &Scope, snapshot: &Snapshot) -> Result<Vec<DanglingBinding>, Gap> {
    let scope = Scope {
        cluster_alive: true,
        ..scope.clone()
    };
    let guard = Guard::for_teardown(&scope, snapshot)?;
    let mut dangling = Vec::new();
    for contents in snapshot.cluster_contents.values() {
        for binding in contents.objects_of(ObjectKind::TargetGroupBinding)? {
            let arn = release::guarded_group(binding, &snapshot.account, &snapshot.region);
            if !arn.is_some_and(|arn| contents.missing_target_groups.contains(arn)) {
                continue;
            }
            let Ruling::Allowed(release) = guard.judge(release::remedy_for(binding)) else {
                continue;
            };
            let mut deletion = None;
            if !binding.deleting && release::is_controllers_own(binding) {
                deletion = guard
                    .judge(Remedy::DeleteObject {
                        object: binding.reference(),
                        orphan: false,
                    })
                    .allowed()
                    .cloned();
            }
            dangling.push(DanglingBinding { release, deletion });
        }
    }
    Ok(dangling)
}
