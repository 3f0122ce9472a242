//! The loop behind `sweep`, `cleanup` and `orphans --yes`: look, decide, queue what is due, and look again.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use futures::future::join_all;
use unmoor_core::base::error::Result;
use unmoor_core::decisions::{
    agreement::Verdict,
    keep::Keep,
    life::Census,
    patience::{Observation, Patience},
    sweep::{Job, Sweep, Turn},
    teardown::outlying,
};
use unmoor_core::model::{
    balancing::LoadBalancer,
    eks::Cluster,
    fact::{Fact, Gap},
    network::Vpc,
    resource::{Also, Phase, ResourceKind},
    snapshot::Snapshot,
};

use super::{
    Common,
    cleaner::{Cleaner, Queue},
    find_vpc,
    watcher::{self, Board, Watchers},
};
use crate::commands::look::{DnsZones, OnFailure, Reader, Survey, Wanted, incomplete};
use crate::gateways::{
    aws::{Aws, Filter},
    kube::Access,
    snapshot_file::Saved,
};
use crate::report::teardown::Report;

/// A cluster takes many minutes to go, so after a while it is enough to look every few seconds.
const EAGER_PERIOD: Duration = Duration::from_secs(30);
const IDLE_PAUSE: Duration = Duration::from_secs(4);
/// The work is done by then, and Terraform is waiting to delete the network.
const NAMING_LIMIT: Duration = Duration::from_secs(8);

/// How `cleanup` spends its wait for the clusters.
pub struct Waiting {
    pub grace: Duration,
    pub patience: Duration,
    pub access: Access,
}

pub(super) async fn run(aws: &Aws, sweep: Sweep, waiting: Option<&Waiting>, common: &Common) -> Result<Report> {
    let (report, snapshot) = carry_out(aws, sweep, waiting, common.session.json).await?;
    common.recording.save(&Saved { shell: aws.shell.clone(), question: None, snapshots: vec![snapshot] })?;
    Ok(report)
}

/// A dry run's answer. It is given no connection, so it can delete nothing.
pub(super) fn replay(mut sweep: Sweep, saved: &Saved, as_json: bool) -> Result<Report> {
    let snapshot = &saved.snapshots[0];
    let mut report = Report::new(saved.shell.clone(), sweep.is_dry_run(), as_json);
    if is_pointless(&sweep, snapshot) {
        return Ok(report.of_missing_vpc(&sweep, snapshot));
    }
    let turn = sweep.look(snapshot, Duration::ZERO).map_err(incomplete)?;
    report.show_sweep(&turn, &sweep, snapshot);
    Ok(report.of_sweep(&sweep, snapshot, turn.verdict, Duration::ZERO))
}

fn is_pointless(sweep: &Sweep, snapshot: &Snapshot) -> bool {
    let vpc_is_gone = sweep.scope.vpc_id.as_ref().is_some_and(|id| matches!(snapshot.network(id), Ok(None)));
    vpc_is_gone && (sweep.scope.also.is_empty() || sweep.scope.whole_vpc)
}

/// Also returns the last look.
pub async fn carry_out(
    aws: &Aws,
    sweep: Sweep,
    waiting: Option<&Waiting>,
    as_json: bool,
) -> Result<(Report, Snapshot)> {
    let mut report = Report::new(aws.shell.clone(), sweep.is_dry_run(), as_json);
    let vpc = match &sweep.scope.vpc_id {
        Some(id) => find_vpc(aws, id).await?,
        None => None,
    };
    let (scope, notes, board) = (sweep.scope.clone(), report.notes(), Board::default());
    let mut sweeper = Sweeper::open(aws, sweep, vpc.as_ref(), waiting, &board).await?;
    if is_pointless(&sweeper.sweep, &sweeper.snapshot) {
        return Ok((report.of_missing_vpc(&sweeper.sweep, &sweeper.snapshot), sweeper.snapshot));
    }
    let cleaner = Cleaner::new(aws);
    let looks = Box::pin(aws.waiter().until_clear(async || sweeper.turn(&cleaner, &mut report).await));
    let verdict = match (waiting, &vpc) {
        (Some(Waiting { grace, access, .. }), Some(vpc)) => {
            let watchers = Watchers {
                aws,
                access,
                grace: *grace,
                scope: &scope,
                vpc,
                board: &board,
                cleaner: &cleaner,
                notes: &notes,
            };
            cleaner.beside(watchers.beside(looks)).await?
        }
        _ => cleaner.beside(looks).await?,
    };
    report.add_results(cleaner.deleted(), cleaner.failed());

    let Sweeper { mut sweep, mut snapshot, .. } = sweeper;
    if verdict == Verdict::Clear {
        name_the_rest(aws, &sweep, &mut snapshot).await?;
        report.show_left(&sweep.plan(&snapshot).map_err(incomplete)?);
    }
    Ok((report.of_sweep(&sweep, &snapshot, verdict, aws.waiter().timeout()), snapshot))
}

