//! What `--cluster` and `--older-than` let through.

use std::time::Duration;

use wildmatch::WildMatch;

use super::Query;
use crate::guard::liveness::Doubt;

impl Query {
    /// `age` is that of the cluster's newest leftover. If it is unknown, the cluster is not left out for it.
    pub(super) fn admits(&self, name: &str, age: Option<Duration>) -> bool {
        let is_too_young = self.older_than.zip(age).is_some_and(|(least, age)| age < least);
        let matches = |pattern: &String| WildMatch::new(pattern).matches(name);
        !is_too_young && (self.patterns.is_empty() || self.patterns.iter().any(matches))
    }

    pub(super) fn doubts_age(&self, is_age_known: bool) -> Option<Doubt> {
        let asks_for_age = self.older_than.is_some_and(|least| !least.is_zero());
        (asks_for_age && !is_age_known).then_some(Doubt::UnknownAge)
    }
}
