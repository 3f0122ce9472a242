//! The last line of a teardown.

use std::collections::BTreeSet;
use std::time::Duration;

use unmoor_core::base::{duration, text};
use unmoor_core::ending::{Ending, Tally};
use unmoor_core::guard::{Ground, Ruling, Scope};
use unmoor_core::kinds::ResourceKind;
use unmoor_core::kinds::load_balancer::short_name;
use unmoor_core::patience::Stop;
use unmoor_core::pre_destroy::Settings;
use unmoor_core::snapshot::Snapshot;
use unmoor_core::sweep::{Job, Sweep};
use unmoor_core::teardown::{Reason, Teardown};

use crate::report::commands::Speller;
use crate::report::dismantling;

/// What a teardown was about.
pub struct Occasion {
    /// Such as `cluster prod`.
    whose: String,
    /// The VPC, or else the region.
    place: String,
    region_and_account: String,
    kind: TeardownKind,
    timeout: Duration,
}

#[derive(PartialEq)]
enum TeardownKind {
    Sweep,
    SweepOfWholeVpc,
    PreDestroy,
}

impl Occasion {
    pub fn of_sweep(sweep: &Sweep, snapshot: &Snapshot, timeout: Duration) -> Self {
        let (whose, kind) = match &sweep.job {
            Job::Named { name, .. } => (format!("cluster {name}"), TeardownKind::Sweep),
            Job::Listed(names) => (format!("cluster {}", text::some_of(names, 5)), TeardownKind::Sweep),
            Job::WholeVpc => ("a deleted cluster".into(), TeardownKind::SweepOfWholeVpc),
        };
        Self::new(whose, kind, &sweep.scope, snapshot, timeout)
    }

    pub fn of_pre_destroy(settings: &Settings, snapshot: &Snapshot, timeout: Duration) -> Self {
        Self::new(
            format!("cluster {}", settings.cluster),
            TeardownKind::PreDestroy,
            &settings.scope,
            snapshot,
            timeout,
        )
    }

    fn new(
        whose: String,
        kind: TeardownKind,
        scope: &Scope,
        Snapshot { region, account, .. }: &Snapshot,
        timeout: Duration,
    ) -> Self {
        let place = scope.vpc_id.as_ref().unwrap_or(region).clone();
        Self {
            whose,
            place,
            region_and_account: format!("region {region} of account {account}"),
            kind,
            timeout,
        }
    }

    /// What the last line needs said before it.
    pub(super) fn closing_note(&self, ending: &Ending) -> Option<String> {
        let Self { whose, place, .. } = self;
        Some(match ending {
            Ending::ClusterAbsent { is_elsewhere: true } => {
                format!("The {whose} is in another VPC than {place}, so it is someone else's.")
            }
            Ending::ClusterAbsent { is_elsewhere: false } => format!("The {whose} is already gone."),
            Ending::NoProof(why) => {
                format!(
                    "Nothing shows that {whose} is being destroyed: {}.",
                    dismantling::no_proof(why)
                )
            }
            _ => return None,
        })
    }

    pub(super) fn headline(&self, ending: &Ending, tally: &Tally) -> String {
        let Self { whose, place, .. } = self;
        let teardown = &tally.teardown;
        match ending {
            Ending::Planned if tally.doomed.is_empty() && teardown.delete.is_empty() && !teardown.is_halted() => {
                "There is nothing to delete. This is only the plan; nothing was changed.".into()
            }
            Ending::Planned => "This is only the plan; nothing was changed. Add --yes to carry it out.".into(),
            Ending::Failed => {
                format!(
                    "Not clear: {} could not be deleted.",
                    text::count(teardown.failed.len(), "resource")
                )
            }
            Ending::Refused => match self.kind {
                TeardownKind::Sweep => format!("Refused to sweep {whose}."),
                TeardownKind::SweepOfWholeVpc => format!("Refused to sweep {place}."),
                TeardownKind::PreDestroy => format!("Refused to clean up {whose}."),
            },
            Ending::TimedOut => self.timed_out(teardown),
            Ending::Clear { .. } if self.kind == TeardownKind::PreDestroy => {
                format!("Clear: nothing that is proved to be {whose}'s has to go before it does.")
            }
            Ending::Clear { groups_in_use: 0 } => {
                format!("Clear: nothing that is proved to be {whose}'s is left to delete in {place}.")
            }
            Ending::Clear { groups_in_use } => format!(
                "Clear: nothing that is proved to be {whose}'s is left to \
                 delete in {place}, except {} that something kept holds.",
                text::count(*groups_in_use, "group")
            ),
            Ending::VpcGone => format!("Clear: {place} is already gone from {}.", self.region_and_account),
            Ending::StoppedWaiting(stop) => format!("Stopped waiting: {}", stopped(stop, teardown)),
            Ending::Stranded => {
                format!("Not clear: what is named above with a cure stays, and will block the deletion of {place}.")
            }
            Ending::ClusterAbsent { .. } => {
                "Nothing to do before the cluster's deletion; leftovers are the sweep's.".into()
            }
            Ending::NoProof(_) => "Nothing was changed. If the cluster is going, UNMOOR_FORCE=1 says so.".into(),
            Ending::NewCompute(new) => format!(
                "Stopped: {} is new, so the cluster seems meant to stay.",
                dismantling::titles(std::slice::from_ref(new))
            ),
            Ending::ComputeBlocksCluster => {
                "Not clear: the node groups or Fargate profiles named above will block the cluster's deletion.".into()
            }
            Ending::ObjectsStuck => {
                "Not clear: the objects named above are stuck on their finalizers, and are left to cleanup.".into()
            }
            Ending::LeftToSweep => "Not clear: what is named above stays, or is left to the sweep.".into(),
        }
    }

