//! The ways of naming what must stay: any spelling that a user may have at hand, or a tag.

use std::collections::BTreeSet;

use crate::ending::{Ending, Status};
use crate::guard::{Ground, Scope};
use crate::kinds::load_balancer::short_name;
use crate::kinds::outside_vpc::volumes::{self, Volume};
use crate::scenes::runs::NOTHING;
use crate::scenes::scene::{Build, ELB, NODE, OWNED, Scene, dns_name};
use crate::scenes::{Make, build_all, items, ours, scope, snapshot};
use crate::teardown::{Reason, plan};

#[test]
fn a_load_balancer_is_kept_by_any_of_its_names() {
    let (mut network, _) = build_all(&[ours(Make::Alb)]);
    let balancer = &mut items(&mut network.load_balancers)[1];
    (balancer.name, balancer.dns_name) = ("k8s-shop".into(), "k8s-shop-1.elb.amazonaws.com".into());
    let arn = balancer.id.clone();
    for (entry, is_kept) in [
        (arn.as_str(), true),
        ("k8s-shop", true),
        ("dualstack.K8s-Shop-1.elb.amazonaws.com.", true),
        ("shop/web", true),
        ("k8s-sho", false),
        ("shop/web2", false),
    ] {
        let scope = Scope {
            keep: [entry.to_owned()].into_iter().collect(),
            ..scope(false)
        };
        assert_eq!(
            plan(&scope, &snapshot(&network, None)).unwrap().delete.is_empty(),
            is_kept,
            "{entry}"
        );
    }
}

#[test]
fn a_kept_ingress_that_matches_nothing_may_be_in_a_group() {
    let (mut network, _) = build_all(&[ours(Make::Alb)]);
    items(&mut network.load_balancers)[1]
        .tags
        .0
        .insert("ingress.k8s.aws/stack".into(), "storefront".into());
    for (keep, refused) in [
        (&["shop/web"][..], 1),
        (&["shop/web", "storefront"], 0),
        (&["sg-0123abcd"], 0),
    ] {
        let scope = Scope {
            keep: keep.iter().map(|entry| entry.to_string()).collect(),
            ..scope(false)
        };
        assert_eq!(
            plan(&scope, &snapshot(&network, None)).unwrap().refused.len(),
            refused,
            "{keep:?}"
        );
    }
}

/// A group's load balancer names the group, and only the cluster knew its members.
#[test]
fn the_sweep_refuses_until_the_ingress_group_is_kept_too() {
    let mut scene = Scene::new();
    let balancer = scene.ingress("storefront").balancer;

    scene.keep("shop/member");
    let outcome = scene.sweep();
    assert_eq!(
        outcome.refusals(),
        [(balancer, Reason::MayBeKept("shop/member".into()))]
    );
    assert_eq!(outcome.deleted, NOTHING);
    assert_eq!(outcome.ending, Ending::Refused);

    scene.keep("storefront");
    let outcome = scene.sweep();
    assert_eq!(outcome.deleted, NOTHING);
    assert_eq!(outcome.ending.status(), Status::Clear);
}

#[test]
fn every_spelling_keeps_a_load_balancer_with_all_that_it_needs() {
    for (case, spelling) in [
        ("its ARN", format!("{ELB}:loadbalancer/app/k8s-shop-web/1")),
        ("the end of its ARN", "app/k8s-shop-web/1".to_owned()),
        ("its name", "k8s-shop-web-0123456789".to_owned()),
        ("its DNS name", dns_name("k8s-shop-web")),
        ("its listener", format!("{ELB}:listener/app/k8s-shop-web/1/2")),
        ("its ENI", "eni-k8s-shop-web".to_owned()),
        ("its Ingress", "shop/web".to_owned()),
    ] {
        let mut scene = Scene::new();
        let (kept, swept) = (scene.ingress("shop/web"), scene.ingress("shop/web-2"));
        let backend = scene.backend_group(&[&kept, &swept]);
        scene.protect_from_deletion(&kept.balancer);
        scene.keep(&spelling);

        let outcome = scene.sweep();

        assert_eq!(outcome.deleted_ids(), swept.ids(), "{case}");
        assert!(
            outcome.why_left(&kept.balancer).is_some_and(|why| why.is_kept()),
            "{case}"
        );
        assert!(
            kept.ids().into_iter().all(|id| outcome.why_left(id).is_some()),
            "{case}"
        );
        assert!(
            matches!(
                outcome.why_left(&backend),
                Some(Reason::UsedBy { on_request: true, .. })
            ),
            "{case}"
        );
        assert!(outcome.notices.is_empty(), "{case} was taken for a typo");
        assert_eq!(outcome.ending.status(), Status::Clear, "{case}");
    }
}

