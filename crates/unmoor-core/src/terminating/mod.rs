//! Finishes the deletions that Kubernetes was already asked for, and that a controller cannot finish.
//!
//! Terraform takes a controller's Helm release, IAM policy, route or nodes away while objects still wait for it.
//! Nothing here deletes an object, so it is safe in a cluster that is meant to stay.

mod balancers;
mod karpenter;
mod namespaces;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::agreement::Agreement;
use crate::base::fact::Gap;
use crate::guard::{Allowed, Condition, Guard, Keep, Mandate, Ruling, Scope, Terminating};
use crate::kinds::ResourceKind;
use crate::kinds::object::{Object, ObjectKind};
use crate::kinds::proof::Source;
use crate::objects::{self, ControllerState, release};
use crate::remedy::Remedy;
use crate::snapshot::{ClusterContents, Network, Snapshot};
use crate::teardown::{self, Confirmations, Deletion, Entry, Refresh, Teardown};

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

/// What every step lists. Deployments are added once something is being deleted.
pub fn watched_kinds() -> Vec<ObjectKind> {
    [&RELEASED_KINDS[..], &[ObjectKind::NodePool, ObjectKind::Namespace]].concat()
}

/// The objects that are being deleted, and that a finalizer still holds.
pub fn terminating(contents: &ClusterContents) -> Vec<&Object> {
    let mut objects = contents.all_objects();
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
    pub remedy: Allowed,
    pub cause: Cause,
    /// Its load balancers or its instance, where they stay.
    pub left: Vec<Entry>,
}

#[derive(Debug, Clone)]
pub enum ObjectNotice {
    /// Only finalizers that are not unmoor's to remove hold it.
    OtherFinalizers(Object, Box<Ruling>),
    StuckNamespace(Object),
    /// The resource may not be deleted, so its object keeps its finalizer.
    Refused(Entry),
}

/// What follows from one snapshot.
#[derive(Debug, Default)]
pub struct FinisherTurn {
    pub due: Vec<Deletion>,
    pub releases: Vec<Release>,
    pub notices: Vec<ObjectNotice>,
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
    confirmations: Confirmations,
    /// By UID. Two snapshots must agree: if one stale listing lacked the load balancer, its object would be released
    /// and the load balancer left behind.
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
            scope: Scope {
                names: [cluster.into()].into(),
                cluster_alive: true,
                whole_vpc: false,
                ..scope.clone()
            },
            grace,
            first_seen: BTreeMap::new(),
            confirmations: Confirmations::default(),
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
    pub fn needs_network(&self, contents: &ClusterContents, now: Duration) -> bool {
        let overdue = self.overdue(contents, now);
        !self.unfinished.is_empty() || overdue.iter().any(|(object, _)| has_aws_side(object))
    }

    /// The objects must have been read before the VPC, at `now`. `failures` are AWS's answers, by ID.
    pub fn step(
        &mut self,
        snapshot: &Snapshot,
        failures: &BTreeMap<String, String>,
        now: Duration,
    ) -> Result<FinisherTurn, Gap> {
        let contents = snapshot.cluster_contents.get(&self.cluster).ok_or(Gap::NotRead)?;
        self.scope.keep.learn(snapshot);
        let network = match &self.scope.vpc_id {
            Some(id) if self.needs_network(contents, now) => Some(snapshot.network(id)?.ok_or(Gap::NotRead)?),
            _ => None,
        };
        let overdue = self.overdue(contents, now);
        let scope = self.scope_for(
            &overdue,
            snapshot,
            contents,
            network.unwrap_or(Network::nowhere()),
            failures,
        )?;
        let guard = Guard::new(snapshot, network, &scope.keep, Mandate::Teardown(&scope));
        let network = guard.network;
        let teardown = teardown::plan_under(&guard, &scope)?;
        let balancers = balancers::BalancerStates::of(network, &scope.names, &teardown);

        let mut turn = FinisherTurn::default();
        let mut releasable = Vec::new();
        for (object, cause) in overdue {
            let side = match object.kind {
                ObjectKind::Service | ObjectKind::Ingress | ObjectKind::Gateway => balancers.behind(object),
                ObjectKind::NodeClaim | ObjectKind::Node => karpenter::behind(object, contents, network, &teardown),
                _ => AwsSide::Done(Vec::new()),
            };
            match side {
                AwsSide::Done(left) => {
                    if let Ruling::Allowed(remedy) = guard.judge(release::remedy_for(object)) {
                        releasable.push(Release {
                            object: object.clone(),
                            remedy,
                            cause,
                            left,
                        });
                    }
                }
                AwsSide::Pending => turn.is_working |= self.age(object, now) < self.grace + WORK_LIMIT,
                AwsSide::Refused => {}
            }
        }
        self.releasable
            .record(now, releasable.iter().map(|release| release.object.uid.clone()));
        turn.is_working |= releasable
            .iter()
            .any(|release| !self.released.contains(&release.object.uid));
        releasable.retain(|release| self.releasable.confirms(&release.object.uid));
        self.released
            .extend(releasable.iter().map(|release| release.object.uid.clone()));
        turn.releases = releasable;

        self.queue_deletions(&teardown, &balancers, network, now, &mut turn);
        for object in terminating(contents) {
            self.first_seen.entry(object.uid.clone()).or_insert(now);
            turn.is_working |= self.may_end_soon(object, contents, now);
            turn.notices.extend(self.notice_of(object, contents, &guard, now));
            turn.waiting.push(Entry::of_terminating(object));
        }
        Ok(turn)
    }

