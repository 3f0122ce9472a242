"""Before version 3, the Load Balancer Controller keeps a deleted Gateway that has routes."""

from rig.kube import Mode
from rig.kube.controller import CONTROLLER_DEPLOYMENT


def gateway_with_a_route(live, kube, version):
    """Its controller is ready, and will not remove it."""
    kube.deployment(CONTROLLER_DEPLOYMENT, ready=2, desired=2)
    labels = {"app.kubernetes.io/version": version}
    kube.patch("Deployment", CONTROLLER_DEPLOYMENT, {"metadata": {"labels": labels}})
    stack = kube.controller(live.left, Mode.DEAD).gateway("shop/edge")
    status = {"listeners": [{"name": "http", "attachedRoutes": 1}]}
    assert kube.patch("Gateway", "shop/edge", {"status": status})
    return stack


def as_hook(live, **options):
    flags = ("--request", '{"hook": "eks-pre-destroy"}', "--grace", "1h")
    return live.pre_destroy(*flags, env={"UNMOOR_FORCE": "1"}, **options)


def test_version_2_is_not_waited_for(live, kube):
    stack = gateway_with_a_route(live, kube, "v2.14.1")

    as_hook(live, timeout="40s").expect(0)

    assert live.surviving(stack.ids) == set()


def test_version_3_gets_its_time(live, kube):
    stack = gateway_with_a_route(live, kube, "v3.0.0")

    as_hook(live, timeout="5s").expect(3)

    assert live.surviving(stack.ids) == stack.ids
