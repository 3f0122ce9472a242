//! What a sweep tells its reader of, besides what it deletes.

use std::time::Duration;

use super::{Job, Learned, Sweep, SweepNotice};
use crate::agreement::Verdict;
use crate::base::fact::{Fact, Gap};
use crate::ending::Ending;
use crate::guard::{Ground, liveness};
use crate::kinds::ResourceKind;
use crate::kinds::cluster::{Cluster, Tagged};
use crate::kinds::dns_record::DnsRecord;
use crate::kinds::eni::Eni;
use crate::kinds::instance::InstanceState;
use crate::kinds::outside_vpc::OutsideKind;
use crate::kinds::outside_vpc::log_groups::LogGroup;
use crate::kinds::outside_vpc::volumes::Volume;
use crate::kinds::security_group::NlbRule;
use crate::kinds::target_group::TargetState;
use crate::scenes::runs::NOTHING;
use crate::scenes::scene::{Build, NODE, NODES_GROUP, OWNED, OWNED_BY_GREEN, SHARED, Scene, Tag, dns_name};
use crate::scenes::{HERE, eni, items, snapshot};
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
fn a_kept_id_that_has_gone_is_pointed_out() {
    let mut scene = Scene::new();
    let ordinary = scene.ingress("shop/web");
    scene.keep("sg-0123abcd");

    let outcome = scene.sweep();

    assert_eq!(outcome.deleted_ids(), ordinary.ids());
    assert_eq!(outcome.notices, [SweepNotice::UnmatchedKeep("sg-0123abcd".into())]);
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

const POD: &str = "10.0.0.7";
const LOG_GROUP: ResourceKind = ResourceKind::Outside(OutsideKind::LogGroup);

fn audit_log() -> LogGroup {
    LogGroup {
        name: "/aws/eks/prod/cluster".into(),
        tags: Fact::Known(Default::default()),
        ..LogGroup::default()
    }
}

fn serve_from_karpenters_node(scene: &mut Scene, target: &str, state: TargetState) -> String {
    let node = scene.karpenter_node();
    scene.eni_on("eni-node", &node).addresses = vec![format!("{POD}/32").parse().unwrap()];
    let pool = scene.network.target_groups.items()[0].arn.clone();
    scene.register(&pool, &[(target, state)]);
    node
}

#[test]
fn the_less_a_name_rests_on_the_more_counts_against_its_being_dead() {
    let node: Build = |scene| scene.instance("i-1", &[OWNED]).id.clone();
    let other_account: Build = |scene| {
        scene.service_eni("eni-1", "Amazon EKS prod").account = "222222222222".into();
        String::new()
    };
    let serving_node: Build = |scene| serve_from_karpenters_node(scene, NODE, TargetState::Healthy);
    let serving_pod: Build = |scene| serve_from_karpenters_node(scene, POD, TargetState::Healthy);
    let starting_node: Build = |scene| serve_from_karpenters_node(scene, NODE, TargetState::NotServing);
    let nothing: Build = |_| String::new();
    // Whether the load balancer goes if the name was dropped in this run, given, or found.
    for (case, build, has_trace, has_namesake, expected) in [
        ("nothing", nothing, false, false, [true, true, true]),
        ("a cluster outside EKS", node, false, false, [true, false, false]),
        ("a dead cluster's own node", node, true, false, [true, true, true]),
        (
            "a hosted control plane",
            Scene::karpenter_node,
            false,
            false,
            [true, true, false],
        ),
        (
            "one whose node serves",
            serving_node,
            false,
            false,
            [true, false, false],
        ),
        ("one whose pod serves", serving_pod, false, false, [true, false, false]),
        (
            "one whose node starts",
            starting_node,
            false,
            false,
            [true, false, false],
        ),
        (
            "a leaked node that serves on",
            serving_node,
            true,
            false,
            [true, true, true],
        ),
        (
            "a leaked node of Karpenter's",
            Scene::karpenter_node,
            true,
            false,
            [true, true, true],
        ),
        (
            "another account's cluster",
            other_account,
            false,
            false,
            [true, false, false],
        ),
        ("a cluster in a peered VPC", nothing, false, true, [true, true, false]),
        ("a successor elsewhere", nothing, true, true, [true, true, true]),
    ] {
        let mut scene = Scene::new();
        let balancer = scene.ingress("shop/web").balancer;
        build(&mut scene);
        if has_trace {
            scene.cluster_group();
        }
        let mut seen = snapshot(&scene.network, None);
        if has_namesake {
            let namesake = Cluster {
                vpc_id: Some("vpc-peer".into()),
                ..scene.cluster.clone()
            };
            seen.clusters.insert("prod".into(), Some(namesake).into());
        }
        let mut sweeps =
            [Job::WholeVpc, named_sweep(), Job::WholeVpc].map(|job| Sweep::new(job, scene.scope.clone(), false));
        sweeps[0].seen_in_eks.insert("prod".into(), Vec::new());
        seen.clusters.remove("prod-2");

        let goes = sweeps.map(|sweep| {
            let plan = sweep.plan(&seen, &Learned::default()).unwrap();
            !plan.is_halted() && plan.delete.iter().any(|deletion| deletion.id == balancer)
        });
        assert_eq!(goes, expected, "{case}");
    }
}

fn named_sweep() -> Job {
    Job::Named {
        name: "prod".into(),
        previous: Default::default(),
    }
}

#[test]
fn a_load_balancer_that_a_namesake_in_another_vpc_must_have_made_is_refused_without_targets() {
    let (before, after) = (Some(1_000), Some(9_000));
    for (case, created, takes_addresses, is_kept, is_refused) in [
        ("the namesake's, scaled to zero", after, true, false, true),
        ("the same, kept", after, true, true, false),
        ("the predecessor's", before, true, false, false),
        ("one that can serve only this VPC", after, false, false, false),
    ] {
        let mut scene = Scene::new();
        scene.cluster_group();
        let balancer = scene.ingress("shop/web").balancer;
        scene.balancer(&balancer).created = created;
        items(&mut scene.network.target_groups)[0].has_ip_targets = takes_addresses;
        if is_kept {
            scene.keep("shop/web");
        }
        let namesake = Cluster {
            vpc_id: Some("vpc-peer".into()),
            created: Some(5_000),
            ..scene.cluster.clone()
        };
        let mut seen = snapshot(&scene.network, None);
        seen.clusters = [("prod".to_owned(), Some(namesake).into())].into();

        for job in [named_sweep(), Job::WholeVpc] {
            let sweep = Sweep::new(job, scene.scope.clone(), false);
            let plan = sweep.plan(&seen, &Learned::default()).unwrap();
            assert_eq!(plan.is_halted(), is_refused, "{case}");
        }
    }
}

#[test]
fn of_a_name_that_was_only_found_also_deletes_no_more_than_would_dangle() {
    let mut scene = Scene::new();
    let balancer = scene.cloud_provider_nlb("shop/web").balancer;
    let rule = NlbRule {
        group_id: NODES_GROUP.into(),
        balancer_name: scene.balancer(&balancer).name.clone(),
        ..NlbRule::default()
    };
    items(&mut scene.network.security_groups)[0].nlb_rules.push(rule);
    let record = |record_type: &str| DnsRecord {
        zone_id: "Z1".into(),
        name: "www.shop.test".into(),
        record_type: record_type.into(),
        ..DnsRecord::default()
    };
    let alias = DnsRecord {
        hosts: vec![dns_name(&balancer)],
        ..record("A")
    };
    let ownership = DnsRecord {
        heritage_values: 1,
        ..record("TXT")
    };
    let kinds = [ResourceKind::DnsRecord, ResourceKind::NlbRule, LOG_GROUP];
    scene.scope.also = kinds.iter().filter_map(|kind| kind.also()).collect();
    let mut seen = snapshot(&scene.network, None);
    seen.clusters.remove("prod-2");
    seen.outside_vpc.instances = Vec::new().into();
    seen.outside_vpc.dns_records = vec![alias, ownership].into();
    seen.outside_vpc.log_groups = vec![audit_log()].into();
    let mut sweeps =
        [Job::WholeVpc, named_sweep(), Job::WholeVpc].map(|job| Sweep::new(job, scene.scope.clone(), false));
    sweeps[0].seen_in_eks.insert("prod".into(), Vec::new());

    let deleted = sweeps.map(|sweep| {
        let plan = sweep.plan(&seen, &Learned::default()).unwrap();
        assert!(plan.delete.iter().any(|deletion| deletion.id == balancer));
        kinds.map(|kind| plan.delete.iter().any(|deletion| deletion.kind == kind))
    });

    assert_eq!(deleted, [[true; 3], [true; 3], [true, true, false]]);
}

#[test]
fn a_namesakes_starting_pod_and_its_redirect_keep_their_load_balancers() {
    let starting_pod: Build = |scene| {
        let pool = scene.ingress("shop/web").target_groups.remove(0);
        scene.register(&pool, &[("192.168.0.7", TargetState::NotServing)]);
        pool
    };
    let redirect: Build = |scene| {
        let stack = scene.ingress("shop/www");
        scene.remove(&stack.target_groups[0]);
        scene.balancer(&stack.balancer).created = Some(9_000);
        stack.balancer
    };
    for (build, has_namesake) in [
        (starting_pod, true),
        (starting_pod, false),
        (redirect, true),
        (redirect, false),
    ] {
        let mut scene = Scene::new();
        let id = build(&mut scene);
        let namesake = has_namesake.then(|| Cluster {
            vpc_id: Some("vpc-peer".into()),
            created: Some(5_000),
            ..scene.cluster.clone()
        });
        let mut seen = snapshot(&scene.network, None);
        seen.clusters.insert("prod".into(), namesake.into());

        let sweep = Sweep::new(named_sweep(), scene.scope.clone(), false);

        assert_eq!(
            sweep.plan(&seen, &Learned::default()).unwrap().is_halted(),
            has_namesake,
            "{id}"
        );
    }
}

#[test]
fn a_found_name_with_a_scaling_group_is_hibernated_unless_eks_made_the_group_or_left_a_trace() {
    let owners = |tags: &[Tag]| {
        let group = Tagged {
            tags: tags.iter().copied().collect(),
            ..Tagged::default()
        };
        Fact::Known(liveness::owners_outside_eks(&[group]))
    };
    let denied = Fact::Unknown(Gap::Denied("autoscaling:DescribeAutoScalingGroups".into()));
    for (case, names, has_trace, is_swept) in [
        ("scaled to zero", owners(&[OWNED]), false, false),
        ("unread", denied.clone(), false, false),
        ("unread, beside a trace", denied, true, true),
        ("a dead cluster's own", owners(&[OWNED]), true, true),
        (
            "eksctl's",
            owners(&[OWNED, ("alpha.eksctl.io/cluster-name", "prod")]),
            false,
            true,
        ),
        ("a shared one", owners(&[SHARED]), false, true),
    ] {
        let mut scene = Scene::new();
        let balancer = scene.ingress("shop/web").balancer;
        if has_trace {
            scene.cluster_group();
        }
        let mut seen = snapshot(&scene.network, None);
        seen.clusters.remove("prod-2");
        seen.names_with_scaling_groups = names;

        let cleanup = Sweep::new(Job::WholeVpc, scene.scope.clone(), false);
        let plan = cleanup.plan(&seen, &Learned::default()).unwrap();

        assert_eq!(
            plan.delete.iter().any(|deletion| deletion.id == balancer),
            is_swept,
            "{case}"
        );
        assert_eq!(liveness::needs_scaling_groups(&seen), !has_trace, "{case}");
    }
}

#[test]
fn also_spares_the_name_of_a_hosted_control_plane_in_another_vpc() {
    for (vpc_id, has_joined_eks, goes) in [("vpc-far", false, false), ("vpc-far", true, true), (HERE, false, true)] {
        let mut elsewhere = Scene::new();
        let node = elsewhere.karpenter_node();
        if has_joined_eks {
            elsewhere.tag(&node, ("aws:eks:cluster-name", "prod"));
        }
        items(&mut elsewhere.network.instances)[0].vpc_id = vpc_id.into();
        let mut scene = Scene::new();
        scene.scope.also.extend(LOG_GROUP.also());
        scene.outside_vpc.log_groups = vec![audit_log()].into();
        scene.outside_vpc.instances = elsewhere.network.instances;

        assert_eq!(!scene.sweep().deleted.is_empty(), goes, "{vpc_id}, {has_joined_eks}");
    }
}

#[test]
fn a_name_in_keep_is_sought_outside_the_vpc_before_anything_is_deleted() {
    for (entry, is_listed) in [("/aws/eks/prod/cluster", true), ("sg-0123abcd", false)] {
        let mut scene = Scene::new();
        scene.keep(entry);
        scene.scope.also.extend(LOG_GROUP.also());

        let sweep = Sweep::new(named_sweep(), scene.scope.clone(), false);
        let reads = sweep.reads(&snapshot(&scene.network, None)).unwrap();

        assert_eq!(reads.listings.contains(&OutsideKind::LogGroup), is_listed, "{entry}");
    }
}

#[test]
fn a_node_that_outlasts_its_cluster_is_awaited_for_a_while() {
    let mut scene = Scene::new();
    scene.instance("i-1", &[OWNED]);
    let mut cleanup = Sweep::new(Job::Listed(["prod".to_owned()].into()), scene.scope.clone(), false);
    let mut verdict_at = |status, second| {
        let seen = snapshot(&scene.network, status);
        let turn = cleanup.step(&seen, &Learned::default(), Duration::from_secs(second));
        turn.unwrap().verdict
    };

    verdict_at(Some("DELETING"), 0);

    assert_eq!(verdict_at(None, 5), Verdict::Blocked);
    assert_ne!(verdict_at(None, 40), Verdict::Blocked);
}

#[test]
fn guarddutys_group_is_named_once_its_endpoint_has_gone() {
    for has_endpoint in [true, false] {
        let mut scene = Scene::new();
        let group = scene.security_group("GuardDutyManagedSecurityGroup-vpc-1", "", &[]);
        if has_endpoint {
            scene.service_eni("eni-1", "VPC Endpoint Interface vpce-1").group_ids = vec![group.clone()];
        }

        let outcome = scene.sweep();

        assert_eq!(
            outcome.why_left(&group),
            (!has_endpoint).then_some(Reason::LeftByGuardDuty)
        );
        assert_eq!(outcome.deleted, NOTHING);
    }
}

#[test]
fn a_listed_name_that_seems_alive_is_not_called_misspelt() {
    let mut scene = Scene::new();
    scene.instance("i-1", &[OWNED]);
    let mut cleanup = Sweep::new(Job::Listed(["prod".to_owned()].into()), scene.scope.clone(), false);

    let turn = cleanup.step(&snapshot(&scene.network, None), &Learned::default(), Duration::ZERO);

    assert_eq!(turn.unwrap().notices, []);
}

fn also_tagged_for_green(scene: &mut Scene) -> String {
    let tags = [
        ("elbv2.k8s.aws/cluster", "prod"),
        ("ingress.k8s.aws/stack", "a/b"),
        OWNED_BY_GREEN,
    ];
    scene.load_balancer("app", "web", &tags, &[])
}

#[test]
fn a_sweep_is_not_clear_beside_what_is_still_the_clusters() {
    let cases: [(&str, Build, Ending); 4] = [
        (
            "its own node",
            |scene| scene.instance("i-1", &[OWNED]).id.clone(),
            Ending::Stranded,
        ),
        (
            "a bastion",
            |scene| scene.instance("i-1", &[SHARED]).id.clone(),
            Ending::Clear { groups_in_use: 0 },
        ),
        ("a stray tag", also_tagged_for_green, Ending::Stranded),
        (
            "a live successor's tag",
            |scene| {
                let id = also_tagged_for_green(scene);
                scene.service_eni("eni-green", "Amazon EKS green");
                id
            },
            Ending::Clear { groups_in_use: 0 },
        ),
    ];
    for (case, build, ending) in cases {
        let mut scene = Scene::new();
        let group = scene.cluster_group();
        build(&mut scene);

        let outcome = scene.sweep();

        assert_eq!((outcome.deleted, outcome.ending), (vec![group], ending), "{case}");
    }
}

#[test]
fn a_mark_counts_only_on_the_volume_that_it_was_made_for() {
    for (marked, is_copy, counts) in [
        (Some("vol-1"), true, true),
        (Some("vol-0"), false, false),
        (None, true, false),
        (None, false, true),
    ] {
        let mut volume = Volume {
            is_copy,
            ..volume("vol-1", ("unmoor/delete-with-cluster", "prod"))
        };
        volume
            .tags
            .0
            .extend(marked.map(|id| ("unmoor/marked-volume".to_owned(), id.to_owned())));

        assert_eq!(volume.marked_for().is_some(), counts, "{marked:?}, {is_copy}");
    }
}
