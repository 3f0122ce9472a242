//! Feeds snapshots to `pre-destroy`'s state machine, and carries out its effects.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use futures::{StreamExt, stream};
use unmoor_core::agreement::Verdict;
use unmoor_core::base::error::{Error, Fault, Result};
use unmoor_core::ending::{Ending, Tally};
use unmoor_core::guard::Allowed;
use unmoor_core::kinds::ResourceKind;
use unmoor_core::kinds::cluster::Cluster;
use unmoor_core::kinds::object::{ADMISSION_POLICY, Object, ObjectKind};
use unmoor_core::objects::Stuck;
use unmoor_core::objects::release::other_finalizers;
use unmoor_core::pre_destroy::dismantling::Dismantling;
use unmoor_core::pre_destroy::stuck::{StuckObjects, dangling_bindings};
use unmoor_core::pre_destroy::{self, Effect, Observation, PreDestroyTurn, Settings, State};
use unmoor_core::snapshot::{ClusterContents, Snapshot};
use unmoor_core::teardown::{Entry, Reason, Refresh};
use unmoor_core::volume_marks;

use super::unmanaged;
use crate::commands::eks::old_marks;
use crate::execute::cleaner::{Cleaner, Queue};
use crate::execute::keep_tags::KeepTags;
use crate::execute::{self, kubernetes, release};
use crate::gateways::aws::Aws;
use crate::gateways::kube::Access;
use crate::inventory::pre_destroy::PreDestroyReader;
use crate::inventory::{cluster, incomplete};
use crate::report::notes::Notes;
use crate::report::objects as words;
use crate::runtime::progress::say;

/// A working controller removes its finalizer a moment after the last resource has gone.
const LETTING_GO: Duration = Duration::from_secs(10);

const MOST_REQUESTS_AT_ONCE: usize = 8;

pub struct Run<'a> {
    pub aws: &'a Aws,
    pub access: &'a Access,
    pub settings: &'a Settings,
    pub strips_finalizers: bool,
    pub cluster: &'a Cluster,
    pub reader: PreDestroyReader<'a>,
    pub cleaner: &'a Cleaner<'a>,
    pub notes: &'a Notes,
    /// `None` if a person has said that the cluster is going.
    pub dismantling: Option<Dismantling>,
    pub snapshot: Snapshot,
    pub progress: RunProgress,
}

#[derive(Default)]
pub struct RunProgress {
    state: State,
    tally: Tally,
    keep_tags: KeepTags,
    /// The UIDs of the objects whose deletion was rejected.
    rejected: BTreeSet<String>,
    /// Objects must stay, or could not be seen to go.
    is_partial: bool,
    new_compute: Option<(ResourceKind, String)>,
}

impl RunProgress {
    pub fn new(state: State) -> Self {
        Self {
            state,
            ..Self::default()
        }
    }
}

