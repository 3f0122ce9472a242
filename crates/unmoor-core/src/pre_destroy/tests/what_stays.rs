//! pre-destroy keeps an object whose controller would delete something that must stay.

use serde_json::json;

use crate::ending::Ending;
use crate::guard::{Condition, Ground, Guard};
use crate::kinds::load_balancer::LoadBalancer;
use crate::kinds::marks;
use crate::kinds::object::{Object, ObjectKind, OwnerReference};
use crate::kinds::outside_vpc::TaggedArn;
use crate::pre_destroy::{ManagedCompute, Settings};
use crate::remedy::Remedy;
use crate::scenes::runs::{NOTHING, Outcome};
use crate::scenes::scene::{Build, ELB, FRONTEND_DESCRIPTION, NODE, OWNED, OWNED_BY_GREEN, SHARED, Scene, dns_name};
use crate::scenes::{self, object};
use crate::snapshot::ClusterContents;
use crate::teardown::{Lock, Reason};

const HELD: &str = "shop/held";

fn service(path: &str) -> Object {
    object(ObjectKind::Service, path, json!({"spec": {"type": "LoadBalancer"}}))
}

fn alb_ingress(path: &str) -> Object {
    Object {
        finalizers: vec!["ingress.k8s.aws/resources".into()],
        ..object(ObjectKind::Ingress, path, json!({}))
    }
}

/// The object, with the load balancer's address in its status.
fn showing(mut object: Object, balancer: &str) -> Object {
    object.body["status"] = json!({"loadBalancer": {"ingress": [{"hostname": dns_name(balancer)}]}});
    object
}

fn kept(scene: &mut Scene, id: String) -> String {
    scene.keep(&id);
    id
}

fn would_delete(id: String) -> Option<Reason> {
    Some(Reason::Forbidden(Ground::WouldDelete(id)))
}

/// Adds a Service that nothing holds, and runs pre-destroy.
fn assert_only_the_control_goes(scene: &mut Scene, case: &str) -> Outcome {
    scene.objects.push(service("blog/control"));
    let control = scene.cloud_provider_nlb("blog/control");

    let outcome = scene.pre_destroy();

    assert_eq!(outcome.deleted_objects, ["blog/control"], "{case}");
    assert_eq!(outcome.deleted_ids(), control.ids(), "{case}");
    assert_eq!(outcome.ending, Ending::LeftToSweep, "{case}");
    outcome
}

#[test]
fn an_accelerator_goes_only_if_the_tagging_api_shows_that_it_is_not_kept() {
    let arn = "arn:aws:globalaccelerator::111111111111:accelerator/front";
    let listed = |key: &str| TaggedArn {
        arn: arn.into(),
        tags: [(key, "true")].into_iter().collect(),
    };
    for (listing, goes) in [
        (vec![listed("team")], true),
        (vec![listed("unmoor/keep")], false),
        (Vec::new(), false),
    ] {
        let status = json!({"status": {"acceleratorARN": arn}});
        let accelerator = object(ObjectKind::GlobalAccelerator, "shop/front", status);
        let remedy = Remedy::DeleteObject {
            object: accelerator.reference(),
            orphan: false,
        };
        let contents = ClusterContents {
            objects: [(accelerator.kind, vec![accelerator].into())].into(),
            ..ClusterContents::default()
        };
        let mut snapshot = scenes::snapshot(&scenes::terraforms(), Some("ACTIVE"));
        snapshot.cluster_contents.insert("prod".into(), contents);
        snapshot.outside_vpc.accelerators = listing.into();
        let scope = scenes::scope(true);

        let ruling = Guard::for_teardown(&scope, &snapshot).unwrap().judge(remedy);

        let held = Condition::Despite(Ground::WouldDelete(arn.into()));
        assert_eq!(ruling.condition(), (!goes).then_some(held));
    }
}

#[test]
fn a_service_stays_if_its_hostname_is_a_load_balancer_that_stays() {
    let cases: [(&str, Build); 3] = [
        ("retagged for a successor", |scene| {
            scene.load_balancer(
                "net",
                "retagged",
                &[OWNED_BY_GREEN, ("kubernetes.io/service-name", "blog/feed")],
                &[],
            )
        }),
        ("untagged", |scene| scene.load_balancer("app", "untagged", &[], &[])),
        ("kept, and tagged for another Service", |scene| {
            let balancer = scene.cloud_provider_nlb("shop/another-name").balancer;
            kept(scene, balancer)
        }),
    ];
    for (case, build) in cases {
        let mut scene = Scene::new();
        let balancer = build(&mut scene);
        scene.objects.push(showing(service(HELD), &balancer));

        let outcome = assert_only_the_control_goes(&mut scene, case);

        assert_eq!(outcome.why_left(HELD), would_delete(balancer), "{case}");
    }
}

