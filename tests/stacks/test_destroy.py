"""A full destroy. Each stack runs beside a control, which fails for want of what it has.

Both get a forecast first, which must agree with the outcome.
"""

from functools import partial

import pytest

from modules.support import destroyed_before, diagnostics, side_by_side
from rig.beyond import Zone
from rig.marks import thorough
from rig.terraform import CURRENT, OLDEST, TOFU
from stacks.checks import (
    assert_all_gone,
    assert_stuck_on_the_node_security_group,
    failed_on,
    released,
    said_by,
)
from stacks.gates import CLEANUP, PRE_DESTROY, node_groups_wait_for
from stacks.load_balancer_controller import CERTIFICATE, SECURITY_GROUPS
from stacks.stack import BALANCED, HELM, ON_THE_NODES, SHORT_TIMEOUTS


# test_demo.py has the stack with no depends_on at all.
@pytest.mark.parametrize(
    ("without", "toolchain"),
    [
        pytest.param([], CURRENT, id="ready-but-denied"),
        pytest.param([ON_THE_NODES], CURRENT, id="dead-webhooks"),
        thorough([ON_THE_NODES], TOFU, id="opentofu"),
        thorough([ON_THE_NODES], OLDEST, id="terraform-1.5.7"),
    ],
)
def test_helm_releases_with_depends_on_and_a_dead_metrics_server(stack, without, toolchain):
    control = stack("plain", *HELM, without=without, toolchain=toolchain, **SHORT_TIMEOUTS)
    wired = stack("prod", *HELM, "cleanup", without=without, toolchain=toolchain)
    side_by_side(control.start, wired.start)
    control.cluster.add_dead_metrics_server()
    wired.cluster.add_dead_metrics_server()
    assert control.forecast() == {"add-cleanup"}
    assert wired.forecast() == set()

    failed, finished = side_by_side(control.destroy_past_the_service, wired.tf.destroy)

    held = BALANCED | {"Namespace shop", "EC2NodeClass general"}
    assert failed_on(failed, "default/web", "still exists"), failed
    assert control.cluster.terminating() >= held - {"Service default/api"}
    assert control.has_cluster()
    assert control.leftovers() == control.made_by_kubernetes()

    assert_all_gone(wired)
    assert released(finished) >= held
    assert wired.cluster.terminating() == set()
    assert wired.cluster.kube.ids("Ingress") == {"default/by-hand"}
    assert wired.cluster.kube.ids("NodePool") == {"by-hand"}


def test_objects_made_by_hand_with_a_certificate_a_zone_and_a_security_group(aws, stack):
    control = stack("plain", "site", **SHORT_TIMEOUTS)
    wired = stack("prod", "site", "cleanup_with_site")
    side_by_side(control.start, wired.start)
    for each in (control, wired):
        site = each.output("site")
        annotations = {CERTIFICATE: site["certificate"], SECURITY_GROUPS: site["security_group"]}
        host = each.cluster.add_ingress("default/site", annotations)
        zone = Zone(aws, site["zone"])
        zone.alias(f"www.{each.name}.test", host)
        zone.ownership(f"a-www.{each.name}.test")
    group = control.output("site")["security_group"]
    assert control.forecast() == {"add-cleanup", "add-to-network", "add-dns-records"}
    assert wired.forecast() == wired.forecast(from_show=True) == set()

    def free_the_certificate():
        site = control.cluster.load_balancer_controller.balancers["Ingress default/site"]
        for listener in aws.elbv2.describe_listeners(LoadBalancerArn=site.load_balancer)[
            "Listeners"
        ]:
            aws.elbv2.delete_listener(ListenerArn=listener["ListenerArn"])

    failed, finished = side_by_side(
        partial(control.destroy_past, "aws_acm_certificate.site", free_the_certificate),
        wired.tf.destroy,
    )

    assert_stuck_on_the_node_security_group(control, failed)
    assert failed_on(failed, "HostedZoneNotEmpty")
    assert failed_on(failed, "DependencyViolation", group)

    assert_all_gone(wired)
    zones = aws.client("route53").list_hosted_zones()["HostedZones"]
    assert [zone["Name"] for zone in zones] == ["plain.test."]
    assert aws.client("acm").list_certificates()["CertificateSummaryList"] == []
    assert wired.cluster.kube.changes() == [], "no object was being deleted"
    assert destroyed_before(finished, "module.cleanup.terraform_data.cleanup", "module.vpc")
    assert diagnostics(finished, "Warning") == []


def test_a_node_group_made_outside_terraform_is_named_and_needs_pre_destroy(aws, stack):
    control = stack("plain", "cleanup")
    wired = stack("prod", "cleanup", "pre_destroy_with_node_groups")
    side_by_side(control.start, wired.start)
    for each in (control, wired):
        aws.seed.node_group(each.name, "by-eksctl", each.network.private_subnets)
    assert control.forecast() == {"delete-unmanaged"}
    assert wired.forecast() == set()

    # The hook's patience is ten minutes, so the control must stop for what it has seen.
    with node_groups_wait_for(CLEANUP, control), node_groups_wait_for(PRE_DESTROY, wired):
        failed, finished = side_by_side(
            partial(control.tf.destroy, check=False, timeout=400), wired.tf.destroy
        )

    assert failed_on(failed, "ResourceInUseException", "Cluster has nodegroups attached"), failed
    assert "by-eksctl" in said_by(failed, "cleanup")
    assert "Stopped waiting" in said_by(failed, "cleanup")
    assert aws.eks.list_nodegroups(clusterName=control.name)["nodegroups"] == ["by-eksctl"]
    assert control.leftovers() >= control.cluster.made_in_aws()

    assert_all_gone(wired)
    assert "by-eksctl" in said_by(finished, "pre_destroy")


def test_a_group_that_depends_on_the_cluster_shows_terraforms_error_and_needs_pre_destroy(stack):
    control = stack("plain", "cluster_bound_group", "cleanup", **SHORT_TIMEOUTS)
    wired = stack("prod", "cluster_bound_group", "cleanup", "pre_destroy")
    side_by_side(control.start, wired.start)
    for each in (control, wired):
        each.cluster.add_ingress(
            "default/site", {SECURITY_GROUPS: each.output("alb_security_group")}
        )
    group = control.output("alb_security_group")
    assert control.forecast() == control.forecast(from_show=True) == {"add-pre-destroy"}
    assert wired.forecast() == set()

    with node_groups_wait_for(CLEANUP, control), node_groups_wait_for(PRE_DESTROY, wired):
        failed, _ = side_by_side(
            partial(control.tf.destroy, check=False, env={"UNMOOR_PATIENCE": "30s"}),
            wired.tf.destroy,
        )

    assert failed_on(failed, "DependencyViolation", group), failed
    assert failed_on(failed, "exit status 3")
    last_line = said_by(failed, "cleanup").splitlines()[-1]
    assert last_line.startswith("Stopped waiting")
    assert "count = 0" not in last_line, "it saw the node group go"
    assert control.has_cluster()
    assert control.leftovers() >= control.cluster.made_in_aws()

    assert_all_gone(wired)
    assert wired.cluster.kube.ids("ValidatingAdmissionPolicy") == set()
