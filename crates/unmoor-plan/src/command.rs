//! The commands that a review proposes. The report spells them, and unmoor runs none of them.

use unmoor_core::guard;

use crate::dialect::Dialect;
pub use crate::dialect::Program;
use crate::edit::Edit;
use crate::gate::Ruling;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Command {
    Terraform(Program, Subcommand),
    Edit(Program, Ruling<Edit>),
    /// What a hook would have run.
    Unmoor(Box<guard::Ruling>, HookInputs),
}

/// Those that leave the state as it is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Subcommand {
    Plan,
    /// `state pull`, into a new file.
    BackUpState,
    StateList {
        address: String,
    },
}

/// What a command takes over from the hooks that it stands in for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HookInputs {
    pub region: String,
    /// Under the credentials of another account, the command would find nothing and report success.
    pub account_id: Option<String>,
    pub profile: Option<String>,
    pub endpoint_url: Option<String>,
    pub role_arn: Option<String>,
    /// The entries of all those hooks. Without them the command would delete what the hooks keep.
    pub keep: Vec<String>,
}

impl Command {
    pub(crate) fn terraform(dialect: &Dialect, subcommand: Subcommand) -> Self {
        Self::Terraform(dialect.program(), subcommand)
    }

    /// The edit that it makes, if the gate has allowed one.
    pub(crate) fn allowed_edit(&self) -> Option<&Edit> {
        match self {
            Self::Edit(_, ruling) => ruling.allowed(),
            Self::Terraform(..) | Self::Unmoor(..) => None,
        }
    }
}
