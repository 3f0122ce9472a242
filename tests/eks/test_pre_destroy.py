"""pre-destroy with working controllers: it deletes objects, and they clean AWS."""

import math

import pytest

from eks.stage import CLUSTER, ONE_LOOK, Stage, last_line, listed, notes
from rig import tools
from rig.account import inventory
from rig.kube import Mode, crds, objects
from rig.kube.kinds import KINDS
from rig.leftovers import Leftovers, cluster_tag
from rig.look_alikes import look_alikes
from rig.waiting import eventually


def deletions(kube):
    return [request for request in kube.changes() if request.verb == "delete"]


def test_deletes_balanced_objects_then_node_pools_and_waits_for_aws(live, kube, aws):
    before, interfaces = inventory(aws, live.vpc), aws.eni_ids(live.vpc)
    controller = kube.controller(live.left, Mode.SLOW, lag=2)
    nodes = controller.node_pool("default")
    stacks = [
        controller.ingress("shop/web", targets=nodes),
        controller.service("shop/api"),
        controller.classic_service("blog/admin", targets=nodes),
        controller.auto_mode_service("auto/api"),
        controller.gateway("shop/edge"),
    ]

    result = live.pre_destroy(env={"PATH": str(tools.bin_dir())}).expect(0)  # no kubectl, no aws

    assert inventory(aws, live.vpc) == before
    assert aws.eni_ids(live.vpc) == interfaces
    assert result.json["status"] == "clear"
    assert listed(result, "deleted").keys() >= {"shop/web", "blog/admin", "shop/edge", "default"}
    assert kube.changes() == deletions(kube)
    assert [request.resource for request in deletions(kube)][len(stacks) :] == ["nodepools"]
    assert aws.helper_changes() == []


def test_node_pools_stay_until_the_load_balancers_are_gone(live, kube, run):
    """The controller may run on Karpenter's nodes."""
    controller = kube.controller(live.left, Mode.DEAD)
    controller.ingress("shop/web")
    controller.node_pool("default")
    hook = run.start(*live.command("pre-destroy"))
    live.await_looks(4)
    assert [request.name for request in deletions(kube)] == ["shop/web"]

    controller.mode = Mode.HEALTHY

    hook.wait().expect(0)
    assert kube.ids("NodePool") == set()


def test_finds_load_balanced_ingresses_of_any_class_name(live, kube):
    kube.create(objects.ingress_class("public"))
    kube.create(objects.ingress_class("auto", "eks.amazonaws.com/alb"))
    kube.create(objects.ingress_class("nginx", "k8s.io/ingress-nginx"))
    legacy_class = {"kubernetes.io/ingress.class": "alb"}
    for ingress in (
        objects.ingress("shop/by-class", "public"),
        objects.ingress("shop/by-auto-mode-class", "auto"),
        objects.ingress("shop/by-annotation", None, annotations=legacy_class),
        objects.ingress("shop/by-finalizer", "gone", finalizers=["group.ingress.k8s.aws/shop"]),
        objects.ingress("shop/by-stack-tag", "gone"),
        objects.ingress("shop/nginx", "nginx"),
        objects.ingress("blog/by-stack-tag", "gone"),
    ):
        kube.create(ingress)
    live.left.ingress("shop/by-stack-tag")

    live.pre_destroy("--grace", "0s").expect(0)

    deleted = {request.name for request in deletions(kube)}
    assert len(deleted) == 5
    assert deleted.isdisjoint({"shop/nginx", "blog/by-stack-tag"})


def test_finds_an_object_beyond_the_first_page(live, kube):
    for number in range(500):
        kube.call(
            "POST", KINDS["Ingress"].path("default/"), json=objects.ingress(f"a{number}", "nginx")
        )
    stack = kube.controller(live.left).ingress("shop/web")

    live.pre_destroy().expect(0)

    assert [request.name for request in kube.changes()] == ["shop/web"]
    assert live.surviving(stack.ids) == set()
    kube.call("DELETE", KINDS["Ingress"].path("default/"))


