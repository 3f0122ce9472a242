//! A command that could destroy more than was asked for is a comment, with its condition.

use super::{
    BY_CONTROLLER, FOR_INGRESS, FOR_NODE_POOL, FOR_SERVICE, KEEP, OTHER_SUBNET, OWNED, SHARED, SUBNET, Scene, VPC,
    cluster, delete_balancer, delete_node_group, delete_security_group, known, push, source, sweep, to_tags,
};
use crate::base::tags::Tags;
use crate::eni_owner::tests::{ENI, balancer_arn, detached, plain, services, tagged, typed};
use crate::eni_owner::{Owner, OwnerKind};
use crate::guard::liveness::Doubt;
use crate::guard::{Condition, Ground};
use crate::kinds::cluster::Tagged;
use crate::kinds::compute::FargateProfile;
use crate::kinds::load_balancer::Forwarder;
use crate::kinds::marks;
use crate::kinds::object::ObjectKind;
use crate::kinds::security_group::Reference;
use crate::kinds::target_group::Target;
use crate::remedy::{Remedy, Wait};
use crate::scenes::items;
use crate::why::{About, Advice, Command, Finding, SubjectKind};

const KEPT: Condition = Condition::Despite(Ground::KeepTag);

fn delete_auto_scaling_group(name: &str) -> Remedy {
    Remedy::DeleteAutoScalingGroup(name.into())
}

#[test]
fn no_data_store_is_deleted_unasked() {
    use OwnerKind::{Directory, Elasticache, Fsx, Msk, Opensearch, Rds, Redshift, Sagemaker};
    let stores = [Rds, Elasticache, Fsx, Opensearch, Msk, Redshift, Directory, Sagemaker];
    for case in services().into_iter().filter(|case| stores.contains(&case.kind)) {
        let mut scene = Scene::new();
        scene.add_eni(ENI, case.eni.clone());

        let answer = scene.why_blocked(SubjectKind::Subnet, SUBNET);

        let condition = if case.id.is_some() {
            Condition::DataNotNeeded
        } else {
            Condition::Incomplete
        };
        answer.assert_withholds(Remedy::DeleteEniOwner(case.owner()), condition);
        // A wait for what is not deleted would never end.
        answer.assert_runs_nothing();
    }
}

#[test]
fn an_error_that_is_not_about_deleting_the_resource_deletes_nothing() {
    let mut scene = Scene::new();
    scene.add_cluster("prod", "ACTIVE");
    scene.add_node_group("web");
    scene.add_auto_scaling_group("spot", SUBNET, &[OWNED]);
    push(
        &mut scene.contents.fargate_profiles,
        FargateProfile {
            name: "jobs".into(),
            ..FargateProfile::default()
        },
    );
    push(&mut scene.contents.addons, "vpc-cni".to_owned());
    let tags = to_tags(&[("alpha.eksctl.io/cluster-name", "prod")]);
    push(
        &mut scene.contents.stacks,
        Tagged {
            name: "eksctl-prod-addon".into(),
            tags,
            ..Tagged::default()
        },
    );

    let delete_subnet = || Remedy::DeleteSubnet(SUBNET.into());
    for (error, subject, remedy) in [
        (
            format!("creating EC2 Subnet: InvalidSubnet.Conflict in {VPC}"),
            VPC,
            delete_subnet(),
        ),
        (
            format!("deleting EC2 VPN Gateway (vgw-0123abcd) Attachment ({VPC}): timeout"),
            VPC,
            delete_subnet(),
        ),
        (
            "deleting EKS Node Group (prod:web): timeout".to_owned(),
            "prod",
            delete_node_group("web"),
        ),
        (
            "deleting EKS Add-On (prod:vpc-cni): timeout".to_owned(),
            "prod",
            delete_node_group("web"),
        ),
    ] {
        let answer = scene.ask_about_log(&format!("Error: {error}"));

        assert_eq!(answer.status, Finding::Blocked, "{error}");
        assert!(answer.remedies().contains(&delete_node_group("web")), "{error}");
        answer.assert_withholds(remedy, Condition::AllIsDoomed(subject.into()));
        answer.assert_runs_nothing();
    }
}

