"""A dead Load Balancer Controller's webhooks reject the very patch that removes its finalizers."""

import queue
import re

from eks.stage import notes
from rig.kube import Mode, objects, webhooks
from rig.kube.webhooks import CONFIGURATION, INGRESSES, VALIDATING, configurations
from rig.waiting import eventually

STRIP = ["--grace", "0s", "--strip-finalizers"]
RECORD = "unmoor/set-aside"


def policies(kube):
    hooks = (hook for hooks, _ in configurations(kube).values() for hook in hooks)
    return {hook["name"]: hook["failurePolicy"] for hook in hooks}


def abandoned_ingress(live, kube):
    stack = kube.controller(live.left, Mode.DEAD).ingress("shop/web")
    kube.create(objects.controllers_binding("shop/web", stack.target_groups[0]))


def test_ingresses_and_bindings_are_freed_and_the_webhooks_restored(live, kube, aws):
    abandoned_ingress(live, kube)
    standing = aws.seed.target_group("terraform", live.vpc)
    elsewhere = aws.seed.target_group("peered", aws.seed.vpc("10.1.0.0/16"))
    gone = aws.seed.target_group("gone", live.vpc)
    aws.elbv2.delete_target_group(TargetGroupArn=gone)
    users = {"shop/standing": standing, "shop/elsewhere": elsewhere, "shop/gone": gone}
    for name, group in users.items():
        finalizers = [objects.BINDING_FINALIZER]
        kube.create(objects.target_group_binding(name, group, finalizers=finalizers))
    kube.break_controller_webhooks()
    before = configurations(kube)

    live.pre_destroy(*STRIP).expect(0)

    assert kube.ids("Ingress") == set()
    assert kube.ids("TargetGroupBinding") == users.keys(), "only the controller's own is deleted"
    guarded = {
        name for name in users if kube.get("TargetGroupBinding", name)["metadata"].get("finalizers")
    }
    assert guarded == {"shop/standing", "shop/elsewhere"}
    assert configurations(kube) == before


def test_without_the_flag_no_webhook_or_binding_is_touched(live, kube):
    abandoned_ingress(live, kube)
    kube.break_controller_webhooks()

    live.pre_destroy("--grace", "0s").expect(0)

    assert [(each.verb, each.name) for each in kube.changes()] == [("delete", "shop/web")]


def test_a_webhook_that_answers_no_is_not_set_aside(live, kube, tmp_path):
    kube.controller(live.left, Mode.DEAD).ingress("shop/web")
    with webhooks.answering(lambda _: False, tmp_path) as client:
        hook = webhooks.webhook("vingress.elbv2.k8s.aws", INGRESSES, client=client)
        kube.create(objects.manifest(VALIDATING, CONFIGURATION, webhooks=[hook]))
        eventually(lambda: not kube.accepts(objects.ingress("shop/probe")), "the webhook")

        result = live.pre_destroy(*STRIP).expect(0)

    assert hook["name"] in notes(result)
    assert {request.resource for request in kube.changes()} == {"ingresses"}


def kill_while_set_aside(live, kube, tmp_path):
    """A bystander's webhook sees each patch of the Ingress. Returns what the run had printed."""
    started = queue.Queue()

    def kill_once_set_aside(_):
        if RECORD not in configurations(kube)[VALIDATING, CONFIGURATION][1]:
            return True
        running = started.get(timeout=30)
        started.put(running)
        running.kill()
        return False

    with webhooks.answering(kill_once_set_aside, tmp_path) as client:
        hook = webhooks.webhook("watch.example.com", INGRESSES, ["UPDATE"], client=client)
        kube.create(objects.manifest(VALIDATING, "bystander", webhooks=[hook]))
        process = live.run.start(*live.command("pre-destroy", *STRIP))
        started.put(process)
        result = process.wait()
    kube.delete(VALIDATING, "bystander")
    assert result.code < 0, result
    return result.output


def test_a_killed_run_is_undone_by_its_printed_command_or_by_the_next_run(live, kube, tmp_path):
    abandoned_ingress(live, kube)
    kube.break_controller_webhooks()
    before, closed = configurations(kube), policies(kube)

    printed = kill_while_set_aside(live, kube, tmp_path)

    opened = {name for name, policy in policies(kube).items() if policy != closed[name]}
    assert "vingress.elbv2.k8s.aws" in opened
    assert all(name.endswith(".elbv2.k8s.aws") for name in opened)
    undo = "\n".join(re.findall(r"kubectl .*", printed))
    live.run("sh", "-ec", undo, env={"KUBECONFIG": str(kube.admin_kubeconfig)}).expect(0)
    assert policies(kube) == closed

    eventually(lambda: not kube.accepts(objects.ingress("shop/probe")), "the webhook")
    kill_while_set_aside(live, kube, tmp_path)
    live.pre_destroy(*STRIP).expect(0)

    assert kube.ids("Ingress") == kube.ids("TargetGroupBinding") == set()
    assert configurations(kube) == before


def test_a_conflict_is_not_taken_for_a_webhooks_rejection(live, kube, aws):
    kube.create(objects.ingress_class("alb"))
    ingress = objects.ingress("ci/github-webhook")
    kube.create(ingress)

    def replace(_):
        """Kubernetes has been read by now, so the deletion names a UID that is gone."""
        kube.delete("Ingress", "ci/github-webhook")
        kube.create(ingress)

    aws.faults.before(replace, "ec2:DescribeSecurityGroups", nth=2)

    result = live.pre_destroy().expect(0)

    assert 409 in {request.code for request in kube.changes()}
    assert "cannot be deleted" not in notes(result)
    assert kube.ids("Ingress") == set()
