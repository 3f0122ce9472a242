//! Which targets to deregister, and which to wait for.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use crate::guard::{Allowed, Guard, Mandate};
use crate::kinds::target_group::{Target, TargetState};
use crate::remedy::Remedy;

/// Deregistration can take two minutes however short the delay. The third is for the calls around it.
pub const MARGIN: Duration = Duration::from_secs(3 * 60);
/// Terraform swaps an attachment within seconds of making its new target.
const TIME_TO_START: Duration = Duration::from_secs(30);

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Until {
    /// No target is draining
    Drained,
    /// Each target but those of --target-id has drained, or has not begun to within 30s
    Replaced,
    /// The load balancers and their ENIs are gone (something else must delete them)
    Deleted,
}

pub struct Drain {
    pub deregister: bool,
    /// `None` is every target. An empty list is none: a list that came out empty must not drain them all.
    pub only: Option<Vec<String>>,
}

/// Whether the text names the target: by its ID, or as progress lines do, with a port.
fn names(text: &str, target: &Target) -> bool {
    let is_id = |id: &str| match (id.parse::<IpAddr>(), target.id.parse::<IpAddr>()) {
        // An IPv6 address has many spellings.
        (Ok(given), Ok(own)) => given == own,
        _ => id.eq_ignore_ascii_case(&target.id),
    };
    let is_port = |port: u16| target.port.is_none_or(|own| own == i32::from(port));
    if let Ok(address) = text.parse::<SocketAddr>() {
        return is_id(&address.ip().to_string()) && is_port(address.port());
    }
    match text.rsplit_once(':') {
        // A whole IPv6 address can end in what looks like a port.
        Some((id, port)) if text.parse::<IpAddr>().is_err() && port.parse().is_ok_and(is_port) => is_id(id),
        _ => is_id(text),
    }
}

/// The target as `names` reads it.
pub fn spelling(target: &Target) -> String {
    match target.port {
        None => target.id.clone(),
        Some(port) if target.id.parse::<IpAddr>().is_ok_and(|ip| ip.is_ipv6()) => format!("[{}]:{port}", target.id),
        Some(port) => format!("{}:{port}", target.id),
    }
}

impl Drain {
    fn covers(&self, target: &Target) -> bool {
        self.only
            .as_ref()
            .is_none_or(|ids| ids.iter().any(|id| names(id, target)))
    }

    pub fn must_deregister(&self, target: &Target) -> bool {
        self.deregister
            && self.covers(target)
            && !matches!(target.state, TargetState::Draining | TargetState::NotRegistered)
    }

    /// `None` if there is nothing to deregister. `named` are the pools that the user has named.
    pub fn deregistration(&self, named: &[String], pool: &str, targets: &[Target]) -> Option<Allowed> {
        let targets: Vec<Target> = targets
            .iter()
            .filter(|target| self.must_deregister(target))
            .cloned()
            .collect();
        if targets.is_empty() {
            return None;
        }
        let guard = Guard::without_snapshot(Mandate::Drain(named));
        guard
            .judge(Remedy::DeregisterTargets {
                from: pool.into(),
                targets,
            })
            .allowed()
            .cloned()
    }

    pub fn must_wait_for(&self, target: &Target) -> bool {
        self.must_deregister(target) || (self.covers(target) && target.state == TargetState::Draining)
    }
}

/// A wait that runs while Terraform swaps attachments. It is told only the new list of targets,
/// so it cannot tell an old target from somebody else's until the old one begins to drain.
pub struct Replacement {
    staying: Vec<String>,
    time_to_start: Duration,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// It stays, or has gone.
    Settled,
    MayStartDraining,
    Draining,
    /// Nothing has deregistered it in time, so it is taken to be somebody else's.
    Foreign,
}

impl Replacement {
    pub fn new(staying: Vec<String>, timeout: Duration) -> Self {
        Self {
            staying,
            // Otherwise a short timeout would fail every apply beside somebody else's targets.
            time_to_start: TIME_TO_START.min(timeout / 2),
        }
    }

    pub fn standing(&self, target: &Target, elapsed: Duration) -> Standing {
        if self.staying.iter().any(|id| names(id, target)) {
            return Standing::Settled;
        }
        match target.state {
            TargetState::NotRegistered => Standing::Settled,
            TargetState::Draining => Standing::Draining,
            _ if elapsed < self.time_to_start => Standing::MayStartDraining,
            _ => Standing::Foreign,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::TargetState::*;
    use super::*;

    fn verdicts(drain: Drain) -> Vec<(bool, bool)> {
        let targets = [("a", Healthy), ("b", Draining), ("c", NotRegistered), ("d", NotServing)];
        let targets = targets.map(|(id, state)| Target {
            id: id.into(),
            state,
            ..Target::default()
        });
        targets
            .iter()
            .map(|target| (drain.must_deregister(target), drain.must_wait_for(target)))
            .collect()
    }

    #[test]
    fn a_target_answers_to_each_of_its_spellings() {
        for (given, id, named) in [
            ("10.0.1.9:80", "10.0.1.9", true),
            ("10.0.1.9:81", "10.0.1.9", false),
            ("10.0.1.90", "10.0.1.9", false),
            ("I-0123ABCD:80", "i-0123abcd", true),
            ("2001:0db8:0000:0000:0000:0000:0000:0009", "2001:db8::9", true),
            ("[2001:DB8::9]:80", "2001:db8::9", true),
            ("2001:db8::9:80", "2001:db8::9", false),
        ] {
            let target = Target {
                id: id.into(),
                port: Some(80),
                ..Target::default()
            };
            assert_eq!(names(given, &target), named, "{given}");
            assert!(names(&spelling(&target), &target));
        }
    }

    #[test]
    fn a_replacement_waits_for_the_targets_that_left_the_list() {
        for (id, state, elapsed, timeout, expected) in [
            ("new", NotServing, 0, 480, Standing::Settled),
            ("new", Draining, 0, 480, Standing::Settled),
            ("old", Healthy, 29, 480, Standing::MayStartDraining),
            ("old", NotServing, 0, 480, Standing::MayStartDraining),
            ("old", Draining, 400, 480, Standing::Draining),
            ("old", NotRegistered, 0, 480, Standing::Settled),
            ("other", Healthy, 30, 480, Standing::Foreign),
            ("other", Healthy, 10, 20, Standing::Foreign),
            ("old", Draining, 0, 0, Standing::Draining),
        ] {
            let replacement = Replacement::new(vec!["new".into()], Duration::from_secs(timeout));
            let target = Target {
                id: id.into(),
                state,
                ..Target::default()
            };
            let standing = replacement.standing(&target, Duration::from_secs(elapsed));
            assert_eq!(standing, expected, "{target:?} after {elapsed}s of {timeout}s");
        }
    }

    #[test]
    fn only_draining_targets_block_unless_asked_to_deregister() {
        let (no, wait, both) = ((false, false), (false, true), (true, true));
        assert_eq!(
            verdicts(Drain {
                deregister: false,
                only: None
            }),
            [no, wait, no, no]
        );
        assert_eq!(
            verdicts(Drain {
                deregister: true,
                only: None
            }),
            [both, wait, no, both]
        );
        assert_eq!(
            verdicts(Drain {
                deregister: true,
                only: Some(vec!["a".into()])
            }),
            [both, no, no, no]
        );
        assert_eq!(
            verdicts(Drain {
                deregister: true,
                only: Some(vec![])
            }),
            [no; 4]
        );
    }
}
