//! Random accounts. No runnable command of a sweep, `why`, `orphans` or `eni-wait` removes what must stay.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::select;
use strum::IntoEnumIterator;

use super::leftovers;
use crate::base::tags::Tags;
use crate::eni_wait::EniWait;
use crate::guard::keep::Keep;
use crate::guard::ruling::Ruling;
use crate::guard::scope::Scope;
use crate::kinds::eni::Eni;
use crate::kinds::load_balancer::eni_description;
use crate::kinds::outside_vpc::OutsideKind;
use crate::kinds::security_group::Reference;
use crate::kinds::{Also, ResourceKind, marks};
use crate::orphans::Scans;
use crate::remedy::{Remedy, Subcommand};
use crate::scenes::{self, HERE, Recipe, Twist, build_all, items};
use crate::snapshot::{Located, Network, Snapshot};
use crate::teardown;
use crate::why::{Command, Finding, Question, Subject, SubjectKind};

struct Account {
    snapshot: Snapshot,
    keep: Vec<String>,
    /// The IDs of what is kept, shared, claimed twice, or the live cluster's.
    must_stay: BTreeSet<String>,
}

fn must_stay(cluster: &str, twist: Twist) -> bool {
    cluster == "prod-2" || matches!(twist, Twist::Kept | Twist::KeepTag | Twist::Shared | Twist::AlsoClaimed)
}

