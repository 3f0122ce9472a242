//! Each ENI's owner, and whether it goes by itself.

use super::{
    BY_CONTROLLER, FOR_INGRESS, FOR_NODE_POOL, FOR_SERVICE, OWNED, SUBNET, Scene, VPC, cluster, delete_node_group,
    push, source, sweep,
};
use crate::eni_owner::OwnerKind;
use crate::eni_owner::tests::{
    ENI, detached, endpoints, managed, ownerless, plain, resources, services, tagged, typed,
};
use crate::guard::Condition;
use crate::guard::liveness::{Doubt, Liveness};
use crate::kinds::eni::Eni;
use crate::kinds::instance::InstanceState;
use crate::kinds::load_balancer::LoadBalancer;
use crate::kinds::marks;
use crate::kinds::object::ObjectKind::{Gateway, Ingress, NodePool, Service};
use crate::remedy::Remedy;
use crate::why::{About, Advice, Answer, SubjectKind, SweepAction};

fn why_subnet(scene: &Scene) -> Answer {
    scene.why_blocked(SubjectKind::Subnet, SUBNET)
}

/// prod lives, and the subnet has this ENI alone.
fn scene_with(eni: Eni) -> Scene {
    let mut scene = Scene::new();
    scene.clusters.push(cluster("prod", "ACTIVE", VPC));
    scene.network.endpoints = endpoints().into();
    scene.add_eni(ENI, eni);
    scene
}

#[test]
fn a_service_is_named_with_its_removal() {
    for case in services() {
        let answer = why_subnet(&scene_with(case.eni.clone()));

        assert_eq!(
            answer.node(&About::Owner(case.owner())).advice,
            Some(Advice::DeleteOwner(case.kind))
        );
        assert_eq!(answer.remedies(), [Remedy::DeleteEniOwner(case.owner())]);
    }
}

#[test]
fn a_resource_is_named_with_its_removal() {
    for (case, remedy) in resources() {
        let mut scene = scene_with(case.eni);
        if let Remedy::DeleteLoadBalancer { id, .. } = &remedy {
            let balancer = LoadBalancer {
                id: id.clone(),
                vpc_id: VPC.into(),
                ..LoadBalancer::default()
            };
            push(&mut scene.network.load_balancers, balancer);
        }

        let answer = why_subnet(&scene);

        let advice = match case.kind {
            OwnerKind::Eks => Advice::ClusterFirst,
            OwnerKind::Instance => Advice::Terminate,
            kind => Advice::DeleteOwner(kind),
        };
        assert_eq!(answer.verdict_on(ENI), (case.kind, vec![advice]));
        assert_eq!(answer.remedies(), [remedy]);
    }
}

#[test]
fn a_detached_eni_without_an_owner_is_itself_to_be_deleted_unless_a_service_runs_it() {
    for case in ownerless() {
        let answer = why_subnet(&scene_with(detached(case.eni)));

        let (advice, remedies) = match case.kind {
            OwnerKind::AutoMode => (Advice::HeldByService, Vec::new()),
            OwnerKind::Unknown => (Advice::FindMaker, vec![Remedy::DeleteEni(ENI.into())]),
            _ => (Advice::DeleteUnlessAttaching, vec![Remedy::DeleteEni(ENI.into())]),
        };
        assert_eq!(answer.verdict_on(ENI), (case.kind, vec![advice]));
        assert_eq!(answer.remedies(), remedies, "{:?}", case.kind);
    }
}

