//! What each teardown notes on its way, and its last line.

use std::time::Duration;

use itertools::Itertools;
use unmoor_core::base::{duration, text};
use unmoor_core::decisions::{
    agreement::Verdict,
    objects::release::has_controllers_finalizer,
    patience::{Outlook, Stop},
    pre_destroy::{self, Settings, dismantling::NoProof},
    sweep::{self, Job, Notice, Sweep},
    teardown::{Reason, outlying},
    terminating::terminating,
};
use unmoor_core::model::{eks::Interior, fact::Gap, kube::Object, resource::ResourceKind, snapshot::Snapshot};

use super::{Report, Status};
use crate::report::{dismantling, objects, reasons};

fn idle_keep(kept: &str, vpc_id: &str) -> String {
    format!("--keep {kept} names no load balancer, target group, security group, ENI or instance in {vpc_id}.")
}

impl Report {
    fn finish(mut self, status: Status, headline: String) -> Self {
        let deleted = match self.deleted.len() {
            0 => String::new(),
            number => format!(" Deleted {}.", text::count(number, "resource")),
        };
        self.status = status;
        self.headline = headline + &deleted;
        self
    }

    /// The outcomes that every teardown words alike.
    fn common_end(&self, refusal: String) -> Option<(Status, String)> {
        if self.dry_run && self.delete.is_empty() && self.refused.is_empty() {
            Some((Status::Planned, "There is nothing to delete. This is only the plan; nothing was changed.".into()))
        } else if self.dry_run {
            Some((Status::Planned, "This is only the plan; nothing was changed. Add --yes to carry it out.".into()))
        } else if !self.failed.is_empty() {
            Some((
                Status::Failed,
                format!("Not clear: {} could not be deleted.", text::count(self.failed.len(), "resource")),
            ))
        } else {
            (!self.refused.is_empty()).then_some((Status::Refused, refusal))
        }
    }

    pub fn show_sweep(&mut self, turn: &sweep::Turn, sweep: &Sweep, snapshot: &Snapshot) {
        self.show(&turn.teardown, &[]);
        for (name, interior) in &snapshot.interiors {
            self.note_interior(name, interior);
        }
        let vpc_id = sweep.scope.vpc_id.as_deref().unwrap_or_default();
        for notice in &turn.notices {
            let note = match notice {
                Notice::NamesakeElsewhere(name) => {
                    format!("The cluster {name} in another VPC is someone else's, and nothing there is touched.")
                }
                Notice::PreviousNameLives(name) => {
                    format!("The previous name {name} is a live cluster in this VPC, so its resources stay.")
                }
                Notice::IdleKeep(kept) => idle_keep(kept, vpc_id),
                Notice::OthersHaveLeftovers(names) => {
                    let (given, names) = (text::some_of(sweep.job.given_names(), 3), text::some_of(names, 20));
                    self.closing_note(format!("Nothing in {vpc_id} carries the name {given}. Is it spelt right? These have leftovers there: {names}."));
                    continue;
                }
            };
            self.note(note);
        }
    }

    fn note_interior(&mut self, cluster: &str, interior: &Interior) {
        if let Some(unusable) = &interior.unusable {
            self.note(objects::no_api_server(cluster, unusable));
        }
        for note in objects::unlisted_kinds(interior) {
            self.note(note);
        }
        for object in terminating(interior).into_iter().filter(|object| has_controllers_finalizer(object)) {
            self.note(objects::would_release(object));
        }
        if let Err(Gap::Denied(permission)) = interior.compute() {
            self.note(format!(
                "Node groups and Fargate profiles are not watched: {permission} is denied; see `unmoor policy cleanup`."
            ));
        }
    }