impl Run<'_> {
    pub async fn carry_out(&mut self) -> Result<(Ending, Tally)> {
        let cleaner = self.cleaner;
        let waiter = self.aws.waiter();
        let verdict = cleaner.beside(waiter.until_clear(async || self.turn().await)).await;
        if matches!(verdict, Ok(Verdict::Clear))
            && let Err(error) = waiter.bounded(self.tidy_up()).await
        {
            self.progress.is_partial = true;
            if error.fault != Fault::Deadline {
                self.notes.say(format!("Stuck objects were not checked: {error}"));
            }
        }
        if !self.settings.dry_run {
            self.undo_temporary_changes().await;
        }
        let verdict = verdict?;
        let RunProgress {
            state,
            mut tally,
            is_partial,
            new_compute,
            ..
        } = std::mem::take(&mut self.progress);
        tally.add_results(cleaner.deleted(), cleaner.failed());
        let ending = match new_compute {
            Some(new) => Ending::NewCompute(new),
            None => tally.ending_of_pre_destroy(verdict, self.settings.dry_run, is_partial || state.handed_over),
        };
        Ok((ending, tally))
    }

    fn step(&self, failures: &BTreeMap<String, String>) -> Result<(State, PreDestroyTurn)> {
        let seen = Observation {
            snapshot: &self.snapshot,
            rejected: &self.progress.rejected,
            failures,
        };
        pre_destroy::step(
            self.progress.state.clone(),
            self.settings,
            &seen,
            self.aws.waiter().elapsed(),
        )
        .map_err(incomplete)
    }

    async fn turn(&mut self) -> Result<Verdict> {
        let began = self.aws.waiter().elapsed();
        let failures = self.cleaner.failures();
        self.reader.read(&mut self.snapshot).await?;
        if let Some(dismantling) = &mut self.dismantling {
            let contents = &self.snapshot.cluster_contents[&self.cluster.name];
            self.progress.new_compute = dismantling.new_compute(contents).map_err(incomplete)?;
            if self.progress.new_compute.is_some() {
                return Ok(Verdict::Settled);
            }
        }
        let (state, turn) = self.step(&failures)?;
        self.progress.state = state;
        self.notes.on_pre_destroy(&turn, self.settings, &self.snapshot);
        let is_busy = self.is_busy(&turn);
        let PreDestroyTurn {
            teardown,
            doomed,
            leaves_objects,
            effects,
            verdict,
            refresh,
            ..
        } = turn;
        if verdict != Verdict::Settled {
            self.cleaner.journal.show(&teardown, &doomed);
        }
        if verdict != Verdict::Settled && !teardown.is_halted() {
            self.progress
                .keep_tags
                .put_on(self.aws, &teardown.tag, self.notes)
                .await;
            if self.reader.reads_volumes {
                self.mark_volumes().await?;
            }
        }
        self.reader.vpc.prepare(refresh, is_busy);
        self.progress.is_partial = leaves_objects;
        self.progress.tally.teardown = teardown;
        self.progress.tally.doomed = doomed;
        for effect in effects {
            self.apply(effect, began).await?;
        }
        Ok(verdict)
    }

    /// Whether unmoor is deleting, or about to. Otherwise it leaves ELB's rate to the controller.
    fn is_busy(&self, turn: &PreDestroyTurn) -> bool {
        if turn.teardown.is_halted() {
            return false;
        }
        let is_cleaning = turn
            .effects
            .iter()
            .any(|effect| matches!(effect, Effect::Clean(due) if !due.is_empty()));
        let is_confirming = matches!(&turn.refresh, Refresh::Only(ids) if !ids.is_empty());
        let has_deleted = !self.progress.tally.deleted.is_empty()
            || turn.effects.iter().flat_map(Effect::deleted_objects).next().is_some();
        is_cleaning || is_confirming || (!has_deleted && !turn.doomed.is_empty()) || turn.teardown.is_finished()
    }

    async fn apply(&mut self, effect: Effect, read_began: Duration) -> Result<()> {
        match effect {
            Effect::Clean(due) => self.cleaner.queue(Queue::Vpc, due, read_began),
            Effect::DeleteCompute(doomed) => {
                unmanaged::delete(self.aws, doomed, &mut self.progress.tally.deleted).await?
            }
            Effect::PutBack(entry) => self.notes.say(words::put_back(&entry)),
            Effect::CameBack { title, by } => self.notes.say(words::came_back(&title, &by)),
            Effect::CreateAdmissionPolicy(creation) => self.create_admission_policy(&creation).await,
            Effect::DeleteObjects(due) => self.delete_objects(&due).await,
            Effect::Diagnose(stuck) => self.diagnose(&stuck).await,
        }
        Ok(())
    }

    /// Once, before anything is deleted.
    async fn mark_volumes(&mut self) -> Result<()> {
        self.reader.reads_volumes = false;
        let Some(marking) = volume_marks::marking(&self.cluster.name, &self.settings.scope.keep, &self.snapshot) else {
            self.notes.say(
                "No volume was marked, because the PersistentVolumes could not be listed. Older marks are taken off."
                    .into(),
            );
            return old_marks::remove(self.aws, &self.settings.scope.names).await;
        };
        execute::mark_volumes(self.aws, &marking).await?;
        self.notes.say(words::marking(&marking, false));
        Ok(())
    }

    async fn create_admission_policy(&self, creation: &Allowed) {
        let Ok(kube) = &self.reader.kube else { return };
        self.notes.say(match kubernetes::apply(kube, creation).await {
            Ok(()) => words::admission_policy_created(&self.notes.speller),
            Err(error) => format!("Re-creation cannot be stopped, so pause its source yourself: {error}"),
        });
    }

    async fn delete_objects(&mut self, due: &[Allowed]) {
        let Ok(kube) = &self.reader.kube else { return };
        let deletions = stream::iter(due).map(|deletion| kubernetes::apply(kube, deletion));
        let results: Vec<_> = deletions.buffered(MOST_REQUESTS_AT_ONCE).collect().await;
        for (deletion, result) in due.iter().zip(results) {
            let Some(object) = deletion.remedy().object() else {
                continue;
            };
            match result {
                Ok(()) => {
                    say(format!("deleted {}", object.title()));
                    let entry = pre_destroy::entry_of(object);
                    if !self.progress.tally.deleted.contains(&entry) {
                        self.progress.tally.deleted.push(entry);
                    }
                }
                // It was replaced since the listing, which the next one will show.
                Err(error) if error.fault == Fault::InUse => {}
                Err(error) => {
                    self.notes.say(format!("{} cannot be deleted: {error}", object.title()));
                    self.progress.rejected.insert(object.uid.clone());
                }
            }
        }
    }

    async fn diagnose(&self, stuck: &[Object]) {
        if stuck.is_empty() {
            return;
        }
        let Ok(kube) = &self.reader.kube else { return };
        let context = cluster::diagnosis_context(kube).await;
        let known: Vec<&Object> = context.iter().flatten().collect();
        for object in stuck {
            let stuck = Stuck::of(object, &known);
            let controller = match &context {
                Ok(_) => words::controller(&stuck.controller),
                Err(error) => format!("events and controllers were not checked: {error}"),
            };
            self.notes.say(format!("{}; {controller}.", words::stuck(&stuck)));
        }
    }

    /// The AWS side is clear: names what is still stuck, and releases it if asked to.
    async fn tidy_up(&mut self) -> Result<()> {
        let Some(StuckObjects {
            mut objects,
            releases,
            aws_is_clear,
        }) = self.await_letting_go().await?
        else {
            // Nothing shows any more whether what was deleted has gone.
            self.progress.is_partial |= self
                .progress
                .tally
                .deleted
                .iter()
                .any(|entry| matches!(entry.kind, ResourceKind::Object(_)));
            return Ok(());
        };
        let undiagnosed = self.progress.state.undiagnosed(&Vec::from_iter(&objects));
        self.diagnose(&undiagnosed).await;
        for object in self
            .snapshot
            .cluster_contents
            .values()
            .flat_map(ClusterContents::all_objects)
        {
            if object.kind == ObjectKind::AutoModeBinding && !object.deleting {
                self.progress
                    .tally
                    .teardown
                    .left
                    .push(Entry::of_object(object, Reason::AutoModeBinding));
            }
        }
        if self.strips_finalizers && aws_is_clear {
            let freed = self.strip_finalizers(&releases).await;
            objects.retain(|object| !freed.contains(&object.uid) || !other_finalizers(object).is_empty());
            if let Err(error) = self.release_bindings().await {
                self.notes.say(format!("TargetGroupBindings were not checked: {error}"));
            }
        }
        self.progress
            .tally
            .teardown
            .left
            .extend(objects.iter().map(Entry::of_terminating));
        Ok(())
    }

    /// `None` if the API server cannot be used.
    async fn await_letting_go(&mut self) -> Result<Option<StuckObjects>> {
        let until = self.aws.waiter().elapsed() + self.settings.grace.min(LETTING_GO);
        while self.reader.kube.is_ok() {
            self.reader.read(&mut self.snapshot).await?;
            let (_, PreDestroyTurn { stuck, .. }) = self.step(&self.cleaner.failures())?;
            if self.reader.kube.is_ok() && (stuck.objects.is_empty() || self.aws.waiter().elapsed() >= until) {
                return Ok(Some(stuck));
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        Ok(None)
    }

    /// Returns the UIDs of the objects that have lost their load balancer finalizers.
    async fn strip_finalizers(&self, releases: &[Allowed]) -> BTreeSet<String> {
        let mut freed = BTreeSet::new();
        let Ok(kube) = &self.reader.kube else { return freed };
        let results = release::release(kube, &Vec::from_iter(releases), self.notes).await;
        for (release, result) in releases.iter().zip(results) {
            let Some(object) = release.remedy().object() else {
                continue;
            };
            match result {
                Ok(()) => {
                    freed.insert(object.uid.clone());
                    self.notes
                        .say(format!("Stripped the load balancer finalizers of {}.", object.title()));
                }
                Err(error) => self.notes.say(format!(
                    "The finalizers of {} cannot be stripped: {error}",
                    object.title()
                )),
            }
        }
        freed
    }

    async fn release_bindings(&mut self) -> Result<()> {
        let Ok(kube) = &self.reader.kube else { return Ok(()) };
        self.reader.add_bindings(kube, &mut self.snapshot).await?;
        let dangling = dangling_bindings(&self.settings.scope, &self.snapshot).map_err(incomplete)?;
        let releases: Vec<&Allowed> = dangling.iter().map(|binding| &binding.release).collect();
        for (binding, mut result) in dangling.iter().zip(release::release(kube, &releases, self.notes).await) {
            if result.is_ok()
                && let Some(deletion) = &binding.deletion
            {
                result = kubernetes::apply(kube, deletion).await;
            }
            let Some(object) = binding.release.remedy().object() else {
                continue;
            };
            self.notes.say(match result {
                Ok(()) => format!("Released {}, whose target group is gone.", object.title()),
                Err(error) => format!("{} cannot be released: {error}", object.title()),
            });
        }
        Ok(())
    }

    /// Off the clock, and after a failure too: a cluster that stays must not be left unable to take an Ingress.
    async fn undo_temporary_changes(&mut self) {
        let has_policy = self.progress.state.has_admission_policy;
        if self.reader.kube.is_err()
            && has_policy
            && let Ok(Ok(kube)) = self.access.connect(self.aws, self.cluster).await
        {
            self.reader.kube = Ok(kube);
        }
        let removal = match &self.reader.kube {
            Ok(kube) => {
                if self.strips_finalizers {
                    release::restore_webhooks(kube, self.notes).await;
                }
                kubernetes::delete_admission_policy(kube).await
            }
            Err(_) => Err(Error::failed("the API server cannot be used")),
        };
        match removal {
            Ok(true) => self
                .notes
                .say(format!("Removed the admission policy {ADMISSION_POLICY}.")),
            Err(error) if has_policy => self
                .notes
                .say(words::admission_policy_stays(&error.message, &self.notes.speller)),
            Ok(false) | Err(_) => {}
        }
    }
}
