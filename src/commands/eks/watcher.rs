//! The Kubernetes side of `cleanup`: one loop for each living cluster, beside the sweeper's.
//!
//! They are separate so that an API server that is slow or out of reach holds nothing up in AWS.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use futures::future::{join_all, pending};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};
use unmoor_core::base::error::{Error, Fault, Result};
use unmoor_core::base::fact::{Fact, Gap};
use unmoor_core::guard::{Keep, Scope};
use unmoor_core::kinds::cluster::Cluster;
use unmoor_core::kinds::object::ObjectKind;
use unmoor_core::kinds::vpc::Vpc;
use unmoor_core::patience::{self, Activity};
use unmoor_core::snapshot::{ClusterContents, Snapshot};
use unmoor_core::terminating::{Finisher, Release};
use unmoor_core::volume_marks;

use crate::execute::cleaner::{Cleaner, Queue};
use crate::execute::{self, release};
use crate::gateways::aws::Aws;
use crate::gateways::kube::{Access, FIRST_CONTACT_LIMIT, Kube, REQUEST_LIMIT};
use crate::inventory::network::VpcReader;
use crate::inventory::outside_vpc::volumes;
use crate::inventory::{Reader, cluster, incomplete};
use crate::report::notes::Notes;
use crate::report::objects as words;

const BUSY_PAUSE: Duration = Duration::from_millis(500);
/// Each reading lists every Service and Ingress of the cluster.
const IDLE_PAUSE: Duration = Duration::from_secs(2);
const RECONNECT_PAUSE: Duration = Duration::from_secs(5);
/// The run is over by then, and Terraform is waiting for it.
const RESTORE_LIMIT: Duration = Duration::from_secs(10);

/// What the sweeper and the watchers tell each other.
#[derive(Default)]
pub struct Board {
    /// The clusters that are waited for, and their compute, as of the sweeper's latest reading.
    living: RefCell<BTreeMap<String, (Cluster, ClusterContents)>>,
    first_reading: Notify,
    pub activity: RefCell<BTreeMap<String, Activity>>,
    /// What must stay because of something that only the API server showed.
    keep: RefCell<Keep>,
    /// Volumes that are to be retained, and may still have a mark.
    retained: RefCell<BTreeSet<String>>,
}

impl Board {
    pub fn keep(&self) -> Keep {
        self.keep.borrow().and(self.retained.borrow().iter().cloned())
    }

    pub fn post(&self, living: &[&Cluster], compute: &BTreeMap<String, ClusterContents>) {
        let with_compute = |cluster: &&Cluster| {
            let compute = compute.get(&cluster.name).cloned().unwrap_or_default();
            (cluster.name.clone(), ((*cluster).clone(), compute))
        };
        self.living.replace(living.iter().map(with_compute).collect());
        self.first_reading.notify_one();
    }
}

#[derive(Clone, Copy)]
pub struct Watchers<'a> {
    pub aws: &'a Aws,
    pub access: &'a Access,
    pub grace: Duration,
    pub scope: &'a Scope,
    pub vpc: &'a Vpc,
    pub board: &'a Board,
    pub cleaner: &'a Cleaner<'a>,
    pub notes: &'a Notes,
}

impl Watchers<'_> {
    /// Watches the clusters of the sweeper's first reading until `sweeper` ends.
    pub async fn beside<T>(self, sweeper: impl Future<Output = T>) -> T {
        let mut watchers = Vec::new();
        let watch_all = async {
            self.board.first_reading.notified().await;
            let names: Vec<String> = self.board.living.borrow().keys().cloned().collect();
            let access = if names.len() > 1 {
                self.access.for_several_clusters()
            } else {
                self.access.clone()
            };
            watchers.extend(names.into_iter().map(|name| Watcher::new(self, access.clone(), name)));
            join_all(watchers.iter_mut().map(Watcher::run)).await;
            pending().await
        };
        let result = tokio::select! {
            result = sweeper => result,
            never = Box::pin(watch_all) => never,
        };
        join_all(watchers.iter().map(Watcher::close)).await;
        result
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Contact {
    Untried,
    Made,
    Lost,
}

struct Watcher<'a> {
    shared: Watchers<'a>,
    access: Access,
    name: String,
    kube: Option<Kube<'a>>,
    contact: Contact,
    finisher: Finisher,
    vpc_reader: VpcReader<'a>,
    /// By UID.
    released: BTreeSet<String>,
    /// A webhook may be set aside at this moment.
    may_have_set_aside: bool,
    /// The reclaim policies that the volumes' marks follow.
    marked_for: BTreeMap<String, bool>,
}