#[test]
fn a_server_is_not_terminated_for_a_security_group_that_it_uses() {
    let mut scene = Scene::new();
    scene.add_security_group("sg-asked", &[]);
    scene.add_security_group("sg-other", &[]);
    scene.add_instance("i-sharing", SUBNET, &[]);
    scene.eni("eni-of-i-sharing").group_ids = vec!["sg-asked".into(), "sg-other".into()];
    scene.add_instance("i-alone", SUBNET, &[]);
    scene.eni("eni-of-i-alone").group_ids = vec!["sg-asked".into()];

    let answer = scene.why_blocked(SubjectKind::SecurityGroup, "sg-asked");

    let sharing = Owner {
        kind: OwnerKind::Instance,
        id: Some("i-sharing".into()),
        parent: None,
    };
    answer.assert_withholds(
        Remedy::TerminateInstance("i-sharing".into()),
        Condition::HasOtherGroups(sharing),
    );
    answer.assert_withholds(
        Remedy::TerminateInstance("i-alone".into()),
        Condition::TakesAlong("i-alone".into()),
    );
    answer.assert_runs_nothing();
}

#[test]
fn a_listener_that_serves_another_target_group_is_not_deleted() {
    let mut scene = Scene::new();
    let balancer = scene.add_balancer("app/web/1", &[]);
    scene.add_target_group("arn:old", &balancer, &[]);
    scene.add_target_group("arn:new", &balancer, &[]);
    let listener = Forwarder {
        arn: "arn:listener".into(),
        port: Some(80),
        is_rule: false,
        target_group_arns: vec!["arn:old".into()],
    };
    let rule = Forwarder {
        arn: "arn:rule".into(),
        port: Some(80),
        is_rule: true,
        target_group_arns: vec!["arn:new".into()],
    };
    scene.forwarders.insert(balancer.clone(), vec![listener, rule]);

    let answer = scene.why_blocked(SubjectKind::TargetGroup, "arn:old");

    let deletion = Remedy::DeleteListener {
        arn: "arn:listener".into(),
        load_balancer: balancer,
    };
    answer.assert_withholds(deletion, Condition::ServesOtherGroups);
    answer.assert_runs_nothing();
}

/// prod's protected ALB, whose target group `arn:web` has a node of the cluster `next`. Returns its ARN.
fn add_ingress_serving_successor(scene: &mut Scene) -> String {
    let balancer = scene.add_ingress();
    scene.protect(&balancer);
    scene.add_target_group("arn:web", &balancer, &[BY_CONTROLLER, FOR_INGRESS]);
    scene.add_instance("i-next", OTHER_SUBNET, &[("kubernetes.io/cluster/next", "owned")]);
    known(&mut scene.network.targets).insert(
        "arn:web".into(),
        vec![Target {
            id: "i-next".into(),
            ..Target::default()
        }],
    );
    balancer
}

#[test]
fn a_load_balancer_that_serves_a_successor_is_not_deleted() {
    let mut scene = Scene::new();
    let balancer = add_ingress_serving_successor(&mut scene);

    let answer = scene.why_blocked(SubjectKind::Subnet, SUBNET);

    assert_eq!(
        answer.verdict_on("eni-of-app/web/1"),
        (OwnerKind::Alb, vec![Advice::ServesOthers])
    );
    assert_eq!(answer.origins()[0].0, source(ObjectKind::Ingress, "shop/web"));
    // Its ENI is the subnet's only one, so a wait could never end.
    assert!(
        matches!(answer.commands[..], [Command::Change(_)]),
        "{:#?}",
        answer.commands
    );
    answer.assert_withholds(delete_balancer(&balancer), Condition::NothingNeedsIt);
}

#[test]
fn a_lock_is_lifted_only_where_the_tree_shows_it() {
    let mut scene = Scene::new();
    let balancer = scene.add_ingress();
    scene.protect(&balancer);
    scene.add_security_group("sg-nodes", &[OWNED]);
    scene.add_leaked_eni("eni-leaked").group_ids = vec!["sg-nodes".into()];
    let unlock = Remedy::UnprotectLoadBalancer(balancer);

    let of_group = scene.why_blocked(SubjectKind::SecurityGroup, "sg-nodes");
    let of_subnet = scene.why_blocked(SubjectKind::Subnet, SUBNET);

    of_group.assert_withholds(unlock.clone(), Condition::SweepRefusesUntil);
    assert!(of_subnet.verdict_on("eni-of-app/web/1").1.contains(&Advice::TurnOff));
    assert_eq!(of_subnet.runnable(), [unlock, sweep()]);
}

