"""The ClusterRole that `unmoor policy` prints is all that its helper needs, and no more."""

import itertools

import pytest

from eks.stage import CLUSTER
from rig.beyond import Beyond
from rig.kube import Mode, objects, webhooks
from rig.kube.objects import METRICS_API, discovery_failure


def assert_used_exactly(kube, role):
    requests = kube.requests()
    granted = {
        permission
        for rule in role["rules"]
        for permission in itertools.product(
            rule.get("apiGroups", []), rule.get("resources", []), rule["verbs"]
        )
    }
    used = {(r.group, r.rbac_resource, r.verb) for r in requests if r.resource}
    # A server-side apply that creates the object is logged as a patch, and needs both verbs.
    used |= {(r.group, r.resource, "create") for r in requests if r.code == 201}
    assert [request for request in requests if request.code == 403] == []
    assert used == granted


@pytest.mark.parametrize("flags", [[], ["--strip-finalizers"]], ids=["default", "stripping"])
def test_pre_destroy_uses_exactly_the_printed_role(live, kube, run, aws, flags):
    role = run("unmoor", "policy", "pre-destroy", "--rbac", *flags).expect(0).json
    assert kube.accepts(role)
    kube.serve(CLUSTER, cluster_role=role)
    dead = kube.controller(live.left, Mode.DEAD)
    (target_group,) = dead.ingress("shop/web").target_groups
    kube.create(objects.controllers_binding("shop/web", target_group))
    kube.create(objects.global_accelerator("shop/anycast", "web"))
    dead.service("shop/api")
    dead.gateway("shop/edge")
    dead.node_pool("default", nodes=1)
    kube.create(objects.service("blog/comes-back"))
    kube.gitops().manage("Service", "blog/comes-back")
    # The webhook on new Services would keep that one from coming back.
    kube.break_controller_webhooks(but="mservice.elbv2.k8s.aws")

    live.pre_destroy("--grace", "4s", *flags).expect(0)

    assert_used_exactly(kube, role)
    assert live.surviving(live.left.doomed) == set()


@pytest.mark.parametrize("flags", [[], ["--also", "volumes"]], ids=["default", "volumes"])
def test_cleanup_uses_exactly_the_printed_role(live, kube, run, aws, flags):
    role = run("unmoor", "policy", "cleanup", "--rbac", *flags).expect(0).json
    assert kube.accepts(role)
    kube.serve(CLUSTER, cluster_role=role)
    dead = kube.controller(live.left, Mode.DEAD)
    (target_group,) = dead.ingress("shop/web").target_groups
    kube.create(objects.controllers_binding("shop/web", target_group))
    dead.service("shop/api")
    dead.gateway("shop/edge")
    (instance,) = dead.node_pool("default", nodes=1)
    kube.create(objects.karpenter_node("node", "default", live.left.provider_id(instance)))
    kube.create(objects.node_class())
    kube.create(objects.persistent_volume("data", Beyond(aws, CLUSTER).volume()))
    kube.stuck_namespace(
        "monitoring", NamespaceDeletionDiscoveryFailure=discovery_failure(METRICS_API)
    )
    kube.create(webhooks.of_a_dead_karpenter())
    kube.break_controller_webhooks()
    kinds = "Ingress", "Gateway", "TargetGroupBinding", "NodeClaim", "Node", "EC2NodeClass"
    stuck = [("Service", "shop/api"), *((kind, name) for kind in kinds for name in kube.ids(kind))]
    for kind, name in stuck:
        kube.delete(kind, name)

    live.start_cleanup(*flags)
    for kind, name in [*stuck, ("Namespace", "monitoring")]:
        kube.await_gone(kind, name)

    assert_used_exactly(kube, role)


def test_the_printed_role_lets_a_proxied_kubeconfig_be_recognised(live, kube, run, aws, tmp_path):
    kube.serve(CLUSTER, run("unmoor", "policy", "pre-destroy", "--rbac").expect(0).json)
    aws.show_cluster(CLUSTER, endpoint=None, certificateAuthority=None)

    live.pre_destroy("--kubeconfig", kube.kubeconfig(tmp_path / "config")).expect(0)
