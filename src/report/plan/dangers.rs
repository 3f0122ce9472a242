//! The title of a danger, and its paragraph.

use unmoor_plan::danger::{DangerKind, Fate, Hazard, Moment, ProtectedBy, SkipReason, SkippedHook};

const TO_RETIRE: &str = "To retire it, first apply it with enabled = false.";

pub fn title(kind: DangerKind) -> &'static str {
    match kind {
        DangerKind::Irreplaceable => "DANGER, irreplaceable",
        DangerKind::ImportedAndDestroyed => "DANGER, imported and destroyed",
        DangerKind::HookFires => "DANGER, a hook fires",
        DangerKind::HookSkipped => "DANGER, no hook fires",
        DangerKind::Deadlock => "DANGER, deadlock",
    }
}

pub fn why(hazard: &Hazard) -> String {
    match hazard {
        Hazard::Irreplaceable {
            fate,
            protected_by,
            is_declared,
        } => irreplaceable(*fate, *protected_by, *is_declared),
        Hazard::ImportedAndDestroyed { imported_to } => format!(
            "This plan imports the object to {imported_to}, and also deletes it. If it has another address, \
             move it instead, or forget that address; otherwise make the configuration match the object."
        ),
        Hazard::CleanupWaitsInVain { cluster } => format!(
            "This hook would fire, and this plan does not delete {cluster}. \
             It would wait for that until its patience ends, and fail the apply. {TO_RETIRE}"
        ),
        Hazard::LooksLikeDestroy { cluster_name } => format!(
            "This hook would fire, and this plan does not delete cluster {cluster_name}, \
             but deletes all its node groups and Fargate profiles. The hook could take that for a destroy, \
             and delete the live cluster's load balancers and NodePools. {TO_RETIRE}"
        ),
        Hazard::KeepsLess { cleanup, missing } => format!(
            "This hook would fire, and its keep lacks {missing} of the entries in that of {cleanup}, \
             so it could delete them. Apply the same keep to both first."
        ),
        Hazard::DependsOnCompute { compute, cluster } => format!(
            "It depends on {compute}, so it cannot see that go, and would do nothing before {cluster} is deleted. \
             Let it refer only to the cluster, with no depends_on, and apply; or set UNMOOR_FORCE=1 for this run."
        ),
        Hazard::NoHookFires {
            fate,
            hook,
            run_by_hand,
        } => no_hook_fires(*fate, hook.as_ref(), *run_by_hand),
        Hazard::GroupDependsOnHook { hook } => format!(
            "It depends on {hook}, so it is destroyed before that hook runs, \
             while a leaked ENI holds it until the hook has run. \
             Pass only subnet_ids through the hook: not vpc_id, and no depends_on."
        ),
        Hazard::CleanupDependsOnCluster { cluster } => format!(
            "It depends on {cluster}, so at destroy it waits for a cluster that waits for it. Give it nothing that \
             refers to the cluster: only the VPC, the node security group, and names from a local."
        ),
        Hazard::EniWaitDependsOnCluster { cluster } => format!(
            "It depends on {cluster}, so at destroy it runs while the cluster lives, and cannot finish. \
             Give it nothing that refers to the cluster, and make the cluster take its subnet_ids from the hook."
        ),
    }
}

fn irreplaceable(fate: Fate, protected_by: ProtectedBy, is_declared: bool) -> String {
    let fate = match fate {
        Fate::Destroyed => "destroyed",
        Fate::Replaced => "replaced",
    };
    let reason = match protected_by {
        ProtectedBy::ProtectOption => "--protect covers it",
        ProtectedBy::ResourceType => "what it holds cannot be made again",
    };
    let mut paragraph = format!("It would be {fate}, and {reason}.");
    if !is_declared {
        paragraph += " Its block is gone, and any prevent_destroy went with it, so Terraform will not stop this.";
    }
    paragraph
}

fn no_hook_fires(fate: Fate, hook: Option<&SkippedHook>, run_by_hand: Moment) -> String {
    let fate = match fate {
        Fate::Destroyed => "deleted",
        Fate::Replaced => "replaced",
    };
    let reason = match hook {
        Some(hook) => format!("{} {}", hook.address, skipped(hook.reason)),
        None => "it has no eks-cleanup hook".to_owned(),
    };
    let when = match run_by_hand {
        Moment::BeforeApply => "Before the apply",
        Moment::BesideApply => "Beside the apply",
        Moment::WhenDeletionHangs => "When its deletion hangs",
    };
    format!("It would be {fate} with no hook firing: {reason}. {when}, run the command by hand.")
}

fn skipped(reason: SkipReason) -> &'static str {
    match reason {
        SkipReason::Stays => "stays in this plan",
        SkipReason::NotTargeted => "is not in this plan",
        SkipReason::Tainted => "is tainted, and Terraform runs no provisioner of a tainted resource",
        SkipReason::BlockDeleted => "has had its block deleted, and its provisioner with it",
        SkipReason::CreateBeforeDestroy => "is replaced with create_before_destroy, which skips its provisioner",
    }
}
