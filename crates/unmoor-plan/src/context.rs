//! What every part of a review goes by.

use std::collections::BTreeMap;

use unmoor_core::terraform::address;

use crate::dialect::Dialect;
use crate::finding::Refusal;
use crate::input::{plan::ResourceBlock, statements::Statements};
use crate::protection::Protection;
use crate::providers::Providers;
use crate::secrets::Secrets;

/// What a review takes, beside the plan and its errors.
pub struct Settings {
    pub dialect: Dialect,
    pub protection: Protection,
    pub accept_unique: bool,
    pub statements: Statements,
    /// The module and alias of each resource's provider configuration in the state, if that was read.
    pub stored_providers: BTreeMap<String, (String, String)>,
    /// Blocks that failed their trial.
    pub refused: BTreeMap<String, Refusal>,
}

pub struct Context<'a> {
    pub dialect: &'a Dialect,
    pub secrets: Secrets,
    /// The resource blocks of the configuration.
    pub declared: &'a BTreeMap<String, &'a ResourceBlock<'a>>,
    pub providers: Providers<'a>,
    pub settings: &'a Settings,
}

impl Context<'_> {
    pub fn is_declared(&self, instance: &str) -> bool {
        self.declared.contains_key(&address::without_keys(instance))
    }
}
