//! Attribute values, or the words that stand in for them.

use itertools::Itertools;
use unmoor_plan::finding::{Difference, Shown};

pub fn value(shown: &Shown) -> &str {
    match shown {
        Shown::Hcl(hcl) => hcl.as_str(),
        Shown::Sensitive => "(sensitive value)",
        Shown::TooLong => "(a long value)",
        Shown::KnownAfterApply => "a value known only after apply",
    }
}

/// How two objects differ.
pub fn between_objects(differences: &[Difference]) -> String {
    differences
        .iter()
        .map(|Difference { path, before, after }| {
            format!(
                "{path} is {} in the old one and {} in the new",
                value(before),
                value(after)
            )
        })
        .join("; ")
}

/// How one object changes.
pub fn changes(differences: &[Difference]) -> String {
    differences
        .iter()
        .map(|Difference { path, before, after }| format!("{path} from {} to {}", value(before), value(after)))
        .join("; ")
}
