//! `pre-destroy` as a state machine: lets the controllers clean up while they live, and steps in when they do not.
//!
//! `docs/architecture.md` draws its states.

pub mod dismantling;
mod driver;
pub mod keeping;
mod selection;
mod stage;
pub mod stuck;
#[cfg(test)]
mod tests;
mod unmanaged;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use self::driver::Driver;
use self::selection::ObjectsToDelete;
use self::stage::Stage;
use self::stuck::StuckObjects;
use crate::agreement::{Agreement, Verdict};
use crate::base::fact::Gap;
use crate::guard::{Allowed, Ground, Guard, Keep, Ruling, Scope};
use crate::kinds::compute::Compute;
use crate::kinds::object::{Object, ObjectRef};
use crate::kinds::{Phase, ResourceKind};
use crate::objects::Manager;
use crate::remedy::Remedy;
use crate::snapshot::{ClusterContents, Network, Snapshot};
use crate::teardown::{self, Confirmations, Deletion, Entry, Reason, Refresh, Teardown};

pub use self::{selection::entry_of, unmanaged::ManagedCompute};

#[derive(Debug, Clone, Default)]
pub struct Settings {
    pub cluster: String,
    pub scope: Scope,
    pub grace: Duration,
    pub dry_run: bool,
    pub managed: ManagedCompute,
    /// The cluster is being taken apart, so a controller without a ready replica will not come back.
    pub skips_dead_controllers: bool,
    pub delete_unmanaged: bool,
}

/// A snapshot, and what came of earlier effects.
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
    confirmations: Confirmations,
    /// Objects by UID, and unmanaged compute by name. They too go only when two snapshots agree.
    selected: Agreement<(ResourceKind, String)>,
    /// The UID under which each object was last seen, by title.
    uids: BTreeMap<String, String>,
    diagnosed: BTreeSet<String>,
    newcomers: BTreeSet<String>,
    /// With what earlier snapshots showed. The API server may fail later, and a tag may go.
    keep: Option<Keep>,
    pub has_admission_policy: bool,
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
    CreateAdmissionPolicy(Allowed),
    DeleteObjects(Vec<Allowed>),
    Diagnose(Vec<Object>),
    /// Replaces whatever earlier steps had queued.
    Clean(Vec<Deletion>),
    DeleteCompute(Vec<(Entry, Allowed)>),
}

impl Effect {
    pub fn deleted_objects(&self) -> impl Iterator<Item = &ObjectRef> {
        let due = if let Self::DeleteObjects(due) = self {
            due.as_slice()
        } else {
            &[]
        };
        due.iter().filter_map(|deletion| deletion.remedy().object())
    }
}

#[derive(Debug)]
pub struct PreDestroyTurn {
    pub teardown: Teardown,
    /// Objects and unmanaged compute that are still to be deleted.
    pub doomed: Vec<Entry>,
    /// Objects must stay, so their load balancers or nodes do too.
    pub leaves_objects: bool,
    pub stuck: StuckObjects,
    /// The entries of `keep` that have named nothing.
    pub unmatched_keeps: Vec<String>,
    pub effects: Vec<Effect>,
    pub verdict: Verdict,
    pub refresh: Refresh,
}

/// `now` counts from the start of the run.
pub fn step(
    mut state: State,
    settings: &Settings,
    seen: &Observation,
    now: Duration,
) -> Result<(State, PreDestroyTurn), Gap> {
    let snapshot = seen.snapshot;
    let contents = snapshot.cluster_contents.get(&settings.cluster).ok_or(Gap::NotRead)?;
    let cluster = snapshot.cluster(&settings.cluster)?;
    let all_objects = contents.all_objects();
    let keep = state.remember(settings, snapshot).clone();
    let scope = Scope {
        cluster_alive: true,
        keep,
        remote_networks: cluster
            .map(|cluster| cluster.remote_networks.clone())
            .unwrap_or_default(),
        newcomers: state.newcomers.clone(),
        failures: seen.failures.clone(),
        ..settings.scope.clone()
    };

    let guard = Guard::for_teardown(&scope, snapshot)?;
    let mut teardown = teardown::plan_under(&guard, &scope)?;
    let mut effects = state.set_newcomers_aside(&mut teardown);
    let selection = ObjectsToDelete::of(&all_objects, &teardown, &guard);
    teardown.left.extend(selection.left.iter().cloned());
    let unmanaged = unmanaged_compute(settings, contents, &guard, &mut teardown)?;
    teardown
        .refused
        .extend(keeping::may_be_kept(&scope.keep, &selection, &unmanaged));
    if cluster.is_some_and(|cluster| cluster.deletion_protection) {
        let refusal = Entry::new(ResourceKind::Cluster, &settings.cluster, Reason::ClusterProtected);
        let cure = guard.judge_cure(Remedy::UnprotectCluster(settings.cluster.clone()));
        teardown.refused.insert(0, refusal.with_cure(cure));
    }
    state.record(now, &teardown, &selection, &unmanaged, guard.network);

    let verdict = if settings.dry_run || state.confirmations.must_refuse(&teardown) {
        Verdict::Settled
    } else if teardown.is_halted() {
        Verdict::Blocked
    } else {
        let mut driver = Driver {
            state: &mut state,
            settings,
            seen,
            guard: &guard,
            selection: &selection,
            contents,
            now,
            effects: &mut effects,
        };
        driver.drive(&teardown, &unmanaged)
    };
    let due = match verdict {
        Verdict::Settled => Vec::new(),
        _ => state
            .confirmations
            .due(&teardown, |deletion| state.may_delete(deletion)),
    };
    effects.push(Effect::Clean(due));

    let standing: Vec<&Object> = selection.doomed().filter(|object| !object.deleting).collect();
    // Deleting an object rests on every tag and target, since its controller decides what goes with it.
    let sent: BTreeSet<&String> = effects
        .iter()
        .flat_map(Effect::deleted_objects)
        .map(|object| &object.uid)
        .collect();
    let is_undecided = standing
        .iter()
        .any(|object| !seen.rejected.contains(&object.uid) && !sent.contains(&object.uid));
    let refresh = if is_undecided && !teardown.is_halted() {
        Refresh::All
    } else {
        state
            .confirmations
            .refresh(&teardown, |deletion| state.may_delete(deletion))
    };
    let objects = standing.into_iter().map(|object| entry_of(&object.reference()));
    let aws_is_clear = teardown.is_finished() && teardown.failed.is_empty() && !state.handed_over;
    let turn = PreDestroyTurn {
        doomed: objects.chain(unmanaged.into_iter().map(|(entry, _)| entry)).collect(),
        leaves_objects: !selection.left.is_empty() || guard.protects_sources(&scope),
        unmatched_keeps: scope.keep.unmatched().cloned().collect(),
        stuck: StuckObjects::of(&selection, &guard, aws_is_clear),
        teardown,
        effects,
        verdict,
        refresh,
    };
    Ok((state, turn))
}