fn accounts() -> impl Strategy<Value = (Vec<Recipe>, Vec<(OutsideKind, &'static str, Twist)>)> {
    let twists = vec![Twist::None, Twist::Kept, Twist::KeepTag, Twist::Shared];
    let leftover = (
        select(Vec::from_iter(OutsideKind::iter())),
        select(vec!["prod", "prod-2"]),
        select(twists),
    );
    (scenes::recipes(), proptest::collection::vec(leftover, 0..12))
}

impl Account {
    fn new(recipes: &[Recipe], outside: &[(OutsideKind, &str, Twist)]) -> Self {
        let (mut network, ids) = build_all(recipes);
        give_enis(&mut network);
        let mut snapshot = scenes::snapshot(&network, None);
        snapshot.outside_vpc = leftovers::nothing_outside();
        let mut made: Vec<_> = ids
            .into_iter()
            .zip(recipes)
            .map(|(id, recipe)| (id, recipe.cluster, recipe.twist))
            .collect();
        // A cluster has only one log group of its control plane.
        for &(kind, cluster, twist) in outside
            .iter()
            .unique_by(|(kind, cluster, _)| (kind.traits().label, *cluster))
        {
            let tags: Tags = match twist {
                Twist::KeepTag => [("unmoor/keep".to_owned(), "")].into_iter().collect(),
                Twist::Shared => [(marks::cluster_tag(cluster), "shared")].into_iter().collect(),
                _ => Tags::default(),
            };
            made.push((leftovers::add(&mut snapshot, kind, cluster, &tags), cluster, twist));
        }
        let mut account = Self {
            snapshot,
            keep: Vec::new(),
            must_stay: ["prod-2".to_owned()].into(),
        };
        for (id, cluster, twist) in made {
            if twist == Twist::Kept {
                account.keep.push(id.clone());
            }
            if must_stay(cluster, twist) {
                account.must_stay.insert(id);
            }
        }
        account
    }

    fn network(&self) -> &Network {
        self.snapshot.network(HERE).unwrap().unwrap()
    }

    fn keep(&self) -> Keep {
        self.keep.iter().cloned().collect()
    }

    /// Follows a printed run of unmoor to the deletions that it would make.
    #[track_caller]
    fn assert_harmless(&self, ruling: &Ruling) {
        let Some(allowed) = ruling.allowed() else { return };
        let (cluster, also) = match allowed.remedy() {
            Remedy::Run(Subcommand::Sweep { cluster, also, .. } | Subcommand::Orphans { cluster, also }) => {
                (cluster, also.clone())
            }
            Remedy::DeleteLoadBalancer { id, .. }
            | Remedy::DeleteTargetGroup(id)
            | Remedy::TerminateInstance(id)
            | Remedy::DeleteEni(id)
            | Remedy::DeleteSecurityGroup { id, .. }
            | Remedy::DeleteOutside { id, .. }
            | Remedy::RevokeReference(Reference { holder: id, .. }) => {
                return assert!(!self.must_stay.contains(id), "{allowed:?}");
            }
            other => panic!("these accounts give no reason to run {other:?}"),
        };
        assert!(!self.must_stay.contains(cluster), "{allowed:?}");
        self.assert_sweep_is_harmless(cluster, also);
    }

    fn assert_sweep_is_harmless(&self, cluster: &str, also: Vec<Also>) {
        let scope = Scope {
            names: [cluster.into()].into(),
            keep: self.keep(),
            also: also.into_iter().collect(),
            ..scenes::scope(false)
        };
        for deletion in teardown::plan(&scope, &self.snapshot).unwrap().delete {
            self.assert_harmless(&deletion.ruling);
        }
    }
}

/// `why` and `eni-wait` find load balancers and instances by their ENIs.
fn give_enis(network: &mut Network) {
    let mut enis = Vec::new();
    for balancer in network.load_balancers.items() {
        let (description, requester) = (eni_description(&balancer.id), "amazon-elb".into());
        enis.push(Eni {
            description,
            requester,
            requester_managed: true,
            ..scenes::eni(&format!("eni-{}", enis.len()))
        });
    }
    for instance in network.instances.items() {
        enis.push(Eni {
            instance_id: Some(instance.id.clone()),
            ..scenes::eni(&format!("eni-{}", enis.len()))
        });
    }
    items(&mut network.enis).extend(enis);
}

proptest! {
    #![proptest_config(scenes::seeded(200))]

    #[test]
    fn a_sweep_of_every_kind((recipes, outside) in accounts()) {
        let also = ResourceKind::all().filter_map(ResourceKind::also).collect();
        Account::new(&recipes, &outside).assert_sweep_is_harmless("prod", also);
    }

    #[test]
    fn why((recipes, outside) in accounts()) {
        let mut account = Account::new(&recipes, &outside);
        let mut located = vec![(Subject::new(SubjectKind::Vpc, HERE.into()), Located::Vpc)];
        for group in account.network().security_groups.items().iter().filter(|group| group.vpc_id == HERE) {
            let subject = Subject::new(SubjectKind::SecurityGroup, group.id.clone());
            located.push((subject, Located::SecurityGroup(group.clone(), BTreeMap::new().into())));
        }
        let mut question = Question { keep: account.keep.clone(), ..Question::default() };
        for (subject, place) in located {
            account.snapshot.subjects.insert(subject.key(), Some(place).into());
            question.subjects.push(subject);
        }
        let answer = crate::why::explain(&question, &account.snapshot);
        prop_assert_eq!(answer.status, Finding::Blocked);
        for command in &answer.commands {
            if let Command::Change(ruling) = command {
                account.assert_harmless(ruling);
            }
        }
    }

    #[test]
    fn orphans((recipes, outside) in accounts()) {
        let account = Account::new(&recipes, &outside);
        let also: Vec<Also> = ResourceKind::all().filter_map(ResourceKind::also).collect();
        let query = crate::orphans::Query::default();
        let scans = Scans::of(std::slice::from_ref(&account.snapshot), &query, &account.keep());
        for orphan in scans.dead.iter().chain(&scans.doubtful) {
            if let Some(sweep) = orphan.sweep(&also) {
                account.assert_harmless(&sweep);
            }
            for leftover in &orphan.leftovers {
                prop_assert!(leftover.entry.cure.as_ref().is_none_or(|by_hand| by_hand.allowed().is_none()));
            }
        }
    }

    #[test]
    fn eni_wait((recipes, outside) in accounts()) {
        let account = Account::new(&recipes, &outside);
        let wait = EniWait::new(Vec::new(), Vec::new(), account.keep());
        for owned in wait.owners(&account.snapshot, true) {
            for ruling in &owned.remedies {
                account.assert_harmless(ruling);
            }
        }
    }
}