def test_touches_nothing_else_in_the_cluster_or_the_account(live, kube, aws):
    aws.seed.node_group(CLUSTER, "main", live.subnets)
    look_alikes(aws, CLUSTER, live.vpc, live.subnets)
    bound = aws.seed.target_group("terraform", live.vpc)
    live.left.volume()
    live.left.auto_mode_instance()
    for manifest in (
        objects.service("shop/internal", type="ClusterIP"),
        objects.service("shop/node-port", type="NodePort"),
        objects.claim("shop/data"),
        objects.node_pool("general-purpose", auto_mode=True),
        objects.target_group_binding("shop/bound", bound),
        objects.target_group_binding("shop/auto", bound, auto_mode=True),
    ):
        kube.create(manifest)
    before = inventory(aws)
    kube.controller(live.left, Mode.DEAD).ingress("store/front")

    live.pre_destroy("--grace", "0s", "--strip-finalizers").expect(0)

    assert {request.name for request in kube.changes()} == {"store/front"}
    assert inventory(aws) == before


def test_the_interfaces_of_a_running_cluster_stay(live, kube, aws):
    node = aws.seed.instance(live.subnet, tags=cluster_tag(CLUSTER))
    in_use = [
        live.left.cni_eni(node, attached=True),
        aws.seed.cni_eni(live.subnet, node, cluster=CLUSTER, age=1),
    ]
    kube.controller(live.left, Mode.DEAD).ingress("shop/web")

    live.pre_destroy("--grace", "0s").expect(0)

    assert live.surviving(in_use) == set(in_use)


def test_an_auto_mode_binding_does_not_go_with_its_owner(live, kube, aws):
    """Auto Mode deletes the target group of a deleted binding, even Terraform's."""
    kube.collect_garbage()
    terraforms = aws.seed.target_group("bound", live.vpc, tags={"eks:eks-cluster-name": CLUSTER})
    owner, control = (kube.create(objects.service(name)) for name in ("shop/api", "shop/other"))
    kube.create(objects.target_group_binding("shop/api", terraforms, auto_mode=True, owner=owner))
    kube.create(objects.manifest("ConfigMap", "shop/dependent", owner=control))

    live.pre_destroy().expect(0)

    eventually(lambda: kube.ids("Service") == {"default/kubernetes"}, "the Services to go")
    eventually(lambda: not kube.get("ConfigMap", "shop/dependent"), "the control to be collected")
    assert kube.ids("AutoModeTargetGroupBinding") == {"shop/api"}
    assert aws.exists(terraforms)


@pytest.mark.parametrize("part", ["load balancer", "target group", "group", "backend group"])
def test_an_object_stays_if_its_controller_would_delete_something_kept(live, kube, part):
    controller = kube.controller(live.left)
    stack = controller.ingress("shop/kept")
    controller.classic_service("blog/admin")
    kept = {
        "load balancer": stack.load_balancer,
        "target group": stack.target_groups[0],
        "group": stack.security_groups[0],
        "backend group": live.left.backend_group(),
    }[part]

    result = live.pre_destroy("--keep", kept).expect(0)

    assert [request.name for request in kube.changes()] == ["blog/admin"]
    assert "shop/kept" in listed(result, "left")
    assert live.surviving(stack.ids | {kept}) == stack.ids | {kept}


def test_objects_behind_anything_else_that_is_kept_or_shared_stay(live, kube):
    controller = kube.controller(live.left)
    controller.service("shop/shared", tags=cluster_tag(CLUSTER, "shared"))
    kept = [
        controller.classic_service("blog/admin").name,
        controller.gateway("shop/edge").load_balancer,
        controller.node_pool("default", nodes=1)[0],
        live.left.ingress("storefront").load_balancer,
    ]
    kube.create(objects.ingress("shop/member", finalizers=["group.ingress.k8s.aws/storefront"]))

    live.pre_destroy("--keep", ",".join(kept)).expect(0)

    assert kube.changes() == []
    assert live.surviving(live.left.doomed) == live.left.doomed


def test_refusals_come_before_any_object_is_deleted(live, kube, aws):
    controller = kube.controller(live.left)
    successor = aws.seed.instance(live.subnet, tags=cluster_tag("prod-green"))
    controller.service("shop/api")
    protected = controller.ingress("shop/protected", protected=True)
    taken_over = controller.ingress("shop/taken-over", targets=[successor])

    result = live.pre_destroy().expect(1)

    assert listed(result, "refused").keys() == {protected.load_balancer, taken_over.load_balancer}
    assert kube.changes() == []
    assert aws.helper_changes() == []


