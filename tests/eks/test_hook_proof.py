"""As a hook, pre-destroy changes nothing until it has seen the cluster being taken apart."""

import json
import math
import time

import pytest

from eks.stage import CLUSTER, last_line
from rig.kube import Mode
from rig.waiting import eventually

QUIET_SECONDS = 45
SHORT_WAIT = {"UNMOOR_PATIENCE": "2s"}
# Terraform completes a name prefix with a time stamp and a counter.
APPS = "apps-20260101000000000000000001"


class Hook:
    """Runs on a cluster that serves an Ingress."""

    def __init__(self, live, kube):
        self.live, self.kube, self.aws = live, kube, live.aws
        self.aws.delays.node_group_deletion = math.inf
        self.controller = kube.controller(live.left)
        self.stack = self.controller.ingress("shop/web")

    def start(self, env=None, flags=(), **keys):
        request = {"format_version": 1, "hook": "eks-pre-destroy", "yes": True, "timeout": "5m"}
        request |= {"cluster_name": CLUSTER, "vpc_id": self.live.vpc} | keys
        command = "unmoor-eks", "pre-destroy", *flags, "--request", json.dumps(request)
        return self.live.run.start(*command, env=env)

    def node_group(self, name, **shown):
        self.aws.seed.node_group(CLUSTER, name, self.live.subnets, **shown)

    def going_node_group(self, name):
        self.node_group(name)
        self.aws.eks.delete_nodegroup(clusterName=CLUSTER, nodegroupName=name)

    def await_more_looks(self, count=2):
        def looks():
            return len(self.aws.helper_calls("eks:ListNodegroups"))

        wanted = looks() + count
        eventually(lambda: looks() >= wanted, f"{count} more looks at the node groups")

    def finish_deletions(self):
        """Once the hook has seen them under way."""
        self.await_more_looks()
        self.aws.settle()

    def assert_nothing_changed(self, process, *named):
        # Short of the 90 s for which it waits when a sign may still come.
        result = process.wait(timeout=80).expect(0)
        assert last_line(result).startswith("Nothing was changed")
        assert [word for word in named if word not in result.stdout] == []
        assert self.kube.changes() == self.aws.helper_changes() == []


@pytest.fixture
def hook(live, kube):
    return Hook(live, kube)


def test_without_a_node_group_of_terraforms_no_proof_can_come(hook):
    hook.assert_nothing_changed(hook.start(), "UNMOOR_FORCE=1")
    assert hook.start(flags=["--json"]).wait().expect(0).json["status"] == "handed-over"

    hook.going_node_group("by-hand")
    hook.assert_nothing_changed(hook.start(managed_node_groups=[], delete_unmanaged=True))


def test_a_cluster_from_which_nothing_goes_loses_nothing(hook):
    hook.node_group("main")

    hook.assert_nothing_changed(hook.start(SHORT_WAIT), "main")


def test_one_node_group_among_several_is_no_proof(hook):
    hook.node_group("main")
    hook.going_node_group("spot")

    process = hook.start(SHORT_WAIT)
    hook.finish_deletions()

    hook.assert_nothing_changed(process, "main")


def test_the_last_node_group_is_no_proof_while_a_fargate_profile_stays(hook, aws):
    aws.seed.fargate_profile(CLUSTER, "batch", hook.live.subnets)
    hook.going_node_group("main")

    process = hook.start(SHORT_WAIT)
    hook.finish_deletions()

    hook.assert_nothing_changed(process, "batch")


def test_a_replacement_that_is_created_first_is_no_proof(hook):
    hook.going_node_group("blue")
    hook.node_group("green", status="CREATING")

    hook.assert_nothing_changed(hook.start(), "green")


def test_a_replacement_that_is_created_afterwards_is_no_proof(hook):
    hook.going_node_group("blue")

    process = hook.start(SHORT_WAIT)
    hook.finish_deletions()
    hook.await_more_looks(4)
    hook.node_group("green")

    hook.assert_nothing_changed(process, "green")


@pytest.mark.thorough
def test_the_last_node_group_is_no_proof_while_coredns_stays(hook, aws):
    aws.eks.create_addon(clusterName=CLUSTER, addonName="coredns")
    hook.going_node_group("main")

    process = hook.start(SHORT_WAIT)
    hook.finish_deletions()

    hook.assert_nothing_changed(process, "CoreDNS")


@pytest.mark.thorough
def test_the_last_node_group_is_no_proof_while_auto_mode_can_serve(hook, aws):
    aws.eks.update_cluster_config(name=CLUSTER, computeConfig={"enabled": True})
    hook.going_node_group("main")

    process = hook.start(SHORT_WAIT)
    hook.finish_deletions()

    hook.assert_nothing_changed(process, "Auto Mode")


def test_node_groups_that_cannot_be_read_are_no_proof(hook, aws):
    hook.going_node_group("main")
    aws.faults.deny("eks:DescribeNodegroup")

    hook.assert_nothing_changed(hook.start(), "eks:DescribeNodegroup")


def test_once_terraforms_node_groups_have_stayed_gone_it_does_its_work(hook, kube, aws):
    hook.controller.mode = Mode.DEAD
    aws.eks.create_addon(clusterName=CLUSTER, addonName="coredns")
    hook.node_group("by-hand")
    hook.going_node_group(APPS)

    process = hook.start(
        SHORT_WAIT, managed_node_groups=["apps-"], delete_unmanaged=True, grace="1h"
    )
    hook.await_more_looks()
    aws.eks.delete_addon(clusterName=CLUSTER, addonName="coredns")
    aws.delays.node_group_deletion = 0
    gone_at = time.monotonic()
    aws.settle()
    eventually(lambda: kube.changes() or aws.helper_changes(), "the first change", timeout=120)

    assert time.monotonic() - gone_at >= QUIET_SECONDS
    process.wait().expect(0)
    assert aws.eks.list_nodegroups(clusterName=CLUSTER)["nodegroups"] == []
    assert hook.live.surviving(hook.stack.ids) == set()


def test_a_persons_word_takes_the_place_of_the_proof(hook, kube):
    hook.node_group("main")

    result = hook.start({"UNMOOR_FORCE": "1"}).wait().expect(0)

    assert last_line(result).startswith("Clear")
    assert kube.ids("Ingress") == set()
    assert hook.live.surviving(hook.stack.ids) == set()


def test_a_word_that_is_neither_on_nor_off_is_bad_input(hook, aws):
    assert "UNMOOR_FORCE" in hook.start({"UNMOOR_FORCE": "ture"}).wait().expect(2).stderr
    assert aws.calls == []
