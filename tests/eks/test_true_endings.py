"""A dead cluster is cleaned up whatever lingers, and the last line tells what still does."""

import re
import shlex

import pytest

from eks.stage import CLUSTER, last_line
from orphans.clusters import alive
from rig.aws.calls import denial
from rig.hooks import cleanup_hook
from rig.leftovers import cluster_tag
from rig.waiting import eventually


def sweep(stage, caller):
    if caller == "hook":
        return stage.run(*cleanup_hook(stage.vpc, cluster_names=[CLUSTER], timeout="20s"))
    return stage.sweep(json=False, timeout="20s")


def test_a_node_that_outlasts_its_cluster_does_not_cancel_the_cleanup(stage, aws, run):
    stage.start_cluster()
    stage.left.ingress()
    stage.left.karpenter_instance()
    node = aws.seed.instance(stage.subnet, tags=cluster_tag(CLUSTER))

    cleanup = run.start(*cleanup_hook(stage.vpc))
    stage.await_more_looks(2)
    stage.delete_cluster()
    aws.faults.before(lambda _: aws.seed.shut_down(node), "ec2:DescribeSecurityGroups", nth=4)
    cleanup.wait().expect(0)

    assert stage.surviving(stage.left.doomed) == set()


@pytest.mark.parametrize(("caller", "code"), [("person", 3), ("hook", 0)])
def test_it_is_not_clear_while_the_dead_clusters_node_runs(stage, aws, caller, code):
    tags = cluster_tag(CLUSTER) | {"aws:eks:cluster-name": CLUSTER}
    node = aws.seed.instance(stage.subnet, tags=tags)
    stage.left.cluster_group()

    result = sweep(stage, caller)

    assert last_line(result).startswith("Not clear"), result
    result.expect(code)
    assert node in result.stdout
    assert aws.exists(node)


@pytest.mark.parametrize(("caller", "code"), [("person", 3), ("hook", 0)])
def test_it_is_not_clear_while_a_load_balancer_stays_for_a_stray_tag(stage, caller, code):
    stray = stage.left.cloud_provider_nlb("shop/api", tags=cluster_tag("staging"))
    stage.left.cloud_provider_nlb("blog/control")

    result = sweep(stage, caller)

    assert last_line(result).startswith("Not clear"), result
    result.expect(code)
    assert stray.name in result.stdout
    assert stage.surviving(stage.left.doomed) == stray.ids


def test_what_is_kept_or_a_strangers_leaves_it_clear(stage, aws):
    kept = stage.left.cloud_provider_nlb("shop/api", tags={"unmoor/keep": ""})
    stage.left.cloud_provider_nlb("blog/control")
    aws.seed.instance(stage.subnet, tags=cluster_tag(CLUSTER, "shared"))
    aws.seed.load_balancer("terraform", stage.subnets)
    endpoint = aws.seed.endpoint(stage.vpc, stage.subnets)

    result = sweep(stage, "person").expect(0)

    assert last_line(result).startswith("Clear"), result
    assert endpoint not in last_line(result)
    assert stage.surviving(stage.left.doomed) == kept.ids


def test_the_last_line_has_the_command_for_guarddutys_endpoint(stage, aws, run):
    managed = {"GuardDutyManaged": "true"}
    name = f"GuardDutyManagedSecurityGroup-{stage.vpc}"
    group = aws.seed.security_group(stage.vpc, name, tags=managed)
    endpoint = aws.seed.endpoint(stage.vpc, stage.subnets, "guardduty-data", [group], managed)
    stage.left.cloud_provider_nlb()

    result = sweep(stage, "hook").expect(0)

    assert stage.surviving(stage.left.doomed | {endpoint}) == {endpoint}
    pattern = r"aws ec2 delete-vpc-endpoints(?: --[\w-]+ [\w-]+)+"
    command = re.search(pattern, last_line(result))
    assert command, result
    run(*shlex.split(command[0])).expect(0)
    eventually(lambda: not aws.exists(endpoint), "the endpoint to go", timeout=5)


def test_the_last_line_has_the_command_for_an_accelerators_interfaces(stage, aws):
    service = {"requester_managed": True, "attached": True}
    eni = aws.seed.eni(stage.subnet, type="global_accelerator_managed", **service)
    stage.left.cloud_provider_nlb()

    result = sweep(stage, "hook").expect(0)

    assert stage.surviving(stage.left.doomed | {eni}) == {eni}
    assert re.search("aws globalaccelerator |unmoor why ", last_line(result)), result


def test_a_cluster_elsewhere_that_may_not_be_described_does_not_stop_the_cleanup(stage, aws, run):
    def deny_the_stranger(call):
        if call.params["name"] == stranger.cluster:
            raise denial(call)

    stranger = alive(aws, "another-teams")
    stage.left.cloud_provider_nlb()
    stage.left.cluster_group()
    aws.faults.before(deny_the_stranger, "eks:DescribeCluster")

    run(*cleanup_hook(stage.vpc, timeout="20s")).expect(0)

    assert stage.surviving(stage.left.doomed | stranger.doomed) == stranger.doomed


def test_a_cluster_in_this_vpc_that_may_not_be_described_loses_nothing(stage, aws, run):
    stage.start_cluster()
    stage.left.cloud_provider_nlb()
    stage.left.karpenter_instance()
    aws.faults.deny("eks:DescribeCluster")

    run(*cleanup_hook(stage.vpc, timeout="20s")).expect(1)

    assert aws.helper_changes() == []