    fn timed_out(&self, teardown: &Teardown) -> String {
        let waited = duration::show(self.timeout);
        if self.kind == TeardownKind::PreDestroy {
            return format!("Still blocked after {waited}; the sweep can finish this.");
        }
        let alive = teardown
            .waiting
            .iter()
            .filter(|entry| entry.reason == Reason::ClusterLives);
        let alive = text::some_of(alive.map(|entry| &entry.id), 5);
        if !alive.is_empty() {
            return format!(
                "Still blocked after {waited}: cluster {alive} is still alive. UNMOOR_TIMEOUT gives it longer."
            );
        }
        let longer = duration::show(self.timeout.max(Duration::from_secs(20 * 60)) * 2);
        format!(
            "Still blocked after {waited}. Run again to go on; \
             `unmoor why {}` explains, and UNMOOR_TIMEOUT={longer} waits longer.",
            self.place
        )
    }
}

fn stopped(stop: &Stop, teardown: &Teardown) -> String {
    match stop {
        Stop::ClusterCannotGo => {
            let blockers = teardown.waiting.iter().filter(|entry| {
                matches!(
                    entry.reason,
                    Reason::ProtectedFromDeletion | Reason::OutlastsOthers { .. } | Reason::DeletionFailed(_)
                )
            });
            let titles = blockers.map(|entry| format!("{} {}", entry.kind.label(), entry.id));
            format!(
                "{} needs the cure above before the cluster can go.",
                text::some_of(titles, 3)
            )
        }
        Stop::Stalled(patience) => format!(
            "the deletion began, and has made no progress for {}. Terraform's own error, if there is one, says why.",
            duration::show(*patience)
        ),
        Stop::NoSign(patience) => format!(
            "nothing has begun to delete the cluster in {}. count = 0 and -target fire this hook while the cluster \
             stays: if that is the case, run the same command with UNMOOR_SKIP=1. Otherwise `unmoor plan` checks \
             the hook's wiring.",
            duration::show(*patience)
        ),
    }
}

/// What is not the cluster's, and may be nobody else's to remove. A command comes last, so that it can be copied.
pub(super) fn what_still_holds(teardown: &Teardown, speller: &Speller) -> String {
    let offer = |holder: &str, cure: &Ruling| {
        let offer = speller.offer(cure).unwrap_or_else(|| "it is kept".into());
        format!(" {holder} will still hold the network; {offer}")
    };
    let mut adopted = Vec::new();
    let mut offers = BTreeSet::new();
    for entry in &teardown.left {
        match (&entry.reason, &entry.cure) {
            (Reason::Forbidden(Ground::Adopted | Ground::InStack(_)), _)
                if entry.kind == ResourceKind::LoadBalancer =>
            {
                adopted.push(short_name(&entry.id))
            }
            (Reason::BelongsTo(owner, _), Some(cure)) => {
                offers.insert(offer(&owner.to_string(), cure));
            }
            (Reason::LeftByGuardDuty, Some(cure)) => {
                offers.insert(offer("GuardDuty's security group", cure));
            }
            _ => {}
        }
    }
    let mut line = String::new();
    if !adopted.is_empty() {
        line += &format!(
            " The adopted load balancer {} holds the network until its maker deletes it.",
            text::some_of(adopted, 3)
        );
    }
    text::one_line(&(line + &Vec::from_iter(offers).join(" ;")))
}