#[test]
fn a_service_stays_for_whatever_its_controller_would_delete_with_it() {
    let cases: [(&str, Build); 8] = [
        ("a load balancer with the keep tag", |scene| {
            let balancer = scene.service(HELD).balancer;
            scene.tag(&balancer, ("unmoor/keep", "yes"));
            balancer
        }),
        ("a kept load balancer in another VPC", |scene| {
            let id = format!("{ELB}:loadbalancer/net/far/1");
            let tags = [("elbv2.k8s.aws/cluster", "prod"), ("service.k8s.aws/stack", HELD)]
                .into_iter()
                .collect();
            let far = LoadBalancer {
                id: id.clone(),
                vpc_id: "vpc-other".into(),
                tags,
                ..LoadBalancer::default()
            };
            scene.network.distant.push(far);
            kept(scene, id)
        }),
        ("a target group that is kept by name", |scene| {
            let balancer = scene.service(HELD).balancer;
            scene.keep("bound");
            scene.target_group("bound", &[], &[balancer.as_str()])
        }),
        ("a shared target group", |scene| {
            let balancer = scene.service(HELD).balancer;
            scene.target_group("bound", &[SHARED], &[balancer.as_str()])
        }),
        ("an unmarked target group behind the cloud provider's NLB", |scene| {
            let balancer = scene.cloud_provider_nlb(HELD).balancer;
            scene.target_group("bound", &[], &[balancer.as_str()])
        }),
        ("a successor's target group behind the cloud provider's NLB", |scene| {
            let balancer = scene.cloud_provider_nlb(HELD).balancer;
            let successors = [
                ("elbv2.k8s.aws/cluster", "green"),
                ("service.k8s.aws/stack", "shop/green"),
            ];
            scene.target_group("bound", &successors, &[balancer.as_str()])
        }),
        ("a security group that was retagged as shared", |scene| {
            let group = scene.classic_service(HELD).groups.remove(0);
            scene.tag(&group, SHARED);
            group
        }),
        ("a kept security group that names no Service", |scene| {
            let group = scene.security_group("k8s-shop-held-front", FRONTEND_DESCRIPTION, &[OWNED]);
            scene.load_balancer(
                "net",
                "held",
                &[OWNED, ("kubernetes.io/service-name", HELD)],
                &[group.as_str()],
            );
            kept(scene, group)
        }),
    ];
    for (case, build) in cases {
        let mut scene = Scene::new();
        let staying = build(&mut scene);
        scene.objects.push(service(HELD));

        let outcome = assert_only_the_control_goes(&mut scene, case);

        assert_eq!(outcome.why_left(HELD), would_delete(staying), "{case}");
    }
}

#[test]
fn an_ingress_stays_for_its_own_name() {
    let mut scene = Scene::new();
    let balancer = scene.ingress(HELD).balancer;
    scene.objects.push(alb_ingress(HELD));
    scene.keep(HELD);

    let outcome = assert_only_the_control_goes(&mut scene, "a kept Ingress");

    assert_eq!(outcome.why_left(HELD), would_delete(balancer));
}

#[test]
fn a_node_pool_stays_for_a_node_that_was_retagged_as_shared() {
    let mut scene = Scene::new();
    let node = scene.karpenter_node();
    scene.tag(&node, SHARED);
    scene.objects.push(object(ObjectKind::NodePool, "default", json!({})));

    let outcome = assert_only_the_control_goes(&mut scene, "a shared node");

    assert_eq!(outcome.why_left("default"), would_delete(node));
}

#[test]
fn a_kept_gateway_keeps_the_load_balancer_of_the_service_that_it_owns() {
    let mut scene = Scene::new();
    let gateway = object(ObjectKind::Gateway, "shop/edge", json!({}));
    let owners = vec![OwnerReference {
        uid: gateway.uid.clone(),
        ..OwnerReference::default()
    }];
    scene.objects.extend([
        gateway,
        Object {
            owners,
            ..service("shop/edge-proxy")
        },
    ]);
    let balancer = scene.cloud_provider_nlb("shop/edge-proxy").balancer;
    scene.keep("shop/edge");

    let outcome = assert_only_the_control_goes(&mut scene, "a kept Gateway");

    assert_eq!(outcome.why_left("shop/edge-proxy"), would_delete(balancer));
}

