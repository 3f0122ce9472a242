//! `unmoor-eks pre-destroy`: feeds looks to the state machine in `unmoor-core`, and carries out its effects.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use unmoor_core::base::{
    duration,
    error::{Fault, Result},
    ids,
};
use unmoor_core::decisions::{
    agreement::Verdict,
    objects,
    pre_destroy::{
        self, Effect, Observation, Settings, State, Turn,
        dismantling::{DEFAULT_PATIENCE, Dismantling},
    },
    teardown::{Entry, Reason, Refresh, Scope},
};
use unmoor_core::model::{
    balancing::{LoadBalancer, plain_host},
    eks::{Cluster, Interior, Unusable},
    kube::{Object, ObjectKind},
    resource::ResourceKind,
    snapshot::Snapshot,
};

use super::{
    Common,
    cleaner::{Cleaner, Queue},
    dismantling::Proof,
    find_vpc, release,
    unmanaged::{self, Unmanaged},
    volumes,
    workloads::Workloads,
};
use crate::commands::{
    look::{self, Reader, Survey, incomplete},
    options::{TWENTY_MINUTES, duration_in, switch},
};
use crate::gateways::{aws::Aws, kube::Access, snapshot_file::Saved};
use crate::report::{hook::Hook, objects as words, outcome::Outcome, teardown::Report};

/// A working controller removes its finalizer a moment after the last resource has gone.
const LETTING_GO: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The cluster's exact name
    #[arg(long, value_name = "NAME", value_parser = ids::name)]
    cluster_name: String,
    /// The cluster's VPC. Nothing outside it is deleted
    #[arg(long, value_name = "ID", value_parser = ids::vpc)]
    vpc_id: String,
    /// How long controllers get to clean up, before the AWS side is cleaned directly
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = duration::parse)]
    grace: Duration,
    /// Once the AWS side is clear, remove load balancer finalizers that are still stuck
    #[arg(long)]
    strip_finalizers: bool,
    /// Tag the volumes whose PersistentVolume says Delete, so that --also volumes may delete them later
    #[arg(long)]
    mark_volumes: bool,
    #[command(flatten)]
    unmanaged: Unmanaged,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    access: Access,
}

impl Options {
    fn settings(&self, is_hook: bool) -> Result<Settings> {
        let (cluster, deleting) = (self.cluster_name.clone(), &self.common.deleting);
        Ok(Settings {
            scope: Scope { vpc_id: Some(self.vpc_id.clone()), names: [cluster.clone()].into(), ..deleting.scope()? },
            cluster,
            grace: self.grace,
            dry_run: !deleting.yes,
            managed: self.unmanaged.managed(),
            skips_dead_controllers: is_hook,
            delete_unmanaged: self.unmanaged.delete_unmanaged,
        })
    }
}

pub async fn run(options: Options, hook: Option<Hook>) -> Result<Outcome> {
    let Common { session, recording, deleting, .. } = &options.common;
    options.unmanaged.check()?;
    let settings = options.settings(hook.is_some())?;
    // By hand, --yes is a person's word that the cluster is going. A hook's request cannot say so.
    let needs_proof = hook.is_some() && deleting.yes && !switch("UNMOOR_FORCE")?;
    let patience = duration_in("UNMOOR_PATIENCE")?.unwrap_or(DEFAULT_PATIENCE);
    if let Some(saved) = recording.open(deleting.yes)? {
        return replay(&settings, &saved, session.json)?.outcome(None);
    }
    options.access.check().await?;
    let aws = session.open(TWENTY_MINUTES).await?;
    let (report, snapshot) = carry_out(&aws, &options, &settings, needs_proof.then_some(patience)).await?;
    recording.save(&Saved { shell: aws.shell.clone(), question: None, snapshots: vec![snapshot] })?;
    report.outcome(hook.as_ref())
}

/// The cluster, if it is in the VPC. One that does not say where it is may be a namesake.
fn own_cluster<'a>(settings: &Settings, snapshot: &'a Snapshot) -> Result<Option<&'a Cluster>> {
    Ok(snapshot
        .cluster(&settings.cluster)
        .map_err(incomplete)?
        .filter(|cluster| cluster.vpc_id == settings.scope.vpc_id))
}

