//! Whose a load balancer's targets are, and what holds a load balancer that is itself a target.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde_json::json;

use crate::ending::Ending;
use crate::guard::Scope;
use crate::kinds::eni::Eni;
use crate::kinds::instance::{Instance, InstanceState};
use crate::kinds::object::ObjectKind;
use crate::kinds::target_group::TargetState::{Draining, Healthy, NotServing, Unchecked};
use crate::kinds::target_group::{Target, TargetState};
use crate::scenes::runs::{NOTHING, Outcome};
use crate::scenes::scene::{NODE, OWNED_BY_GREEN, SHARED, Scene, Stack};
use crate::scenes::{self, HERE, Make, Recipe, build_all, items, ours, scope, snapshot};
use crate::teardown::{Confirmations, Lock, Reason, Teardown, plan};

const CLEAR: Ending = Ending::Clear { groups_in_use: 0 };

/// Our Classic load balancer, with targets on or beside the node i-1, whose pods have 10.0.1.16/28.
fn serving(targets: &[(&str, TargetState)], node_cluster: &'static str) -> Teardown {
    let (mut network, ids) = build_all(&[ours(Make::ClassicLb)]);
    let tags = Recipe {
        cluster: node_cluster,
        ..ours(Make::KarpenterNode)
    }
    .tags();
    items(&mut network.instances).push(Instance {
        id: "i-1".into(),
        vpc_id: HERE.into(),
        tags,
        ..Default::default()
    });
    let (instance_id, addresses) = (Some("i-1".into()), vec!["10.0.1.16/28".parse().unwrap()]);
    items(&mut network.enis).push(Eni {
        instance_id,
        addresses,
        ..scenes::eni("eni-1")
    });
    let targets = targets.iter().map(|(id, state)| Target {
        id: (*id).into(),
        state: *state,
        ..Default::default()
    });
    network.targets = BTreeMap::from([(ids[0].clone(), targets.collect())]).into();
    let scope = Scope {
        remote_networks: vec!["172.20.0.0/16".parse().unwrap()],
        ..scope(false)
    };
    plan(&scope, &snapshot(&network, None)).unwrap()
}

#[test]
fn targets_halt_the_teardown_unless_they_are_the_clusters_or_serve_nothing() {
    let (goes, refused, unsettled) = ((0, 0), (1, 0), (0, 1));
    for (targets, node_cluster, expected) in [
        (&[("i-1", Healthy)][..], "prod", goes),
        (&[("10.0.1.20", Healthy)], "prod", goes),
        (&[("172.20.0.5", Healthy)], "prod", goes),
        (&[("arn:aws:lambda:eu-west-1:1:function:f", Unchecked)], "prod", goes),
        (&[("i-1", Healthy), ("192.168.0.1", NotServing)], "prod", goes),
        (&[("i-1", Draining)], "green", goes),
        (&[("i-1", Healthy)], "green", refused),
        (&[("i-1", NotServing)], "green", refused),
        (&[("192.168.0.1", Healthy)], "prod", refused),
        (&[("10.0.1.20", Healthy)], "green", unsettled),
        (&[("10.0.9.9", Healthy)], "prod", unsettled),
    ] {
        let teardown = serving(targets, node_cluster);
        assert_eq!(
            (teardown.refused.len(), teardown.unsettled.len()),
            expected,
            "{targets:?} of {node_cluster}"
        );
    }
}

#[test]
fn a_node_that_vouches_for_a_target_outlasts_the_load_balancer() {
    let teardown = serving(&[("10.0.1.20", TargetState::Healthy)], "prod");
    let ready: Vec<_> = teardown
        .delete
        .iter()
        .map(|deletion| (deletion.id.as_str(), deletion.ready))
        .collect();
    assert_eq!(ready, [("classic00", true), ("i-1", false)]);
}

#[test]
fn an_address_that_stays_foreign_refuses_after_ninety_seconds() {
    let (teardown, mut confirmations) = (
        serving(&[("10.0.1.20", TargetState::Healthy)], "green"),
        Confirmations::default(),
    );
    for (seconds, refuses) in [(0, false), (89, false), (90, true)] {
        confirmations.record(Duration::from_secs(seconds), &teardown, &BTreeSet::new());
        assert_eq!(confirmations.must_refuse(&teardown), refuses);
        assert!(confirmations.due(&teardown, |_| true).is_empty());
    }
}

const GREEN_NODE: &str = "i-green-1";
const OTHER_GREEN_NODE: &str = "i-green-2";
const STOPPED_GREEN_NODE: &str = "i-green-3";
const GREEN_POD: &str = "10.0.0.10";
const DATABASE: &str = "10.0.0.20";
const UNUSED_ADDRESS: &str = "10.0.0.200";

