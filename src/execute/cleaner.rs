//! Carries out deletions while the reading goes on.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use futures::future::join_all;
use tokio::sync::Notify;
use unmoor_core::base::error::{Fault, Result};
use unmoor_core::guard::{Allowed, Ground};
use unmoor_core::kinds::ResourceKind;
use unmoor_core::teardown::{Deletion, Entry, Reason};

use crate::gateways::aws::Aws;
use crate::report::journal::Journal;

/// A batch cannot be called back, so it is no longer than a few seconds of any API's rate.
const BATCH: usize = 16;
const TICK: Duration = Duration::from_millis(250);

/// Kinds that share a rate limit share a queue.
fn lane(kind: ResourceKind) -> ResourceKind {
    if kind == ResourceKind::TargetGroup {
        ResourceKind::LoadBalancer
    } else {
        kind
    }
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
    /// What each loop's latest step found due, and nothing older.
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
        Self {
            aws,
            journal: Journal::new(),
            queues: RefCell::default(),
            attempts: RefCell::default(),
            deleted: RefCell::default(),
            failed: RefCell::default(),
            news: Notify::new(),
            closed: Cell::new(false),
        }
    }

    pub fn deleted(&self) -> Vec<Entry> {
        self.deleted.borrow().iter().cloned().collect()
    }

    pub fn failed(&self) -> Vec<Entry> {
        self.failed
            .borrow()
            .iter()
            .map(|(id, (kind, answer))| Entry::new(*kind, id, Reason::Forbidden(Ground::Failed(answer.clone()))))
            .collect()
    }

    /// AWS's answers, by ID.
    pub fn failures(&self) -> BTreeMap<String, String> {
        self.failed
            .borrow()
            .iter()
            .map(|(id, (_, answer))| (id.clone(), answer.clone()))
            .collect()
    }

    /// Replaces the queue. A reading that began before an attempt ended says nothing of its result.
    pub fn queue(&self, queue: Queue, mut due: Vec<Deletion>, read_began: Duration) {
        let attempts = self.attempts.borrow();
        due.retain(|deletion| {
            attempts
                .get(&deletion.id)
                .is_none_or(|ended| ended.is_some_and(|ended| ended <= read_began))
        });
        self.queues.borrow_mut().insert(queue, due);
        self.news.notify_waiters();
    }

    /// Works on the queue until `steps` ends. Whatever has been sent by then is seen through.
    pub async fn beside<T>(&self, steps: impl Future<Output = T>) -> T {
        let steps = async {
            let result = steps.await;
            self.closed.set(true);
            self.news.notify_waiters();
            result
        };
        let lanes = join_all(
            ResourceKind::all()
                .filter(|kind| lane(*kind) == *kind)
                .map(|kind| self.work(kind)),
        );
        let ticker = async {
            loop {
                tokio::time::sleep(TICK).await;
                self.journal.tick();
            }
        };
        let (result, _) = tokio::select! {
            biased;
            done = futures::future::join(steps, lanes) => done,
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
            let batch: Vec<(&Deletion, &Allowed)> = batch
                .iter()
                .filter_map(|deletion| Some((deletion, deletion.ruling.allowed()?)))
                .collect();
            self.attempts
                .borrow_mut()
                .extend(batch.iter().map(|(deletion, _)| (deletion.id.clone(), None)));
            // Groups can refer to each other, so every reference goes before any group does.
            let prepared = join_all(batch.iter().map(|(_, allowed)| super::prepare(self.aws, allowed))).await;
            let finish = async |((deletion, allowed), prepared): ((&Deletion, &Allowed), Result<()>)| {
                let result = if prepared.is_ok() {
                    super::apply(self.aws, allowed).await
                } else {
                    prepared
                };
                self.record(deletion, result);
            };
            join_all(batch.into_iter().zip(prepared).map(finish)).await;
        }
    }

    fn next_batch(&self, own: ResourceKind) -> Vec<Deletion> {
        let mut queues = self.queues.borrow_mut();
        let due = queues
            .values_mut()
            .flat_map(|queue| queue.extract_if(.., |deletion| lane(deletion.kind) == own));
        due.take(BATCH).collect()
    }

    fn record(&self, deletion: &Deletion, result: Result<()>) {
        self.attempts
            .borrow_mut()
            .insert(deletion.id.clone(), Some(self.aws.waiter().elapsed()));
        match result {
            Ok(()) if self.deleted.borrow_mut().insert(deletion.entry()) => self.journal.deleted(deletion),
            // AWS lets go a little after its listings say so. A later step tries again.
            Err(error) if error.fault == Fault::InUse => self.journal.in_use(deletion, &error),
            Ok(()) => {}
            Err(error) if error.fault == Fault::Deadline => {}
            Err(error) => {
                self.journal.failed(deletion, &error);
                self.failed
                    .borrow_mut()
                    .insert(deletion.id.clone(), (deletion.kind, error.message));
            }
        }
    }
}