fn replay(settings: &Settings, saved: &Saved, as_json: bool) -> Result<Report> {
    let (snapshot, mut report) = (&saved.snapshots[0], Report::new(saved.shell.clone(), true, as_json));
    if own_cluster(settings, snapshot)?.is_none() {
        return Ok(report.of_absent_cluster(settings, snapshot));
    }
    let seen = Observation { snapshot, rejected: &BTreeSet::new(), failures: &BTreeMap::new() };
    let (_, turn) = pre_destroy::step(State::default(), settings, &seen, Duration::ZERO).map_err(incomplete)?;
    report.show_pre_destroy(&turn, settings, snapshot);
    Ok(report.of_pre_destroy(settings, turn.verdict, false, Duration::ZERO))
}

/// With a `patience`, it first waits for proof that the cluster is going.
async fn carry_out(
    aws: &Aws,
    options: &Options,
    settings: &Settings,
    patience: Option<Duration>,
) -> Result<(Report, Snapshot)> {
    let reader = Reader::strict(aws);
    let report = Report::new(aws.shell.clone(), settings.dry_run, options.common.session.json);
    let vpc = find_vpc(aws, &options.vpc_id).await?;
    let snapshot = Snapshot { clusters: reader.clusters([settings.cluster.clone()]).await?, ..reader.begin().await? };
    let (Some(cluster), Some(vpc)) = (own_cluster(settings, &snapshot)?.cloned(), vpc) else {
        return Ok((report.of_absent_cluster(settings, &snapshot), snapshot));
    };

    let timeout = aws.waiter().timeout();
    let mut dismantling = None;
    if let Some(patience) = patience
        && !cluster.is_deleting()
    {
        let proof = Proof { aws, access: &options.access, cluster: &cluster, managed: &settings.managed, patience };
        match Box::pin(proof.wait()).await? {
            Ok(proved) => dismantling = Some(proved),
            Err(why) => return Ok((report.of_no_proof(&cluster.name, &why), snapshot)),
        }
        // The node groups' deletion may have used most of the time.
        aws.waiter().set_timeout(aws.waiter().elapsed() + timeout);
    }

    let workloads = match aws.waiter().bounded(options.access.connect(aws, &cluster)).await? {
        Ok(kube) => Ok(Workloads { kube, rejected: BTreeSet::new() }),
        Err(error) => Err(look::unusable(aws, &cluster, &error).await),
    };
    let survey = Survey::new(reader, &options.vpc_id, &vpc, Some(settings.scope.names.clone()));
    let mut run = Run {
        aws,
        options,
        settings,
        cluster,
        workloads,
        survey,
        snapshot,
        dismantling,
        state: State::default(),
        deleted: Vec::new(),
        report,
        is_partial: false,
        has_marked: false,
    };
    let cleaner = Cleaner::new(aws);
    let verdict = cleaner.beside(aws.waiter().until_clear(async || run.turn(&cleaner).await)).await;
    if matches!(verdict, Ok(Verdict::Clear)) {
        match aws.waiter().bounded(run.tidy_up(&cleaner)).await {
            Ok(()) => {}
            Err(error) => {
                run.is_partial = true;
                if error.fault != Fault::Deadline {
                    run.report.note(format!("Stuck objects were not checked: {error}"));
                }
            }
        }
    }
    run.undo_temporary_changes().await;

    let Run { mut report, snapshot, state, deleted, is_partial, .. } = run;
    report.add_results([deleted, cleaner.deleted()].concat(), cleaner.failed());
    Ok((report.of_pre_destroy(settings, verdict?, is_partial || state.handed_over, timeout), snapshot))
}

struct Run<'a> {
    aws: &'a Aws,
    options: &'a Options,
    settings: &'a Settings,
    cluster: Cluster,
    workloads: std::result::Result<Workloads<'a>, Unusable>,
    /// `None` if a person has said that the cluster is going.
    dismantling: Option<Dismantling>,
    survey: Survey<'a>,
    snapshot: Snapshot,
    state: State,
    /// Objects and unmanaged compute.
    deleted: Vec<Entry>,
    report: Report,
    /// The last look found objects that must stay.
    is_partial: bool,
    has_marked: bool,
}

