//! Finishes the deletions that Kubernetes was already asked for, and that a controller cannot finish.
//!
//! Terraform takes a controller's Helm release, IAM policy, route or nodes away while objects still wait for it.
//! Nothing here deletes an object, so it is safe in a cluster that is meant to stay.

mod balancers;
mod karpenter;
mod namespaces;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use super::{
    agreement::Agreement,
    keep::Keep,
    objects::{self, ControllerState, release},
    ownership::Source,
    teardown::{self, Deleter, Deletion, Entry, Reason, Refresh, Scope, Teardown, Terminating},
};
use crate::model::{
    eks::Interior,
    fact::Gap,
    kube::{Object, ObjectKind},
    resource::ResourceKind,
    snapshot::{Network, Snapshot},
};

/// How long after the grace unmoor's own deletions count as work in progress. They take seconds, unless AWS balks.
const WORK_LIMIT: Duration = Duration::from_secs(3 * 60);

/// The kinds whose controller's finalizer can be removed.
pub const RELEASED_KINDS: [ObjectKind; 7] = [
    ObjectKind::Service,
    ObjectKind::Ingress,
    ObjectKind::Gateway,
    ObjectKind::TargetGroupBinding,
    ObjectKind::NodeClaim,
    ObjectKind::Node,
    ObjectKind::NodeClass,
];

/// What every look lists. Deployments are added once something is being deleted.
pub fn watched_kinds() -> Vec<ObjectKind> {
    [&RELEASED_KINDS[..], &[ObjectKind::NodePool, ObjectKind::Namespace]].concat()
}

/// The objects that are being deleted, and that a finalizer still holds.
pub fn terminating(interior: &Interior) -> Vec<&Object> {
    let mut objects = interior.all_objects();
    objects.retain(|object| object.deleting && watched_kinds().contains(&object.kind));
    // A namespace's own finalizer is in its spec.
    objects.retain(|object| !object.finalizers.is_empty() || object.kind == ObjectKind::Namespace);
    objects
}

/// Why an object's deletion would not end by itself.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Cause {
    NoReadyController(ControllerState),
    GraceIsOver(Duration),
    DeadMetricsApi,
}

#[derive(Debug, Clone)]
pub struct Release {
    pub object: Object,
    pub cause: Cause,
    /// Its load balancers or its instance, where they stay.
    pub left: Vec<Entry>,
}

#[derive(Debug, Clone)]
pub enum Notice {
    /// Only finalizers that are not unmoor's to remove hold it.
    OtherFinalizers(Object),
    StuckNamespace(Object),
    /// The resource may not be deleted, so its object keeps its finalizer.
    Refused(Entry),
}

/// What follows from one look.
#[derive(Debug, Default)]
pub struct Turn {
    pub due: Vec<Deletion>,
    pub releases: Vec<Release>,
    pub notices: Vec<Notice>,
    pub refresh: Refresh,
    /// Every terminating object, and whatever is refused.
    pub waiting: Vec<Entry>,
    /// A deletion is under way that the controller or unmoor should soon finish.
    pub is_working: bool,
}

/// Where the AWS side of an overdue object stands.
enum AwsSide {
    /// Nothing is left to delete. These stay.
    Done(Vec<Entry>),
    Pending,
    Refused,
}

/// The course of the work in one cluster.
#[derive(Debug, Clone)]
pub struct Finisher {
    cluster: String,
    scope: Scope,
    grace: Duration,
    /// When each object was first seen terminating, by UID.
    first_seen: BTreeMap<String, Duration>,
    deleter: Deleter,
    /// By UID. A listing that lacks a load balancer can be stale.
    releasable: Agreement<String>,
    released: BTreeSet<String>,
    /// A security group is held for minutes after its load balancer has gone, and Helm does not wait that long.
    /// So the object is released first, and these sources are pursued without it.
    unfinished: BTreeSet<Source>,
    /// By ID. Health checks take a while to notice that a pod has gone.
    unsettled: Agreement<String>,
}

impl Finisher {
    pub fn new(cluster: &str, scope: &Scope, grace: Duration) -> Self {
        Self {
            cluster: cluster.into(),
            scope: Scope { names: [cluster.into()].into(), cluster_alive: true, whole_vpc: false, ..scope.clone() },
            grace,
            first_seen: BTreeMap::new(),
            deleter: Deleter::default(),
            releasable: Agreement::default(),
            released: BTreeSet::new(),
            unfinished: BTreeSet::new(),
            unsettled: Agreement::default(),
        }
    }

    /// With what the kept objects stood for, which nothing shows once they are gone.
    pub fn keep(&self) -> &Keep {
        &self.scope.keep
    }

