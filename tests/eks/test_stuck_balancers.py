"""cleanup finishes the deletion of Ingresses, Services and Gateways for their controller."""

import pytest

from eks.stage import CLUSTER, PATIENCE
from rig.account import inventory
from rig.beyond import KEEP
from rig.kube import Mode, objects
from rig.kube.controller import CONTROLLER_DEPLOYMENT
from rig.kube.webhooks import configurations
from rig.leftovers import cluster_tag
from rig.waiting import eventually

GROUP_FINALIZER = "group.ingress.k8s.aws/storefront"


@pytest.fixture
def dead(live, kube):
    """A controller whose Helm release has gone. Whatever a test does, cleanup deletes no object."""
    yield kube.controller(live.left, Mode.DEAD)
    assert [request for request in kube.changes() if request.verb.startswith("delete")] == []


def test_each_kind_is_released_through_dead_webhooks_and_live_objects_stay(live, kube, run, dead):
    stuck = {
        ("Ingress", "shop/web"): dead.ingress("shop/web"),
        ("Service", "shop/api"): dead.service("shop/api"),
        ("Gateway", "shop/edge"): dead.gateway("shop/edge"),
    }
    serving = dead.ingress("blog/web").ids | dead.service("blog/api").ids
    kube.create(
        objects.controllers_binding("shop/web", *stuck["Ingress", "shop/web"].target_groups)
    )
    kube.break_controller_webhooks()
    webhooks = configurations(kube)
    terminating = [*stuck, ("TargetGroupBinding", "shop/k8s-web")]
    made = set().union(*(stack.ids for stack in stuck.values()))

    cleanup = run.start("unmoor", "cleanup", "--vpc-id", live.vpc, "--yes", "--timeout", PATIENCE)
    kube.await_more_looks(1)
    for kind, name in terminating:
        kube.delete(kind, name)
    for kind, name in terminating:
        cleanup.wait_for(f"released {kind} {name}")
        kube.await_gone(kind, name)
    eventually(lambda: not live.surviving(made), "their security groups to go")

    assert live.surviving(live.left.doomed) == serving | {live.left.backend_group()}
    assert [request for request in kube.changes() if request.name.startswith("blog/")] == []
    live.delete_cluster()
    cleanup.wait().expect(0)
    assert configurations(kube) == webhooks
    assert live.surviving(live.left.doomed) == set()


def test_the_finalizer_stays_until_the_load_balancer_has_gone(live, kube, aws, dead):
    stack = dead.ingress("shop/web")
    kube.delete("Ingress", "shop/web")
    outage = aws.faults.error("ResourceInUse", "elasticloadbalancing:DeleteLoadBalancer")

    live.start_cleanup()
    eventually(lambda: outage.hits, "an attempt to delete the load balancer")
    kube.await_more_looks()
    assert kube.changes() == []

    outage.remove()
    kube.await_gone("Ingress", "shop/web")
    assert live.surviving([stack.load_balancer, *stack.target_groups]) == set()


def test_without_yes_nothing_is_released(live, kube, aws, dead):
    dead.ingress("shop/web")
    kube.delete("Ingress", "shop/web")

    live.cleanup("--grace", "0s", yes=False).expect(0)

    assert kube.changes() == aws.helper_changes() == []


def test_a_ready_controller_has_its_grace_until_its_replicas_go(live, kube, aws):
    kube.deployment(CONTROLLER_DEPLOYMENT, ready=2, desired=2)
    stack = kube.controller(live.left, Mode.DENIED).ingress("shop/web")
    kube.delete("Ingress", "shop/web")

    live.start_cleanup("--grace", "1h")
    kube.await_more_looks(4)
    assert kube.changes() == aws.helper_changes() == []

    unready = {"status": {"readyReplicas": 0, "availableReplicas": 0}}
    kube.patch("Deployment", CONTROLLER_DEPLOYMENT, unready, subresource="status")
    kube.await_gone("Ingress", "shop/web")
    assert not aws.exists(stack.load_balancer)


