"""Objects that a GitOps tool creates again."""

from contextlib import contextmanager

import pytest

from eks.stage import notes
from rig.kube import objects
from rig.kube.api import ApiError
from rig.waiting import eventually

POLICY = "unmoor-teardown"
UNDO = f"kubectl delete validatingadmissionpolicybinding,validatingadmissionpolicy {POLICY}"


def hold_up(live):
    """An interface that pre-destroy waits for, so that it outlasts the re-creation."""
    return live.aws.seed.eni(
        live.subnet, "ELB gone", requester="amazon-elb", requester_managed=True, attached=True
    )


@contextmanager
def held_pre_destroy(live, condition, *flags):
    lingering = hold_up(live)
    hook = live.run.start(*live.command("pre-destroy", *flags))
    hook.wait_for("came back")
    eventually(condition, "the tool to react")
    yield hook
    live.aws.seed.release(lingering)
    hook.wait().expect(0)


@pytest.mark.parametrize(
    ("tool", "named"),
    [("argocd", "Argo CD"), ("flux", "Flux"), ("operator", "storefront-operator")],
)
def test_whoever_re_creates_an_object_is_named_and_stopped(live, kube, tool, named):
    kube.controller(live.left).ingress("shop/web")
    gitops = kube.gitops(tool)
    gitops.manage("Ingress", "shop/web")

    with held_pre_destroy(live, lambda: gitops.denied) as hook:
        kube.await_gone("Ingress", "shop/web")
        # Once the run has ended, the Ingress comes back with a new load balancer.
        made = set(live.left.doomed)

    result = hook.wait()
    assert named in notes(result)
    assert "storefront" in notes(result)
    assert live.surviving(made) == set()


def test_the_stop_covers_only_what_makes_aws_resources_and_ends_with_the_run(live, kube):
    kube.create(objects.service("shop/api"))
    gitops = kube.gitops()
    gitops.manage("Service", "shop/api")
    stopped = [
        objects.service("blog/api"),
        objects.ingress("blog/web"),
        objects.gateway("blog/edge"),
        objects.node_pool("default"),
    ]

    with held_pre_destroy(live, lambda: gitops.denied):
        assert [manifest["kind"] for manifest in stopped if kube.accepts(manifest)] == []
        assert kube.accepts(objects.service("blog/internal", type="ClusterIP"))
        assert kube.accepts(objects.claim("blog/data"))

    assert kube.ids("ValidatingAdmissionPolicy") == set()
    assert kube.ids("ValidatingAdmissionPolicyBinding") == set()
    eventually(lambda: kube.get("Service", "shop/api"), "the Service to come back")


def test_the_stop_of_a_killed_run_is_undone_by_its_printed_command(live, kube, run):
    kube.create(objects.service("shop/api"))
    gitops = kube.gitops()
    gitops.manage("Service", "shop/api")
    hold_up(live)

    hook = run.start(*live.command("pre-destroy"))
    hook.wait_for(UNDO)
    eventually(lambda: gitops.denied, "the tool to be stopped")
    hook.kill()
    run(*UNDO.split(), env={"KUBECONFIG": str(kube.admin_kubeconfig)}).expect(0)

    eventually(lambda: kube.get("Service", "shop/api"), "the Service to come back")


def test_the_stop_covers_a_change_of_type_and_lets_finalizers_go(live, kube):
    kube.create(objects.service("blog/internal", type="ClusterIP"))
    kube.create(objects.service("blog/slow", finalizers=["example.com/dns"]))
    kube.create(objects.service("shop/api"))
    gitops = kube.gitops()
    gitops.manage("Service", "shop/api")

    with held_pre_destroy(live, lambda: gitops.denied):
        with pytest.raises(ApiError, match=POLICY):
            kube.patch("Service", "blog/internal", {"spec": {"type": "LoadBalancer"}})
        assert kube.patch("Service", "blog/internal", {"spec": {"type": "NodePort"}})
        assert kube.patch("Service", "blog/slow", {"metadata": {"finalizers": None}})
        assert kube.get("Service", "blog/slow") is None


def test_a_tool_that_cannot_be_stopped_does_not_block_the_destroy(live, kube):
    verbs = ["get", "list", "delete"]
    kube.grant({"rules": [{"apiGroups": ["*"], "resources": ["*"], "verbs": verbs}]})
    kube.create(objects.service("shop/api"))
    gitops = kube.gitops()
    gitops.manage("Service", "shop/api")

    with held_pre_destroy(live, lambda: gitops.recreated >= 2, "--grace", "1s") as hook:
        hook.wait_for("cannot be stopped")

    assert "Argo CD" in notes(hook.wait())