    /// Whether [`Self::step`] at this time needs the VPC too.
    pub fn needs_network(&self, interior: &Interior, now: Duration) -> bool {
        let overdue = self.overdue(interior, now);
        !self.unfinished.is_empty() || overdue.iter().any(|(object, _)| has_aws_side(object))
    }

    /// The objects must have been read before the VPC, at `now`. `failures` are AWS's answers, by ID.
    pub fn step(
        &mut self,
        snapshot: &Snapshot,
        failures: &BTreeMap<String, String>,
        now: Duration,
    ) -> Result<Turn, Gap> {
        let interior = snapshot.interiors.get(&self.cluster).ok_or(Gap::NotRead)?;
        self.scope.keep = objects::widen(&self.scope.keep, &interior.all_objects());
        let no_network = Network::empty();
        let vpc_id = self.scope.vpc_id.as_deref().ok_or(Gap::NotRead)?;
        let network = match self.needs_network(interior, now) {
            true => Some(snapshot.network(vpc_id)?.ok_or(Gap::NotRead)?),
            false => None,
        };
        let overdue = self.overdue(interior, now);
        let teardown = match network {
            Some(network) => self.plan(snapshot, network, interior, &overdue, failures)?,
            None => Teardown::default(),
        };
        let network = network.unwrap_or(&no_network);
        let balancers = balancers::Progress::of(network, &self.scope.names, &teardown);

        let mut turn = Turn::default();
        let mut releasable = Vec::new();
        for (object, cause) in overdue {
            let side = match object.kind {
                ObjectKind::Service | ObjectKind::Ingress | ObjectKind::Gateway => balancers.behind(object),
                ObjectKind::NodeClaim | ObjectKind::Node => karpenter::behind(object, interior, network, &teardown),
                _ => AwsSide::Done(Vec::new()),
            };
            match side {
                AwsSide::Done(left) => releasable.push(Release { object: object.clone(), cause, left }),
                AwsSide::Pending => turn.is_working |= self.age(object, now) < self.grace + WORK_LIMIT,
                AwsSide::Refused => {}
            }
        }
        self.releasable.look(now, releasable.iter().map(|release| release.object.uid.clone()));
        turn.is_working |= releasable.iter().any(|release| !self.released.contains(&release.object.uid));
        releasable.retain(|release| self.releasable.confirms(&release.object.uid));
        self.released.extend(releasable.iter().map(|release| release.object.uid.clone()));
        turn.releases = releasable;

        self.queue_deletions(&teardown, &balancers, network, now, &mut turn);
        for object in terminating(interior) {
            self.first_seen.entry(object.uid.clone()).or_insert(now);
            turn.is_working |= self.may_end_soon(object, interior, now);
            turn.notices.extend(self.notice_of(object, interior, now));
            turn.waiting.push(objects::entry(object, Reason::Terminating(object.finalizers.clone())));
        }
        Ok(turn)
    }

    fn age(&self, object: &Object, now: Duration) -> Duration {
        self.first_seen.get(&object.uid).map_or(Duration::ZERO, |since| now - *since)
    }

    fn may_end_soon(&self, object: &Object, interior: &Interior, now: Duration) -> bool {
        match object.kind {
            // Its pods can take minutes to stop. With the default grace, this is as long as Terraform waits.
            ObjectKind::Namespace => self.age(object, now) < self.grace * 5,
            _ => self.age(object, now) < self.grace && may_step_in(object, interior),
        }
    }