    pub fn show_outlook(&mut self, outlook: &Outlook) {
        for blocker in &outlook.blockers {
            self.note(format!(
                "The cluster cannot be deleted, because of {}",
                reasons::with_cure(blocker, &self.shell)
            ));
        }
        if outlook.rests_on_guess {
            self.note(
                "Only a database or the like that refers to the cluster's security group keeps this wait going. \
                 If Terraform is not deleting one, interrupt it."
                    .into(),
            );
        }
        let Some(stop) = &outlook.stop else { return };
        let why = match stop {
            Stop::ClusterCannotGo => {
                let titles = outlook.blockers.iter().map(|entry| format!("{} {}", entry.kind.label(), entry.id));
                format!("{} needs the cure above before the cluster can go.", text::some_of(titles, 3))
            }
            Stop::Stalled(patience) => format!(
                "the deletion began, and has made no progress for {}. Terraform's own error, if there is one, says why.",
                duration::show(*patience)
            ),
            Stop::NoSign(patience) => format!(
                "nothing has begun to delete the cluster in {}. count = 0 and -target fire this hook while the cluster stays: \
                 if that is the case, run the same command with UNMOOR_SKIP=1. Otherwise `unmoor plan` checks the hook's wiring.",
                duration::show(*patience)
            ),
        };
        self.stopped = Some((Status::Blocked, format!("Stopped waiting: {why}")));
    }

    pub fn of_missing_vpc(self, sweep: &Sweep, snapshot: &Snapshot) -> Self {
        let (vpc_id, Snapshot { account, region, .. }) = (sweep.scope.vpc_id.as_deref().unwrap_or_default(), snapshot);
        self.finish(
            Status::Clear,
            format!("Clear: {vpc_id} is already gone from region {region} of account {account}."),
        )
    }

    pub fn of_sweep(mut self, sweep: &Sweep, snapshot: &Snapshot, verdict: Verdict, timeout: Duration) -> Self {
        self.note_unlisted_kinds(snapshot);
        let place = sweep.scope.vpc_id.as_ref().unwrap_or(&snapshot.region);
        let whose = match &sweep.job {
            Job::Named { name, .. } => format!("cluster {name}"),
            Job::Listed(names) => format!("cluster {}", text::some_of(names, 5)),
            Job::WholeVpc => "a deleted cluster".into(),
        };
        let refusal = if sweep.scope.whole_vpc {
            format!("Refused to sweep {place}.")
        } else {
            format!("Refused to sweep {whose}.")
        };
        let is_held = |cause: &Reason| matches!(cause, Reason::UsedBy { .. } | Reason::ReferredToBy { .. });
        let held = self.left.iter().filter(|item| is_held(&item.cause)).count();
        let alive = text::some_of(
            self.waiting.iter().filter(|item| item.cause == Reason::ClusterLives).map(|item| &item.id),
            5,
        );
        let waited = duration::show(timeout);

        let (status, headline) = match self.stopped.take().or_else(|| self.common_end(refusal)) {
            Some(end) => end,
            None if verdict == Verdict::Clear && self.left.iter().any(|item| item.cause.strands()) => (
                Status::HandedOver,
                format!("Not clear: what is named above with a cure stays, and will block the deletion of {place}."),
            ),
            None if verdict == Verdict::Clear => {
                let except = if held == 0 {
                    String::new()
                } else {
                    format!(", except {} that something kept holds", text::count(held, "group"))
                };
                (
                    Status::Clear,
                    format!("Clear: nothing that is proved to be {whose}'s is left to delete in {place}{except}."),
                )
            }
            None if !alive.is_empty() => (
                Status::Blocked,
                format!(
                    "Still blocked after {waited}: cluster {alive} is still alive. UNMOOR_TIMEOUT gives it longer."
                ),
            ),
            None => {
                let longer = duration::show(timeout.max(Duration::from_secs(20 * 60)) * 2);
                (
                    Status::Blocked,
                    format!(
                        "Still blocked after {waited}. Run again to go on; `unmoor why {place}` explains, and UNMOOR_TIMEOUT={longer} waits longer."
                    ),
                )
            }
        };
        self.finish(status, headline)
    }

    fn note_unlisted_kinds(&mut self, snapshot: &Snapshot) {
        let gap_of = |kind: ResourceKind| {
            Some((kind, outlying::gap_in(&snapshot.outlying, kind).filter(|gap| **gap != Gap::NotRead)?))
        };
        let (kinds, gaps): (Vec<_>, Vec<_>) = outlying::listed_kinds().filter_map(gap_of).unzip();
        if !kinds.is_empty() {
            let kinds = kinds.iter().map(|kind| format!("{}s", kind.label().replace('-', " "))).join(", ");
            let gaps = gaps.into_iter().unique().map(|gap| {
                format!("{}{}", reasons::gap(gap), if matches!(gap, Gap::Denied(_)) { " was denied" } else { "" })
            });
            self.note(format!(
                "{}{} were not listed: {}. They block nothing.",
                kinds[..1].to_uppercase(),
                &kinds[1..],
                { gaps }.join("; ")
            ));
        }
    }

