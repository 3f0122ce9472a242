//! How a teardown ended: its status, and so its exit code.

use serde::Serialize;

use crate::agreement::Verdict;
use crate::base::exit::Exit;
use crate::kinds::ResourceKind;
use crate::patience::Stop;
use crate::pre_destroy::dismantling::NoProof;
use crate::teardown::{Entry, Reason, Teardown};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Planned,
    Clear,
    Refused,
    Blocked,
    /// Not clear, and left to the sweep or to the reader.
    HandedOver,
    /// Something could not be deleted.
    Failed,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ending {
    Planned,
    Failed,
    Refused,
    TimedOut,
    /// With the number of the cluster's security groups that something kept still holds.
    Clear {
        groups_in_use: usize,
    },

    // A sweep's.
    VpcGone,
    StoppedWaiting(Stop),
    /// Something of the cluster's will block the VPC, though nobody asked to keep it.
    Stranded,

    // pre-destroy's.
    ClusterAbsent {
        is_elsewhere: bool,
    },
    NoProof(NoProof),
    NewCompute((ResourceKind, String)),
    ComputeBlocksCluster,
    ObjectsStuck,
    LeftToSweep,
}

impl Ending {
    pub fn status(&self) -> Status {
        match self {
            Self::Planned => Status::Planned,
            Self::Failed => Status::Failed,
            Self::Refused => Status::Refused,
            Self::TimedOut | Self::StoppedWaiting(_) => Status::Blocked,
            Self::Clear { .. } | Self::VpcGone => Status::Clear,
            Self::Stranded
            | Self::ClusterAbsent { .. }
            | Self::NoProof(_)
            | Self::NewCompute(_)
            | Self::ComputeBlocksCluster
            | Self::ObjectsStuck
            | Self::LeftToSweep => Status::HandedOver,
        }
    }

    /// A hook lets the destroy go on past what is stranded: Terraform may delete what holds it, or the VPC may stay.
    pub fn exit_of_hook(&self) -> Exit {
        if *self == Self::Stranded {
            Exit::Done
        } else {
            self.exit()
        }
    }

    pub fn exit(&self) -> Exit {
        match self.status() {
            _ if *self == Self::Stranded => Exit::Blocked,
            Status::Refused | Status::Failed => Exit::Failed,
            Status::Blocked => Exit::Blocked,
            Status::Planned | Status::Clear | Status::HandedOver => Exit::Done,
        }
    }
}

/// The last plan of a run, and what the run did.
#[derive(Debug, Clone, Default)]
pub struct Tally {
    pub teardown: Teardown,
    /// Objects and unmanaged compute that were still to be deleted.
    pub doomed: Vec<Entry>,
    pub deleted: Vec<Entry>,
}

impl Tally {
    /// Deletions go on beside the planning, so the last plan may not know of the last ones.
    pub fn add_results(&mut self, deleted: Vec<Entry>, failed: Vec<Entry>) {
        self.deleted.extend(deleted);
        for entry in failed {
            let planned = self.teardown.delete.len();
            self.teardown.delete.retain(|deletion| deletion.id != entry.id);
            if self.teardown.delete.len() < planned {
                self.teardown.failed.push(entry);
            }
        }
    }

    /// How every teardown ends that is not clear.
    fn unfinished(&self, verdict: Verdict, is_dry_run: bool) -> Option<Ending> {
        if is_dry_run {
            Some(Ending::Planned)
        } else if !self.teardown.failed.is_empty() {
            Some(Ending::Failed)
        } else if self.teardown.is_halted() {
            Some(Ending::Refused)
        } else if verdict != Verdict::Clear {
            Some(Ending::TimedOut)
        } else {
            None
        }
    }

    fn count_left(&self, is_counted: impl Fn(&Reason) -> bool) -> usize {
        self.teardown
            .left
            .iter()
            .filter(|entry| is_counted(&entry.reason))
            .count()
    }

    pub fn ending_of_sweep(&self, verdict: Verdict, is_dry_run: bool) -> Ending {
        if let Some(ending) = self.unfinished(verdict, is_dry_run) {
            return ending;
        }
        if self.count_left(Reason::strands) > 0 {
            return Ending::Stranded;
        }
        let groups_in_use =
            self.count_left(|reason| matches!(reason, Reason::UsedBy { .. } | Reason::ReferredToBy { .. }));
        Ending::Clear { groups_in_use }
    }

    /// `is_partial`: objects had to stay, could not be kept away, or could not be seen to go.
    pub fn ending_of_pre_destroy(&self, verdict: Verdict, is_dry_run: bool, is_partial: bool) -> Ending {
        if let Some(ending) = self.unfinished(verdict, is_dry_run) {
            ending
        } else if self.count_left(|reason| *reason == Reason::BlocksCluster) > 0 {
            Ending::ComputeBlocksCluster
        } else if self.count_left(|reason| matches!(reason, Reason::Terminating(_))) > 0 {
            Ending::ObjectsStuck
        } else if is_partial {
            Ending::LeftToSweep
        } else {
            Ending::Clear { groups_in_use: 0 }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::guard::Ground;

    fn left(reason: Reason) -> Tally {
        let left = vec![Entry::new(ResourceKind::SecurityGroup, "sg-1", reason)];
        Tally {
            teardown: Teardown {
                left,
                ..Teardown::default()
            },
            ..Tally::default()
        }
    }

    #[test]
    fn a_sweep_is_clear_only_if_nothing_stays_that_nobody_asked_for() {
        let used_by = |on_request| {
            left(Reason::UsedBy {
                holder: "eni-1".into(),
                on_request,
            })
        };
        let mut failed = left(Reason::Forbidden(Ground::Failed("no".into())));
        failed.teardown.failed = std::mem::take(&mut failed.teardown.left);
        for (tally, verdict, ending, exit) in [
            (
                Tally::default(),
                Verdict::Clear,
                Ending::Clear { groups_in_use: 0 },
                Exit::Done,
            ),
            (Tally::default(), Verdict::Blocked, Ending::TimedOut, Exit::Blocked),
            (
                used_by(true),
                Verdict::Clear,
                Ending::Clear { groups_in_use: 1 },
                Exit::Done,
            ),
            (used_by(false), Verdict::Clear, Ending::Stranded, Exit::Blocked),
            (failed, Verdict::Clear, Ending::Failed, Exit::Failed),
        ] {
            assert_eq!((&tally.ending_of_sweep(verdict, false), ending.exit()), (&ending, exit));
            assert_eq!(tally.ending_of_sweep(verdict, true), Ending::Planned);
        }
    }

    #[test]
    fn pre_destroy_is_not_clear_while_anything_is_stuck_or_left() {
        for (tally, is_partial, status) in [
            (Tally::default(), false, Status::Clear),
            (Tally::default(), true, Status::HandedOver),
            (left(Reason::Terminating(Vec::new())), false, Status::HandedOver),
            (left(Reason::BlocksCluster), false, Status::HandedOver),
        ] {
            assert_eq!(
                tally.ending_of_pre_destroy(Verdict::Clear, false, is_partial).status(),
                status
            );
        }
    }
}