#[test]
fn a_name_that_instances_still_run_under_is_not_swept_unasked() {
    let mut scene = Scene::new();
    scene.add_ingress();
    scene.add_instance("i-node", OTHER_SUBNET, &[OWNED]);

    for (kind, id) in [(SubjectKind::Subnet, SUBNET), (SubjectKind::Cluster, "prod")] {
        scene
            .why_blocked(kind, id)
            .assert_withholds(sweep(), Condition::Doubt(Doubt::NodesRun));
    }
}

#[test]
fn a_controllers_other_name_for_a_live_cluster_is_not_swept() {
    let mut scene = Scene::new();
    scene.add_cluster("prod-eks", "ACTIVE");
    let balancer = scene.add_ingress();
    scene.protect(&balancer);

    for (kind, id) in [(SubjectKind::Subnet, SUBNET), (SubjectKind::Cluster, "prod")] {
        let answer = scene.why_blocked(kind, id);

        answer.assert_withholds(sweep(), Condition::Doubt(Doubt::AliasOf("prod-eks".into())));
        assert_eq!(answer.runnable(), [], "{kind:?}");
    }
}

#[test]
fn shared_stacks_and_auto_scaling_groups_are_notes() {
    let mut scene = Scene {
        account_confirmed: true,
        ..Scene::new()
    };
    let pool = Tagged {
        name: "pool".into(),
        tags: to_tags(&[SHARED]),
        ..Tagged::default()
    };
    push(&mut scene.contents.auto_scaling_groups, pool);
    let tags = to_tags(&[OWNED, ("kubernetes.io/cluster/test", "owned")]);
    push(
        &mut scene.contents.stacks,
        Tagged {
            name: "network".into(),
            tags,
            ..Tagged::default()
        },
    );

    let answer = scene.ask(&[(SubjectKind::Cluster, "prod")]);

    assert_eq!(answer.status, Finding::Clear);
    for about in [
        About::AutoScalingGroup("pool".into()),
        About::Stack {
            name: "network".into(),
            status: String::new(),
        },
    ] {
        assert_eq!(answer.node(&about).advice, Some(Advice::Stays), "{about:?}");
    }
    assert!(answer.commands.is_empty(), "{:#?}", answer.commands);
}

#[test]
fn an_untagged_leak_is_deleted_alone_and_no_cluster_is_swept_for_it() {
    let mut scene = Scene::new();
    scene.add_eni("eni-leaked", detached(plain("aws-K8S-i-0123abcd")));
    scene.add_balancer("net/feed/1", &[OWNED, FOR_SERVICE]);
    scene.eni("eni-of-net/feed/1").subnet_id = OTHER_SUBNET.into();

    let answer = scene.why_blocked(SubjectKind::Subnet, SUBNET);

    assert_eq!(
        answer.verdict_on("eni-leaked"),
        (OwnerKind::VpcCni, vec![Advice::DeleteUnlessAttaching])
    );
    assert_eq!(answer.runnable(), [Remedy::DeleteEni("eni-leaked".into())]);
    assert_eq!(answer.remedies(), answer.runnable());
}

#[test]
fn an_auto_scaling_group_with_a_kept_member_is_not_deleted() {
    let mut scene = Scene::new();
    scene.add_auto_scaling_group("workers", SUBNET, &[]);
    assert_eq!(
        scene.why_blocked(SubjectKind::Subnet, SUBNET).runnable(),
        [delete_auto_scaling_group("workers")]
    );

    scene.add_instance("i-kept", OTHER_SUBNET, &[(marks::AUTO_SCALING_GROUP, "workers"), KEEP]);

    scene
        .why_blocked(SubjectKind::Subnet, SUBNET)
        .assert_withholds(delete_auto_scaling_group("workers"), KEPT);
}

#[test]
fn the_rules_that_admit_a_kept_load_balancer_are_not_revoked() {
    let mut scene = Scene::new();
    let group = scene.add_security_group("sg-elb", &[OWNED]);
    group.name = "k8s-elb-a1".into();
    group.description = "Security group for Kubernetes ELB a1 (blog/feed)".into();
    scene.add_balancer("a1", &[OWNED, FOR_SERVICE, KEEP]);
    items(&mut scene.network.load_balancers)[0].group_ids = vec!["sg-elb".into()];
    scene.eni("eni-of-a1").group_ids = vec!["sg-elb".into()];
    let rule = Reference {
        holder: "sg-nodes".into(),
        target: "sg-elb".into(),
        ..Reference::default()
    };
    scene
        .add_security_group("sg-nodes", &[OWNED])
        .references
        .push(rule.clone());

    scene
        .why_blocked(SubjectKind::Vpc, VPC)
        .assert_withholds(Remedy::RevokeReference(rule), KEPT);
}

