//! What a sweep tells its reader of, besides what it deletes.

use super::{Job, Learned, Sweep, SweepNotice};
use crate::base::fact::Fact;
use crate::ending::Ending;
use crate::guard::Ground;
use crate::kinds::ResourceKind;
use crate::kinds::eni::Eni;
use crate::kinds::instance::InstanceState;
use crate::kinds::outside_vpc::OutsideKind;
use crate::kinds::outside_vpc::volumes::Volume;
use crate::scenes::runs::NOTHING;
use crate::scenes::scene::{NODES_GROUP, OWNED, OWNED_BY_GREEN, SHARED, Scene, Tag};
use crate::scenes::{eni, snapshot};
use crate::teardown::Reason;

#[test]
fn shared_and_foreign_load_balancers_are_named_and_terraforms_group_is_not() {
    let mut scene = Scene::new();
    let shared = scene.cloud_provider_nlb("blog/feed");
    for id in shared.ids() {
        scene.tag(id, SHARED);
    }
    let greens = [
        ("elbv2.k8s.aws/cluster", "green"),
        ("ingress.k8s.aws/stack", "shop/web"),
    ];
    let neighbours = scene.stack("app", "shop/web", &greens);

    let outcome = scene.sweep();

    let rivals = Ground::Rivals {
        names: vec!["green".into()],
        ours_too: false,
    };
    assert_eq!(outcome.why_left(&neighbours.balancer), Some(Reason::Forbidden(rivals)));
    assert_eq!(
        outcome.why_left(&shared.balancer),
        Some(Reason::Forbidden(Ground::Shared))
    );
    assert_eq!(outcome.why_left(NODES_GROUP), None, "Terraform deletes that next");
    assert_eq!(outcome.deleted, NOTHING);
    assert_eq!(outcome.ending, Ending::Clear { groups_in_use: 0 });
}

fn volume(id: &str, tag: Tag) -> Volume {
    Volume {
        id: id.into(),
        detached: true,
        tags: [tag].into_iter().collect(),
        ..Volume::default()
    }
}

#[test]
fn only_the_clusters_own_volumes_are_named() {
    let mut scene = Scene::new();
    scene.outside_vpc.volumes = Fact::Known(vec![volume("vol-own", OWNED), volume("vol-greens", OWNED_BY_GREEN)]);

    let outcome = scene.sweep();

    let left: Vec<_> = outcome
        .teardown
        .left
        .iter()
        .map(|entry| (entry.kind, entry.id.as_str()))
        .collect();
    assert_eq!(left, [(ResourceKind::Outside(OutsideKind::Volume), "vol-own")]);
    assert_eq!(outcome.deleted, NOTHING);
    assert_eq!(outcome.ending, Ending::Clear { groups_in_use: 0 });
}

#[test]
fn foreign_enis_are_not_waited_for_and_are_named_unless_they_go_with_the_network() {
    let (attached, detached) = (false, true);
    let (named, unnamed) = (true, false);
    for (interface_type, description, is_detached, is_named) in [
        ("interface", "RDSNetworkInterface", attached, named),
        ("lambda", "AWS Lambda VPC ENI-resize", detached, named),
        ("interface", "Amazon EKS prod-2", attached, named),
        ("nat_gateway", "Interface for NAT Gateway nat-1", attached, unnamed),
        ("vpc_endpoint", "VPC Endpoint Interface vpce-1", attached, unnamed),
    ] {
        let mut scene = Scene::new();
        scene.eni(Eni {
            interface_type: interface_type.into(),
            description: description.into(),
            detached: is_detached,
            requester_managed: true,
            ..eni("eni-foreign")
        });

        let outcome = scene.sweep();

        assert_eq!(outcome.why_left("eni-foreign").is_some(), is_named, "{description}");
        assert_eq!(outcome.deleted, NOTHING, "{description}");
        assert_eq!(outcome.ending, Ending::Clear { groups_in_use: 0 }, "{description}");
    }
}

#[test]
fn a_keep_that_matches_nothing_is_pointed_out_once() {
    let mut scene = Scene::new();
    scene.ingress("shop/web");
    scene.keep("k8s-shop-wbe");

    assert_eq!(
        scene.sweep().notices,
        [SweepNotice::UnmatchedKeep("k8s-shop-wbe".into())]
    );
}

/// Whether a cleanup of the whole VPC would delete the load balancer of `prod`, which EKS does not have.
fn cleanup_would_sweep(scene: &Scene) -> bool {
    let cleanup = Sweep::new(Job::WholeVpc, scene.scope.clone(), true);
    let plan = cleanup
        .plan(&snapshot(&scene.network, None), &Learned::default())
        .unwrap();
    plan.delete
        .iter()
        .any(|deletion| deletion.kind == ResourceKind::LoadBalancer)
}

#[test]
fn a_node_shows_life_while_it_runs_or_is_stopped_and_a_shared_instance_shows_none() {
    for (case, tag, state, is_swept) in [
        ("a running cluster", OWNED, InstanceState::Running, false),
        ("a hibernated cluster", OWNED, InstanceState::Stopped, false),
        ("a node that is ending", OWNED, InstanceState::ShuttingDown, true),
        ("a bastion", SHARED, InstanceState::Running, true),
    ] {
        let mut scene = Scene::new();
        scene.ingress("shop/web");
        scene.instance("i-1", &[tag]).state = state;

        assert_eq!(cleanup_would_sweep(&scene), is_swept, "{case}");
    }
}

#[test]
fn a_load_balancer_of_cloudformations_stays_though_a_controller_has_adopted_it() {
    let mut scene = Scene::new();
    let adopted = scene.ingress("shop/web");
    scene.tag(&adopted.balancer, ("aws:cloudformation:stack-name", "edge"));
    let own = scene.ingress("blog/web");

    assert_eq!(scene.sweep().deleted_ids(), own.ids());
}