    pub fn show_pre_destroy(&mut self, turn: &pre_destroy::Turn, settings: &Settings, snapshot: &Snapshot) {
        self.show(&turn.teardown, &turn.doomed);
        for interior in snapshot.interiors.values() {
            if let Some(unusable) = &interior.unusable {
                self.note(format!(
                    "The API server cannot be used: {}. The AWS side is cleaned directly, once.",
                    objects::unusable(unusable)
                ));
            }
            for note in objects::unlisted_kinds(interior) {
                self.note(note);
            }
        }
        if let Some(marking) = pre_destroy::marking(settings, snapshot).filter(|_| self.dry_run) {
            self.note(objects::marking(&marking, true));
        }
        for network in snapshot.networks.values().flatten() {
            let objects = snapshot.interiors.values().flat_map(Interior::all_objects).map(Object::path);
            let others = objects.chain(turn.teardown.left.iter().map(|entry| entry.id.clone()));
            for kept in settings.scope.keep.idle(network, others) {
                self.note(idle_keep(kept, &network.id));
            }
        }
    }

    pub fn of_absent_cluster(mut self, settings: &Settings, snapshot: &Snapshot) -> Self {
        let (name, vpc_id) = (&settings.cluster, settings.scope.vpc_id.as_deref().unwrap_or_default());
        self.closing_note(match snapshot.cluster(name) {
            Ok(Some(_)) => format!("The cluster {name} is in another VPC than {vpc_id}, so it is someone else's."),
            _ => format!("The cluster {name} is already gone."),
        });
        self.finish(
            Status::HandedOver,
            "Nothing to do before the cluster's deletion; leftovers are the sweep's.".into(),
        )
    }

    pub fn of_no_proof(self, cluster: &str, why: &NoProof) -> Self {
        let note = format!("Nothing shows that cluster {cluster} is being destroyed: {}.", dismantling::no_proof(why));
        let mut report = self
            .finish(Status::HandedOver, "Nothing was changed. If the cluster is going, UNMOOR_FORCE=1 says so.".into());
        report.closing_note(note);
        report
    }

    pub fn stop_for_new_compute(&mut self, new: &(ResourceKind, String)) {
        let new = dismantling::titles(std::slice::from_ref(new));
        self.stopped =
            Some((Status::HandedOver, format!("Stopped: {new} is new, so the cluster seems meant to stay.")));
    }

    /// `is_partial`: objects had to stay, or could not be kept away.
    pub fn of_pre_destroy(
        mut self,
        settings: &Settings,
        verdict: Verdict,
        is_partial: bool,
        timeout: Duration,
    ) -> Self {
        let name = &settings.cluster;
        let (status, headline) =
            match self.stopped.take().or_else(|| self.common_end(format!("Refused to clean up cluster {name}."))) {
                Some(end) => end,
                None if verdict != Verdict::Clear => (
                    Status::Blocked,
                    format!("Still blocked after {}; the sweep can finish this.", duration::show(timeout)),
                ),
                None if self.left.iter().any(|item| item.cause == Reason::BlocksCluster) => (
                    Status::HandedOver,
                    "Not clear: the node groups or Fargate profiles named above will block the cluster's deletion."
                        .into(),
                ),
                None if self.left.iter().any(|item| matches!(item.cause, Reason::Terminating(_))) => (
                    Status::HandedOver,
                    "Not clear: the objects named above are stuck on their finalizers, and are left to cleanup.".into(),
                ),
                None if is_partial => {
                    (Status::HandedOver, "Not clear: what is named above stays, or is left to the sweep.".into())
                }
                None => (
                    Status::Clear,
                    format!("Clear: nothing that is proved to be cluster {name}'s has to go before it does."),
                ),
            };
        self.finish(status, headline)
    }
}
