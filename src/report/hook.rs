//! Ways out of a hook that has stopped.
//!
//! It reads its request from the state, so only the environment can change this run.

use itertools::Itertools;
use unmoor_core::base::error::{Error, Fault};

use super::commands;
use crate::gateways::terraform::request::Request;

pub const KEEP: &str = "UNMOOR_KEEP";
pub const ALLOW_UNMATCHED: &str = "UNMOOR_ALLOW_UNMATCHED";
const OVERRIDES: [&str; 7] = [
    "UNMOOR_PROFILE",
    "UNMOOR_ROLE_ARN",
    KEEP,
    ALLOW_UNMATCHED,
    "UNMOOR_DISABLE_DELETION_PROTECTION",
    "UNMOOR_TIMEOUT",
    "UNMOOR_PATIENCE",
];

#[derive(Debug, Clone)]
pub struct Hook {
    has_profile: bool,
    has_role: bool,
    account_id: Option<String>,
    /// The variables that are set in this run.
    overrides: Vec<(&'static str, String)>,
}

impl Hook {
    pub fn of(request: &Request) -> Option<Self> {
        request.text("hook").map(|_| Self {
            has_profile: request.text("profile").is_some(),
            has_role: request.text("role_arn").is_some(),
            account_id: request.text("account_id").map(str::to_owned),
            overrides: OVERRIDES
                .into_iter()
                .filter_map(|name| Some((name, std::env::var(name).ok()?)))
                .collect(),
        })
    }

    /// The command that goes on with these variables, and with those that got this run so far.
    pub fn destroy_with(&self, settings: &[(&str, String)]) -> String {
        let mut variables = self.overrides.clone();
        variables.retain(|(name, _)| settings.iter().all(|(set, _)| set != name));
        variables.extend_from_slice(settings);
        commands::destroy(engine(), &variables)
    }

    /// A variable that holds a list, with these entries added.
    pub fn adding_to(&self, variable: &'static str, entries: Vec<String>) -> (&'static str, String) {
        let earlier = self
            .overrides
            .iter()
            .filter(|(name, list)| *name == variable && !list.trim().is_empty());
        (
            variable,
            earlier.map(|(_, list)| list).chain(&entries).unique().join(","),
        )
    }

    pub fn with_way_out(&self, mut error: Error) -> Error {
        if !matches!(error.fault, Fault::Credentials | Fault::Denied(_)) {
            return error;
        }
        let role = format!(
            "arn:aws:iam::{}:role/NAME",
            self.account_id.as_deref().unwrap_or("ACCOUNT")
        );
        let ways = [
            (
                self.has_profile,
                "UNMOOR_PROFILE",
                "-",
                "with the environment's credentials, and no profile",
            ),
            (self.has_role, "UNMOOR_ROLE_ARN", "-", "without assuming the role"),
            (true, "UNMOOR_ROLE_ARN", &role, "as the role that the provider assumes"),
            (true, "UNMOOR_PROFILE", "NAME", "with another profile"),
        ];
        let mut hint = error.hint.take().map(|hint| hint + "\n").unwrap_or_default();
        hint += "In a destroy the hook reads its settings from the state, \
            so editing the module does not help. Go on with one of:";
        for (_, name, value, effect) in ways.into_iter().filter(|(applies, ..)| *applies) {
            hint += &format!("\n  {}  # {effect}", self.destroy_with(&[(name, value.into())]));
        }
        error.hint(hint)
    }
}

/// The program to run again is the parent, or for a data source the provider's parent.
/// Only Linux says what that is called.
fn engine() -> &'static str {
    let field = |process: &str, name: &str| {
        let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
        status
            .lines()
            .find_map(|line| Some(line.strip_prefix(name)?.trim().to_owned()))
    };
    let mut ancestors = std::iter::successors(Some("self".to_owned()), |process| field(process, "PPid:")).take(3);
    if ancestors.any(|process| field(&process, "Name:").is_some_and(|name| name.contains("tofu"))) {
        "tofu"
    } else {
        "terraform"
    }
}
