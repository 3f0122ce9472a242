"""The cluster goes and its network stays: by a target, by its count, or under a new name."""

from functools import partial

import pytest

from modules.support import side_by_side
from rig.marks import thorough
from rig.terraform import CURRENT, OLDEST, TOFU
from stacks.checks import (
    assert_all_gone,
    assert_only_the_cluster_gone,
    assert_stuck_on_the_node_security_group,
    released,
)
from stacks.stack import HELM, ON_THE_NODES, SHORT_TIMEOUTS

TOOLCHAINS = [CURRENT, thorough(TOFU), thorough(OLDEST)]


@pytest.mark.parametrize("toolchain", TOOLCHAINS, ids=str)
def test_a_destroy_that_targets_the_cluster(stack, toolchain):
    control = stack("plain", toolchain=toolchain, **SHORT_TIMEOUTS)
    wired = stack("prod", "cleanup", toolchain=toolchain)
    side_by_side(control.start, wired.start)

    failed, _ = side_by_side(
        partial(control.tf.destroy, "-target=module.eks", check=False),
        partial(wired.tf.destroy, "-target=module.eks"),
    )

    assert_stuck_on_the_node_security_group(control, failed)
    assert_only_the_cluster_gone(wired)


@pytest.mark.thorough
def test_a_destroy_that_targets_a_cluster_with_helm_releases(stack):
    wired = stack("prod", *HELM, "cleanup", without=[ON_THE_NODES])
    wired.start()

    finished = wired.tf.destroy("-target=module.eks")

    assert_only_the_cluster_gone(wired)
    assert released(finished) >= {"Ingress default/web", "EC2NodeClass general"}

    # The hook has gone with the cluster, and the network no longer needs it.
    wired.tf.destroy()
    assert_all_gone(wired)


@pytest.mark.parametrize("toolchain", TOOLCHAINS, ids=str)
def test_an_apply_that_removes_the_cluster(stack, toolchain):
    control = stack("plain", toolchain=toolchain, **SHORT_TIMEOUTS)
    wired = stack("prod", "cleanup_with_count", toolchain=toolchain)
    side_by_side(control.start, wired.start)

    failed, _ = side_by_side(
        partial(control.tf.apply, create=False, check=False), partial(wired.tf.apply, create=False)
    )

    assert_stuck_on_the_node_security_group(control, failed)
    assert_only_the_cluster_gone(wired)


@pytest.mark.thorough
def test_an_apply_that_renames_the_cluster_needs_the_command_that_plan_prints(aws, stack, run):
    control = stack("plain", "cleanup", **SHORT_TIMEOUTS)
    wired = stack("prod", "cleanup")
    side_by_side(control.start, wired.start)

    report = run("unmoor", "plan", "--json", "--", "-var=name=live", cwd=wired.tf.dir).json
    (danger,) = report["dangers"]
    (command,) = danger["commands"]
    assert danger["kind"] == "hook-skipped"
    assert command.startswith("unmoor cleanup ")

    beside = run.start("sh", "-c", command)
    failed, _ = side_by_side(
        partial(control.tf.apply, name="simple", check=False), partial(wired.tf.apply, name="live")
    )

    assert_stuck_on_the_node_security_group(control, failed)
    beside.wait().expect(0)
    assert_only_the_cluster_gone(wired)
    (group,) = aws.eks.list_nodegroups(clusterName="live")["nodegroups"]
    assert group.startswith("main-")
    assert aws.exists(wired.output("network")["node_security_group_id"])