    fn age(&self, object: &Object, now: Duration) -> Duration {
        self.first_seen
            .get(&object.uid)
            .map_or(Duration::ZERO, |since| now - *since)
    }

    fn may_end_soon(&self, object: &Object, contents: &ClusterContents, now: Duration) -> bool {
        match object.kind {
            // Its pods can take minutes to stop. With the default grace, this is as long as Terraform waits.
            ObjectKind::Namespace => self.age(object, now) < self.grace * 5,
            _ => self.age(object, now) < self.grace && may_step_in(object, contents),
        }
    }

    /// The terminating objects whose controller cannot finish.
    fn overdue<'a>(&self, contents: &'a ClusterContents, now: Duration) -> Vec<(&'a Object, Cause)> {
        let mut overdue = Vec::new();
        for object in terminating(contents) {
            if let Some(cause) = self.cause(object, contents, now) {
                overdue.push((object, cause));
            }
        }
        overdue
    }

    fn cause(&self, object: &Object, contents: &ClusterContents, now: Duration) -> Option<Cause> {
        if object.kind == ObjectKind::Namespace {
            return namespaces::only_metrics_hold(object, contents).then_some(Cause::DeadMetricsApi);
        }
        if !may_step_in(object, contents) {
            return None;
        }
        let controller = controller_of(object, contents);
        if !controller.may_work() {
            return Some(Cause::NoReadyController(controller));
        }
        // Ready replicas prove nothing: the controller's IAM policy often goes in the destroy's first second.
        (self.age(object, now) >= self.grace).then_some(Cause::GraceIsOver(self.grace))
    }

    /// The sweep's own scope, confined to what stands behind the overdue objects.
    fn scope_for(
        &self,
        overdue: &[(&Object, Cause)],
        snapshot: &Snapshot,
        contents: &ClusterContents,
        network: &Network,
        failures: &BTreeMap<String, String>,
    ) -> Result<Scope, Gap> {
        let overdue: Vec<&Object> = overdue.iter().map(|(object, _)| *object).collect();
        let only = Terminating {
            sources: balancers::abandoned_sources(&overdue, &self.unfinished, contents, network, &self.scope.names),
            instances: karpenter::abandoned_instances(&overdue, contents, network),
        };
        let cluster = snapshot.cluster(&self.cluster)?;
        Ok(Scope {
            only: Some(only),
            failures: failures.clone(),
            remote_networks: cluster
                .map(|cluster| cluster.remote_networks.clone())
                .unwrap_or_default(),
            ..self.scope.clone()
        })
    }

    /// A refusal stops the work on its own object, and on no other.
    fn queue_deletions(
        &mut self,
        teardown: &Teardown,
        balancers: &balancers::BalancerStates,
        network: &Network,
        now: Duration,
        turn: &mut FinisherTurn,
    ) {
        let mut delete = teardown.delete.clone();
        delete.retain(|deletion| {
            !deletion
                .proof
                .source
                .as_ref()
                .is_some_and(|source| balancers.is_refused(source))
        });
        // A node goes after the load balancers whose target it is, and must not wait for one that is refused.
        if delete.iter().all(|deletion| deletion.rests_on.is_empty()) {
            for deletion in delete
                .iter_mut()
                .filter(|deletion| deletion.kind == ResourceKind::Instance)
            {
                deletion.ready = true;
            }
        }
        let sources = delete.iter().filter_map(|deletion| deletion.proof.source.clone());
        self.unfinished = sources.filter(|source| source.kind != ObjectKind::NodePool).collect();

        let allowed = Teardown {
            delete,
            ..Teardown::default()
        };
        self.confirmations.record(now, &allowed, &network.carried_over);
        turn.due = self.confirmations.due(&allowed, |_| true);
        // Someone may turn off deletion protection or deregister a target at any time, and only reading everything
        // again shows that.
        turn.refresh = if teardown.is_halted() {
            Refresh::All
        } else {
            self.confirmations.refresh(&allowed, |_| true)
        };

        self.unsettled
            .record(now, teardown.unsettled.iter().map(|entry| entry.id.clone()));
        for entry in &teardown.unsettled {
            if self.unsettled.has_stood_for(&entry.id, teardown::HEALTH_SETTLING_TIME) {
                turn.notices.push(ObjectNotice::Refused(entry.clone()));
            } else {
                turn.is_working = true;
            }
        }
        turn.notices
            .extend(teardown.refused.iter().cloned().map(ObjectNotice::Refused));
        turn.waiting.extend(teardown.halts().chain(&teardown.failed).cloned());
    }

    fn notice_of(
        &self,
        object: &Object,
        contents: &ClusterContents,
        guard: &Guard,
        now: Duration,
    ) -> Option<ObjectNotice> {
        let age = self.age(object, now);
        if object.kind == ObjectKind::Namespace {
            // Its contents have had their grace, and its conditions the time to show what became of them.
            let is_stuck = age >= self.grace * 2 && namespaces::is_held_by_others(object, contents);
            return is_stuck.then(|| ObjectNotice::StuckNamespace(object.clone()));
        }
        let is_garbage_collectors = |name: &String| name == "foregroundDeletion" || name == "orphan";
        if release::has_controllers_finalizer(object) || object.finalizers.iter().all(is_garbage_collectors) {
            return None;
        }
        if age < self.grace && !self.released.contains(&object.uid) {
            return None;
        }
        let removal = guard.judge_cure(Remedy::RemoveFinalizers {
            object: object.reference(),
            except: Vec::new(),
        });
        Some(ObjectNotice::OtherFinalizers(
            object.clone(),
            removal.only_if(Some(&Condition::GuardsNothing)).into(),
        ))
    }
}