def test_the_clusters_own_nodes_and_pods_are_no_reason_to_refuse(live, kube, aws):
    aws.seed.node_group(CLUSTER, "main", live.subnets)
    (node,) = (key for key in inventory(aws, live.vpc) if key.startswith("i-"))
    cluster_group = aws.eks.describe_cluster(name=CLUSTER)["cluster"]["resourcesVpcConfig"][
        "clusterSecurityGroupId"
    ]
    pod_interfaces = [
        aws.seed.cni_eni(live.subnet, node, attached=True),
        live.left.branch_eni(),
        aws.seed.eni(live.subnet, "fargate pod", attached=True, groups=[cluster_group]),
    ]
    controller = kube.controller(live.left)
    stacks = [
        controller.ingress("shop/web", targets=[node, live.left.auto_mode_instance()]),
        controller.service(
            "shop/api", targets=[live.address_of(eni) for eni in pod_interfaces], target_type="ip"
        ),
    ]

    live.pre_destroy().expect(0)

    assert live.surviving(stack.load_balancer for stack in stacks) == set()


def test_protection_is_lifted_by_flag(live, kube):
    stack = kube.controller(live.left).ingress("shop/web", protected=True)

    live.pre_destroy("--disable-deletion-protection", "--grace", "1s").expect(0)

    assert live.surviving(stack.ids) == set()


def test_absent_custom_resources_are_normal(live, kube):
    kube.remove_crds()
    stack = kube.controller(live.left).service("shop/api")

    result = live.pre_destroy().expect(0)

    assert result.json["status"] == "clear"
    assert result.json["notes"] == []
    assert live.surviving(stack.ids) == set()


def test_custom_resources_of_older_releases_are_found(live, kube):
    kube.remove_crds()
    for name, manifest in (
        ("NodePool", objects.node_pool("default")),
        ("Gateway", objects.gateway("default/edge")),
    ):
        kind = crds.install_older(kube, name, "v1beta1")
        path = kind.path(f"{manifest['metadata'].get('namespace', '')}/")
        kube.call("POST", path, json=manifest | {"apiVersion": kind.api_version})

    live.pre_destroy().expect(0)

    assert {request.name for request in deletions(kube)} == {"default", "default/edge"}


def test_a_stuck_finalizer_is_not_waited_for_and_is_no_all_clear(live, kube):
    kube.create(objects.service("shop/api", finalizers=["service.k8s.aws/resources"]))

    result = live.pre_destroy("--grace", "1h").expect(0)
    text = live.pre_destroy("--grace", "0s", json=False).expect(0)

    assert result.json["status"] == "handed-over"
    assert last_line(text).startswith("Not clear")
    assert "shop/api" in text.stdout
    assert "deletionTimestamp" in kube.get("Service", "shop/api")["metadata"]


def test_a_load_balancer_that_no_tag_proves_is_named_and_left(live, kube, aws):
    """The controller was installed with a cluster name that EKS does not know."""
    misnamed = Leftovers(aws, "my-cluster", live.vpc, live.subnets)
    arn = kube.controller(misnamed, Mode.DEAD).service("shop/api").load_balancer
    (balancer,) = aws.elbv2.describe_load_balancers(LoadBalancerArns=[arn])["LoadBalancers"]
    status = {"loadBalancer": {"ingress": [{"hostname": balancer["DNSName"].lower()}]}}
    kube.patch("Service", "shop/api", {"status": status}, subresource="status")

    result = live.pre_destroy("--grace", "1s", "--strip-finalizers").expect(0)

    assert result.json["status"] == "handed-over"
    assert arn in listed(result, "left")
    assert kube.get("Service", "shop/api"), "its finalizer still guards something"
    assert aws.helper_changes() == []


def test_the_deadline_names_what_is_left(live, aws):
    aws.delays.eni_release = math.inf
    control_plane = set(aws.eni_ids(live.vpc))
    aws.elbv2.delete_load_balancer(LoadBalancerArn=live.left.cloud_provider_nlb().load_balancer)

    result = live.pre_destroy(timeout=ONE_LOOK).expect(3)

    assert result.json["status"] == "blocked"
    assert listed(result, "waiting").keys() >= set(aws.eni_ids(live.vpc)) - control_plane != set()


def test_a_cluster_that_is_gone_changes_nothing(stage, aws):
    stage.left.ingress()

    result = stage.pre_destroy().expect(0)

    assert result.json["status"] == "handed-over"
    assert aws.helper_changes() == []


def test_a_namesake_in_another_vpc_is_never_contacted(live, kube, aws, run):
    kube.controller(live.left).ingress("shop/web")
    ours = Stage(aws, run)
    ours.left.ingress()

    result = ours.pre_destroy().expect(0)

    assert "another VPC" in notes(result)
    assert kube.requests() == []
    assert aws.helper_changes() == []