impl Run<'_> {
    /// Kubernetes is read first, so that an object seen gone has had its effect on what AWS shows.
    async fn look(&mut self) -> Result<()> {
        let mut interior = self.read_objects().await;
        let hosts: BTreeSet<String> =
            interior.all_objects().into_iter().flat_map(Object::hostnames).map(plain_host).collect();
        let keep = &self.settings.scope.keep;
        let is_distant = |one: &LoadBalancer| hosts.contains(&plain_host(&one.dns_name)) || keep.covers_balancer(one);
        let network = self.survey.look(is_distant).await?;
        let compute = match self.dismantling {
            Some(_) => Reader::strict(self.aws).compute(&self.cluster.name).await?,
            None => unmanaged::read(self.aws, &self.cluster.name, &self.settings.managed).await?,
        };
        (interior.node_groups, interior.fargate_profiles) = (compute.node_groups, compute.fargate_profiles);

        if interior.objects_of(ObjectKind::GlobalAccelerator).is_ok_and(|objects| !objects.is_empty()) {
            self.snapshot.outlying.accelerators = Reader::lenient(self.aws).fact(self.aws.accelerators()).await?;
        }
        if let (Ok(persistent_volumes), false) = (interior.objects_of(ObjectKind::PersistentVolume), self.has_marked) {
            self.snapshot.outlying.volumes = volumes::behind(self.aws, persistent_volumes).await?.into();
        }
        self.snapshot.networks.insert(network.id.clone(), Some(network));
        self.snapshot.interiors.insert(self.cluster.name.clone(), interior);
        Ok(())
    }

    async fn read_objects(&mut self) -> Interior {
        let mut more = vec![ObjectKind::GlobalAccelerator];
        if self.options.mark_volumes {
            more.push(ObjectKind::PersistentVolume);
        }
        if self.settings.skips_dead_controllers {
            more.push(ObjectKind::Deployment);
        }
        let unusable = match &self.workloads {
            Ok(workloads) => match workloads.list(&more).await {
                Ok(objects) => return Interior { objects, ..Interior::default() },
                Err(error) => look::unusable(self.aws, &self.cluster, &error).await,
            },
            Err(unusable) => unusable.clone(),
        };
        self.workloads = Err(unusable.clone());
        Interior { unusable: Some(unusable), ..Interior::default() }
    }

    fn rejected(&self) -> BTreeSet<String> {
        self.workloads.as_ref().map(|workloads| workloads.rejected.clone()).unwrap_or_default()
    }

    async fn turn(&mut self, cleaner: &Cleaner<'_>) -> Result<Verdict> {
        let (began, failures) = (self.aws.waiter().elapsed(), cleaner.failures());
        self.look().await?;
        if let Some(dismantling) = &mut self.dismantling
            && let Some(new) =
                dismantling.new_compute(&self.snapshot.interiors[&self.cluster.name]).map_err(incomplete)?
        {
            self.report.stop_for_new_compute(&new);
            return Ok(Verdict::Settled);
        }
        let seen = Observation { snapshot: &self.snapshot, rejected: &self.rejected(), failures: &failures };
        let (state, turn) = pre_destroy::step(self.state.clone(), self.settings, &seen, self.aws.waiter().elapsed())
            .map_err(incomplete)?;
        self.state = state;
        self.report.show_pre_destroy(&turn, self.settings, &self.snapshot);

        let Turn { teardown, doomed, holds_objects, effects, verdict, refresh } = turn;
        self.is_partial = holds_objects;
        if verdict != Verdict::Settled {
            cleaner.journal.show(&teardown, &doomed);
            if self.options.mark_volumes && !teardown.is_halted() {
                self.mark_volumes().await?;
            }
        }
        let is_cleaning = effects.iter().any(|effect| matches!(effect, Effect::Clean(due) if !due.is_empty()));
        let confirms = matches!(&refresh, Refresh::Only(ids) if !ids.is_empty()) && !teardown.is_halted();
        let has_deleted = !self.deleted.is_empty() || effects.iter().flat_map(Effect::deleted_objects).next().is_some();
        let is_first_round = !has_deleted && !doomed.is_empty() && !teardown.is_halted();
        self.survey.prepare(refresh, is_cleaning || confirms || is_first_round || teardown.is_finished());
        for effect in effects {
            self.apply(effect, cleaner, began).await?;
        }
        Ok(verdict)
    }

    async fn apply(&mut self, effect: Effect, cleaner: &Cleaner<'_>, look_began: Duration) -> Result<()> {
        match (effect, &mut self.workloads) {
            (Effect::Clean(due), _) => cleaner.queue(Queue::Vpc, due, look_began),
            (Effect::DeleteCompute(doomed), _) => {
                unmanaged::delete(self.aws, &self.cluster.name, doomed, &mut self.deleted).await?
            }
            (Effect::PutBack(entry), _) => self.report.note(words::put_back(&entry)),
            (Effect::CameBack { title, by }, _) => self.report.note(words::came_back(&title, &by)),
            (Effect::RaiseFence, Ok(workloads)) => workloads.raise_fence(&mut self.report).await,
            (Effect::DeleteObjects(due), Ok(workloads)) => {
                workloads.delete(due, &mut self.deleted, &mut self.report).await
            }
            (Effect::Diagnose(stuck), Ok(workloads)) => workloads.diagnose(&stuck, &mut self.report).await,
            (Effect::RaiseFence | Effect::DeleteObjects(_) | Effect::Diagnose(_), Err(_)) => {}
        }
        Ok(())
    }

    /// Once, before anything is deleted.
    async fn mark_volumes(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.has_marked, true) {
            return Ok(());
        }
        let Some(marking) = pre_destroy::marking(self.settings, &self.snapshot) else {
            self.report.note("No volume was marked, because the PersistentVolumes could not be listed.".into());
            return Ok(());
        };
        volumes::apply(self.aws, &marking, &self.cluster.name).await?;
        self.report.note(words::marking(&marking, false));
        Ok(())
    }

    /// The AWS side is clear: name what is still stuck, and release it if asked to.
    async fn tidy_up(&mut self, cleaner: &Cleaner<'_>) -> Result<()> {
        let until = self.aws.waiter().elapsed() + self.settings.grace.min(LETTING_GO);
        let (stuck, guards_nothing) = loop {
            if self.workloads.is_ok() {
                self.look().await?;
            }
            if self.workloads.is_err() {
                // Nothing shows any more whether what was deleted has gone.
                self.is_partial |= self.deleted.iter().any(|entry| matches!(entry.kind, ResourceKind::Object(_)));
                return Ok(());
            }
            let seen =
                Observation { snapshot: &self.snapshot, rejected: &self.rejected(), failures: &cleaner.failures() };
            let (stuck, guards_nothing) = pre_destroy::stuck(&self.state, self.settings, &seen).map_err(incomplete)?;
            if stuck.is_empty() || self.aws.waiter().elapsed() >= until {
                break (stuck.into_iter().cloned().collect::<Vec<_>>(), guards_nothing);
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        };
        let Ok(workloads) = &self.workloads else { return Ok(()) };
        let mut stuck: Vec<&Object> = stuck.iter().collect();
        workloads.diagnose(&self.state.undiagnosed(&stuck), &mut self.report).await;

        let all = self.snapshot.interiors.values().flat_map(Interior::all_objects);
        let bindings = all.filter(|object| object.kind == ObjectKind::AutoModeBinding && !object.deleting);
        self.report.leave(bindings.map(|binding| objects::entry(binding, Reason::AutoModeBinding)));
        if self.options.strip_finalizers && guards_nothing {
            let notes = self.report.notes();
            stuck = release::strip_finalizers(&workloads.kube, &stuck, &notes).await;
            if let Err(error) = release::release_bindings(&workloads.kube, self.aws, &notes).await {
                notes.say(format!("TargetGroupBindings were not checked: {error}"));
            }
        }
        self.report
            .leave(stuck.iter().map(|object| objects::entry(object, Reason::Terminating(object.finalizers.clone()))));
        Ok(())
    }

    /// Off the clock, and after a failure too: a cluster that stays must not be left unable to take an Ingress.
    async fn undo_temporary_changes(&mut self) {
        if self.settings.dry_run {
            return;
        }
        // One failed listing ends the work in Kubernetes, and must not prevent this.
        if self.workloads.is_err()
            && self.state.fenced
            && let Ok(Ok(kube)) = self.options.access.connect(self.aws, &self.cluster).await
        {
            self.workloads = Ok(Workloads { kube, rejected: BTreeSet::new() });
        }
        match &self.workloads {
            Ok(workloads) => {
                if self.options.strip_finalizers {
                    release::restore_webhooks(&workloads.kube, &self.report.notes()).await;
                }
                workloads.remove_fence(self.state.fenced, &mut self.report).await;
            }
            Err(_) if self.state.fenced => self.report.note(words::fence_stays("the API server cannot be used")),
            Err(_) => {}
        }
    }
}
