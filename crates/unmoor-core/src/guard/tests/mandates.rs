//! A mandate allows its own job, and no more.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::base::fact::{Fact, Gap};
use crate::eni_wait::EniWait;
use crate::guard::keep::Keep;
use crate::guard::ruling::{Condition, Ground, Objection, Ruling};
use crate::guard::scope::Scope;
use crate::guard::{Guard, Mandate};
use crate::kinds::instance::Instance;
use crate::kinds::security_group::Reference;
use crate::kinds::{ResourceKind, marks};
use crate::remedy::Remedy;
use crate::scenes::{self, HERE, Make, build_all, ours};
use crate::snapshot::{Network, Snapshot};

fn ruling(mandate: Mandate, remedy: Remedy, snapshot: &Snapshot) -> Ruling {
    Guard::new(snapshot, snapshot.network(HERE).unwrap(), &Keep::default(), mandate).judge(remedy)
}

#[test]
fn only_a_teardown_or_advice_may_remove_a_load_balancer() {
    let (network, ids) = build_all(&[ours(Make::Alb)]);
    let (snapshot, scope) = (scenes::snapshot(&network, None), scenes::scope(false));
    for (mandate, is_allowed) in [
        (Mandate::Teardown(&scope), true),
        (
            Mandate::Advice {
                doomed: BTreeSet::new(),
            },
            true,
        ),
        (Mandate::LeakedEnis, false),
        (Mandate::Drain(&ids), false),
    ] {
        let deletion = Remedy::DeleteLoadBalancer {
            id: ids[0].clone(),
            unprotect: false,
        };
        assert_eq!(ruling(mandate, deletion, &snapshot).allowed().is_some(), is_allowed);
    }
}

#[test]
fn advice_removes_a_live_clusters_resource_only_if_that_cluster_is_to_go() {
    let (network, ids) = build_all(&[ours(Make::Alb)]);
    let snapshot = scenes::snapshot(&network, Some("ACTIVE"));
    for (doomed, condition) in [("prod", None), ("prod-2", Some(Condition::ClusterLives("prod".into())))] {
        let deletion = Remedy::DeleteLoadBalancer {
            id: ids[0].clone(),
            unprotect: false,
        };
        assert_eq!(
            ruling(
                Mandate::Advice {
                    doomed: [doomed.into()].into()
                },
                deletion,
                &snapshot
            )
            .condition(),
            condition
        );
    }
}

#[test]
fn a_drain_touches_only_the_pools_that_were_named() {
    let named = ["mine".to_owned()];
    for (pool, is_allowed) in [("mine", true), ("another", false)] {
        let deregistration = Remedy::DeregisterTargets {
            from: pool.into(),
            targets: Vec::new(),
        };
        assert_eq!(
            Guard::without_snapshot(Mandate::Drain(&named))
                .judge(deregistration)
                .allowed()
                .is_some(),
            is_allowed
        );
    }
}

#[test]
fn a_leaked_eni_goes_on_the_second_reading_unless_it_is_kept() {
    let (network, ids) = build_all(&[ours(Make::CniEni)]);
    let snapshot = scenes::snapshot(&network, None);
    for (keep, due) in [(Vec::new(), [0, 1]), (ids, [0, 0])] {
        let mut wait = EniWait::new(Vec::new(), Vec::new(), keep.into_iter().collect());
        assert_eq!(
            [0, 1].map(|second| wait.step(&snapshot, Duration::from_secs(second)).len()),
            due
        );
    }
}

#[test]
fn a_condition_can_be_added_and_never_taken_away() {
    let kept = Ruling::Forbidden(
        Remedy::DeleteEni("eni-1".into()),
        Objection::new("eni-1", Ground::KeepTag),
    );
    assert_eq!(kept.clone().only_if(Some(&Condition::Instead)), kept);
    let lives = Ruling::OnlyIf(
        Remedy::DeleteEni("eni-1".into()),
        Condition::ClusterLives("prod".into()),
    );
    assert_eq!(lives.clone().only_if(None), lives);
    assert_eq!(lives.clone().only_if(Some(&Condition::NotTerraforms)), lives);
}

#[test]
fn a_cluster_that_could_not_be_read_loses_nothing_even_if_it_is_to_go() {
    let (network, ids) = build_all(&[ours(Make::KarpenterNode)]);
    let mut snapshot = scenes::snapshot(&network, None);
    snapshot
        .clusters
        .insert("prod".into(), Fact::Unknown(Gap::Denied("eks:DescribeCluster".into())));
    let mandate = Mandate::Advice {
        doomed: ["prod".into()].into(),
    };
    assert_eq!(
        ruling(mandate, Remedy::TerminateInstance(ids[0].clone()), &snapshot).allowed(),
        None
    );
}

#[test]
fn a_rule_is_revoked_only_if_every_user_of_the_group_was_read() {
    let forgetters: [fn(&mut Network); 3] = [
        |network| network.enis = Fact::default(),
        |network| network.instances = Fact::default(),
        |network| network.load_balancers = Fact::default(),
    ];
    for forget in forgetters {
        let mut network = scenes::terraforms();
        forget(&mut network);
        let rule = Reference {
            holder: "sg-nodes".into(),
            target: "sg-other".into(),
            ..Reference::default()
        };
        let advice = Mandate::Advice {
            doomed: BTreeSet::new(),
        };
        assert_eq!(
            ruling(advice, Remedy::RevokeReference(rule), &scenes::snapshot(&network, None)).condition(),
            Some(Condition::Unchecked)
        );
    }
}

#[test]
fn a_node_group_is_kept_only_by_its_own_clusters_nodes() {
    for (cluster, is_allowed) in [("prod", false), ("prod-2", true)] {
        let mut network = scenes::terraforms();
        let tags = [
            (marks::NODE_GROUP, "main"),
            (marks::NODE_GROUP_CLUSTER, cluster),
            ("unmoor/keep", ""),
        ];
        scenes::items(&mut network.instances).push(Instance {
            tags: tags.into_iter().collect(),
            ..Instance::default()
        });
        let mut snapshot = scenes::snapshot(&network, Some("ACTIVE"));
        snapshot
            .cluster_contents
            .insert("prod".into(), scenes::compute("main=ACTIVE"));
        let deletion = Remedy::DeleteCompute {
            cluster: "prod".into(),
            kind: ResourceKind::NodeGroup,
            name: "main".into(),
        };
        assert_eq!(
            ruling(Mandate::Teardown(&scenes::scope(true)), deletion, &snapshot)
                .allowed()
                .is_some(),
            is_allowed
        );
    }
}

#[test]
fn a_teardown_lifts_deletion_protection_only_on_request() {
    let (network, ids) = build_all(&[ours(Make::Alb)]);
    for is_requested in [false, true] {
        let scope = Scope {
            disable_deletion_protection: is_requested,
            ..scenes::scope(false)
        };
        let deletion = Remedy::DeleteLoadBalancer {
            id: ids[0].clone(),
            unprotect: true,
        };
        assert_eq!(
            ruling(Mandate::Teardown(&scope), deletion, &scenes::snapshot(&network, None))
                .allowed()
                .is_some(),
            is_requested
        );
    }
}
