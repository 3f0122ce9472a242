//! What a pipeline should stop for, even if it lets other destruction pass.

use serde::Serialize;

use crate::command::Command;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum DangerKind {
    Irreplaceable,
    ImportedAndDestroyed,
    HookFires,
    HookSkipped,
    Deadlock,
}

#[derive(Debug, Clone)]
pub struct Danger {
    pub address: String,
    pub hazard: Hazard,
    pub commands: Vec<Command>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Hazard {
    /// An object that is not declared has lost any `prevent_destroy` with its block.
    Irreplaceable {
        fate: Fate,
        protected_by: ProtectedBy,
        is_declared: bool,
    },
    ImportedAndDestroyed {
        imported_to: String,
    },
    /// Cleanup would wait for the deletion of a cluster that stays.
    CleanupWaitsInVain {
        cluster: String,
    },
    /// The cluster stays and loses all its compute, which pre-destroy could take for a destroy.
    LooksLikeDestroy {
        cluster_name: String,
    },
    /// pre-destroy's `keep` lacks entries of cleanup's.
    KeepsLess {
        cleanup: String,
        missing: usize,
    },
    /// pre-destroy runs before the compute goes, and so sees no proof of a destroy.
    DependsOnCompute {
        compute: String,
        cluster: String,
    },
    /// A cluster or subnet goes. `hook` is `None` if it never had one.
    NoHookFires {
        fate: Fate,
        hook: Option<SkippedHook>,
        run_by_hand: Moment,
    },
    GroupDependsOnHook {
        hook: String,
    },
    CleanupDependsOnCluster {
        cluster: String,
    },
    EniWaitDependsOnCluster {
        cluster: String,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Destroyed,
    Replaced,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ProtectedBy {
    ProtectOption,
    ResourceType,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SkippedHook {
    pub address: String,
    pub reason: SkipReason,
}

/// Why a hook's destroy-time provisioner does not run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SkipReason {
    Stays,
    NotTargeted,
    Tainted,
    BlockDeleted,
    CreateBeforeDestroy,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    BeforeApply,
    BesideApply,
    WhenDeletionHangs,
}

impl Danger {
    pub(crate) fn new(address: &str, hazard: Hazard) -> Self {
        Self {
            address: address.into(),
            hazard,
            commands: Vec::new(),
        }
    }

    pub fn kind(&self) -> DangerKind {
        match self.hazard {
            Hazard::Irreplaceable { .. } => DangerKind::Irreplaceable,
            Hazard::ImportedAndDestroyed { .. } => DangerKind::ImportedAndDestroyed,
            Hazard::CleanupWaitsInVain { .. } | Hazard::LooksLikeDestroy { .. } | Hazard::KeepsLess { .. } => {
                DangerKind::HookFires
            }
            Hazard::DependsOnCompute { .. } | Hazard::NoHookFires { .. } => DangerKind::HookSkipped,
            Hazard::GroupDependsOnHook { .. }
            | Hazard::CleanupDependsOnCluster { .. }
            | Hazard::EniWaitDependsOnCluster { .. } => DangerKind::Deadlock,
        }
    }
}