def test_a_ready_controller_that_is_denied_is_relieved_after_the_grace(live, kube, aws):
    kube.deployment(CONTROLLER_DEPLOYMENT, ready=2, desired=2)
    stack = kube.controller(live.left, Mode.DENIED).ingress("shop/web")
    kube.delete("Ingress", "shop/web")

    live.start_cleanup("--grace", "3s").wait_for("released Ingress shop/web")

    assert aws.helper_changes()[0].time - aws.helper_calls()[0].time >= 3
    assert not aws.exists(stack.load_balancer)


def test_an_ingress_groups_load_balancer_goes_only_with_its_last_member(live, kube, aws, dead):
    stack = live.left.ingress("storefront")
    kube.create(objects.ingress("blog/web", finalizers=[GROUP_FINALIZER]))
    kube.create_terminating(objects.ingress("shop/web", finalizers=[GROUP_FINALIZER]))

    live.start_cleanup()
    kube.await_gone("Ingress", "shop/web")
    kube.await_more_looks()
    assert aws.helper_changes() == []

    kube.delete("Ingress", "blog/web")
    kube.await_gone("Ingress", "blog/web")
    assert not aws.exists(stack.load_balancer)


def test_what_is_kept_shared_or_still_bound_stays_and_its_object_goes(live, kube, aws, dead):
    dead.ingress("shop/tagged", tags=KEEP)
    dead.ingress("shop/listed")
    dead.ingress("shop/shared", tags=cluster_tag(CLUSTER, "shared"))
    (bound,) = dead.ingress("shop/bound").target_groups
    finalizers = [objects.BINDING_FINALIZER]
    kube.create(objects.target_group_binding("blog/users", bound, finalizers=finalizers))
    terraforms = aws.seed.target_group("terraform", live.vpc)
    kube.create_terminating(
        objects.target_group_binding("shop/terraforms", terraforms, finalizers=finalizers)
    )
    ingresses = kube.ids("Ingress")
    for name in ingresses:
        kube.delete("Ingress", name)
    before = inventory(aws)

    live.start_cleanup("--keep", "shop/listed")
    kube.await_gone("Ingress", *ingresses)
    kube.await_gone("TargetGroupBinding", "shop/terraforms")
    kube.await_more_looks()

    assert inventory(aws) == before
    assert kube.finalizers("TargetGroupBinding", "blog/users") == finalizers


def test_a_refused_load_balancer_keeps_its_finalizer_until_it_is_cured(live, kube, aws, dead):
    protected = dead.ingress("shop/protected", protected=True)
    dead.ingress("shop/web")
    for name in kube.ids("Ingress"):
        kube.delete("Ingress", name)

    cleanup = live.start_cleanup()
    cleanup.wait_for("deletion protection")
    kube.await_gone("Ingress", "shop/web")
    kube.await_more_looks()

    assert protected.name in cleanup.output
    assert "--disable-deletion-protection" in cleanup.output
    assert kube.finalizers("Ingress", "shop/protected") == ["ingress.k8s.aws/resources"]
    assert live.surviving(protected.ids) == protected.ids

    cleanup.kill()
    live.start_cleanup(env={"UNMOOR_DISABLE_DELETION_PROTECTION": "1"})
    kube.await_gone("Ingress", "shop/protected")
    assert not aws.exists(protected.load_balancer)


def test_someone_elses_webhook_is_named_and_not_set_aside(live, kube, dead):
    dead.ingress("shop/web")
    kube.delete("Ingress", "shop/web")
    webhook = kube.fail_closed_webhook()

    live.start_cleanup().wait_for(webhook)
    kube.await_more_looks()

    assert kube.ids("Ingress") == {"shop/web"}
    assert {request.resource for request in kube.changes()} == {"ingresses"}
