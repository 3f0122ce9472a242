"""What else holds a namespace: a dead metrics API, or a finalizer that is not cleanup's to take."""

import re

from rig.kube import objects
from rig.kube.objects import METRICS_API, discovery_failure

THEIRS = "example.com/dns"


def test_only_a_namespace_that_nothing_but_a_metrics_api_holds_is_finalized(live, kube):
    metrics = discovery_failure(METRICS_API, "external.metrics.k8s.io/v1beta1")
    held_by_more = {
        "with-content": {
            "NamespaceDeletionDiscoveryFailure": metrics,
            "NamespaceContentRemaining": "Some resources are remaining: pods. has 1 instances",
        },
        "with-another-api": {
            "NamespaceDeletionDiscoveryFailure": discovery_failure(METRICS_API, "example.com/v1")
        },
        "just-deleted": {},
    }
    for name, conditions in held_by_more.items():
        kube.stuck_namespace(name, **conditions)
    kube.stuck_namespace("monitoring", NamespaceDeletionDiscoveryFailure=metrics)

    live.start_cleanup("--grace", "0s").wait_for("released Namespace monitoring")
    kube.await_more_looks()

    assert "monitoring" not in kube.ids("Namespace")
    assert {request.path for request in kube.changes()} == {
        "/api/v1/namespaces/monitoring/finalize"
    }


def test_another_finalizer_stays_and_the_printed_command_removes_it(live, kube, run):
    stack = live.left.service("shop/api")
    kube.create_terminating(
        objects.service("shop/api", finalizers=["service.k8s.aws/resources", THEIRS])
    )

    cleanup = live.start_cleanup("--grace", "1s")
    cleanup.wait_for("released Service shop/api")
    cleanup.wait_for("kubectl patch")
    kube.await_more_looks()

    assert kube.finalizers("Service", "shop/api") == [THEIRS]
    assert not live.aws.exists(stack.load_balancer)
    assert THEIRS in cleanup.output
    (command,) = re.findall(r"kubectl patch [^`\n]*", cleanup.output)
    run("sh", "-ec", command, env={"KUBECONFIG": str(kube.admin_kubeconfig)}).expect(0)
    assert kube.get("Service", "shop/api") is None