#[test]
fn a_classic_load_balancer_is_kept_by_its_service_and_a_node_by_its_eni() {
    let mut scene = Scene::new();
    let (balancer, node) = (scene.classic_service("blog/admin").balancer, scene.karpenter_node());
    scene.eni_on("eni-primary", NODE);
    scene.keep("blog/admin");
    scene.keep("eni-primary");

    let outcome = scene.sweep();

    assert_eq!(outcome.deleted, NOTHING);
    assert!(
        [balancer, node]
            .iter()
            .all(|id| outcome.why_left(id).is_some_and(|why| why.is_kept()))
    );
    assert!(outcome.notices.is_empty());
    assert_eq!(outcome.ending.status(), Status::Clear);
}

/// One of each kind of leftover, with what stands before the ID in its ARN.
const LEFTOVERS: [(&str, &str, Build); 7] = [
    ("an ALB", "", |scene| scene.ingress("shop/web").balancer),
    (
        "a Classic load balancer",
        "arn:aws:elasticloadbalancing:eu-west-1:111111111111:loadbalancer/",
        |scene| scene.classic_service("blog/admin").balancer,
    ),
    ("a target group", "", |scene| {
        scene.target_group("feed", &[OWNED, ("kubernetes.io/service-name", "blog/feed")], &[])
    }),
    (
        "a node",
        "arn:aws:ec2:eu-west-1:111111111111:instance/",
        Scene::karpenter_node,
    ),
    (
        "a tagged ENI",
        "arn:aws:ec2:eu-west-1:111111111111:network-interface/",
        |scene| scene.cni_eni(&[("cluster.k8s.amazonaws.com/name", "prod")]).id.clone(),
    ),
    (
        "an untagged ENI",
        "arn:aws:ec2:eu-west-1:111111111111:network-interface/",
        |scene| scene.cni_eni(&[]).id.clone(),
    ),
    (
        "a security group",
        "arn:aws:ec2:eu-west-1:111111111111:security-group/",
        Scene::cluster_group,
    ),
];

#[test]
fn anything_can_be_kept_by_its_id_or_its_arn() {
    for (case, arn_prefix, build) in LEFTOVERS {
        for prefix in ["", arn_prefix] {
            let mut scene = Scene::new();
            let id = build(&mut scene);
            scene.keep(&format!("{prefix}{id}"));

            let outcome = scene.sweep();

            assert_eq!(outcome.deleted, NOTHING, "{case} as {prefix}{id}");
            assert!(
                outcome.why_left(&id).is_some_and(|why| why.is_kept()),
                "{case} as {prefix}{id}"
            );
            assert_eq!(outcome.ending.status(), Status::Clear, "{case} as {prefix}{id}");
        }
    }
}

#[test]
fn the_keep_tag_keeps_anything_with_any_value() {
    for (case, _, build) in LEFTOVERS {
        for value in ["true", "false", "0", "", "until March"] {
            let mut scene = Scene::new();
            let id = build(&mut scene);
            scene.tag(&id, ("unmoor/keep", value));

            let outcome = scene.sweep();

            assert_eq!(outcome.deleted, NOTHING, "{case} with {value:?}");
            assert_eq!(
                outcome.why_left(&id),
                Some(Reason::Forbidden(Ground::KeepTag)),
                "{case} with {value:?}"
            );
            assert_eq!(outcome.ending.status(), Status::Clear, "{case} with {value:?}");
        }
    }
}

#[test]
fn a_tag_that_only_starts_like_the_keep_tag_keeps_nothing() {
    for (case, _, build) in LEFTOVERS {
        let mut scene = Scene::new();
        let id = build(&mut scene);
        scene.tag(&id, ("unmoor/keeper", "true"));

        assert!(scene.sweep().deleted.contains(&id), "{case}");
    }
}

#[test]
fn a_kept_target_group_outlasts_its_load_balancer() {
    let mut scene = Scene::new();
    let stack = scene.cloud_provider_nlb("blog/feed");
    scene.keep(&stack.target_groups[0]);

    let outcome = scene.sweep();

    assert_eq!(outcome.deleted, [stack.balancer.as_str()]);
    assert!(
        outcome
            .why_left(&stack.target_groups[0])
            .is_some_and(|why| why.is_kept())
    );
    assert_eq!(outcome.ending.status(), Status::Clear);
}