#[test]
fn enis_of_what_is_already_going_need_no_command() {
    let mut scene = Scene::new();
    scene.add_eni("eni-of-deleted-alb", managed("ELB app/web/1"));
    scene.add_cluster("prod", "DELETING");
    scene.add_instance("i-1", SUBNET, &[]).state = InstanceState::ShuttingDown;
    scene.add_eni(
        "eni-of-function",
        detached(typed("lambda", "AWS Lambda VPC ENI-resize")),
    );
    scene.add_nat_gateway("nat-1");
    scene.add_endpoint("vpce-1", &[]);
    scene
        .network
        .being_deleted
        .extend(["nat-1".to_owned(), "vpce-1".to_owned()]);

    let answer = why_subnet(&scene);

    for (eni, kind, advice) in [
        (
            "eni-of-deleted-alb",
            OwnerKind::Alb,
            Advice::OwnerDeleted(OwnerKind::Alb),
        ),
        ("eni-of-prod", OwnerKind::Eks, Advice::ClusterGoing),
        ("eni-of-i-1", OwnerKind::Instance, Advice::ShuttingDown),
        (
            "eni-of-function",
            OwnerKind::Lambda,
            Advice::OwnerLetGo(OwnerKind::Lambda),
        ),
        (
            "eni-of-nat-1",
            OwnerKind::NatGateway,
            Advice::OwnerBeingDeleted(OwnerKind::NatGateway),
        ),
        (
            "eni-of-vpce-1",
            OwnerKind::VpcEndpoint,
            Advice::OwnerBeingDeleted(OwnerKind::VpcEndpoint),
        ),
    ] {
        assert_eq!(answer.verdict_on(eni), (kind, vec![advice]));
    }
    assert_eq!(answer.remedies(), []);
}

#[test]
fn a_dead_clusters_load_balancer_is_traced_to_its_object_and_swept() {
    let by_old_controller = (marks::LEGACY_CONTROLLER_CLUSTER, "prod");
    let by_auto_mode = (marks::AUTO_MODE_CLUSTER, "prod");
    for (path, tags, object) in [
        ("app/web/1", [BY_CONTROLLER, FOR_INGRESS], source(Ingress, "shop/web")),
        (
            "app/group/1",
            [BY_CONTROLLER, ("ingress.k8s.aws/stack", "storefront")],
            source(Ingress, "storefront"),
        ),
        (
            "net/api/1",
            [BY_CONTROLLER, ("service.k8s.aws/stack", "shop/api")],
            source(Service, "shop/api"),
        ),
        (
            "app/edge/1",
            [BY_CONTROLLER, ("gateway.k8s.aws.alb/stack", "shop/edge")],
            source(Gateway, "shop/edge"),
        ),
        (
            "app/old/1",
            [by_old_controller, FOR_INGRESS],
            source(Ingress, "shop/web"),
        ),
        ("classic", [OWNED, FOR_SERVICE], source(Service, "blog/feed")),
        ("net/feed/1", [OWNED, FOR_SERVICE], source(Service, "blog/feed")),
        (
            "app/auto/1",
            [by_auto_mode, ("ingress.eks.amazonaws.com/stack", "auto/web")],
            source(Ingress, "auto/web"),
        ),
    ] {
        let mut scene = Scene::new();
        scene.add_balancer(path, &tags);

        let answer = why_subnet(&scene);

        assert_eq!(answer.origins(), [(object, Liveness::Gone)], "{path}");
        assert_eq!(
            answer.verdict_on(&format!("eni-of-{path}")).1,
            [Advice::Swept(SweepAction::Deleted)],
            "{path}"
        );
        assert_eq!(answer.runnable(), [sweep()], "{path}");
    }
}

#[test]
fn a_dead_clusters_nodes_and_leaked_enis_are_swept() {
    let of_pods = [OWNED, ("eks:eni:owner", "eks-vpc-resource-controller")];
    let mut scene = Scene::new();
    scene.add_security_group("sg-cluster", &[(marks::EKS_CLUSTER, "prod")]);
    scene.add_instance("i-karpenter", SUBNET, &[OWNED, FOR_NODE_POOL]);
    scene.add_leaked_eni("eni-cni");
    scene.add_eni(
        "eni-trunk",
        detached(tagged(typed("trunk", "aws-k8s-trunk-eni"), &of_pods)),
    );
    scene.add_eni(
        "eni-branch",
        detached(tagged(typed("branch", "aws-k8s-branch-eni"), &of_pods)),
    );

    let answer = why_subnet(&scene);

    for (eni, kind, action) in [
        ("eni-of-i-karpenter", OwnerKind::Instance, SweepAction::Terminated),
        ("eni-cni", OwnerKind::VpcCni, SweepAction::Deleted),
        ("eni-trunk", OwnerKind::Trunk, SweepAction::Deleted),
        ("eni-branch", OwnerKind::Branch, SweepAction::Deleted),
    ] {
        assert_eq!(answer.verdict_on(eni), (kind, vec![Advice::Swept(action)]));
    }
    assert_eq!(answer.origins(), [(source(NodePool, "batch"), Liveness::Gone)]);
    assert_eq!(answer.runnable(), [sweep()]);
}

