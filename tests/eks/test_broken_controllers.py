"""pre-destroy with a controller that is dead or denied."""

from eks.killing import run_until_killed
from eks.stage import listed
from rig.account import inventory
from rig.kube import Mode, objects
from rig.kube.controller import CONTROLLER_DEPLOYMENT, IRSA_ERROR
from rig.waiting import eventually


def test_a_dead_controller_is_shown_and_aws_is_cleaned_directly(live, kube, aws):
    before = inventory(aws, live.vpc)
    kube.deployment(CONTROLLER_DEPLOYMENT, ready=0, desired=2)
    controller = kube.controller(live.left, Mode.DEAD)
    controller.ingress("shop/web")
    controller.classic_service("blog/admin")
    controller.node_pool("default")

    result = live.pre_destroy("--grace", "1s", json=False).expect(0)

    assert inventory(aws, live.vpc) == before
    (note,) = (line for line in result.output.splitlines() if "shop/web is stuck" in line)
    for shown in ("ingress.k8s.aws/resources", "aws-load-balancer-controller", "0/2"):
        assert shown in note
    assert kube.ids("Ingress") == {"shop/web"}, "finalizers are stripped only by flag"
    assert {request.verb for request in kube.changes()} == {"delete"}


def test_a_denied_controller_is_shown_with_its_last_warning(live, kube):
    kube.deployment(CONTROLLER_DEPLOYMENT, ready=2, desired=2)
    stack = kube.controller(live.left, Mode.DENIED).ingress("shop/web")
    ingress = kube.get("Ingress", "shop/web")
    kube.create(objects.event(ingress, "FailedBuildModel", "an older warning", age=600))
    kube.create(objects.event(ingress, "Reconciled", "not a warning", type="Normal", age=-600))
    other = kube.create(objects.service("shop/web", type="ClusterIP"))
    kube.create(objects.event(other, "Failed", "another object's warning", age=-600))
    kube.delete("Ingress", "shop/web")
    eventually(lambda: IRSA_ERROR in str(kube.list("Event")), "the controller's warning")

    result = live.pre_destroy("--grace", "1s", json=False).expect(0)

    assert IRSA_ERROR in result.output
    for distraction in ("an older warning", "not a warning", "another object's warning"):
        assert distraction not in result.output
    assert live.surviving(stack.ids) == set()


def test_nothing_is_forced_during_the_grace_period(live, kube, aws, run):
    kube.controller(live.left, Mode.DEAD).ingress("shop/web")

    hook = run.start(*live.command("pre-destroy", "--grace", "90s", "--strip-finalizers"))
    live.await_looks(4)
    hook.kill()

    assert aws.helper_changes() == []
    assert [request.verb for request in kube.changes()] == ["delete"]


def test_finalizers_are_stripped_only_after_aws_is_clean(live, kube, aws):
    stack = kube.controller(live.left, Mode.DEAD).ingress("shop/web")
    present_at_each_change = []
    aws.faults.before(lambda _: present_at_each_change.append(kube.ids("Ingress")), "*:Delete*")

    live.pre_destroy("--grace", "0s", "--strip-finalizers").expect(0)

    assert present_at_each_change
    assert all(present_at_each_change)
    assert kube.ids("Ingress") == set()
    assert live.surviving(stack.ids) == set()


def test_other_peoples_finalizers_are_not_stripped(live, kube):
    finalizers = ["service.k8s.aws/resources", "example.com/dns"]
    kube.create(objects.service("shop/api", finalizers=finalizers))
    live.left.service("shop/api")

    live.pre_destroy("--grace", "0s", "--strip-finalizers").expect(0)

    assert kube.get("Service", "shop/api")["metadata"]["finalizers"] == ["example.com/dns"]


def test_a_webhook_that_rejects_the_stripping_is_named(live, kube):
    stack = kube.controller(live.left, Mode.DEAD).ingress("shop/web")
    webhook = kube.fail_closed_webhook()

    result = live.pre_destroy("--grace", "0s", "--strip-finalizers").expect(0)

    assert webhook in result.stdout
    assert live.surviving(stack.ids) == set()


def test_leftovers_without_an_object_are_cleaned_too(live):
    orphan = live.left.ingress("shop/deleted-long-ago")

    result = live.pre_destroy("--grace", "1s").expect(0)

    assert orphan.ids <= listed(result, "deleted").keys()


def test_a_killed_run_is_finished_by_the_next(live, kube, aws, run):
    before = inventory(aws, live.vpc)
    controller = kube.controller(live.left, Mode.DEAD)
    controller.ingress("shop/web")
    controller.node_pool("default", nodes=1)
    command = live.command("pre-destroy", "--grace", "0s", "--strip-finalizers")

    kills = 0
    while run_until_killed(aws, run, command, nth=1):
        kills += 1

    assert kills >= 2, "one kill can cover several deletions, which run side by side"
    assert inventory(aws, live.vpc) == before
    assert kube.ids("Ingress") == kube.ids("NodePool") == set()
