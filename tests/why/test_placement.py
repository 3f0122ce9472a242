"""`unmoor-subnets placement`: where node groups may run, and where they do."""

import json
from datetime import UTC, datetime

import pytest

from rig.aws import REGION
from rig.leftovers import cluster_tag

A, B, C = (REGION + letter for letter in "abc")
GENERATED = "20260101000000000000000001"


@pytest.fixture
def subnets(aws, net):
    """Those of cluster `prod`, by zone."""
    aws.seed.cluster("prod", net.subnets)
    return dict(zip((A, C), net.subnets, strict=True))


@pytest.fixture
def check(aws, run):
    yield lambda *flags: run("unmoor-subnets", "placement", "--cluster-name", "prod", *flags)
    assert aws.helper_changes() == []


def mismatches(check, *flags):
    report = check(*flags, "--json").expect(3).json
    assert report["ok"] is False
    return report["mismatches"]


def node_of(group, cluster="prod"):
    return {"eks:cluster-name": cluster, "eks:nodegroup-name": group}


def test_groups_in_their_zones_pass_by_zone_name_or_id(aws, check, subnets):
    aws.seed.node_group("prod", "a", [subnets[A]])
    aws.seed.node_group("prod", f"c-{GENERATED}", [subnets[C]])
    aws.seed.node_group("prod", "both", subnets.values(), size=2)
    (described,) = aws.ec2.describe_subnets(SubnetIds=[subnets[C]])["Subnets"]
    groups = [f"a={A}", f"c={described['AvailabilityZoneId']}", f"both={A},{C}"]

    result = check(*(f"--node-group={group}" for group in groups), "--min-zones", 2, "--json")

    assert result.expect(0).json == {"ok": True, "mismatches": []}


def test_the_misspelt_key_puts_both_groups_in_one_zone(aws, check, subnets, snapshot):
    for name in "ac":
        aws.seed.node_group("prod", name, subnets.values())

    result = check("--node-group", f"a={A}", "--node-group", f"c={C}", "--min-zones", 2)

    assert result.expect(3).stdout == snapshot


def test_with_no_expectation_it_shows_the_groups_and_points_out_the_mistake(aws, check, subnets):
    for name in ("one", "two"):
        aws.seed.node_group("prod", name, subnets.values())

    text = check().expect(0).stdout
    document = check("--json").expect(0).json

    assert f"subnet: {subnets[C]} in {C}" in text
    assert text.count(f"running nodes: 1 in {A}") == 2
    assert "All 2 node groups have the same subnets." in text
    assert f"All 2 running nodes are in {A}." in text
    assert [notice["kind"] for notice in document["notices"]] == ["same-subnets", "one-zone"]
    assert document["node_groups"][0] == {
        "name": "one",
        "deleting": False,
        "subnets": {subnets[A]: A, subnets[C]: C},
        "nodes": {A: 1},
    }


def test_a_key_finds_the_newest_group_with_its_launch_template(aws, check, subnets):
    template = {"name": f"one-{GENERATED}"}
    # The newer group's name comes first in the alphabet.
    for name, day, ids in ((f"web-{GENERATED}", 1, subnets.values()), ("web", 2, [subnets[A]])):
        created = datetime(2026, 1, day, tzinfo=UTC)
        aws.seed.node_group("prod", name, ids, launchTemplate=template, createdAt=created)

    check("--node-group", f"one={A}").expect(0)
    (mismatch,) = mismatches(check, "--node-group", f"one={C}")

    assert mismatch["group"] == "web"


def test_a_group_in_the_wrong_subnet(aws, check, subnets):
    aws.seed.node_group("prod", "web", [subnets[C]])

    (mismatch,) = mismatches(check, "--node-group", f"web={A}")

    assert (mismatch["group"], mismatch["expected"]) == ("web", A)
    assert mismatch["found"] == f"subnets in {C}; 1 running node in {C}"
    assert "by position" in mismatch["cause"]
    assert f"subnet_ids to subnets in {A}" in mismatch["fix"]


