//! `pre-destroy` as a state machine: lets the controllers clean up while they live, and steps in when they do not.
//!
//! `docs/architecture.md` draws its states.

pub mod dismantling;
mod driver;
mod stage;
#[cfg(test)]
mod tests;
mod unmanaged;

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

pub use self::unmanaged::Managed;
use self::{driver::Driver, stage::Stage};
use super::{
    agreement::{Agreement, Verdict},
    keep::Keep,
    objects::{self, Manager, Selection},
    teardown::{
        self, Deleter, Deletion, Entry, Reason, Refresh, Scope, Step, Teardown,
        outlying::volumes::{self, Marking},
    },
};
use crate::model::{
    fact::Gap,
    kube::{Object, ObjectKind},
    resource::{Phase, ResourceKind},
    snapshot::Snapshot,
};

#[derive(Debug, Clone, Default)]
pub struct Settings {
    pub cluster: String,
    pub scope: Scope,
    pub grace: Duration,
    pub dry_run: bool,
    pub managed: Managed,
    /// The cluster is being taken apart, so a controller without a ready replica will not come back.
    pub skips_dead_controllers: bool,
    pub delete_unmanaged: bool,
}

/// A look, and what came of earlier effects.
pub struct Observation<'a> {
    pub snapshot: &'a Snapshot,
    /// UIDs of the objects whose deletion was rejected. Asking again would only be rejected again.
    pub rejected: &'a BTreeSet<String>,
    /// What could not be deleted in AWS, by ID.
    pub failures: &'a BTreeMap<String, String>,
}

#[derive(Debug, Clone, Default)]
pub struct State {
    /// Load balancers go first, then nodes: the controller that removes the former may run on the latter.
    balancers: Stage,
    nodes: Stage,
    deleter: Deleter,
    /// Objects by UID, and unmanaged compute by name. They too go only when two looks agree.
    selected: Agreement<(ResourceKind, String)>,
    /// The UID under which each object was last seen, by title.
    uids: BTreeMap<String, String>,
    diagnosed: BTreeSet<String>,
    newcomers: BTreeSet<String>,
    /// What the kept objects stood for, in case the API server fails later.
    keep: Option<Keep>,
    pub fenced: bool,
    /// Something could not be kept away or deleted, so the result cannot be "clear".
    pub handed_over: bool,
}

#[derive(Debug, Clone)]
pub enum Effect {
    CameBack {
        title: String,
        by: Manager,
    },
    PutBack(Entry),
    RaiseFence,
    /// Each with whether to orphan what it owns.
    DeleteObjects(Vec<(Object, bool)>),
    Diagnose(Vec<Object>),
    /// Replaces whatever earlier looks had queued.
    Clean(Vec<Deletion>),
    DeleteCompute(Vec<Entry>),
}

impl Effect {
    pub fn deleted_objects(&self) -> impl Iterator<Item = &Object> {
        let due = if let Self::DeleteObjects(due) = self { due.as_slice() } else { &[] };
        due.iter().map(|(object, _)| object)
    }
}

#[derive(Debug)]
pub struct Turn {
    pub teardown: Teardown,
    /// Objects and unmanaged compute that are still to be deleted.
    pub doomed: Vec<Entry>,
    /// Objects must stay, so their load balancers or nodes do too.
    pub holds_objects: bool,
    pub effects: Vec<Effect>,
    pub verdict: Verdict,
    pub refresh: Refresh,
}

/// `now` counts from the start of the run.
pub fn step(mut state: State, settings: &Settings, seen: &Observation, now: Duration) -> Result<(State, Turn), Gap> {
    let snapshot = seen.snapshot;
    let interior = snapshot.interiors.get(&settings.cluster).ok_or(Gap::NotRead)?;
    let all_objects = interior.all_objects();
    let mut effects = Vec::new();

    let mut scope = scope(&state, settings, seen, &all_objects);
    state.keep = Some(scope.keep.clone());
    let mut teardown = teardown::plan(&scope, snapshot)?;
    if state.notice_newcomers(&teardown, &mut effects) {
        scope.newcomers = state.newcomers.clone();
        teardown = teardown::plan(&scope, snapshot)?;
    }
    let selection = Selection::of(&all_objects, &teardown, &scope.keep, snapshot);
    let holds_objects = !selection.held.is_empty() || teardown.spared.iter().any(|spared| spared.source.is_some());
    teardown.left.extend(selection.held.iter().cloned());
    let network = snapshot.network(scope.vpc_id.as_deref().unwrap_or_default())?.ok_or(Gap::NotRead)?;
    let mut unmanaged = Vec::new();
    for (compute, is_kept) in settings.managed.others(interior, &settings.scope.keep, network)? {
        if settings.delete_unmanaged && !is_kept {
            unmanaged.push(Entry::new(compute.kind, compute.name, Reason::NotTerraforms));
        } else {
            teardown.left.push(Entry::new(compute.kind, compute.name, Reason::BlocksCluster));
        }
    }
    if snapshot.cluster(&settings.cluster)?.is_some_and(|cluster| cluster.deletion_protection) {
        teardown.refused.insert(0, Entry::new(ResourceKind::Cluster, &settings.cluster, Reason::ClusterProtected));
    }

    let carried_over = &network.carried_over;
    state.deleter.look(now, &teardown, carried_over);
    let objects = selection.doomed().map(|object| (key(object), carried_over.is_empty()));
    let compute = unmanaged.iter().map(|entry| ((entry.kind, entry.id.clone()), true));
    state.selected.partial_look(now, objects.chain(compute).filter(|_| !teardown.is_halted()));

    let verdict = if settings.dry_run || state.deleter.must_refuse(&teardown) {
        Verdict::Settled
    } else if teardown.is_halted() {
        Verdict::Blocked
    } else {
        let mut driver =
            Driver { state: &mut state, settings, seen, selection: &selection, interior, now, effects: &mut effects };
        driver.drive(&teardown, &unmanaged)
    };
    let due = if verdict == Verdict::Settled {
        Vec::new()
    } else {
        state.deleter.due(&teardown, |one| state.may_delete(one))
    };
    effects.push(Effect::Clean(due));

    let standing: Vec<&Object> = selection.doomed().filter(|object| !object.deleting).collect();
    // Deleting an object rests on every tag and target, since its controller decides what goes with it.
    let sent: BTreeSet<&String> = effects.iter().flat_map(Effect::deleted_objects).map(|object| &object.uid).collect();
    let is_undecided = |object: &&Object| !seen.rejected.contains(&object.uid) && !sent.contains(&object.uid);
    let refresh = if standing.iter().any(is_undecided) && !teardown.is_halted() {
        Refresh::All
    } else {
        state.deleter.refresh(&teardown, |one| state.may_delete(one))
    };
    let doomed = standing.into_iter().map(objects::doom).chain(unmanaged).collect();
    Ok((state, Turn { teardown, doomed, holds_objects, effects, verdict, refresh }))
}

