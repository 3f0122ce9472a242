//! The loop behind `sweep`, `cleanup` and `orphans --yes`: read, decide, queue what is due, and read again.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::future::join_all;
use unmoor_core::agreement::Verdict;
use unmoor_core::base::error::Result;
use unmoor_core::ending::{Ending, Tally};
use unmoor_core::guard::Scope;
use unmoor_core::kinds::cluster::Cluster;
use unmoor_core::kinds::outside_vpc::volumes;
use unmoor_core::patience::{Patience, Signs, Stop};
use unmoor_core::snapshot::{ClusterContents, Snapshot};
use unmoor_core::sweep::{Learned, Sweep, SweepTurn};

use super::watcher::{Board, Watchers};
use super::{Common, old_marks};
use crate::execute::cleaner::{Cleaner, Queue};
use crate::execute::keep_tags::KeepTags;
use crate::gateways::aws::Aws;
use crate::gateways::kube::Access;
use crate::gateways::snapshot_file::Saved;
use crate::inventory::network::find_vpc;
use crate::inventory::scan::Scanned;
use crate::inventory::sweep::SweepReader;
use crate::inventory::{Reader, cluster, incomplete};
use crate::report::commands::Speller;
use crate::report::notes::Notes;
use crate::report::objects;
use crate::report::teardown::{Occasion, Report};

/// A cluster takes many minutes to go, so after a while it is enough to read every few seconds.
const EAGER_PERIOD: Duration = Duration::from_secs(30);
const IDLE_PAUSE: Duration = Duration::from_secs(4);

/// How `cleanup` spends its wait for the clusters.
pub struct Waiting {
    pub grace: Duration,
    pub patience: Duration,
    pub access: Access,
}

pub(super) async fn run(aws: &Aws, sweep: Sweep, waiting: Option<&Waiting>, common: &Common) -> Result<Report> {
    let (report, snapshot) = carry_out(aws, sweep, waiting, None, common.session.json).await?;
    common.recording.save(&Saved {
        shell: aws.shell.clone(),
        question: None,
        forecast: None,
        snapshots: vec![snapshot],
    })?;
    Ok(report)
}

/// A dry run's answer. It is given no connection, so it can delete nothing.
pub(super) fn replay(mut sweep: Sweep, saved: &Saved, as_json: bool) -> Result<Report> {
    let snapshot = &saved.snapshots[0];
    let notes = Notes::new(Speller::new(&saved.shell, &sweep.scope.keep), !as_json);
    let occasion = Occasion::of_sweep(&sweep, snapshot, Duration::ZERO);
    if sweep.is_pointless(snapshot) {
        return Ok(Report::new(&occasion, &Ending::VpcGone, &Tally::default(), &notes));
    }
    let turn = sweep
        .step(snapshot, &Learned::default(), Duration::ZERO)
        .map_err(incomplete)?;
    notes.on_sweep(&turn, &sweep, snapshot);
    notes.on_unlisted_kinds(&snapshot.outside_vpc);
    Ok(Report::new(
        &occasion,
        &Ending::Planned,
        &Tally {
            teardown: turn.teardown,
            ..Tally::default()
        },
        &notes,
    ))
}

/// Also returns the last snapshot.
pub async fn carry_out(
    aws: &Aws,
    mut sweep: Sweep,
    waiting: Option<&Waiting>,
    scan: Option<&Scanned<'_>>,
    as_json: bool,
) -> Result<(Report, Snapshot)> {
    let notes = Notes::new(
        Speller::new(&aws.shell, &sweep.scope.keep),
        sweep.is_dry_run() && !as_json,
    );
    let vpc = match &sweep.scope.vpc_id {
        Some(id) => find_vpc(aws, id).await?,
        None => None,
    };
    let mut reader = SweepReader::open(aws, &sweep, vpc.as_ref(), scan);
    let snapshot = reader.begin(&sweep).await?;
    let occasion = Occasion::of_sweep(&sweep, &snapshot, aws.waiter().timeout());
    if sweep.is_pointless(&snapshot) {
        return Ok((
            Report::new(&occasion, &Ending::VpcGone, &Tally::default(), &notes),
            snapshot,
        ));
    }
    if waiting.is_some()
        && !sweep.is_dry_run()
        && let Some(first) = reader.first_reading(&sweep).await?
    {
        for notice in sweep.remember(&first) {
            notes.on_sweep_notice(&notice, &sweep, &first);
        }
        if sweep.scope.also.contains(&volumes::ALSO) {
            let mut living = sweep.living(&first).map_err(incomplete)?;
            living.retain(|cluster| !cluster.is_deleting());
            let names = living.iter().map(|cluster| cluster.name.clone()).collect();
            if let Err(error) = old_marks::remove(aws, &names).await {
                notes.say(objects::old_marks_stay(&error));
                sweep.scope.also.remove(&volumes::ALSO);
            }
        }
    }
    let scope = Scope {
        keep: sweep.keep().clone(),
        ..sweep.scope.clone()
    };
    let board = Board::default();
    let cleaner = Cleaner::new(aws);
    let mut sweeper = Sweeper {
        aws,
        reader,
        sweep,
        waiting,
        snapshot,
        patience: waiting.map(|waiting| Patience::new(waiting.patience)),
        board: &board,
        cleaner: &cleaner,
        notes: &notes,
        tally: Tally::default(),
        keep_tags: KeepTags::default(),
        stop: None,
    };
    let turns = Box::pin(aws.waiter().until_clear(async || sweeper.turn().await));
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
            cleaner.beside(watchers.beside(turns)).await?
        }
        _ => cleaner.beside(turns).await?,
    };
    let ending = sweeper.finish(verdict).await?;
    Ok((
        Report::new(&occasion, &ending, &sweeper.tally, &notes),
        sweeper.snapshot,
    ))
}