fn give_address(eni: &mut Eni, address: &str) {
    eni.addresses.push(format!("{address}/32").parse().unwrap());
}

/// A scene with all of the above.
fn with_strangers() -> Scene {
    let mut scene = Scene::new();
    scene.instance(GREEN_NODE, &[OWNED_BY_GREEN]);
    scene.instance(OTHER_GREEN_NODE, &[OWNED_BY_GREEN]);
    scene.instance(STOPPED_GREEN_NODE, &[OWNED_BY_GREEN]).state = InstanceState::Stopped;
    give_address(scene.eni_on("eni-pod", GREEN_NODE), GREEN_POD);
    give_address(scene.service_eni("eni-database", "RDSNetworkInterface"), DATABASE);
    scene
}

fn nlb_with(scene: &mut Scene, targets: &[&str], state: TargetState) -> Stack {
    let stack = scene.cloud_provider_nlb("blog/feed");
    let targets: Vec<_> = targets.iter().map(|&id| (id, state)).collect();
    scene.register(&stack.target_groups[0], &targets);
    stack
}

#[derive(Clone, Copy)]
enum Expected {
    Deleted,
    Refused,
}

/// A refusal must name every one of the targets.
fn assert_outcome(outcome: &Outcome, stack: &Stack, targets: &[&str], healthy: bool, expected: Expected, case: &str) {
    match expected {
        Expected::Deleted => {
            assert_eq!(outcome.deleted_ids(), stack.ids(), "{case}");
            assert_eq!(outcome.ending, CLEAR, "{case}");
        }
        Expected::Refused => {
            let targets = targets.iter().copied().map(str::to_owned).collect();
            let reason = Reason::ServesOthers {
                pool: stack.target_groups[0].clone(),
                targets,
                healthy,
            };
            assert_eq!(outcome.refusals(), [(stack.balancer.clone(), reason)], "{case}");
            assert_eq!(outcome.deleted, NOTHING, "{case}");
            assert_eq!(outcome.ending, Ending::Refused, "{case}");
        }
    }
}

/// With no healthy target a group fails open, and sends traffic to all of them.
#[test]
fn a_group_of_only_running_strangers_is_refused_whatever_their_health() {
    for (case, targets, expected) in [
        ("a neighbour's node", vec![GREEN_NODE], Expected::Refused),
        ("two of them", vec![GREEN_NODE, OTHER_GREEN_NODE], Expected::Refused),
        ("a neighbour's pod", vec![GREEN_POD], Expected::Refused),
        (
            "a neighbour's stopped node",
            vec![STOPPED_GREEN_NODE],
            Expected::Deleted,
        ),
        ("an address that nothing has", vec![UNUSED_ADDRESS], Expected::Deleted),
    ] {
        let mut scene = with_strangers();
        let stack = nlb_with(&mut scene, &targets, NotServing);

        assert_outcome(&scene.sweep(), &stack, &targets, false, expected, case);
    }
}

#[test]
fn an_address_that_a_neighbour_reused_is_given_time_to_fail_its_checks() {
    let mut scene = with_strangers();
    let addresses = [DATABASE, UNUSED_ADDRESS];
    let stack = nlb_with(&mut scene, &addresses, Healthy);
    let mut was_spared_meanwhile = false;

    let outcome = scene.sweep_with_change(60, |scene| {
        was_spared_meanwhile = scene.network.load_balancers.items().len() == 1;
        scene.register(&stack.target_groups[0], &addresses.map(|address| (address, NotServing)));
    });

    assert!(was_spared_meanwhile);
    assert_eq!(outcome.deleted_ids(), stack.ids());
    assert_eq!(outcome.ending, CLEAR);
}

#[test]
fn a_function_is_no_sign_of_a_successor() {
    let mut scene = Scene::new();
    let stack = scene.ingress("shop/web");
    let terraforms = scene.target_group("maintenance", &[], &[stack.balancer.as_str()]);
    scene.register(
        &terraforms,
        &[(
            "arn:aws:lambda:eu-west-1:111111111111:function:maintenance-page",
            Unchecked,
        )],
    );

    let outcome = scene.sweep();

    assert_eq!(outcome.deleted_ids(), stack.ids());
    assert_eq!(outcome.ending, CLEAR);
}

