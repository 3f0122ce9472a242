"""cleanup stops waiting for a cluster that is not going, so that Terraform's own error shows."""

import math
import re

import pytest

from eks.stage import CLUSTER, last_line

STOPPED = "Stopped waiting"
SHORT = ["--patience", "2s"]
# Long enough for the short patience to run out several times.
DEADLINE = "7s"
GUESSES = ("count = 0", "-target")


@pytest.fixture
def stage(stage, aws):
    """A live cluster, whose deletions end only when the test lets them."""
    aws.delays.cluster_deletion = aws.delays.node_group_deletion = math.inf
    stage.start_cluster()
    return stage


def going_node_group(stage, name="main"):
    stage.aws.seed.node_group(CLUSTER, name, stage.subnets)
    stage.aws.eks.delete_nodegroup(clusterName=CLUSTER, nodegroupName=name)


def start_with_a_going_node_group(stage, *flags, **options):
    """Returns once the run has seen the node group go."""
    going_node_group(stage)
    cleanup = stage.start_cleanup(*flags, json=False, **options)
    stage.await_more_looks()
    stage.aws.settle()
    return cleanup


def database(stage, open_to_the_cluster):
    seed = stage.aws.seed
    group = seed.security_group(stage.vpc, "database", "Managed by Terraform")
    if open_to_the_cluster:
        cluster = stage.aws.eks.describe_cluster(name=CLUSTER)["cluster"]
        seed.allow(group, cluster["resourcesVpcConfig"]["clusterSecurityGroupId"])
    traits = {"requester": "amazon-rds", "requester_managed": True, "attached": True}
    seed.eni(stage.subnet, "RDSNetworkInterface", groups=[group], **traits)


def test_with_no_sign_at_all_it_stops_and_names_the_likely_causes(stage, aws):
    stage.left.ingress()
    database(stage, open_to_the_cluster=False)

    result = stage.cleanup(*SHORT, json=False).expect(3)

    assert last_line(result).startswith(STOPPED)
    assert [word for word in (CLUSTER, *GUESSES) if word not in result.stdout] == []
    assert aws.helper_changes() == []


def test_the_variable_replaces_the_stored_patience(stage):
    result = stage.cleanup("--patience", "1h", env={"UNMOOR_PATIENCE": "1s"}, timeout="1h")

    assert result.expect(3).json["status"] == "blocked"


def test_a_patience_that_is_no_duration_is_bad_input(stage, aws):
    assert "UNMOOR_PATIENCE" in stage.cleanup(env={"UNMOOR_PATIENCE": "soon"}).expect(2).stderr
    assert aws.calls == []


def test_after_a_sign_it_stops_without_guessing(stage):
    result = start_with_a_going_node_group(stage, *SHORT).wait().expect(3)

    assert last_line(result).startswith(STOPPED)
    assert [guess for guess in GUESSES if guess in result.output] == []


@pytest.mark.parametrize(
    "sign",
    [
        lambda stage: stage.aws.eks.delete_cluster(name=CLUSTER),
        going_node_group,
        lambda stage: database(stage, open_to_the_cluster=True),
    ],
    ids=["the cluster is being deleted", "a node group is", "a database must go first"],
)
def test_while_a_sign_lasts_only_the_deadline_ends_the_wait(stage, sign):
    sign(stage)

    result = stage.cleanup(*SHORT, json=False, timeout=DEADLINE).expect(3)

    assert STOPPED not in result.output


def test_deletion_protection_is_named_with_its_cure(stage, aws):
    aws.eks.update_cluster_config(name=CLUSTER, deletionProtection=True)

    cleanup = stage.start_cleanup(json=False)
    cleanup.wait_for("deletion protection")
    assert cleanup.running
    result = stage.cleanup(*SHORT, json=False).expect(3)

    assert last_line(result).startswith(STOPPED)
    assert "--no-deletion-protection" in result.stdout


def test_a_node_group_that_failed_to_delete_is_named(stage, aws):
    aws.seed.node_group(CLUSTER, "wedged", stage.subnets, status="DELETE_FAILED")

    result = stage.cleanup(*SHORT, json=False).expect(3)

    assert last_line(result).startswith(STOPPED)
    assert "wedged" in result.stdout


def test_what_outlasts_the_others_is_named_and_its_cure_lets_the_run_finish(stage, aws, run):
    aws.seed.node_group(CLUSTER, "by-hand", stage.subnets)
    aws.seed.fargate_profile(CLUSTER, "batch", stage.subnets)
    stage.left.ingress()

    cleanup = start_with_a_going_node_group(stage)
    cleanup.wait_for("aws eks delete-nodegroup")
    cleanup.wait_for("aws eks delete-fargate-profile")

    assert aws.helper_changes() == []
    for cure in set(re.findall(r"aws eks delete-[^`\n]*", cleanup.output)):
        run("sh", "-ec", cure).expect(0)
    aws.settle()
    stage.delete_cluster()
    cleanup.wait().expect(0)
    assert stage.surviving(stage.left.doomed) == set()


@pytest.mark.thorough
def test_a_cluster_that_cannot_go_ends_the_wait_long_before_the_patience(stage, aws):
    aws.seed.node_group(CLUSTER, "by-hand", stage.subnets)

    result = start_with_a_going_node_group(stage, timeout="1h").wait(timeout=180).expect(3)

    assert last_line(result).startswith(STOPPED)
    assert "by-hand" in result.stdout