struct Sweeper<'a> {
    aws: &'a Aws,
    reader: SweepReader<'a>,
    sweep: Sweep,
    waiting: Option<&'a Waiting>,
    patience: Option<Patience>,
    board: &'a Board,
    cleaner: &'a Cleaner<'a>,
    notes: &'a Notes,
    snapshot: Snapshot,
    tally: Tally,
    /// The tags that have been sent, whatever came of them.
    keep_tags: KeepTags,
    /// Why the wait was given up, if it was.
    stop: Option<Stop>,
}

impl Sweeper<'_> {
    async fn turn(&mut self) -> Result<Verdict> {
        let waiter = self.aws.waiter();
        if waiter.elapsed() > EAGER_PERIOD
            && self.sweep.job.is_cleanup()
            && self.sweep.awaits_cluster(&self.snapshot) == Ok(true)
        {
            tokio::time::sleep(IDLE_PAUSE).await;
        }
        let began = waiter.elapsed();
        let failures = self.cleaner.failures();
        self.snapshot = self.read().await?;
        let learned = Learned {
            failures,
            keep: self.board.keep(),
        };
        let mut turn = self
            .sweep
            .step(&self.snapshot, &learned, waiter.elapsed())
            .map_err(incomplete)?;
        let awaits_cluster = self.sweep.awaits_cluster(&self.snapshot).map_err(incomplete)?;
        if !awaits_cluster && !turn.due.is_empty() && self.reader.has_new_cluster(&self.sweep, &self.snapshot).await? {
            turn.due.clear();
        }
        if turn.verdict == Verdict::Blocked {
            self.weigh_patience(&mut turn)?;
        }
        self.notes.on_sweep(&turn, &self.sweep, &self.snapshot);
        if turn.verdict != Verdict::Settled {
            self.cleaner.journal.show(&turn.teardown, &[]);
        }
        // While the clusters live, only their watchers call ELB.
        if let Some(vpc) = &mut self.reader.vpc
            && !awaits_cluster
        {
            vpc.prepare(
                turn.refresh,
                turn.teardown.is_finished() || turn.teardown.has_work_in_elb(),
            );
        }
        self.cleaner.queue(Queue::Vpc, turn.due, began);
        if !self.sweep.is_dry_run() {
            self.keep_tags.put_on(self.aws, &turn.teardown.tag, self.notes).await;
        }
        self.tally.teardown = turn.teardown;
        Ok(turn.verdict)
    }

    async fn read(&mut self) -> Result<Snapshot> {
        let mut snapshot = self.reader.read_clusters(&self.sweep).await?;
        if let Some(Waiting { access, .. }) = self.waiting {
            snapshot.cluster_contents = self.read_living_clusters(&snapshot, access).await?;
        }
        self.reader.read_the_rest(&self.sweep, &mut snapshot).await?;
        Ok(snapshot)
    }

    /// What `cleanup` wants to know of the clusters that it waits for.
    async fn read_living_clusters(
        &self,
        snapshot: &Snapshot,
        access: &Access,
    ) -> Result<BTreeMap<String, ClusterContents>> {
        let mut living = self.sweep.living(snapshot).map_err(incomplete)?;
        living.retain(|cluster| !cluster.is_deleting());
        let access = if living.len() > 1 {
            &access.for_several_clusters()
        } else {
            access
        };
        let read = async |cluster: &&Cluster| {
            let contents = if self.sweep.is_dry_run() {
                cluster::preview(self.aws, access, cluster).await
            } else {
                // Nothing is deleted on the word of these.
                Reader::lenient(self.aws).compute(&cluster.name).await?
            };
            Ok((cluster.name.clone(), contents))
        };
        let contents = join_all(living.iter().map(read))
            .await
            .into_iter()
            .collect::<Result<_>>()?;
        if !self.sweep.is_dry_run() {
            self.board.post(&living, &contents);
        }
        Ok(contents)
    }

    /// Adds what else is being waited for to the turn, and ends the wait if it is in vain.
    fn weigh_patience(&mut self, turn: &mut SweepTurn) -> Result<()> {
        let Some(patience) = &mut self.patience else {
            return Ok(());
        };
        let signs = Signs {
            snapshot: &self.snapshot,
            scope: &self.sweep.scope,
            teardown: &turn.teardown,
            living: self.sweep.living(&self.snapshot).map_err(incomplete)?,
            activity: &self.board.activity.borrow(),
            deleted: self.cleaner.deleted().len(),
        };
        let assessment = patience.step(&signs, self.aws.waiter().elapsed());
        self.notes.on_assessment(&assessment);
        self.stop = assessment.stop;
        if self.stop.is_some() {
            turn.verdict = Verdict::Settled;
            turn.due.clear();
        }
        turn.teardown.waiting.splice(..0, assessment.blockers);
        turn.teardown.waiting.extend(assessment.waiting);
        Ok(())
    }

    async fn finish(&mut self, verdict: Verdict) -> Result<Ending> {
        self.tally.add_results(self.cleaner.deleted(), self.cleaner.failed());
        if verdict == Verdict::Clear {
            self.reader.name_the_rest(&self.sweep, &mut self.snapshot).await?;
            let learned = Learned {
                failures: self.cleaner.failures(),
                keep: self.board.keep(),
            };
            self.tally.teardown.left = self.sweep.plan(&self.snapshot, &learned).map_err(incomplete)?.left;
        }
        self.notes.on_unlisted_kinds(&self.snapshot.outside_vpc);
        Ok(match self.stop.take() {
            Some(stop) => Ending::StoppedWaiting(stop),
            None => self.tally.ending_of_sweep(verdict, self.sweep.is_dry_run()),
        })
    }
}