/// prod lives. Of four Auto Scaling groups, only `own` is its alone.
fn scene_with_others_groups() -> Scene {
    let mut scene = Scene::new();
    scene.add_cluster("prod", "ACTIVE");
    scene.add_auto_scaling_group("own", OTHER_SUBNET, &[OWNED]);
    scene.add_auto_scaling_group("pool", SUBNET, &[SHARED]);
    scene.add_auto_scaling_group("kops-nodes", SUBNET, &[("kubernetes.io/cluster/kops", "owned")]);
    let vpc_ids = vec!["vpc-elsewhere".to_owned()];
    let namesakes = Tagged {
        name: "namesakes".into(),
        vpc_ids,
        tags: to_tags(&[OWNED]),
        ..Tagged::default()
    };
    push(&mut scene.contents.auto_scaling_groups, namesakes);
    scene
}

#[test]
fn a_cluster_takes_only_its_own_auto_scaling_group_along() {
    let answer = scene_with_others_groups().why_blocked(SubjectKind::Cluster, "prod");

    assert_eq!(answer.runnable(), [delete_auto_scaling_group("own")]);
}

#[test]
fn no_auto_scaling_group_of_someone_elses_is_deleted_for_a_subnet() {
    let answer = scene_with_others_groups().why_blocked(SubjectKind::Subnet, SUBNET);

    for (name, condition) in [
        ("pool", Condition::Despite(Ground::Shared)),
        ("kops-nodes", Condition::Doubt(Doubt::NodesRun)),
    ] {
        assert_eq!(
            answer.node(&About::AutoScalingGroup(name.into())).advice,
            Some(Advice::DeleteGroup)
        );
        answer.assert_withholds(delete_auto_scaling_group(name), condition);
    }
    answer.assert_runs_nothing();
}

#[test]
fn a_name_that_eks_does_not_have_is_no_reason_to_delete_an_auto_scaling_group() {
    let answer = scene_with_others_groups().why_blocked(SubjectKind::Cluster, "kops");

    answer.assert_withholds(delete_auto_scaling_group("kops-nodes"), Condition::NameIsNoProof);
    answer.assert_runs_nothing();
}

#[test]
fn what_is_tagged_to_be_kept_gets_no_command_to_run() {
    let mut scene = Scene::new();
    let by_hand = scene.add_balancer("app/by-hand/1", &[KEEP]);
    scene.protect(&by_hand);
    let ingress = scene.add_balancer("app/web/1", &[BY_CONTROLLER, FOR_INGRESS, KEEP]);
    scene.add_instance("i-kept", SUBNET, &[KEEP]);
    scene.add_instance("i-karpenter", SUBNET, &[OWNED, FOR_NODE_POOL, KEEP]);
    scene.add_eni("eni-kept", detached(tagged(plain(""), &[KEEP])));
    scene.add_security_group("sg-kept", &[KEEP]);
    scene.add_endpoint("vpce-kept", &[KEEP]);
    scene.add_instance("i-stranger", SUBNET, &[]);

    let answer = scene.why_blocked(SubjectKind::Vpc, VPC);

    for remedy in [
        delete_balancer(&by_hand),
        Remedy::UnprotectLoadBalancer(by_hand),
        delete_balancer(&ingress),
        Remedy::TerminateInstance("i-kept".into()),
        Remedy::TerminateInstance("i-karpenter".into()),
        Remedy::DeleteEni("eni-kept".into()),
        delete_security_group("sg-kept"),
        Remedy::DeleteEndpoint("vpce-kept".into()),
    ] {
        answer.assert_withholds(remedy, KEPT);
    }
    assert_eq!(answer.runnable(), [Remedy::TerminateInstance("i-stranger".into())]);
    assert_eq!(answer.runnable_waits(), [Wait::Instance("i-stranger".into())]);
}

#[test]
fn no_question_gives_a_command_against_a_load_balancer_that_serves_a_successor() {
    for status in [None, Some("DELETING")] {
        let mut scene = Scene::new();
        scene.clusters.push(cluster("next", "ACTIVE", VPC));
        scene.clusters.extend(status.map(|status| cluster("prod", status, VPC)));
        let balancer = add_ingress_serving_successor(&mut scene);
        let target_group_arns = vec!["arn:web".to_owned()];
        let listener = Forwarder {
            arn: "arn:listener".into(),
            port: Some(80),
            is_rule: false,
            target_group_arns,
        };
        scene.forwarders.insert(balancer.clone(), vec![listener]);

        for (kind, id) in [
            (SubjectKind::Subnet, SUBNET),
            (SubjectKind::TargetGroup, "arn:web"),
            (SubjectKind::LoadBalancer, &balancer),
        ] {
            assert_eq!(
                scene.why_blocked(kind, id).runnable(),
                [],
                "{kind:?} while prod is {status:?}"
            );
        }
    }
}