/// Returns the node groups and Fargate profiles to delete, and names the other strangers as left.
fn unmanaged_compute(
    settings: &Settings,
    contents: &ClusterContents,
    guard: &Guard,
    teardown: &mut Teardown,
) -> Result<Vec<(Entry, Allowed)>, Gap> {
    let mut doomed = Vec::new();
    for Compute { kind, name, .. } in settings.managed.others(contents)? {
        match guard.judge(Remedy::DeleteCompute {
            cluster: settings.cluster.clone(),
            kind,
            name: name.into(),
        }) {
            Ruling::Allowed(deletion) if settings.delete_unmanaged => {
                doomed.push((Entry::new(kind, name, Reason::NotTerraforms), deletion))
            }
            _ => teardown.left.push(Entry::new(kind, name, Reason::BlocksCluster)),
        }
    }
    Ok(doomed)
}

fn key(object: &Object) -> (ResourceKind, String) {
    (ResourceKind::Object(object.kind), object.uid.clone())
}

impl State {
    /// Notes what a reading shows that a later one may not. Every step does this too.
    pub fn remember(&mut self, settings: &Settings, snapshot: &Snapshot) -> &Keep {
        let keep = self.keep.get_or_insert_with(|| settings.scope.keep.clone());
        keep.learn(snapshot);
        keep
    }

    /// Those of the objects that are terminating and have not been diagnosed yet.
    pub fn undiagnosed(&mut self, objects: &[&Object]) -> Vec<Object> {
        let mut undiagnosed = Vec::new();
        for &object in objects {
            if object.deleting && !self.diagnosed.contains(&object.uid) {
                self.diagnosed.insert(object.uid.clone());
                undiagnosed.push(object.clone());
            }
        }
        undiagnosed
    }

    fn stage_of(&self, deletion: &Deletion) -> &Stage {
        if deletion.kind.phase() == Phase::Nodes {
            &self.nodes
        } else {
            &self.balancers
        }
    }

    fn may_delete(&self, deletion: &Deletion) -> bool {
        self.stage_of(deletion).is_direct()
    }

    fn record(
        &mut self,
        now: Duration,
        teardown: &Teardown,
        selection: &ObjectsToDelete,
        unmanaged: &[(Entry, Allowed)],
        network: &Network,
    ) {
        self.confirmations.record(now, teardown, &network.carried_over);
        let mut selected = Vec::new();
        if !teardown.is_halted() {
            selected.extend(
                selection
                    .doomed()
                    .map(|object| (key(object), network.carried_over.is_empty())),
            );
            selected.extend(
                unmanaged
                    .iter()
                    .map(|(entry, _)| ((entry.kind, entry.id.clone()), true)),
            );
        }
        self.selected.record_partly(now, selected);
    }

    /// What a live controller has made since direct cleaning began is never chased, and is left to the sweep.
    fn set_newcomers_aside(&mut self, teardown: &mut Teardown) -> Vec<Effect> {
        // A newly detached ENI is no sign of a controller: the teardown itself detaches ENIs, by terminating their
        // nodes.
        let is_new = |deletion: &mut Deletion| {
            deletion.kind != ResourceKind::Eni && self.stage_of(deletion).came_after(deletion)
        };
        let newcomers: Vec<Deletion> = teardown.delete.extract_if(.., is_new).collect();
        for Deletion { kind, id, .. } in &newcomers {
            teardown
                .left
                .push(Entry::new(*kind, id, Reason::Forbidden(Ground::PutBack)));
            teardown.refused.retain(|entry| entry.id != *id);
            teardown.unsettled.retain(|entry| entry.id != *id);
            self.newcomers.insert(id.clone());
            self.handed_over = true;
        }
        newcomers
            .iter()
            .map(|deletion| Effect::PutBack(deletion.entry()))
            .collect()
    }
}
