"""Nothing is deleted, in AWS or in Kubernetes, until two looks in a row agree."""

import pytest

from eks.stage import CLUSTER, ONE_LOOK, listed
from rig.kube import objects
from rig.leftovers import cluster_tag

HEALTH = "elasticloadbalancing:DescribeTargetHealth"


def serving_a_stranger(stage, tags):
    node = stage.aws.seed.instance(stage.subnet, tags=tags)
    return stage.left.cloud_provider_nlb("blog/feed", targets=[node]).load_balancer


def test_a_sweep_of_one_look_deletes_nothing(stage, aws):
    stage.left.cloud_provider_nlb()
    stage.left.karpenter_instance()
    stage.left.cni_eni()
    stage.left.backend_group()

    result = stage.sweep(timeout=ONE_LOOK).expect(3)

    assert listed(result, "delete").keys() == stage.left.doomed
    assert aws.helper_changes() == []


def test_a_pre_destroy_of_one_look_deletes_nothing(live, kube, aws):
    controller = kube.controller(live.left)
    controller.classic_service("blog/admin")
    controller.node_pool("default", nodes=1)
    aws.seed.node_group(CLUSTER, "by-hand", live.subnets)
    unmanaged = ["--managed-node-group", "[]", "--delete-unmanaged"]

    live.pre_destroy("--grace", "0s", *unmanaged, timeout=ONE_LOOK).expect(3)

    assert kube.changes() == []
    assert aws.helper_changes() == []


def test_two_stale_looks_with_a_true_one_between_them_delete_nothing(stage, aws):
    aws.seed.cni_eni(stage.subnet, aws.seed.instance(stage.subnet, tags=cluster_tag("prod-2")))
    # A look that misses the node by VPC asks again by ID, so these are looks 1 and 3.
    stale = aws.faults.stale("ec2:DescribeInstances", nth=[1, 2, 4, 5])

    stage.sweep().expect(0)

    assert stale.hits == 4
    assert aws.helper_changes() == []


@pytest.mark.parametrize("hiding", [HEALTH, "elasticloadbalancing:DescribeTargetGroups"])
def test_one_stale_listing_does_not_hide_a_successor_from_the_sweep(stage, aws, hiding):
    balancer = serving_a_stranger(stage, cluster_tag("prod-green"))
    stale = aws.faults.stale(hiding, nth=1)

    result = stage.sweep().expect(1)

    assert stale.hits == 1
    assert balancer in listed(result, "refused")
    assert aws.helper_changes() == []


def test_one_stale_listing_does_not_hide_a_shared_node_from_pre_destroy(live, kube, aws):
    kube.create(objects.service("blog/feed"))
    balancer = serving_a_stranger(live, cluster_tag(CLUSTER, "shared"))
    stale = aws.faults.stale(HEALTH, nth=1)

    result = live.pre_destroy("--grace", "0s").expect(1)

    assert stale.hits == 1
    assert balancer in listed(result, "refused")
    assert kube.changes() == []
    assert aws.helper_changes() == []


def test_one_stale_listing_does_not_release_a_held_object(live, kube, aws):
    kube.create(objects.service("blog/feed"))
    (kept,) = live.left.cloud_provider_nlb("blog/feed").target_groups
    stale = aws.faults.stale("elasticloadbalancing:DescribeTargetGroups", nth=[1, 3])

    live.pre_destroy("--grace", "0s", "--keep", kept).expect(0)

    assert stale.hits == 2
    assert kube.changes() == []
    assert aws.helper_changes() == []


def test_one_stale_listing_does_not_free_a_group_that_a_database_uses(stage, aws):
    group = stage.left.backend_group()
    aws.seed.eni(stage.subnet, "RDSNetworkInterface", attached=True, groups=[group])
    stale = aws.faults.stale("ec2:DescribeNetworkInterfaces", nth=1)

    stage.sweep().expect(3)

    assert stale.hits == 1
    assert aws.helper_changes() == [], "not even the reference to it is revoked"