fn controller_of(object: &Object, contents: &ClusterContents) -> ControllerState {
    match contents.objects_of(ObjectKind::Deployment) {
        Ok(deployments) => objects::controller_of(object, &Vec::from_iter(deployments)),
        // The credentials may not allow listing Deployments. A controller that cannot be seen may still be at work, so
        // it gets its grace.
        Err(_) => ControllerState::Unseen,
    }
}

/// Whether unmoor may finish the object's deletion at all, however long that has taken.
fn may_step_in(object: &Object, contents: &ClusterContents) -> bool {
    if !release::has_controllers_finalizer(object) {
        return false;
    }
    match object.kind {
        ObjectKind::NodeClaim | ObjectKind::Node | ObjectKind::NodeClass => {
            karpenter::may_step_in(object, contents, controller_of(object, contents).may_work()) == Ok(true)
        }
        // A live TargetGroupBinding may use one of the object's target groups. If the bindings cannot be listed,
        // deleting that group could cut off a Service that stays.
        _ => contents.objects_of(ObjectKind::TargetGroupBinding).is_ok(),
    }
}

fn has_aws_side(object: &Object) -> bool {
    !matches!(
        object.kind,
        ObjectKind::Namespace | ObjectKind::TargetGroupBinding | ObjectKind::NodeClass
    )
}