#[test]
fn a_kept_ingress_keeps_the_load_balancer_of_its_group() {
    for is_alive in [false, true] {
        let mut scene = Scene {
            keep: vec!["shop/web".into()],
            ..Scene::new()
        };
        let balancer = scene.add_balancer("app/web/1", &[BY_CONTROLLER, ("ingress.k8s.aws/stack", "storefront")]);
        scene.protect(&balancer);
        let mut subjects = vec![(SubjectKind::Subnet, SUBNET)];
        if is_alive {
            scene.add_cluster("prod", "ACTIVE");
            let mut ingress = crate::scenes::object(ObjectKind::Ingress, "shop/web", serde_json::Value::Null);
            ingress.annotations = to_tags(&[("alb.ingress.kubernetes.io/group.name", "storefront")]);
            scene.contents.objects.insert(ObjectKind::Ingress, vec![ingress].into());
            subjects.push((SubjectKind::Cluster, "prod"));
        }

        let answer = scene.ask(&subjects);

        answer.assert_withholds(
            Remedy::UnprotectLoadBalancer(balancer),
            Condition::Despite(Ground::Kept),
        );
        assert_eq!(answer.runnable(), []);
    }
}

#[test]
fn a_cluster_with_deletion_protection_is_not_taken_apart() {
    for (is_protected, runnable) in [(true, Vec::new()), (false, vec![delete_node_group("web")])] {
        let mut scene = Scene::new();
        scene.add_cluster("prod", "ACTIVE");
        scene.clusters[0].deletion_protection = is_protected;
        scene.add_node_group("web");

        assert_eq!(scene.why_blocked(SubjectKind::Cluster, "prod").runnable(), runnable);
    }
}

#[test]
fn a_load_balancer_is_deleted_only_with_all_of_its_subnets() {
    let arn = balancer_arn("app/web/1");
    let set_subnets = Remedy::SetSubnets {
        arn: arn.clone(),
        subnet_ids: vec![OTHER_SUBNET.into(), "subnet-c".into()],
    };
    let deletion = vec![Remedy::UnprotectLoadBalancer(arn.clone()), delete_balancer(&arn)];
    for (subnets, asked, runnable) in [
        (
            &[SUBNET, OTHER_SUBNET, "subnet-c"][..],
            &[SUBNET][..],
            vec![set_subnets],
        ),
        (&[SUBNET, OTHER_SUBNET], &[SUBNET], Vec::new()),
        (&[SUBNET, OTHER_SUBNET], &[SUBNET, OTHER_SUBNET], deletion),
    ] {
        let mut scene = Scene::new();
        scene.add_balancer("app/web/1", &[]);
        scene.protect(&arn);
        items(&mut scene.network.load_balancers)[0].subnet_ids = subnets.iter().map(|id| id.to_string()).collect();

        let subjects: Vec<_> = asked.iter().map(|id| (SubjectKind::Subnet, *id)).collect();
        assert_eq!(scene.ask(&subjects).runnable(), runnable, "{asked:?} of {subnets:?}");
    }
}

#[test]
fn a_rule_is_revoked_only_if_it_admits_nothing_that_stays() {
    for (has_live_node, is_runnable) in [(true, false), (false, true)] {
        let mut scene = Scene::new();
        scene.add_security_group("sg-nodes", &[]);
        let rule = Reference {
            holder: "sg-database".into(),
            target: "sg-nodes".into(),
            ..Reference::default()
        };
        scene
            .add_security_group("sg-database", &[])
            .references
            .push(rule.clone());
        if has_live_node {
            scene.add_cluster("prod", "ACTIVE");
            scene.add_node_group("web");
            scene.eni("eni-of-i-web").group_ids = vec!["sg-nodes".into()];
        }

        for (kind, id) in [(SubjectKind::SecurityGroup, "sg-nodes"), (SubjectKind::Vpc, VPC)] {
            let runnable = scene.why_blocked(kind, id).runnable();
            assert_eq!(
                runnable.contains(&Remedy::RevokeReference(rule.clone())),
                is_runnable,
                "{id}"
            );
        }
    }
}