/// Lists what is only to be named. That must not hold up or fail a job that is done.
async fn name_the_rest(aws: &Aws, sweep: &Sweep, snapshot: &mut Snapshot) -> Result<()> {
    if sweep.scope.names.is_empty() {
        return Ok(());
    }
    let mut kinds: Vec<_> = outlying::listed_kinds().collect();
    kinds.retain(|kind| outlying::gap_in(&snapshot.outlying, *kind) == Some(&Gap::NotRead));
    // Reading every zone takes minutes of a rate that the whole account shares. Only a plan is worth that.
    if !sweep.is_dry_run() || balancers(snapshot).is_empty() {
        kinds.retain(|kind| *kind != ResourceKind::DnsRecord);
    }
    let on_failure = if sweep.is_dry_run() { OnFailure::GapAtDeadline } else { OnFailure::GapAfter(NAMING_LIMIT) };
    let wanted = Wanted::Of { names: &sweep.scope.names, also: &sweep.scope.also };
    Reader { aws, on_failure }.add_outlying(&mut snapshot.outlying, &kinds, wanted).await
}

/// Those that are in the VPC, or were earlier in this run.
fn balancers(snapshot: &Snapshot) -> Vec<&LoadBalancer> {
    let networks = snapshot.networks.values().flatten();
    networks.flat_map(|network| network.load_balancers.items().iter().chain(&network.departed)).collect()
}

struct Sweeper<'a> {
    reader: Reader<'a>,
    sweep: Sweep,
    /// As the user gave it.
    keep: Keep,
    waiting: Option<&'a Waiting>,
    patience: Option<Patience>,
    board: &'a Board,
    /// `None` if there is no VPC.
    survey: Option<Survey<'a>>,
    snapshot: Snapshot,
    /// Clusters of other VPCs, which need not be described at every look.
    elsewhere: BTreeMap<String, Cluster>,
    dns_zones: DnsZones,
}

impl<'a> Sweeper<'a> {
    async fn open(
        aws: &'a Aws,
        sweep: Sweep,
        vpc: Option<&Vpc>,
        waiting: Option<&'a Waiting>,
        board: &'a Board,
    ) -> Result<Self> {
        let reader = Reader::strict(aws);
        let names = (!sweep.scope.whole_vpc).then(|| sweep.job.given_names());
        let mut survey = sweep.scope.vpc_id.as_ref().zip(vpc).map(|(id, vpc)| Survey::new(reader, id, vpc, names));
        // A load balancer is the only proof of its records and rules, and may go long before the cluster does.
        let needs_witnesses = [Also::DnsRecords, Also::NlbRules].iter().any(|kind| sweep.scope.also.contains(kind));
        if let Some(survey) = &mut survey
            && needs_witnesses
            && sweep.job.is_cleanup()
        {
            survey.note_balancers().await?;
        }
        let mut sweeper = Self {
            reader,
            keep: sweep.scope.keep.clone(),
            sweep,
            waiting,
            patience: waiting.map(|waiting| Patience::new(waiting.patience)),
            board,
            survey,
            snapshot: Snapshot::default(),
            elsewhere: BTreeMap::new(),
            dns_zones: DnsZones::default(),
        };
        sweeper.snapshot = sweeper.begin().await?;
        Ok(sweeper)
    }