#[test]
fn a_kept_ingress_keeps_the_service_that_serves_it() {
    let mut scene = Scene::new();
    let balancer = scene.cloud_provider_nlb("ingress/nginx").balancer;
    let site = object(
        ObjectKind::Ingress,
        "shop/site",
        json!({"spec": {"ingressClassName": "nginx"}}),
    );
    scene
        .objects
        .extend([service("ingress/nginx"), showing(site, &balancer)]);
    scene.keep("shop/site");

    let outcome = assert_only_the_control_goes(&mut scene, "a kept Ingress of nginx");

    assert_eq!(outcome.why_left("ingress/nginx"), would_delete(balancer));
}

#[test]
fn terraforms_target_group_does_not_hold_the_load_balancer_controllers_object() {
    let mut scene = Scene::new();
    let stack = scene.ingress("shop/web");
    scene.target_group("bound", &[], &[stack.balancer.as_str()]);
    scene.objects.push(alb_ingress("shop/web"));

    let outcome = scene.pre_destroy();

    assert_eq!(outcome.deleted_objects, ["shop/web"]);
    assert_eq!(outcome.deleted_ids(), stack.ids());
    assert_eq!(outcome.ending, Ending::Clear { groups_in_use: 0 });
}

#[test]
fn what_was_made_for_a_held_object_is_left_to_the_sweep() {
    let mut scene = Scene::new();
    let stack = scene.service(HELD);
    let backend = scene.backend_group(&[&stack]);
    scene.objects.push(service(HELD));
    scene.keep(&backend);

    let outcome = assert_only_the_control_goes(&mut scene, "a kept backend group");

    assert_eq!(outcome.why_left(HELD), would_delete(backend));
    for id in stack.ids() {
        assert_eq!(
            outcome.why_left(id),
            Some(Reason::Forbidden(Ground::ObjectStays)),
            "{id}"
        );
    }
    assert_eq!(scene.sweep().deleted_ids(), stack.ids());
}

#[test]
fn neither_keep_nor_a_refusal_promises_to_save_an_auto_mode_load_balancer() {
    let mut scene = Scene::new();
    let spared = scene.auto_mode_service("auto/api").balancer;
    let protected = scene.auto_mode_ingress("auto/web").balancer;
    let ordinary = scene.ingress("shop/web").balancer;
    scene.keep(&spared);
    scene.protect_from_deletion(&protected);
    scene.protect_from_deletion(&ordinary);

    let outcome = scene.pre_destroy();

    let with_warning = |reason: Reason| Reason::AutoModeDeletesIt(Box::new(reason));
    let locked = Reason::Locked(Lock::DeletionProtection);
    assert_eq!(
        outcome.refusals(),
        [
            (protected, with_warning(locked.clone())),
            (ordinary, locked),
            (spared, with_warning(Reason::Forbidden(Ground::Kept)))
        ]
    );
    assert_eq!(outcome.ending, Ending::Refused);
}

#[test]
fn a_kept_node_keeps_its_unmanaged_node_group() {
    for (keep, deleted, ending) in [
        (None, vec!["by-hand"], Ending::Clear { groups_in_use: 0 }),
        (Some(NODE), Vec::new(), Ending::ComputeBlocksCluster),
    ] {
        let mut scene = Scene::new();
        scene.compute = scenes::compute("by-hand=ACTIVE");
        scene.instance(NODE, &[OWNED, (marks::NODE_GROUP, "by-hand")]);
        if let Some(entry) = keep {
            scene.keep(entry);
        }
        let managed = ManagedCompute {
            node_groups: Some(Vec::new()),
            fargate_profiles: None,
        };

        let outcome = scene.pre_destroy_with(Settings {
            managed,
            delete_unmanaged: true,
            ..Settings::default()
        });

        assert_eq!(outcome.deleted, deleted, "{keep:?}");
        assert_eq!(outcome.ending, ending, "{keep:?}");
    }
}

