//! Carries out deletions while the looks go on. All of `unmoor-eks`'s deletions in AWS, but for node groups, happen here.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use futures::future::join_all;
use strum::IntoEnumIterator;
use tokio::sync::Notify;
use unmoor_core::base::error::{Fault, Result};
use unmoor_core::decisions::teardown::{Deletion, Entry, Reason, Step};
use unmoor_core::model::resource::ResourceKind;

use crate::gateways::aws::Aws;
use crate::report::journal::Journal;

/// A batch cannot be called back, so it is no longer than a few seconds of any API's rate.
const BATCH: usize = 16;
const TICK: Duration = Duration::from_millis(250);

/// Kinds that share a rate limit share a queue.
fn lane(kind: ResourceKind) -> ResourceKind {
    if kind == ResourceKind::TargetGroup { ResourceKind::LoadBalancer } else { kind }
}

/// The loop that a deletion comes from.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Queue {
    Vpc,
    /// The terminating objects of the cluster of this name.
    Objects(String),
}

pub struct Cleaner<'a> {
    aws: &'a Aws,
    pub journal: Journal,
    /// What each loop's latest look found due, and nothing older.
    queues: RefCell<BTreeMap<Queue, Vec<Deletion>>>,
    /// When the latest attempt at each ID ended; `None` while it goes on.
    attempts: RefCell<BTreeMap<String, Option<Duration>>>,
    deleted: RefCell<BTreeSet<Entry>>,
    failed: RefCell<BTreeMap<String, (ResourceKind, String)>>,
    news: Notify,
    closed: Cell<bool>,
}

impl<'a> Cleaner<'a> {
    pub fn new(aws: &'a Aws) -> Self {
        let (queues, attempts, deleted, failed, news, closed) = Default::default();
        Self { aws, journal: Journal::new(), queues, attempts, deleted, failed, news, closed }
    }

    pub fn deleted(&self) -> Vec<Entry> {
        self.deleted.borrow().iter().cloned().collect()
    }

    pub fn failed(&self) -> Vec<Entry> {
        self.failed
            .borrow()
            .iter()
            .map(|(id, (kind, answer))| Entry::new(*kind, id, Reason::Failed(answer.clone())))
            .collect()
    }

    /// AWS's answers, by ID.
    pub fn failures(&self) -> BTreeMap<String, String> {
        self.failed.borrow().iter().map(|(id, (_, answer))| (id.clone(), answer.clone())).collect()
    }

    /// Replaces the queue. A look that began before an attempt ended says nothing of its result.
    pub fn queue(&self, queue: Queue, mut due: Vec<Deletion>, look_began: Duration) {
        let attempts = self.attempts.borrow();
        due.retain(|one| attempts.get(&one.id).is_none_or(|ended| ended.is_some_and(|ended| ended <= look_began)));
        self.queues.borrow_mut().insert(queue, due);
        self.news.notify_waiters();
    }

    /// Works on the queue until `looks` ends. Whatever has been sent by then is seen through.
    pub async fn beside<T>(&self, looks: impl Future<Output = T>) -> T {
        let looks = async {
            let result = looks.await;
            self.closed.set(true);
            self.news.notify_waiters();
            result
        };
        let lanes = join_all(ResourceKind::iter().filter(|kind| lane(*kind) == *kind).map(|kind| self.work(kind)));
        let ticker = async {
            loop {
                tokio::time::sleep(TICK).await;
                self.journal.tick();
            }
        };
        let (result, _) = tokio::select! {
            biased;
            done = futures::future::join(looks, lanes) => done,
            never = ticker => never,
        };
        self.journal.close();
        result
    }

    async fn work(&self, own: ResourceKind) {
        while !self.closed.get() {
            let batch = self.next_batch(own);
            if batch.is_empty() {
                self.news.notified().await;
                continue;
            }
            self.attempts.borrow_mut().extend(batch.iter().map(|one| (one.id.clone(), None)));
            // Groups can refer to each other, so every reference goes before any group does.
            let prepared = join_all(batch.iter().map(|one| self.prepare(one))).await;
            let finish = async |(deletion, prepared): (&Deletion, Result<()>)| {
                let result = if prepared.is_ok() { self.delete(deletion).await } else { prepared };
                self.record(deletion, result);
            };
            join_all(batch.iter().zip(prepared).map(finish)).await;
        }
    }

    fn next_batch(&self, own: ResourceKind) -> Vec<Deletion> {
        let mut queues = self.queues.borrow_mut();
        let due = queues.values_mut().flat_map(|queue| queue.extract_if(.., |deletion| lane(deletion.kind) == own));
        due.take(BATCH).collect()
    }

    async fn prepare(&self, deletion: &Deletion) -> Result<()> {
        match &deletion.step {
            Step::DeleteLoadBalancer { unprotect: true } => self.aws.disable_deletion_protection(&deletion.id).await,
            Step::DeleteSecurityGroup { revoke } => {
                join_all(revoke.iter().map(|reference| self.aws.revoke(reference))).await.into_iter().collect()
            }
            _ => Ok(()),
        }
    }

    async fn delete(&self, Deletion { id, step, .. }: &Deletion) -> Result<()> {
        let aws = self.aws;
        match step {
            Step::TerminateInstance => aws.terminate_instance(id).await,
            Step::DeleteLoadBalancer { .. } => aws.delete_load_balancer(id).await,
            Step::DeleteTargetGroup => aws.delete_target_group(id).await,
            Step::DeleteEni => aws.delete_eni(id).await,
            Step::DeleteSecurityGroup { .. } => aws.delete_security_group(id).await,
            Step::RevokeNlbRule(rule) => aws.revoke_range(rule).await,
            Step::DeleteDnsRecords(records) => aws.delete_dns_records(records).await,
            Step::DeleteLaunchTemplate => aws.delete_launch_template(id).await,
            Step::DeleteInstanceProfile { roles } => aws.delete_instance_profile(id, roles).await,
            Step::DeleteLogGroup => aws.delete_log_group(id).await,
            Step::DeleteVolume => aws.delete_volume(id).await,
        }
    }

    fn record(&self, deletion: &Deletion, result: Result<()>) {
        self.attempts.borrow_mut().insert(deletion.id.clone(), Some(self.aws.waiter().elapsed()));
        match result {
            Ok(()) if self.deleted.borrow_mut().insert(deletion.entry()) => self.journal.deleted(deletion),
            // AWS lets go a little after its listings say so. A later look tries again.
            Err(error) if error.fault == Fault::InUse => self.journal.in_use(deletion, &error),
            Ok(()) => {}
            Err(error) if error.fault == Fault::Deadline => {}
            Err(error) => {
                self.journal.failed(deletion, &error);
                self.failed.borrow_mut().insert(deletion.id.clone(), (deletion.kind, error.message));
            }
        }
    }
}
