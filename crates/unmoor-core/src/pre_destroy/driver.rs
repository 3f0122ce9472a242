//! Moves both stages on, by one step.

use std::time::Duration;

use super::selection::{Doomed, ObjectsToDelete};
use super::{Effect, Observation, Settings, State, key};
use crate::agreement::Verdict;
use crate::guard::{Allowed, Guard, Ruling};
use crate::kinds::object::{Object, ObjectKind};
use crate::kinds::{Phase, ResourceKind};
use crate::objects::{self, ControllerState, Manager};
use crate::remedy::Remedy;
use crate::snapshot::ClusterContents;
use crate::teardown::{Entry, Teardown};

/// A healthy controller has usually let go by then.
const DIAGNOSE_AFTER: Duration = Duration::from_secs(30);

pub(super) struct Driver<'a, 'g> {
    pub state: &'a mut State,
    pub settings: &'a Settings,
    pub seen: &'a Observation<'a>,
    pub guard: &'a Guard<'g>,
    pub selection: &'a ObjectsToDelete<'a>,
    pub contents: &'a ClusterContents,
    pub now: Duration,
    pub effects: &'a mut Vec<Effect>,
}

struct StageProgress {
    /// No object is left that could still be deleted.
    all_going: bool,
    controller_had_its_chance: bool,
}

impl Driver<'_, '_> {
    pub fn drive(&mut self, teardown: &Teardown, unmanaged: &[(Entry, Allowed)]) -> Verdict {
        let balancers_done = self.drive_balancers(teardown);
        if !balancers_done && !self.state.balancers.is_direct() {
            return Verdict::Blocked;
        }
        let nodes_done = self.drive_nodes(teardown);
        let confirmed = unmanaged
            .iter()
            .filter(|(entry, _)| self.state.selected.confirms(&(entry.kind, entry.id.clone())));
        self.effects.push(Effect::DeleteCompute(confirmed.cloned().collect()));
        Verdict::clear_if(balancers_done && nodes_done && teardown.is_finished() && unmanaged.is_empty())
    }

    /// Returns whether the load balancer side is finished.
    fn drive_balancers(&mut self, teardown: &Teardown) -> bool {
        let objects: Vec<&Object> = self.selection.balancers.iter().map(|doomed| doomed.object).collect();
        let age = self.state.balancers.begin(self.now);
        let progress = self.drive_objects(&self.selection.balancers, age);
        let context = self.contents.all_objects();
        let controllers_idle = objects
            .iter()
            .all(|object| !objects::is_worth_waiting_for(object) || objects::is_held_by_routes(object, &context));
        let controllers_dead = self.deployments().is_some_and(|deployments| {
            objects
                .iter()
                .all(|object| object.deleting && !objects::controller_of(object, &deployments).may_work())
        });
        if progress.controller_had_its_chance || controllers_idle || controllers_dead {
            self.state.balancers.go_direct(teardown);
        }
        // An accelerator shows in no listing of the VPC, and only its controller can remove it.
        let has_accelerator = objects
            .iter()
            .any(|object| object.kind == ObjectKind::GlobalAccelerator);
        self.state.handed_over |= has_accelerator && age >= self.settings.grace.max(DIAGNOSE_AFTER);
        let awaits_accelerator = has_accelerator && !self.state.handed_over;
        progress.all_going
            && !awaits_accelerator
            && teardown
                .delete
                .iter()
                .all(|deletion| deletion.kind.phase() == Phase::Nodes)
    }

    /// Returns whether every NodePool is going.
    fn drive_nodes(&mut self, teardown: &Teardown) -> bool {
        let ObjectsToDelete { pools, claims, .. } = self.selection;
        let karpenter_is_absent = !self.state.nodes.has_begun() && pools.is_empty() && claims.is_empty();
        let age = self.state.nodes.begin(self.now);
        let progress = self.drive_objects(pools, age);
        if progress.controller_had_its_chance {
            self.diagnose(claims);
        }
        // A NodePool goes at once, and Karpenter drains its nodes afterwards.
        let no_node_left = teardown
            .delete
            .iter()
            .all(|deletion| deletion.kind != ResourceKind::Instance);
        let karpenter_is_dead = self.deployments().is_some_and(|deployments| {
            !objects::controller_named(objects::KARPENTER, &deployments)
                .as_ref()
                .is_some_and(ControllerState::may_work)
        });
        let nothing_to_wait_for = progress.all_going && (no_node_left || karpenter_is_dead);
        if progress.controller_had_its_chance || karpenter_is_absent || nothing_to_wait_for {
            self.state.nodes.go_direct(teardown);
        }
        progress.all_going
    }

    /// `None` if a controller gets its grace whatever its replicas say.
    fn deployments(&self) -> Option<Vec<&Object>> {
        if !self.settings.skips_dead_controllers {
            return None;
        }
        self.contents
            .objects_of(ObjectKind::Deployment)
            .ok()
            .map(Vec::from_iter)
    }

    /// Deletes the objects of a stage that began `age` ago.
    fn drive_objects(&mut self, all: &[Doomed], age: Duration) -> StageProgress {
        if self.contents.unusable.is_some() {
            return StageProgress {
                all_going: true,
                controller_had_its_chance: true,
            };
        }
        let doomed: &[&Object] = &all.iter().map(|doomed| doomed.object).collect::<Vec<_>>();
        self.watch_for_returns(doomed);
        let (rejected, others): (Vec<&Object>, Vec<&Object>) = doomed
            .iter()
            .partition(|object| self.seen.rejected.contains(&object.uid));
        let standing: Vec<&Object> = others.iter().copied().filter(|object| !object.deleting).collect();
        let due = all.iter().filter(|Doomed { object, .. }| {
            !object.deleting && !self.seen.rejected.contains(&object.uid) && self.state.selected.confirms(&key(object))
        });
        self.effects.push(Effect::DeleteObjects(
            due.map(|doomed| doomed.deletion.clone()).collect(),
        ));

        let out_of_grace = age >= self.settings.grace;
        if out_of_grace || age >= DIAGNOSE_AFTER {
            self.diagnose(doomed);
        }
        // An object that cannot be kept away must not block the hook until its deadline.
        let given_up = !standing.is_empty() && out_of_grace && age >= DIAGNOSE_AFTER;
        self.state.handed_over |= !rejected.is_empty() || given_up;
        StageProgress {
            all_going: standing.is_empty() || given_up,
            controller_had_its_chance: out_of_grace || (!rejected.is_empty() && others.is_empty()),
        }
    }

    fn watch_for_returns(&mut self, doomed: &[&Object]) {
        for object in doomed {
            let earlier = self.state.uids.insert(object.title(), object.uid.clone());
            if earlier.is_some_and(|uid| uid != object.uid) {
                self.effects.push(Effect::CameBack {
                    title: object.title(),
                    by: Manager::of(object),
                });
                if !self.state.has_admission_policy
                    && let Ruling::Allowed(policy) = self.guard.judge(Remedy::CreateAdmissionPolicy)
                {
                    self.state.has_admission_policy = true;
                    self.effects.push(Effect::CreateAdmissionPolicy(policy));
                }
            }
        }
    }

    /// Says once for each object what holds it.
    fn diagnose(&mut self, objects: &[&Object]) {
        self.effects.push(Effect::Diagnose(self.state.undiagnosed(objects)));
    }
}