    async fn begin(&self) -> Result<Snapshot> {
        let mut snapshot = self.reader.begin().await?;
        snapshot
            .networks
            .extend(self.sweep.scope.vpc_id.clone().filter(|_| self.survey.is_none()).map(|id| (id, None)));
        Ok(snapshot)
    }

    async fn turn(&mut self, cleaner: &Cleaner<'_>, report: &mut Report) -> Result<Verdict> {
        let waiter = self.reader.aws.waiter();
        if waiter.elapsed() > EAGER_PERIOD
            && self.sweep.job.is_cleanup()
            && self.sweep.must_hold(&self.snapshot) == Ok(true)
        {
            tokio::time::sleep(IDLE_PAUSE).await;
        }
        let began = waiter.elapsed();
        self.sweep.scope.failures = cleaner.failures();
        self.snapshot = self.look().await?;
        self.sweep.scope.keep = self.board.widen(&self.keep);
        let mut turn = self.sweep.look(&self.snapshot, waiter.elapsed()).map_err(incomplete)?;
        if turn.verdict == Verdict::Blocked {
            self.weigh_patience(&mut turn, cleaner, report)?;
        }
        report.show_sweep(&turn, &self.sweep, &self.snapshot);
        if turn.verdict != Verdict::Settled {
            cleaner.journal.show(&turn.teardown, &[]);
        }
        // While the clusters live, only their watchers call ELB.
        if let Some(survey) = &mut self.survey
            && self.sweep.must_hold(&self.snapshot) == Ok(false)
        {
            let busy = turn.teardown.is_finished() || turn.teardown.has_work_in_elb();
            survey.prepare(turn.refresh, busy);
        }
        cleaner.queue(Queue::Vpc, turn.due, began);
        Ok(turn.verdict)
    }

    /// Adds what else is being waited for to the turn, and ends the wait if it is in vain.
    fn weigh_patience(&mut self, turn: &mut Turn, cleaner: &Cleaner<'_>, report: &mut Report) -> Result<()> {
        let Some(patience) = &mut self.patience else { return Ok(()) };
        let seen = Observation {
            snapshot: &self.snapshot,
            scope: &self.sweep.scope,
            teardown: &turn.teardown,
            living: self.sweep.living_clusters(&self.snapshot).map_err(incomplete)?,
            activity: &self.board.activity.borrow(),
            deleted: cleaner.deleted().len(),
        };
        let outlook = patience.step(&seen, self.reader.aws.waiter().elapsed());
        report.show_outlook(&outlook);
        if outlook.stop.is_some() {
            turn.verdict = Verdict::Settled;
            turn.due.clear();
        }
        turn.teardown.waiting.splice(..0, outlook.blockers);
        turn.teardown.waiting.extend(outlook.waiting);
        Ok(())
    }

    /// What `cleanup` wants to know of the clusters that it waits for.
    async fn read_interiors(&self, snapshot: &mut Snapshot) -> Result<()> {
        let Some(Waiting { access, .. }) = self.waiting else { return Ok(()) };
        let aws = self.reader.aws;
        let mut living = self.sweep.living_clusters(snapshot).map_err(incomplete)?;
        living.retain(|cluster| !cluster.is_deleting());
        let access = if living.len() > 1 { &access.for_several_clusters() } else { access };
        let read = async |cluster: &&Cluster| {
            let interior = match self.sweep.is_dry_run() {
                true => watcher::preview(aws, access, cluster).await,
                // Nothing is deleted on the word of these.
                false => Reader::lenient(aws).compute(&cluster.name).await?,
            };
            Ok((cluster.name.clone(), interior))
        };
        let interiors = join_all(living.iter().map(read)).await.into_iter().collect::<Result<_>>()?;
        if !self.sweep.is_dry_run() {
            self.board.post(&living, &interiors);
        }
        snapshot.interiors = interiors;
        Ok(())
    }