#[test]
fn only_eksctls_own_stack_is_deleted_with_its_cluster() {
    let mut scene = Scene::new();
    scene.add_cluster("prod", "ACTIVE");
    let by_eksctl = (marks::EKSCTL_CLUSTER, "prod");
    for (name, tag) in [
        ("platform", OWNED),
        ("database", by_eksctl),
        ("eksctl-prod-addon", by_eksctl),
    ] {
        push(
            &mut scene.contents.stacks,
            Tagged {
                name: name.into(),
                tags: to_tags(&[tag]),
                ..Tagged::default()
            },
        );
    }

    let deletion = Remedy::DeleteStack {
        cluster: "prod".into(),
        name: "eksctl-prod-addon".into(),
    };
    assert_eq!(scene.why_blocked(SubjectKind::Cluster, "prod").runnable(), [deletion]);
}

#[test]
fn a_transit_gateway_attachment_is_deleted_only_if_its_tags_allow() {
    for (tags, count) in [(None, 0), (Some(to_tags(&[KEEP])), 0), (Some(Tags::default()), 1)] {
        let mut scene = Scene::new();
        scene.add_eni(
            ENI,
            typed(
                "transit_gateway",
                "Network Interface for Transit Gateway Attachment tgw-attach-1",
            ),
        );
        scene
            .network
            .owner_tags
            .extend(tags.map(|tags| ("tgw-attach-1".to_owned(), tags)));

        assert_eq!(scene.why_blocked(SubjectKind::Subnet, SUBNET).runnable().len(), count);
    }
}

#[test]
fn a_stack_is_not_deleted_over_a_kept_node() {
    let mut scene = Scene::new();
    scene.add_cluster("prod", "ACTIVE");
    let name = "eksctl-prod-nodegroup-spot";
    let tags = to_tags(&[(marks::EKSCTL_CLUSTER, "prod")]);
    push(
        &mut scene.contents.stacks,
        Tagged {
            name: name.into(),
            tags,
            ..Tagged::default()
        },
    );
    scene.add_auto_scaling_group("spot", SUBNET, &[OWNED, (marks::STACK_NAME, name)]);
    scene.add_instance("i-kept", SUBNET, &[(marks::AUTO_SCALING_GROUP, "spot"), KEEP]);

    assert_eq!(scene.why_blocked(SubjectKind::Cluster, "prod").runnable(), []);
}

#[test]
fn an_auto_scaling_group_is_not_deleted_for_one_of_its_subnets() {
    let mut scene = Scene::new();
    scene.add_auto_scaling_group("web", SUBNET, &[]);
    let group = &mut items(&mut scene.network.auto_scaling_groups)[0];
    group.subnet_ids.push(OTHER_SUBNET.into());

    scene
        .why_blocked(SubjectKind::Subnet, SUBNET)
        .assert_withholds(delete_auto_scaling_group("web"), Condition::TakesAlong("web".into()));
}

#[test]
fn a_databases_rule_for_a_live_cluster_stays_while_its_nodes_are_scaled_to_zero() {
    for cluster_lives in [true, false] {
        let mut scene = Scene::new();
        if cluster_lives {
            scene.add_cluster("prod", "ACTIVE");
        }
        scene.add_security_group("sg-nodes", &[OWNED]);
        let rule = Reference {
            holder: "sg-database".into(),
            target: "sg-nodes".into(),
            ..Reference::default()
        };
        scene
            .add_security_group("sg-database", &[])
            .references
            .push(rule.clone());

        let runnable = scene.why_blocked(SubjectKind::SecurityGroup, "sg-nodes").runnable();

        assert_eq!(runnable.contains(&Remedy::RevokeReference(rule)), !cluster_lives);
    }
}

#[test]
fn eksctls_stack_is_deleted_with_a_server_that_it_made() {
    let mut scene = Scene::new();
    scene.add_cluster("prod", "ACTIVE");
    let name = "eksctl-prod-cluster";
    let stack = Tagged {
        name: name.into(),
        tags: to_tags(&[(marks::EKSCTL_CLUSTER, "prod")]),
        ..Tagged::default()
    };
    push(&mut scene.contents.stacks, stack);
    scene.add_instance("i-bastion", SUBNET, &[(marks::STACK_NAME, name)]);

    let deletion = Remedy::DeleteStack {
        cluster: "prod".into(),
        name: name.into(),
    };
    assert!(
        scene
            .why_blocked(SubjectKind::Cluster, "prod")
            .runnable()
            .contains(&deletion)
    );
}