    /// The terminating objects whose controller cannot finish.
    fn overdue<'a>(&self, interior: &'a Interior, now: Duration) -> Vec<(&'a Object, Cause)> {
        let mut overdue = Vec::new();
        for object in terminating(interior) {
            if let Some(cause) = self.cause(object, interior, now) {
                overdue.push((object, cause));
            }
        }
        overdue
    }

    fn cause(&self, object: &Object, interior: &Interior, now: Duration) -> Option<Cause> {
        if object.kind == ObjectKind::Namespace {
            return namespaces::only_metrics_hold(object, interior).then_some(Cause::DeadMetricsApi);
        }
        if !may_step_in(object, interior) {
            return None;
        }
        let controller = controller_of(object, interior);
        if !controller.may_work() {
            return Some(Cause::NoReadyController(controller));
        }
        // Ready replicas prove nothing: the controller's IAM policy often goes in the destroy's first second.
        (self.age(object, now) >= self.grace).then_some(Cause::GraceIsOver(self.grace))
    }

    /// The sweep's own plan, confined to what stands behind the overdue objects.
    fn plan(
        &self,
        snapshot: &Snapshot,
        network: &Network,
        interior: &Interior,
        overdue: &[(&Object, Cause)],
        failures: &BTreeMap<String, String>,
    ) -> Result<Teardown, Gap> {
        let overdue: Vec<&Object> = overdue.iter().map(|(object, _)| *object).collect();
        let only = Terminating {
            sources: balancers::abandoned_sources(&overdue, &self.unfinished, interior, network, &self.scope.names),
            instances: karpenter::abandoned_instances(&overdue, interior, network),
        };
        let cluster = snapshot.cluster(&self.cluster)?;
        let scope = Scope {
            only: Some(only),
            failures: failures.clone(),
            remote_networks: cluster.map(|cluster| cluster.remote_networks.clone()).unwrap_or_default(),
            ..self.scope.clone()
        };
        teardown::plan(&scope, snapshot)
    }

    /// A refusal stops the work on its own object, and on no other.
    fn queue_deletions(
        &mut self,
        teardown: &Teardown,
        balancers: &balancers::Progress,
        network: &Network,
        now: Duration,
        turn: &mut Turn,
    ) {
        let mut delete = teardown.delete.clone();
        delete.retain(|deletion| !deletion.proof.source.as_ref().is_some_and(|source| balancers.is_refused(source)));
        // A node goes after the load balancers whose target it is, and must not wait for one that is refused.
        if delete.iter().all(|deletion| deletion.rests_on.is_empty()) {
            for deletion in delete.iter_mut().filter(|deletion| deletion.kind == ResourceKind::Instance) {
                deletion.ready = true;
            }
        }
        let sources = delete.iter().filter_map(|deletion| deletion.proof.source.clone());
        self.unfinished = sources.filter(|source| source.kind != ObjectKind::NodePool).collect();

        let allowed = Teardown { delete, ..Teardown::default() };
        self.deleter.look(now, &allowed, &network.carried_over);
        turn.due = self.deleter.due(&allowed, |_| true);
        // Someone may lift a lock at any time, and only a full look shows that.
        turn.refresh = if teardown.is_halted() { Refresh::All } else { self.deleter.refresh(&allowed, |_| true) };

        self.unsettled.look(now, teardown.unsettled.iter().map(|entry| entry.id.clone()));
        for entry in &teardown.unsettled {
            if self.unsettled.has_stood_for(&entry.id, teardown::HEALTH_SETTLING_TIME) {
                turn.notices.push(Notice::Refused(entry.clone()));
            } else {
                turn.is_working = true;
            }
        }
        turn.notices.extend(teardown.refused.iter().cloned().map(Notice::Refused));
        turn.waiting.extend(teardown.halts().chain(&teardown.failed).cloned());
    }

    fn notice_of(&self, object: &Object, interior: &Interior, now: Duration) -> Option<Notice> {
        let age = self.age(object, now);
        if object.kind == ObjectKind::Namespace {
            // Its contents have had their grace, and its conditions the time to show what became of them.
            let is_stuck = age >= self.grace * 2 && namespaces::is_held_by_others(object, interior);
            return is_stuck.then(|| Notice::StuckNamespace(object.clone()));
        }
        let is_garbage_collectors = |name: &String| name == "foregroundDeletion" || name == "orphan";
        if release::has_controllers_finalizer(object) || object.finalizers.iter().all(is_garbage_collectors) {
            return None;
        }
        (age >= self.grace || self.released.contains(&object.uid)).then(|| Notice::OtherFinalizers(object.clone()))
    }
}

fn controller_of(object: &Object, interior: &Interior) -> ControllerState {
    match interior.objects_of(ObjectKind::Deployment) {
        Ok(deployments) => objects::controller_of(object, &Vec::from_iter(deployments)),
        // A controller that cannot be seen may be at work.
        Err(_) => ControllerState::Unseen,
    }
}

/// Whether unmoor may finish the object's deletion at all, however long that has taken.
fn may_step_in(object: &Object, interior: &Interior) -> bool {
    if !release::has_controllers_finalizer(object) {
        return false;
    }
    match object.kind {
        ObjectKind::NodeClaim | ObjectKind::Node | ObjectKind::NodeClass => {
            karpenter::may_step_in(object, interior, controller_of(object, interior).may_work()) == Ok(true)
        }
        // Without the bindings, nothing shows that no live object uses its target groups.
        _ => interior.objects_of(ObjectKind::TargetGroupBinding).is_ok(),
    }
}

fn has_aws_side(object: &Object) -> bool {
    !matches!(object.kind, ObjectKind::Namespace | ObjectKind::TargetGroupBinding | ObjectKind::NodeClass)
}
