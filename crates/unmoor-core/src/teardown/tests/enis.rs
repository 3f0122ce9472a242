//! Detached ENIs of the network plugin.

use crate::ending::Ending;
use crate::kinds::instance::InstanceState;
use crate::scenes::runs::NOTHING;
use crate::scenes::scene::{NODE, OWNED, OWNED_BY_GREEN, SHARED, Scene};
use crate::teardown::Reason;

#[test]
fn an_untagged_eni_goes_once_the_clusters_instance_has_ended() {
    let mut scene = Scene::new();
    scene.instance(NODE, &[OWNED]).state = InstanceState::Terminated;
    let eni = scene.cni_eni(&[]).id.clone();

    assert_eq!(scene.sweep().deleted, [eni]);
}

#[test]
fn an_untagged_eni_stays_if_its_instance_is_not_ours_and_gone() {
    type AddInstance = fn(&mut Scene);
    let cases: [(&str, AddInstance); 4] = [
        ("stopped", |scene| {
            scene.instance(NODE, &[]).state = InstanceState::Stopped
        }),
        ("run by a service", |scene| {
            scene.instance(NODE, &[]).operator_managed = true
        }),
        ("in another VPC", |scene| {
            scene.instance(NODE, &[]).vpc_id = "vpc-other".into()
        }),
        ("terminated in another cluster", |scene| {
            scene.instance(NODE, &[OWNED_BY_GREEN]).state = InstanceState::Terminated;
        }),
    ];
    for (case, add_instance) in cases {
        let mut scene = Scene::new();
        add_instance(&mut scene);
        let eni = scene.cni_eni(&[]).id.clone();

        let outcome = scene.sweep();

        assert_eq!(outcome.deleted, NOTHING, "{case}");
        assert!(matches!(outcome.why_left(&eni), Some(Reason::BelongsTo(..))), "{case}");
        assert_eq!(outcome.ending, Ending::Clear { groups_in_use: 0 }, "{case}");
    }
}

#[test]
fn another_accounts_eni_in_a_shared_vpc_stays() {
    let mut scene = Scene::new();
    let tags = [
        ("node.k8s.amazonaws.com/instance_id", NODE),
        ("cluster.k8s.amazonaws.com/name", "prod"),
    ];
    scene.cni_eni(&tags).account = "999999999999".into();

    let outcome = scene.sweep();

    assert_eq!(outcome.deleted, NOTHING);
    assert_eq!(outcome.ending, Ending::Clear { groups_in_use: 0 });
}

#[test]
fn a_node_that_stays_for_its_shared_eni_is_not_clear() {
    let mut scene = Scene::new();
    let node = scene.karpenter_node();
    scene.eni_on("eni-1", &node);
    scene.tag("eni-1", SHARED);

    let outcome = scene.sweep();

    assert_eq!(outcome.deleted, NOTHING);
    assert_eq!(outcome.ending, Ending::Stranded);
}
