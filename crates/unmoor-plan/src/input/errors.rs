//! What only the error text tells: creates that found the object there, and what `prevent_destroy` blocked.

use std::{collections::BTreeSet, sync::LazyLock};

use regex_lite::Regex;
use unmoor_core::base::text::pattern;
use unmoor_core::terraform::{Diagnostic, Log, address};

static BLOCKED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"Resource (?:instance )?(\S.*?) has (?:lifecycle\.)?prevent_destroy"));
static EXISTS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)already ?exists|AlreadyOwnedByYou|\.Duplicate\b|Duplicate\w+Name|you already own"));

pub fn blocked_addresses(log: &Log) -> BTreeSet<String> {
    let named = log
        .errors
        .iter()
        .filter_map(|error| Some(BLOCKED.captures(&error.text())?[1].to_owned()));
    named.filter(|address| address::is_valid(address)).collect()
}

pub fn is_blocked(error: &Diagnostic) -> bool {
    BLOCKED.is_match(&error.text())
}

pub fn is_collision(error: &Diagnostic) -> bool {
    EXISTS.is_match(&error.text())
}