impl<'a> Watcher<'a> {
    fn new(shared: Watchers<'a>, access: Access, name: String) -> Self {
        let vpc_id = shared.scope.vpc_id.as_deref().unwrap_or_default();
        Self {
            finisher: Finisher::new(&name, shared.scope, shared.grace),
            vpc_reader: VpcReader::new(
                Reader::strict(shared.aws),
                vpc_id,
                shared.vpc,
                Some([name.clone()].into()),
            ),
            shared,
            access,
            name,
            kube: None,
            contact: Contact::Untried,
            released: BTreeSet::new(),
            may_have_set_aside: false,
            marked_for: BTreeMap::new(),
        }
    }

    /// `None` once the cluster's own deletion has begun.
    fn cluster(&self) -> Option<(Cluster, ClusterContents)> {
        self.shared.board.living.borrow().get(&self.name).cloned()
    }

    async fn run(&mut self) {
        while let Some((cluster, compute)) = self.cluster() {
            let pause = match self.read_objects(&cluster, compute).await {
                Ok(contents) => self
                    .turn(cluster, contents)
                    .await
                    .unwrap_or_else(|error| self.on_aws_failure(&error)),
                Err(error) => self.on_lost_contact(&cluster, &error).await,
            };
            sleep(pause).await;
        }
        self.stand_down();
    }

    async fn close(&self) {
        if self.may_have_set_aside
            && let Some(kube) = &self.kube
            && self.cluster().is_some()
        {
            // The command that restores them by hand was printed when they were set aside.
            let _ = timeout(RESTORE_LIMIT, release::restore_webhooks(kube, self.shared.notes)).await;
        }
    }

    /// Withdraws what the last reading concluded, since there is no new one.
    fn stand_down(&self) {
        self.shared
            .cleaner
            .queue(Queue::Objects(self.name.clone()), Vec::new(), Duration::ZERO);
        self.post(Activity::default());
    }

    fn post(&self, activity: Activity) {
        let activity = Activity {
            released: self.released.len(),
            ..activity
        };
        self.shared
            .board
            .activity
            .borrow_mut()
            .insert(self.name.clone(), activity);
    }

    fn on_aws_failure(&self, error: &Error) -> Duration {
        self.stand_down();
        if error.fault != Fault::Deadline {
            self.shared.notes.say(words::cannot_finish(&self.name, error));
        }
        RECONNECT_PAUSE
    }

    async fn on_lost_contact(&mut self, cluster: &Cluster, error: &Error) -> Duration {
        self.stand_down();
        self.kube = None;
        let note = match self.contact {
            Contact::Untried => Some(words::no_api_server(
                &self.name,
                &cluster::unusable(self.shared.aws, cluster, error).await,
            )),
            Contact::Made if self.cluster().is_some() => Some(words::access_ended(&self.name, error)),
            Contact::Made | Contact::Lost => None,
        };
        if let Some(note) = note {
            self.shared.notes.say(note);
        }
        self.contact = Contact::Lost;
        RECONNECT_PAUSE
    }

    async fn read_objects(&mut self, cluster: &Cluster, compute: ClusterContents) -> Result<ClusterContents> {
        let Watchers { aws, notes, scope, .. } = self.shared;
        let kube = match &self.kube {
            Some(kube) => kube,
            None => {
                // The first try says quickly that the endpoint is out of reach. Later ones give a slow server time.
                let limit = if self.contact == Contact::Untried {
                    FIRST_CONTACT_LIMIT
                } else {
                    REQUEST_LIMIT
                };
                let kube = self
                    .kube
                    .insert(self.access.connect_within(limit, aws, cluster).await??);
                self.may_have_set_aside = !release::restore_webhooks(kube, notes).await;
                kube
            }
        };
        let contents = cluster::watched_objects(kube, &scope.also, compute).await?;
        self.contact = Contact::Made;
        for note in words::unlisted_kinds(&contents) {
            notes.say(note);
        }
        Ok(contents)
    }