#[test]
fn what_a_live_cluster_would_put_back_is_deleted_at_its_source() {
    let mut scene = Scene::new();
    scene.add_cluster("prod", "ACTIVE");
    scene.add_ingress();
    scene.add_instance("i-karpenter", SUBNET, &[OWNED, FOR_NODE_POOL]);
    scene.add_auto_scaling_group("spot", SUBNET, &[]);
    scene.add_node_group("web");
    let (ingress, node_pool) = (source(Ingress, "shop/web"), source(NodePool, "batch"));

    let answer = why_subnet(&scene);

    assert_eq!(
        answer.origins(),
        [(ingress.clone(), Liveness::Alive), (node_pool.clone(), Liveness::Alive)]
    );
    for group in [
        About::NodeGroupOf {
            group: "web".into(),
            cluster: "prod".into(),
        },
        About::AutoScalingGroup("spot".into()),
    ] {
        assert_eq!(answer.node(&group).advice, Some(Advice::DeleteGroup), "{group:?}");
    }
    let in_order = [
        Remedy::DeleteSource {
            cluster: "prod".into(),
            source: ingress,
        },
        Remedy::DeleteSource {
            cluster: "prod".into(),
            source: node_pool,
        },
        Remedy::DeleteAutoScalingGroup("spot".into()),
        delete_node_group("web"),
        Remedy::DeleteCluster("prod".into()),
    ];
    assert_eq!(answer.remedies(), in_order);
    answer.assert_withholds(Remedy::DeleteCluster("prod".into()), Condition::AfterClusterCommands);
}

#[test]
fn a_namesake_in_another_vpc_may_be_the_owner_unless_eks_left_a_trace_here() {
    let mut scene = Scene::new();
    scene.clusters.push(cluster("prod", "ACTIVE", "vpc-elsewhere"));
    scene.add_ingress();

    let answer = why_subnet(&scene);
    answer.assert_withholds(sweep(), Condition::Doubt(Doubt::NamesakeLives));

    scene.add_security_group("sg-cluster", &[(marks::EKS_CLUSTER, "prod")]);
    assert_eq!(
        why_subnet(&scene).origins(),
        [(source(Ingress, "shop/web"), Liveness::Gone)]
    );
}

#[test]
fn an_instance_of_auto_mode_is_left_to_eks() {
    let mut scene = Scene::new();
    let tags = [
        (marks::AUTO_MODE_CLUSTER, "prod"),
        ("eks:kubernetes-node-pool-name", "general-purpose"),
    ];
    scene.add_instance("i-auto", SUBNET, &tags).operator_managed = true;

    let answer = why_subnet(&scene);

    assert_eq!(
        answer.node(&About::Instance("i-auto".into())).all_advice(),
        [&Advice::EksRemovesIt]
    );
    // EC2 refuses to terminate a managed instance.
    assert_eq!(answer.remedies(), []);
}

#[test]
fn another_accounts_eni_must_be_removed_there() {
    let answer = why_subnet(&scene_with(Eni {
        account: "222233334444".into(),
        ..detached(plain(""))
    }));

    assert_eq!(
        answer.verdict_on(ENI),
        (OwnerKind::Unknown, vec![Advice::OtherAccount("222233334444".into())])
    );
    assert_eq!(answer.remedies(), []);
}

#[test]
fn each_unknown_services_eni_is_described_and_not_deleted() {
    let mut scene = scene_with(managed("something new"));
    scene.add_eni("eni-2", typed("novel", "something newer"));

    let answer = why_subnet(&scene);

    for (id, interface_type, description) in [
        (ENI, "interface", "something new"),
        ("eni-2", "novel", "something newer"),
    ] {
        let about = About::UnknownEni {
            id: id.into(),
            description: description.into(),
            interface_type: interface_type.into(),
            requester: String::new(),
            detached: false,
        };
        assert_eq!(answer.verdict_on(id).0, OwnerKind::Unknown);
        assert_eq!(answer.node(&about).advice, Some(Advice::HeldByService));
    }
    assert_eq!(answer.remedies(), []);
}