fn scope(state: &State, settings: &Settings, seen: &Observation, all_objects: &[&Object]) -> Scope {
    let cluster = seen.snapshot.cluster(&settings.cluster).ok().flatten();
    Scope {
        cluster_alive: true,
        keep: objects::widen(state.keep.as_ref().unwrap_or(&settings.scope.keep), all_objects),
        remote_networks: cluster.map(|cluster| cluster.remote_networks.clone()).unwrap_or_default(),
        newcomers: state.newcomers.clone(),
        failures: seen.failures.clone(),
        ..settings.scope.clone()
    }
}

/// The objects that are still terminating, and whether AWS is so clear that their finalizers guard nothing.
pub fn stuck<'a>(state: &State, settings: &Settings, seen: &Observation<'a>) -> Result<(Vec<&'a Object>, bool), Gap> {
    let all_objects = seen.snapshot.interiors.get(&settings.cluster).ok_or(Gap::NotRead)?.all_objects();
    let scope = scope(state, settings, seen, &all_objects);
    let teardown = teardown::plan(&scope, seen.snapshot)?;
    let selection = Selection::of(&all_objects, &teardown, &scope.keep, seen.snapshot);
    let mut stuck = [selection.balancers, selection.claims].concat();
    stuck.retain(|object| object.deleting && !object.finalizers.is_empty());
    Ok((stuck, teardown.is_finished() && teardown.failed.is_empty() && !state.handed_over))
}

/// `None` unless the look has read the PersistentVolumes and their volumes.
pub fn marking(settings: &Settings, snapshot: &Snapshot) -> Option<Marking> {
    let persistent_volumes =
        snapshot.interiors.get(&settings.cluster)?.objects.get(&ObjectKind::PersistentVolume)?.known()?;
    Some(volumes::marking(
        &settings.cluster,
        persistent_volumes,
        snapshot.outlying.volumes.known()?,
        &settings.scope.keep,
    ))
}

fn key(object: &Object) -> (ResourceKind, String) {
    (ResourceKind::Object(object.kind), object.uid.clone())
}

impl State {
    /// Those of the objects that are terminating and have not been diagnosed yet.
    pub fn undiagnosed(&mut self, objects: &[&Object]) -> Vec<Object> {
        let new = objects.iter().filter(|object| object.deleting && self.diagnosed.insert(object.uid.clone()));
        new.map(|object| (*object).clone()).collect()
    }

    fn stage_of(&self, deletion: &Deletion) -> &Stage {
        if deletion.kind.phase() == Phase::Nodes { &self.nodes } else { &self.balancers }
    }

    fn may_delete(&self, deletion: &Deletion) -> bool {
        self.stage_of(deletion).is_direct()
    }

    /// Returns whether a live controller has made anything since direct cleaning began. That is never chased.
    fn notice_newcomers(&mut self, teardown: &Teardown, effects: &mut Vec<Effect>) -> bool {
        // ENIs come loose because of the teardown itself.
        let is_new = |one: &&Deletion| one.step != Step::DeleteEni && self.stage_of(one).came_after(one);
        let newcomers: Vec<Entry> = teardown.delete.iter().filter(is_new).map(Deletion::entry).collect();
        self.newcomers.extend(newcomers.iter().map(|entry| entry.id.clone()));
        self.handed_over |= !newcomers.is_empty();
        effects.extend(newcomers.iter().cloned().map(Effect::PutBack));
        !newcomers.is_empty()
    }
}
