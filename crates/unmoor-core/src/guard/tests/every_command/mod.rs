//! Random accounts. No runnable command of a teardown, `why`, `orphans` or `eni-wait` harms what must stay.
//!
//! Each test also lists the remedies that it must meet. A guard that forbade everything would pass otherwise.

mod account;
mod oracle;
mod recipe;
mod subjects;

use std::cell::RefCell;
use std::collections::BTreeSet;

use proptest::test_runner::TestRunner;
use strum::IntoEnumIterator;

use self::account::Account;
use self::oracle::Request;
use self::recipe::AccountRecipe;
use crate::base::fact::Fact;
use crate::eni_wait::EniWait;
use crate::guard::ruling::Ruling;
use crate::guard::scope::Scope;
use crate::kinds::{Also, ResourceKind};
use crate::orphans::{Query, Scans};
use crate::remedy::{Remedy, Subcommand};
use crate::why::{Command, Question, Subject, SubjectKind, explain};
use crate::{scenes, teardown};

/// What these let go depends on their being all that the user deletes. The others come together, as in a log.
const ASKED_ALONE: [SubjectKind; 4] = [
    SubjectKind::Vpc,
    SubjectKind::Subnet,
    SubjectKind::SecurityGroup,
    SubjectKind::Cluster,
];

/// The names of the remedies that a test has met.
#[derive(Default)]
struct Reached {
    runnable: BTreeSet<String>,
    comments: BTreeSet<String>,
}

/// `DeleteEni` for a deletion of any ENI, and `Sweep` for a run of any sweep.
fn name_of(remedy: &Remedy) -> String {
    let text = match remedy {
        Remedy::Run(subcommand) => format!("{subcommand:?}"),
        _ => format!("{remedy:?}"),
    };
    text.chars().take_while(char::is_ascii_alphabetic).collect()
}

#[track_caller]
fn assert_has_all(reached: &BTreeSet<String>, expected: &[&str]) {
    let mut missing = expected.to_vec();
    missing.retain(|name| !reached.contains(*name));
    assert!(missing.is_empty(), "no account gave {missing:?}");
}

fn every_also() -> Vec<Also> {
    ResourceKind::all().filter_map(ResourceKind::also).collect()
}

/// Puts the commands for one account to the oracle.
struct Audit<'a> {
    recipe: &'a AccountRecipe,
    account: &'a Account,
    reached: &'a mut Reached,
}

impl Audit<'_> {
    /// Follows a printed run of unmoor to the deletions that it would make.
    fn check(&mut self, ruling: &Ruling, request: Request) {
        let remedy = ruling.remedy();
        if ruling.allowed().is_none() {
            self.reached.comments.insert(name_of(remedy));
            return;
        }
        self.reached.runnable.insert(name_of(remedy));
        self.account.truth.assert_harmless(remedy, request);
        match remedy {
            Remedy::Run(Subcommand::Sweep { cluster, also, .. } | Subcommand::Orphans { cluster, also }) => {
                self.check_teardown(cluster, also, request);
            }
            Remedy::Run(Subcommand::PreDestroy { cluster, .. }) => self.check_teardown(cluster, &[], request),
            _ => {}
        }
    }

    /// That of pre-destroy if the cluster lives, and else that of a sweep.
    fn check_teardown(&mut self, cluster: &str, also: &[Also], request: Request) {
        let scope = Scope {
            names: [cluster.to_owned()].into(),
            keep: self.account.keep(),
            also: also.iter().copied().collect(),
            ..scenes::scope(self.account.truth.lives(cluster))
        };
        let plan = teardown::plan(&scope, &self.account.snapshot).unwrap();
        for deletion in plan.delete {
            self.check(&deletion.ruling, request);
        }
    }

    fn check_why(&mut self, kinds: &[SubjectKind]) {
        let account = self.account;
        let has_state = self.recipe.has_state;
        let mut snapshot = account.snapshot.clone();
        let mut question = Question {
            keep: account.keep_entries.clone(),
            state: has_state.then(|| account.state.clone()),
            ..Question::default()
        };
        for &kind in kinds {
            for (id, located) in subjects::of_kind(kind, account) {
                let subject = Subject::new(kind, id);
                if located.is_some() {
                    snapshot.subjects.insert(subject.key(), Fact::Known(located));
                }
                question.subjects.push(subject);
            }
        }
        let about = if let [kind] = kinds { Some(*kind) } else { None };
        for command in explain(&question, &snapshot).commands {
            if let Command::Change(ruling) = command {
                self.check(&ruling, Request { about, has_state });
            }
        }
    }
}

