//! What `unmoor-lb-drain` says while it waits, and at the end.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::json;
use unmoor_core::agreement::Verdict;
use unmoor_core::base::duration;
use unmoor_core::base::error::Result;
use unmoor_core::base::exit::Exit;
use unmoor_core::base::text::{self, REPORT_BUDGET};
use unmoor_core::drain::{self, Until};
use unmoor_core::kinds::load_balancer::short_name;
use unmoor_core::kinds::target_group::Target;

use super::outcome::{Outcome, status_of};

pub struct Report {
    pub verdict: Verdict,
    pub until: Until,
    pub timeout: Duration,
    pub blockers: Vec<String>,
    /// The IDs of the targets that this run deregistered.
    pub deregistered: BTreeSet<String>,
}

impl Report {
    pub fn outcome(&self, as_json: bool) -> Result<Outcome> {
        if as_json {
            let document = json!({
                "status": status_of(self.verdict),
                "blockers": self.blockers,
                "deregistered": self.deregistered,
            });
            return Outcome::json(self.verdict.exit(), &document);
        }
        Ok(Outcome::text(self.verdict.exit(), &self.text()))
    }

    fn text(&self) -> String {
        match self.verdict {
            Verdict::Clear => match self.until {
                Until::Drained => "Drained: no target is draining.".into(),
                Until::Replaced => "Replaced: no old target is draining.".into(),
                Until::Deleted => "Deleted: the load balancers and their ENIs are gone.".into(),
            },
            Verdict::Blocked | Verdict::Settled => {
                let waited = duration::show(self.timeout);
                let lines: Vec<_> = self
                    .blockers
                    .iter()
                    .map(|blocker| format!("  {}\n", text::one_line(blocker)))
                    .collect();
                let lines = text::fit(&lines, REPORT_BUDGET);
                format!(
                    "Still waiting after {waited} for:\n{lines}\
                     Run again; UNMOOR_TIMEOUT=40m waits longer, and UNMOOR_SKIP=1 does not wait."
                )
            }
        }
    }
}

pub fn nothing_to_replace(as_json: bool) -> Result<Outcome> {
    if as_json {
        return Outcome::json(Exit::Done, &json!({"status": "skipped"}));
    }
    Ok(Outcome::text(
        Exit::Done,
        "Nothing was checked: without target_ids, no target counts as replaced.",
    ))
}

pub fn deregistered(pool: &str, targets: &[&Target]) -> String {
    let ids = text::some_of(targets.iter().map(|target| &target.id), 10);
    format!("deregistered {ids} from {}", short_name(pool))
}

pub fn draining(pool: &str, target: &Target) -> String {
    format!("{}, draining from {}", drain::spelling(target), short_name(pool))
}

pub fn may_start_draining(pool: &str, target: &Target) -> String {
    format!(
        "{}, which may start draining from {}",
        drain::spelling(target),
        short_name(pool)
    )
}

pub fn foreign(pool: &str, targets: &[&Target]) -> String {
    let ids = text::some_of(targets.iter().map(|target| &target.id), 10);
    format!("not waiting for {ids}: still registered with {}", short_name(pool))
}

pub fn undeleted(balancer_id: &str) -> String {
    format!("load balancer {} to be deleted", short_name(balancer_id))
}

pub fn lingering_enis(balancer_id: &str, eni_ids: &BTreeSet<String>) -> String {
    format!("the ENIs of {}: {}", short_name(balancer_id), text::some_of(eni_ids, 3))
}
