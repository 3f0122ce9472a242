"""Node groups and Fargate profiles that Terraform does not know block DeleteCluster."""

import json

import pytest

from eks.stage import CLUSTER, PATIENCE, listed


@pytest.fixture
def pre_destroy(live, aws, run):
    for name in ("main", "by-hand"):
        aws.seed.node_group(CLUSTER, name, live.subnets)
    for name in ("apps", "batch", "jobs"):
        aws.seed.fargate_profile(CLUSTER, name, live.subnets)

    def with_request(**keys):
        request = {"cluster_name": CLUSTER, "vpc_id": live.vpc, "timeout": PATIENCE} | keys
        return run("unmoor-eks", "pre-destroy", "--yes", "--json", "--request", json.dumps(request))

    return with_request


def remaining(aws):
    return {
        *aws.eks.list_nodegroups(clusterName=CLUSTER)["nodegroups"],
        *aws.eks.list_fargate_profiles(clusterName=CLUSTER)["fargateProfileNames"],
    }


def test_they_are_named_and_left_without_the_flag(pre_destroy, aws):
    result = pre_destroy(managed_node_groups=["main"], managed_fargate_profiles=["apps", "jobs"])

    left = listed(result.expect(0), "left").values()
    compute = {item["id"] for item in left if item["kind"] in ("node-group", "fargate-profile")}
    assert compute == {"by-hand", "batch"}
    assert aws.helper_changes() == []


def test_the_flag_deletes_them_and_waits_until_they_are_gone(pre_destroy, aws):
    aws.page_size = 1

    pre_destroy(
        managed_node_groups=[f"{CLUSTER}:main"],
        managed_fargate_profiles=["apps"],
        delete_unmanaged=True,
    ).expect(0)

    assert remaining(aws) == {"main", "apps"}


def test_a_name_prefix_covers_the_names_that_terraform_makes_from_it(pre_destroy, live, aws):
    generated = "spot-20260101000000000000000001"
    aws.seed.node_group(CLUSTER, generated, live.subnets)

    pre_destroy(managed_node_groups=["main", "spot-"], delete_unmanaged=True).expect(0)

    assert remaining(aws) == {"main", generated, "apps", "batch", "jobs"}


@pytest.mark.parametrize("read", ["eks:DescribeNodegroup", "eks:DescribeFargateProfile"])
def test_nothing_goes_whose_tags_could_not_be_read(pre_destroy, aws, read):
    aws.faults.deny(read)

    result = pre_destroy(managed_node_groups=[], managed_fargate_profiles=[], delete_unmanaged=True)

    assert read in result.expect(1).output
    assert aws.helper_changes() == []


def test_an_empty_list_means_none_and_a_missing_one_means_unchecked(pre_destroy, aws):
    pre_destroy(
        managed_node_groups=[], managed_fargate_profiles=None, delete_unmanaged=True
    ).expect(0)

    assert remaining(aws) == {"apps", "batch", "jobs"}


def test_a_kept_node_group_stays(pre_destroy, aws):
    group = aws.eks.describe_nodegroup(clusterName=CLUSTER, nodegroupName="by-hand")["nodegroup"]
    kept = ["main", group["nodegroupArn"]]

    pre_destroy(managed_node_groups=[], delete_unmanaged=True, keep=kept).expect(0)

    assert aws.helper_changes() == []


def test_the_flag_without_any_list_deletes_nothing(pre_destroy, aws):
    pre_destroy(delete_unmanaged=True).expect(2)

    assert aws.helper_changes() == []