    async fn look(&mut self) -> Result<Snapshot> {
        let mut snapshot = self.begin().await?;
        self.read_clusters(&mut snapshot).await?;
        self.read_interiors(&mut snapshot).await?;
        let must_hold = self.sweep.must_hold(&snapshot).map_err(incomplete)? && !self.sweep.is_dry_run();
        if let Some(survey) = &mut self.survey {
            let network = match (must_hold, self.sweep.job.is_cleanup()) {
                (false, _) => Some(survey.look(|_| false).await?),
                (true, true) => Some(survey.compute().await?),
                (true, false) => None,
            };
            snapshot.networks.extend(network.map(|network| (network.id.clone(), Some(network))));
        }
        if self.sweep.scope.whole_vpc || self.sweep.vpc_is_inferred {
            let names = snapshot.networks.values().flatten().flat_map(|network| Census::of(network).names);
            let unread: Vec<String> = names
                .filter(|name| !snapshot.clusters.contains_key(name) || self.elsewhere.contains_key(name))
                .collect();
            snapshot.clusters.extend(self.reader.clusters(unread).await?);
        }
        if must_hold {
            return Ok(snapshot);
        }

        self.read_requested(&mut snapshot, Phase::BeforeBalancers).await?;
        // The plan asks for the other listings when their turn has come.
        let mut teardown = self.sweep.plan(&snapshot);
        if teardown.as_ref().is_err_and(|gap| *gap == Gap::NotRead) || self.sweep.is_dry_run() {
            self.read_requested(&mut snapshot, Phase::Afterwards).await?;
            teardown = self.sweep.plan(&snapshot);
        }
        if self.sweep.is_dry_run() {
            name_the_rest(self.reader.aws, &self.sweep, &mut snapshot).await?;
        } else if !teardown.map_err(incomplete)?.delete.is_empty() {
            // A cluster may have been created while the VPC was being read.
            self.read_clusters(&mut snapshot).await?;
        }
        Ok(snapshot)
    }

    async fn read_clusters(&mut self, snapshot: &mut Snapshot) -> Result<()> {
        let Sweep { job, scope, .. } = &self.sweep;
        let mut names: BTreeSet<String> = job.given_names().union(&scope.names).cloned().collect();
        if matches!(job, Job::WholeVpc) {
            for name in self.reader.aws.cluster_names().await? {
                match self.elsewhere.get(&name) {
                    Some(cluster) => drop(snapshot.clusters.entry(name).or_insert(Fact::Known(Some(cluster.clone())))),
                    None => drop(names.insert(name)),
                }
            }
        }
        let clusters = self.reader.clusters(names).await?;
        let described = clusters.values().filter_map(|cluster| cluster.known()?.as_ref());
        let distant = described.filter(|cluster| !cluster.may_be_in(scope.vpc_id.as_deref().unwrap_or_default()));
        self.elsewhere.extend(distant.map(|cluster| (cluster.name.clone(), cluster.clone())));
        snapshot.clusters.extend(clusters);
        Ok(())
    }

    /// Reads what `--also` names, of one phase. Deletions rest on this, so a failure fails the look.
    async fn read_requested(&mut self, snapshot: &mut Snapshot, phase: Phase) -> Result<()> {
        let scope = &self.sweep.scope;
        if scope.also.is_empty() || (phase == Phase::BeforeBalancers && balancers(snapshot).is_empty()) {
            return Ok(());
        }
        if phase == Phase::Afterwards {
            let kinds: Vec<_> =
                outlying::listed_kinds().filter(|kind| kind.phase() == phase && scope.requests(*kind)).collect();
            let wanted = Wanted::Of { names: &scope.names, also: &scope.also };
            self.reader.add_outlying(&mut snapshot.outlying, &kinds, wanted).await?;
        } else if scope.requests(ResourceKind::DnsRecord) {
            snapshot.outlying.dns_records = self.dns_zones.records(self.reader, &balancers(snapshot)).await?.into();
        }
        snapshot.outlying.instances = self.reader.aws.instances(Filter::everything()).await?.into();
        Ok(())
    }
}