    /// Returns how long to pause.
    async fn turn(&mut self, cluster: Cluster, contents: ClusterContents) -> Result<Duration> {
        let Watchers {
            aws,
            board,
            cleaner,
            notes,
            ..
        } = self.shared;
        let now = aws.waiter().elapsed();
        let failures = cleaner.failures();
        let mut snapshot = Reader::strict(aws).begin().await?;
        self.mark_volumes(&contents, &snapshot).await;
        let needs_network = self.finisher.needs_network(&contents, now);
        if needs_network {
            let network = self.vpc_reader.read(|_| false).await?;
            snapshot.networks.insert(network.id.clone(), Some(network));
        }
        let workloads = contents
            .unlisted_kinds()
            .all(|(_, gap)| gap.is_denial())
            .then(|| patience::count_workloads(&contents));
        snapshot.clusters.insert(self.name.clone(), Fact::Known(Some(cluster)));
        snapshot.cluster_contents.insert(self.name.clone(), contents);
        let turn = self.finisher.step(&snapshot, &failures, now).map_err(incomplete)?;

        board.keep.borrow_mut().extend(self.finisher.keep());
        self.post(Activity {
            workloads,
            released: 0,
            is_working: turn.is_working,
            waiting: turn.waiting,
        });
        if needs_network {
            self.vpc_reader.prepare(turn.refresh, turn.is_working);
        }
        cleaner.queue(Queue::Objects(self.name.clone()), turn.due, now);
        self.release(&turn.releases).await;
        for notice in &turn.notices {
            notes.say(words::notice(notice, &notes.speller));
        }
        Ok(if turn.is_working { BUSY_PAUSE } else { IDLE_PAUSE })
    }

    async fn release(&mut self, releases: &[Release]) {
        let Some(kube) = &self.kube else { return };
        let notes = self.shared.notes;
        if releases.is_empty() && !self.may_have_set_aside {
            return;
        }
        self.may_have_set_aside = true;
        let remedies: Vec<_> = releases.iter().map(|release| &release.remedy).collect();
        for (release, result) in releases.iter().zip(release::release(kube, &remedies, notes).await) {
            match result {
                Ok(()) => {
                    self.released.insert(release.object.uid.clone());
                    notes.say(words::released(release));
                }
                // It has changed since it was read, or access has ended. The next reading shows which.
                Err(error) if matches!(error.fault, Fault::InUse | Fault::Unauthenticated) => {}
                Err(error) => notes.say(words::cannot_release(&release.object, &error)),
            }
        }
        self.may_have_set_aside = !release::restore_webhooks(kube, notes).await;
    }

    /// Whenever a PersistentVolume is new, or its reclaim policy has changed.
    async fn mark_volumes(&mut self, contents: &ClusterContents, empty: &Snapshot) {
        let Watchers {
            aws,
            board,
            notes,
            scope,
            ..
        } = self.shared;
        let Ok(persistent_volumes) = contents.objects_of(ObjectKind::PersistentVolume) else {
            return;
        };
        let policies = scope.keep.retained_volumes(persistent_volumes);
        if policies
            .iter()
            .all(|(id, is_retained)| self.marked_for.get(id) == Some(is_retained))
        {
            return;
        }
        // The sweep may begin, or a call fail, before an earlier run's mark has come off.
        for (id, is_retained) in &policies {
            if *is_retained {
                board.retained.borrow_mut().insert(id.clone());
            }
        }
        let mark = async {
            let mut snapshot = empty.clone();
            snapshot.cluster_contents.insert(self.name.clone(), contents.clone());
            snapshot.outside_vpc.volumes = volumes::behind(aws, persistent_volumes).await?.into();
            let marking =
                volume_marks::marking(&self.name, &scope.keep, &snapshot).ok_or_else(|| incomplete(Gap::NotRead))?;
            execute::mark_volumes(aws, &marking).await.map(|()| marking)
        };
        match mark.await {
            Ok(marking) => {
                board.retained.borrow_mut().retain(|id| !policies.contains_key(id));
                notes.say(words::marking(&marking, false));
            }
            Err(error) => notes.say(words::cannot_mark(&error)),
        }
        self.marked_for = policies;
    }
}