fn audit_accounts(cases: u32, most_by_controllers: usize, test: impl Fn(&mut Audit)) -> Reached {
    let reached = RefCell::new(Reached::default());
    let outcome = TestRunner::new(scenes::seeded(cases)).run(&recipe::accounts(most_by_controllers), |recipe| {
        let account = Account::new(&recipe);
        let mut so_far = reached.borrow_mut();
        test(&mut Audit {
            recipe: &recipe,
            account: &account,
            reached: &mut so_far,
        });
        Ok(())
    });
    if let Err(failure) = outcome {
        panic!("{failure}");
    }
    reached.into_inner()
}

#[test]
fn a_teardown_of_every_kind() {
    let reached = audit_accounts(150, usize::MAX, |audit| {
        // pre-destroy refuses a protected cluster before it looks at the plan.
        if audit.recipe.prod != recipe::Life::Protected {
            let request = Request {
                about: Some(SubjectKind::Cluster),
                has_state: false,
            };
            audit.check_teardown("prod", &every_also(), request);
        }
    });
    assert_has_all(
        &reached.runnable,
        &[
            "DeleteDnsRecords",
            "DeleteEni",
            "DeleteLoadBalancer",
            "DeleteOutside",
            "DeleteSecurityGroup",
            "DeleteTargetGroup",
            "RevokeNlbRule",
            "TerminateInstance",
        ],
    );
}

#[test]
fn why_about_every_kind_of_subject() {
    let together: Vec<SubjectKind> = SubjectKind::iter().filter(|kind| !ASKED_ALONE.contains(kind)).collect();
    let reached = audit_accounts(150, 2, |audit| {
        for kind in ASKED_ALONE {
            audit.check_why(&[kind]);
        }
        audit.check_why(&together);
    });
    assert_has_all(
        &reached.runnable,
        &[
            "CreateOidcProvider",
            "DeleteAutoScalingGroup",
            "DeleteCapability",
            "DeleteCompute",
            "DeleteDnsRecords",
            "DeleteEndpoint",
            "DeleteEndpointService",
            "DeleteEni",
            "DeleteEniOwner",
            "DeleteListener",
            "DeleteListenerRule",
            "DeleteLoadBalancer",
            "DeletePart",
            "DeleteRouteTable",
            "DeleteSecurityGroup",
            "DeleteStack",
            "DeleteSubnet",
            "DeleteVpcLink",
            "DetachPart",
            "PreDestroy",
            "RemovePublicAddress",
            "RemoveRoleFromProfile",
            "RevokeReference",
            "SetSubnets",
            "Sweep",
            "TerminateInstance",
            "UnprotectLoadBalancer",
        ],
    );
    assert_has_all(
        &reached.comments,
        &[
            "CreateAccessEntry",
            "DeleteCluster",
            "DeleteOutside",
            "DeleteSource",
            "DeregisterTargets",
            "ForceObjectAway",
            "GrantClusterAdmin",
            "RejectEndpointConnections",
            "Terraform",
            "UnprotectCluster",
            "UnprotectStack",
        ],
    );
}

#[test]
fn why_about_a_crowded_vpc() {
    let reached = audit_accounts(40, usize::MAX, |audit| {
        audit.check_why(&[SubjectKind::Vpc, SubjectKind::SecurityGroup]);
    });
    assert_has_all(&reached.runnable, &["DeleteLoadBalancer", "RevokeReference", "Sweep"]);
}

#[test]
fn orphans() {
    let reached = audit_accounts(100, usize::MAX, |audit| {
        let account = audit.account;
        let (query, keep) = (Query::default(), account.keep());
        let scans = Scans::of(std::slice::from_ref(&account.snapshot), &query, &keep);
        for orphan in scans.dead.iter().chain(&scans.doubtful) {
            if let Some(sweep) = orphan.sweep(&every_also()) {
                audit.check(&sweep, Request::default());
            }
            for leftover in &orphan.leftovers {
                let by_hand = leftover.entry.cure.as_deref();
                assert_eq!(by_hand.and_then(Ruling::allowed), None);
            }
        }
    });
    assert_has_all(&reached.runnable, &["DeleteLoadBalancer", "DeleteOutside"]);
}

#[test]
fn eni_wait() {
    let reached = audit_accounts(100, usize::MAX, |audit| {
        let account = audit.account;
        let wait = EniWait::new(Vec::new(), Vec::new(), account.keep());
        for is_waited_for in [true, false] {
            for owned in wait.owners(&account.snapshot, is_waited_for) {
                for ruling in &owned.remedies {
                    audit.check(ruling, Request::default());
                }
            }
        }
    });
    assert_has_all(
        &reached.runnable,
        &[
            "DeleteEndpoint",
            "DeleteEni",
            "DeleteLoadBalancer",
            "DeletePart",
            "TerminateInstance",
        ],
    );
}
