//! Security groups and target groups that something else holds.

use crate::ending::Ending;
use crate::guard::Ground;
use crate::kinds::eni::Eni;
use crate::scenes::runs::NOTHING;
use crate::scenes::scene::{AUTO_MODE, NODE, NODES_GROUP, OWNED, Scene};
use crate::scenes::{eni, items};
use crate::teardown::Reason;

#[test]
fn a_kept_group_keeps_the_groups_that_it_refers_to() {
    let mut scene = Scene::new();
    let backend = scene.backend_group(&[]);
    scene.keep(NODES_GROUP);

    let outcome = scene.sweep();

    assert_eq!(outcome.deleted, NOTHING);
    assert_eq!(
        outcome.why_left(&backend),
        Some(Reason::ReferredToBy {
            group: NODES_GROUP.into(),
            on_request: true
        })
    );
    assert_eq!(outcome.ending, Ending::Clear { groups_in_use: 1 });
}

#[test]
fn a_group_that_someone_else_uses_stays_with_the_references_to_it() {
    type Attach = fn(&mut Scene, &str);
    let holders: [(&str, Attach); 3] = [
        ("eni-database", |scene, group| {
            scene
                .service_eni("eni-database", "RDSNetworkInterface")
                .group_ids
                .push(group.into());
        }),
        ("eni-bastion", |scene, group| {
            scene.instance(NODE, &[]);
            scene.eni_on("eni-bastion", NODE).group_ids.push(group.into());
        }),
        ("eni-terraforms-alb", |scene, group| {
            scene.load_balancer("app", "terraforms-alb", &[], &[group]);
        }),
    ];
    for (holder, attach) in holders {
        let mut scene = Scene::new();
        let stack = scene.ingress("shop/web");
        let backend = scene.backend_group(&[&stack]);
        attach(&mut scene, &backend);

        let outcome = scene.sweep();

        assert_eq!(outcome.deleted_ids(), stack.ids(), "{holder}");
        assert_eq!(
            outcome.why_left(&backend),
            Some(Reason::UsedBy {
                holder: holder.into(),
                on_request: false
            })
        );
        assert_eq!(outcome.ending, Ending::Stranded, "{holder}");
    }
}

#[test]
fn a_group_goes_only_once_a_service_has_released_its_eni() {
    let mut scene = Scene::new();
    let backend = scene.backend_group(&[]);
    scene.eni(Eni {
        operator_managed: true,
        group_ids: vec![backend.clone()],
        ..eni("eni-hidden")
    });

    let outcome = scene.sweep();
    assert_eq!(outcome.deleted, NOTHING);
    assert_eq!(
        outcome.teardown.waiting[0].reason,
        Reason::AwaitsHolder("eni-hidden".into())
    );
    assert_eq!(outcome.ending, Ending::TimedOut);

    let outcome = scene.sweep_with_change(10, |scene| scene.remove("eni-hidden"));
    assert_eq!(outcome.deleted, [backend]);
    assert_eq!(outcome.ending, Ending::Clear { groups_in_use: 0 });
}

#[test]
fn another_accounts_group_in_a_shared_vpc_stays() {
    let mut scene = Scene::new();
    let backend = scene.backend_group(&[]);
    items(&mut scene.network.security_groups).last_mut().unwrap().account = "999999999999".into();

    let outcome = scene.sweep();

    assert_eq!(outcome.deleted, NOTHING);
    assert_eq!(
        outcome.why_left(&backend),
        Some(Reason::Forbidden(Ground::OtherAccount("999999999999".into())))
    );
    assert_eq!(outcome.ending, Ending::Clear { groups_in_use: 0 });
}

#[test]
fn a_target_group_behind_terraforms_listener_stays() {
    let mut scene = Scene::new();
    let terraforms = scene.load_balancer("net", "terraform", &[], &[]);
    let tags = [OWNED, ("kubernetes.io/service-name", "blog/feed")];
    let group = scene.target_group("feed", &tags, &[terraforms.as_str()]);

    let outcome = scene.sweep();

    assert_eq!(outcome.deleted, NOTHING);
    assert_eq!(outcome.why_left(&group), Some(Reason::ForwardedToBy(terraforms)));
    assert_eq!(outcome.ending, Ending::Clear { groups_in_use: 0 });
}

#[test]
fn terraforms_target_group_behind_the_clusters_listener_stays() {
    let mut scene = Scene::new();
    let stack = scene.auto_mode_ingress("auto/web");
    let terraforms = scene.target_group("bound", &[AUTO_MODE], &[stack.balancer.as_str()]);

    let outcome = scene.sweep();

    assert_eq!(outcome.deleted_ids(), stack.ids());
    assert_eq!(outcome.why_left(&terraforms), Some(Reason::Forbidden(Ground::Unmarked)));
    assert_eq!(outcome.ending, Ending::Clear { groups_in_use: 0 });
}
