//! The commands that a review proposes. The report spells them, and unmoor runs none of them.

use unmoor_core::guard::Ruling;
use unmoor_core::terraform::Engine;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Command {
    Terraform(Program, Subcommand),
    /// What a hook would have run.
    Unmoor(Box<Ruling>, HookInputs),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Program {
    Engine(Engine),
    Terragrunt,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Subcommand {
    Plan,
    /// `state pull`, into a new file.
    BackUpState,
    StateList {
        address: String,
    },
    StateMv {
        from: String,
        to: String,
    },
    StateRm {
        address: String,
    },
    Untaint {
        address: String,
    },
    /// With no `id`, the user must fill it in.
    Import {
        address: String,
        id: Option<String>,
    },
}

/// What a command takes over from the hooks that it stands in for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HookInputs {
    pub region: String,
    pub profile: Option<String>,
    pub endpoint_url: Option<String>,
    pub role_arn: Option<String>,
    /// The entries of all those hooks. Without them the command would delete what the hooks keep.
    pub keep: Vec<String>,
}

impl Command {
    pub(crate) fn edits_state(&self) -> bool {
        matches!(
            self,
            Self::Terraform(_, Subcommand::StateMv { .. } | Subcommand::StateRm { .. })
        )
    }
}