/// It would survive the destroy without its load balancers.
#[test]
fn a_cluster_with_deletion_protection_loses_nothing() {
    let mut scene = Scene::new();
    scene.cluster.deletion_protection = true;
    // That flag is about load balancers.
    scene.scope.disable_deletion_protection = true;
    scene.classic_service("blog/admin");
    scene.karpenter_node();
    scene.objects.extend([
        service("blog/admin"),
        object(ObjectKind::NodePool, "default", json!({})),
    ]);

    let outcome = scene.pre_destroy();

    assert_eq!(outcome.refusals(), [("prod".to_owned(), Reason::ClusterProtected)]);
    assert_eq!(outcome.deleted_objects, NOTHING);
    assert_eq!(outcome.deleted, NOTHING);
    assert_eq!(outcome.ending, Ending::Refused);
}

#[test]
fn a_load_balancer_with_a_name_of_its_own_stays_unless_the_controller_made_it() {
    let asks = |name: &str| {
        [("alb.ingress.kubernetes.io/load-balancer-name", name)]
            .into_iter()
            .collect()
    };
    for (case, name, created, annotations, class_asks, stays) in [
        (
            "a generated name",
            "k8s-shop-web-0123456789",
            1,
            Default::default(),
            "",
            false,
        ),
        ("nothing asks for it", "edge", 9, Default::default(), "", true),
        ("it only looks generated", "k8s-edge", 9, Default::default(), "", true),
        ("so does this one", "k8s-ingress-nlb", 9, Default::default(), "", true),
        (
            "a frontend NLB",
            "k8s-shop-web-0123456789-nlb",
            1,
            Default::default(),
            "",
            false,
        ),
        ("its Ingress asks for it", "edge", 9, asks("edge"), "", false),
        ("its class asks for it", "edge", 9, Default::default(), "edge", false),
        ("its Ingress asks for another", "edge", 9, asks("shop"), "", true),
        ("it is older than its cluster", "edge", 1, asks("edge"), "", true),
    ] {
        let mut scene = Scene::new();
        scene.cluster.created = Some(5000);
        scene
            .compute
            .objects
            .insert(ObjectKind::LoadBalancerConfiguration, Vec::new().into());
        let id = scene.ingress("shop/web").balancer;
        (scene.balancer(&id).name, scene.balancer(&id).created) = (name.into(), Some(created * 1000));
        let ingress = crate::scenes::object(ObjectKind::Ingress, "shop/web", serde_json::Value::Null);
        let parameters = serde_json::json!({"spec": {"loadBalancerName": class_asks}});
        scene.objects = vec![
            Object { annotations, ..ingress },
            crate::scenes::object(ObjectKind::IngressClassParams, "alb", parameters),
        ];

        let outcome = scene.pre_destroy();

        assert_eq!(
            (outcome.deleted.contains(&id), outcome.deleted_objects.len() == 1),
            (!stays, !stays),
            "{case}"
        );
    }
}

#[test]
fn a_misspelt_entry_saves_an_unmanaged_node_group() {
    for (entry, deleted) in [
        ("gpu-nodez", &[][..]),
        ("graphics", &[]),
        ("sg-0123abcd", &["gpu-nodes"]),
    ] {
        let mut scene = Scene::new();
        scene.compute = crate::scenes::compute("gpu-nodes=ACTIVE");
        scene.keep(entry);
        let managed = ManagedCompute {
            node_groups: Some(Vec::new()),
            fargate_profiles: None,
        };

        let outcome = scene.pre_destroy_with(Settings {
            managed,
            delete_unmanaged: true,
            ..Settings::default()
        });

        assert_eq!(outcome.deleted, deleted, "{entry}");
    }
}

#[test]
fn an_auto_mode_load_balancer_stops_the_destroy_if_an_entry_may_mean_it() {
    for (entry, count) in [
        ("auto/web", 1),
        ("auto/wbe", 1),
        ("group/member", 1),
        ("shop/web", 0),
        ("shop/wbe", 0),
    ] {
        let mut scene = Scene::new();
        scene.auto_mode_ingress("auto/web");
        scene.ingress("shop/web");
        scene.keep(entry);
        let settings = Settings {
            cluster: "prod".into(),
            scope: scene.scope.clone(),
            ..Settings::default()
        };
        let seen = crate::scenes::snapshot(&scene.network, Some("ACTIVE"));

        let refused = crate::pre_destroy::keeping::kept_auto_mode_balancers(&settings, &seen).unwrap();

        assert_eq!(refused.len(), count, "{entry}");
    }
}