def test_a_stray_node_is_found_although_the_subnets_are_right(aws, check, subnets):
    aws.seed.node_group("prod", "web", [subnets[A]])
    aws.seed.instance(subnets[C], tags=node_of("web"))

    (mismatch,) = mismatches(check, "--node-group", f"web={A}")

    assert mismatch["found"] == f"subnets in {A}; 2 running nodes in {A}, {C}"
    assert "Auto Scaling group" in mismatch["cause"]


def test_nodes_that_share_one_of_their_two_zones(aws, check, subnets):
    aws.seed.node_group("prod", "web", subnets.values())
    check("--node-group", f"web={A},{C}").expect(0)
    aws.seed.instance(subnets[A], tags=node_of("web"))

    (mismatch,) = mismatches(check, "--node-group", f"web={A},{C}")

    assert "capacity" in mismatch["cause"]


def test_only_this_clusters_running_instances_count(aws, check, subnets):
    aws.seed.node_group("prod", "web", [subnets[A]])
    aws.seed.instance(subnets[C], tags=node_of("web", "prod-2"))
    aws.seed.instance(aws.seed.network("10.1.0.0/16").subnets[1], tags=node_of("web"))
    aws.ec2.stop_instances(InstanceIds=[aws.seed.instance(subnets[C], tags=node_of("web"))])
    aws.ec2.terminate_instances(InstanceIds=[aws.seed.instance(subnets[C], tags=node_of("web"))])

    (mismatch,) = mismatches(check, "--node-group", f"web={A}", "--min-zones", 2)

    assert (mismatch["group"], mismatch["found"]) == (None, f"running nodes in {A}")


def test_a_group_scaled_to_zero_is_judged_by_its_subnets(aws, check, subnets):
    aws.seed.node_group("prod", "idle", subnets.values(), size=0)

    check("--node-group", f"idle={A},{C}", "--min-zones", 2).expect(0)
    (mismatch,) = mismatches(check, "--node-group", f"idle={A}")

    assert mismatch["found"] == f"subnets in {A}, {C}; 0 running nodes"


def test_the_least_number_of_zones_counts_any_node_but_no_idle_group(aws, check, subnets):
    aws.seed.node_group("prod", "web", [subnets[A]])
    aws.seed.node_group("prod", "idle", [subnets[C]], size=0)
    check("--min-zones", 2).expect(3)

    aws.seed.instance(subnets[C], tags=cluster_tag("prod") | {"karpenter.sh/nodepool": "default"})

    check("--min-zones", 2).expect(0)


def test_an_unknown_group_lists_the_real_ones(aws, check, subnets):
    aws.seed.node_group("prod", "web-blue", [subnets[A]])

    (mismatch,) = mismatches(check, "--node-group", f"web={A}")

    assert mismatch["found"] == "no such node group; the cluster has web-blue"


def test_a_zone_without_a_subnet_is_a_mismatch(aws, check, subnets):
    aws.seed.node_group("prod", "web", [subnets[A]])

    (mismatch,) = mismatches(check, "--node-group", f"web={A},{B}")

    assert mismatch["expected"] == f"{A}, {B}"


def test_a_missing_cluster_or_a_denial_fails_a_person_but_never_a_query(aws, run, check, net):
    query = {"cluster_name": "prod", "node_groups": json.dumps({"web": [A]})}

    def fails_with(text):
        assert text in check("--node-group", f"web={A}").expect(1).stderr
        answer = run("unmoor-subnets", "placement", stdin=query).expect(0).json
        assert answer["ok"] == "false"
        assert text in answer["report"]

    fails_with("cluster prod was not found")
    aws.seed.node_group(aws.seed.cluster("prod", net.subnets), "web", net.subnets[:1])
    assert run("unmoor-subnets", "placement", stdin=query).expect(0).json["ok"] == "true"
    aws.faults.deny("ec2:DescribeInstances")
    fails_with("ec2:DescribeInstances")


@pytest.mark.parametrize(
    "flags",
    [["--node-group", "web"], ["--node-group", "web="], ["--min-zones", "two"]],
    ids=["no equals sign", "no zone", "not a number"],
)
def test_bad_input_makes_no_call(aws, check, flags):
    check(*flags).expect(2)

    assert aws.calls == []