#[test]
fn what_one_run_kept_survives_a_run_without_the_list() {
    for (case, _, build) in LEFTOVERS {
        let mut scene = Scene::new();
        let id = build(&mut scene);
        scene.keep(&id);
        scene.sweep();

        scene.scope.keep = Default::default();
        let ordinary = scene.service("shop/api");
        assert_eq!(scene.sweep().deleted_ids(), ordinary.ids(), "{case}");
    }
}

#[test]
fn a_keep_tag_counts_after_a_controller_has_taken_it_off() {
    let mut scene = Scene::new();
    let (kept, ordinary) = (scene.ingress("shop/web").balancer, scene.ingress("blog/web"));
    scene.tag(&kept, ("unmoor/keep", ""));

    let outcome = scene.sweep_with_change(1, |scene| {
        scene.balancer(&kept).tags.0.remove("unmoor/keep");
    });

    assert_eq!(outcome.deleted_ids(), ordinary.ids());
    assert!(scene.balancer(&kept).tags.has("unmoor/keep"));
}

#[test]
fn an_entry_that_names_nothing_refuses_what_it_could_have_meant() {
    let (web, nginx) = ("k8s-shop-web", "k8s-ingress-nginx");
    for (entry, refused) in [
        (
            "shop/wbe",
            &[nginx, web, "k8s-shop-web-80", "sg-k8s-shop-web-front"][..],
        ),
        ("k8s-shop-wbe-0123456789", &[web]),
        ("wiki/behind-nginx", &[nginx, web]),
        ("old-1.eu-west-1.elb.amazonaws.com", &[nginx, web]),
        ("/aws/eks/prod/clutser", &[]),
        ("shop.example.com", &[]),
        ("sg-0123456789abcdef0", &[]),
        ("app/gone/0123456789abcdef", &[]),
        (
            "arn:aws:elasticloadbalancing:eu-west-1:111111111111:loadbalancer/app/gone/1",
            &[],
        ),
    ] {
        let mut scene = Scene::new();
        scene.ingress("shop/web");
        scene.service("ingress/nginx");
        scene.keep(entry);

        let outcome = scene.sweep();

        let refusals = outcome.refusals();
        let names: BTreeSet<&str> = refusals.iter().map(|(id, _)| short_name(id)).collect();
        assert_eq!(names, refused.iter().copied().collect(), "{entry}");
        assert_eq!(outcome.deleted.is_empty(), !refused.is_empty(), "{entry}");

        scene.scope.keep.allow_unmatched(&[entry.to_owned()]);
        assert_eq!(scene.sweep().ending.status(), Status::Clear, "{entry}");
    }
}

#[test]
fn an_entry_that_named_something_earlier_in_the_run_is_no_typo() {
    let mut scene = Scene::new();
    let (kept, ordinary) = (scene.ingress("shop/web"), scene.ingress("blog/web"));
    scene.keep("shop/web");

    let outcome = scene.sweep_with_change(1, |scene| kept.ids().into_iter().for_each(|id| scene.remove(id)));

    assert_eq!(outcome.deleted_ids(), ordinary.ids());
}

#[test]
fn a_volume_is_kept_by_its_claim_and_saved_by_a_name_that_may_mean_it() {
    for (entry, is_deleted, is_refused) in [
        ("db/data-postgres-0", false, false),
        ("db/postgres-0", false, true),
        ("data-postgres-0", false, true),
        ("www.shop.test", true, false),
    ] {
        let mut scene = Scene::new();
        let tags = [
            ("unmoor/delete-with-cluster", "prod"),
            ("kubernetes.io/created-for/pvc/namespace", "db"),
            ("kubernetes.io/created-for/pvc/name", "data-postgres-0"),
        ];
        let volume = Volume {
            id: "vol-1".into(),
            detached: true,
            tags: tags.into_iter().collect(),
            ..Volume::default()
        };
        scene.keep(entry);
        scene.scope.also.insert(volumes::ALSO);
        let mut seen = snapshot(&scene.network, None);
        seen.outside_vpc.instances = Vec::new().into();
        seen.outside_vpc.volumes = vec![volume].into();

        let teardown = plan(&scene.scope, &seen).unwrap();

        let goes = !teardown.is_halted() && !teardown.delete.is_empty();
        assert_eq!((goes, teardown.is_halted()), (is_deleted, is_refused), "{entry}");
    }
}
