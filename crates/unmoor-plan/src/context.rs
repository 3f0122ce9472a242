//! What every part of a review goes by.

use std::collections::BTreeMap;

use unmoor_core::terraform::address;

use crate::dialect::Dialect;
use crate::finding::Refusal;
use crate::input::plan::{Module, ResourceBlock, ResourceChange};
use crate::input::{state::StateBesideLog, statements::Statements};
use crate::patterns::Pattern;
use crate::protection::Protection;
use crate::providers::Providers;
use crate::secrets::Secrets;
use crate::stored::Stored;
use crate::successors::RuleIds;

/// What a review takes, beside the plan and its errors.
pub struct Settings {
    pub dialect: Dialect,
    pub protection: Protection,
    pub forget: Vec<Pattern>,
    pub accept_unique: bool,
    /// Each block will be tried in a plan, so one may be proposed that only the provider can judge.
    pub tries_cures: bool,
    pub state_beside_log: StateBesideLog,
    pub statements: Statements,
    /// The module and alias of each resource's provider configuration in the state, if that was read.
    pub stored_providers: BTreeMap<String, (String, String)>,
    pub rule_ids: RuleIds,
    /// Blocks that failed their trial.
    pub refused: BTreeMap<String, Refusal>,
}

pub struct Context<'a> {
    pub dialect: &'a Dialect,
    pub secrets: Secrets,
    /// The resource blocks of the configuration.
    pub declared: &'a BTreeMap<String, &'a ResourceBlock<'a>>,
    pub root: &'a Module<'a>,
    pub stored: &'a Stored<'a>,
    /// The data sources that are read only during the apply.
    pub deferred: &'a [&'a ResourceChange<'a>],
    pub providers: Providers<'a>,
    pub settings: &'a Settings,
}

impl Context<'_> {
    pub fn is_declared(&self, instance: &str) -> bool {
        self.declared.contains_key(&address::without_keys(instance))
    }

    pub fn is_to_be_forgotten(&self, instance: &str) -> bool {
        self.stored.is_chosen(&self.settings.forget, instance)
    }

    /// An ID that starts with a dash would be read as an option of the command.
    pub fn may_print_id(&self, id: &str) -> bool {
        !id.starts_with('-') && !self.secrets.are_in(id)
    }
}
