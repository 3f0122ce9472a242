"""Load balancers that have the controller's tags, and are not only the cluster's."""

import pytest

from eks.stage import CLUSTER, listed
from rig.beyond import backdate
from rig.hooks import cleanup_hook
from rig.leftovers import CONTROLLER_TAG, cluster_tag

NAME = "alb.ingress.kubernetes.io/load-balancer-name"


def destroy_under_the_hook(stage):
    cleanup = stage.run.start(*cleanup_hook(stage.vpc))
    stage.await_more_looks(3)
    stage.delete_cluster()
    return cleanup.wait().expect(0)


def test_one_with_a_chosen_name_that_is_older_than_its_cluster_stays(stage, aws):
    stage.start_cluster()
    backdate(aws, CLUSTER, hours=24)
    adopted = backdate(aws, stage.left.ingress("shop/web", name="storefront").load_balancer, 48)
    predecessors = backdate(aws, stage.left.ingress("shop/old").load_balancer, 48)
    named = backdate(aws, stage.left.ingress("blog/web", name="blog").load_balancer, 12)

    result = destroy_under_the_hook(stage)

    assert stage.surviving([adopted, predecessors, named]) == {adopted}
    assert "storefront" in result.stdout


@pytest.mark.parametrize("command", ["cleanup", "pre-destroy"])
def test_one_with_a_name_that_its_object_does_not_ask_for_stays(live, kube, command):
    controller = kube.controller(live.left)
    adopted = controller.ingress("shop/web", name="storefront").load_balancer
    named = controller.ingress("blog/web", annotations={NAME: "blog"}, name="blog").load_balancer

    if command == "cleanup":
        destroy_under_the_hook(live)
    else:
        live.pre_destroy()
        live.delete_cluster()
        live.sweep()

    assert live.surviving([adopted, named]) == {adopted}
    assert kube.get("Ingress", "shop/web"), "its controller would delete the load balancer"


def test_one_that_forwards_to_a_live_clusters_empty_target_group_is_refused(stage, aws):
    aws.seed.cluster("green", stage.subnets)
    balancer = stage.left.ingress().load_balancer
    tags = {CONTROLLER_TAG: "green", "ingress.k8s.aws/stack": "shop/web"}
    aws.seed.target_group("k8s-shop-web-0123456789", stage.vpc, tags=tags, load_balancer=balancer)

    assert listed(stage.sweep().expect(1), "refused").keys() == {balancer}
    assert aws.exists(balancer)

    aws.eks.delete_cluster(name="green")
    aws.settle()
    stage.sweep()

    assert not aws.exists(balancer)


def test_one_with_a_successors_starting_pod_beside_a_dead_address_is_refused(stage, aws):
    node = aws.seed.instance(stage.subnet, tags=cluster_tag("green"))
    aws.seed.cluster("green", stage.subnets)
    pod = stage.address_of(aws.seed.cni_eni(stage.subnet, node, "green", attached=True))
    dead = "10.0.0.200"
    stack = stage.left.ingress(targets=[dead, pod], target_type="ip")
    (target_group,) = stack.target_groups
    aws.seed.target_health(target_group, dead, "unhealthy")
    aws.seed.target_health(target_group, pod, "initial")

    result = stage.sweep(timeout="4s")

    assert aws.exists(stack.load_balancer)
    assert listed(result.expect(1), "refused").keys() == {stack.load_balancer}

    aws.delays.draining = 0
    aws.elbv2.deregister_targets(TargetGroupArn=target_group, Targets=[{"Id": pod}])
    stage.sweep().expect(0)

    assert stage.surviving(stack.ids) == set()
