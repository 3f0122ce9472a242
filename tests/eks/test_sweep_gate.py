"""The sweep acts only while EKS says that no cluster of that name is in that VPC."""

import math

import pytest

from eks.stage import A_FEW_LOOKS, CLUSTER, ONE_LOOK, Stage
from rig.account import inventory
from rig.waiting import eventually


@pytest.mark.parametrize("status", ["ACTIVE", "CREATING", "UPDATING", "FAILED", "PENDING", "NEW"])
def test_a_living_cluster_is_refused(stage, aws, status):
    stage.start_cluster(status=status)
    stage.left.cni_eni()

    stage.sweep().expect(1)

    assert aws.helper_changes() == []


def test_the_refusal_names_the_cluster_and_the_way_out(stage):
    stage.start_cluster()

    result = stage.sweep(json=False).expect(1)

    for advice in (CLUSTER, "delete the cluster first", "`unmoor cleanup`"):
        assert advice in result.stdout


def test_waits_while_the_cluster_is_being_deleted(stage, aws, run):
    aws.delays.cluster_deletion = math.inf
    stage.start_cluster()
    stage.left.ingress()
    aws.eks.delete_cluster(name=CLUSTER)
    sweep = run.start(*stage.command("sweep"))
    eventually(lambda: len(aws.helper_calls("eks:DescribeCluster")) >= 3, "a few looks")
    assert aws.helper_changes() == []

    aws.settle()

    sweep.wait().expect(0)
    assert stage.surviving(stage.left.doomed) == set()


def test_a_deletion_that_never_ends_is_not_an_all_clear(stage, aws):
    stage.start_cluster(status="DELETING")
    stage.left.cni_eni()

    result = stage.sweep(timeout=ONE_LOOK).expect(3)

    assert result.json["status"] == "blocked"
    assert aws.helper_changes() == []


def test_a_living_namesake_in_another_vpc_neither_stops_the_sweep_nor_suffers(stage, aws, run):
    namesake = Stage(aws, run)
    namesake.start_cluster()
    namesake.left.everything()
    before = inventory(aws, namesake.vpc)
    stage.left.ingress()
    stage.left.karpenter_instance()

    stage.sweep().expect(0)

    assert stage.surviving(stage.left.doomed) == set()
    assert inventory(aws, namesake.vpc) == before


def test_stops_when_a_cluster_of_that_name_is_created_meanwhile(stage, aws):
    def create_successor(_):
        stage.start_cluster()
        successors.append(stage.left.ingress("shop/new"))

    successors = []
    stage.left.cloud_provider_nlb()
    aws.faults.after_change(create_successor, nth=1)

    stage.sweep().expect(1)

    assert stage.surviving(successors[0].ids) == successors[0].ids


@pytest.mark.parametrize(
    ("code", "status"),
    [("AccessDeniedException", 403), ("ServerException", 500), ("UnknownOperationException", 404)],
)
def test_a_failed_look_at_the_cluster_does_not_mean_that_it_is_gone(stage, aws, code, status):
    stage.start_cluster()
    stage.left.cni_eni()
    aws.faults.error(code, "eks:DescribeCluster", status=status)

    result = stage.sweep(timeout=A_FEW_LOOKS).expect(1)

    assert "DescribeCluster" in result.stderr
    assert aws.helper_changes() == []


def test_a_living_cluster_that_shows_no_vpc_is_not_taken_for_a_namesake(stage, aws):
    stage.start_cluster(resourcesVpcConfig={"vpcId": None})
    stage.left.cni_eni()

    stage.sweep().expect(1)

    assert aws.helper_changes() == []