#[test]
fn a_node_that_eks_tags_as_the_clusters_is_its_own_even_if_shared() {
    let mut scene = Scene::new();
    scene.instance(NODE, &[("aws:eks:cluster-name", "prod"), SHARED]);
    let stack = scene.classic_service("blog/admin");
    scene.register(&stack.balancer, &[(NODE, Healthy)]);
    scene.objects.push(scenes::object(
        ObjectKind::Service,
        "blog/admin",
        json!({"spec": {"type": "LoadBalancer"}}),
    ));

    let outcome = scene.pre_destroy();

    assert_eq!(outcome.deleted_objects, ["blog/admin"]);
    assert_eq!(outcome.deleted_ids(), stack.ids());
    assert_eq!(outcome.ending, CLEAR);
}

#[test]
fn a_fargate_pod_with_its_own_group_is_the_clusters_unless_a_neighbour_lives() {
    const POD: &str = "10.0.0.30";
    for (case, compute, neighbour, expected) in [
        ("no Fargate profile", "", None, Expected::Refused),
        ("a Fargate profile", "fargate=ACTIVE", None, Expected::Deleted),
        (
            "a Fargate profile and a neighbour",
            "fargate=ACTIVE",
            Some("Amazon EKS green"),
            Expected::Refused,
        ),
    ] {
        let mut scene = Scene::new();
        scene.compute = scenes::compute(compute);
        if let Some(description) = neighbour {
            scene.service_eni("eni-control-plane", description);
        }
        let pods_group = scene.security_group("pods", "", &[]);
        let pod = scene.service_eni("eni-pod", "");
        pod.group_ids.push(pods_group);
        give_address(pod, POD);
        let stack = nlb_with(&mut scene, &[POD], Healthy);

        assert_outcome(&scene.pre_destroy(), &stack, &[POD], true, expected, case);
    }
}

#[test]
fn hybrid_nodes_and_pods_are_the_clusters_within_its_remote_networks() {
    for (case, targets, expected) in [
        ("within", vec!["172.28.0.4", "172.29.3.9"], Expected::Deleted),
        ("beyond", vec!["172.28.1.4"], Expected::Refused),
    ] {
        let mut scene = Scene::new();
        scene.cluster.remote_networks = vec!["172.28.0.0/24".parse().unwrap(), "172.29.0.0/16".parse().unwrap()];
        let stack = nlb_with(&mut scene, &targets, Healthy);

        assert_outcome(&scene.pre_destroy(), &stack, &targets, true, expected, case);
    }
}

#[test]
fn an_alb_behind_an_nlb_that_stays_is_refused_and_its_holder_named() {
    let mut scene = Scene::new();
    let inner = scene.ingress("shop/web").balancer;
    let outer = scene.load_balancer("net", "fixed-addresses", &[], &[]);
    let group = scene.target_group("to-ingress", &[], &[outer.as_str()]);
    scene.register(&group, &[(inner.as_str(), Healthy)]);

    let outcome = scene.sweep();

    let lock = Lock::TargetOf {
        group,
        port: None,
        balancers: vec![outer],
    };
    assert_eq!(outcome.refusals(), [(inner, Reason::Locked(lock))]);
    assert_eq!(outcome.deleted, NOTHING);
    assert_eq!(outcome.ending, Ending::Refused);
}

#[test]
fn an_alb_behind_the_clusters_own_nlb_goes_after_it() {
    let mut scene = Scene::new();
    let (inner, outer) = (scene.ingress("shop/web"), scene.service("shop/api"));
    scene.register(&outer.target_groups[0], &[(inner.balancer.as_str(), Healthy)]);

    let outcome = scene.sweep();

    assert_eq!(outcome.deleted_ids(), &inner.ids() | &outer.ids());
    let chain = [
        &outer.balancer,
        &outer.target_groups[0],
        &inner.balancer,
        &inner.target_groups[0],
    ];
    let order: Vec<&String> = outcome.deleted.iter().filter(|id| chain.contains(id)).collect();
    assert_eq!(order, chain);
    assert_eq!(outcome.ending, CLEAR);
}

#[test]
fn a_successors_starting_pod_counts_beside_a_dead_address() {
    let mut scene = with_strangers();
    nlb_with(&mut scene, &[GREEN_POD, UNUSED_ADDRESS], NotServing);

    let outcome = scene.sweep();

    assert_eq!((outcome.deleted.len(), outcome.ending), (0, Ending::Refused));
}

#[test]
fn an_empty_target_group_counts_if_its_cluster_lives() {
    for (cluster, is_refused) in [("prod-2", true), ("never-read", true), ("green", false)] {
        let mut scene = Scene::new();
        let balancer = scene.ingress("shop/web").balancer;
        scene.target_group("next", &[("elbv2.k8s.aws/cluster", cluster)], &[&balancer]);

        assert_eq!(scene.sweep().deleted.contains(&balancer), !is_refused, "{cluster}");
    }
}
