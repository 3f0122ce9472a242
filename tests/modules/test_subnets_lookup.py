"""modules/subnets, for a VPC of another state."""

from types import SimpleNamespace

import pytest

from modules.support import CONFIGURATIONS, REPEATED, diagnostics
from rig.aws import ACCOUNT_ID

A, B, C = (f"ap-northeast-2{letter}" for letter in "abc")
PRIVATE = {"zones": [C, A], "tier": "private"}


@pytest.fixture
def net(aws):
    vpc = aws.seed.vpc()
    made = SimpleNamespace(
        vpc=vpc,
        public_a=aws.seed.subnet(vpc, "10.0.10.0/24", "a", {"Name": "edge"}),
        private_a=aws.seed.subnet(vpc, "10.0.9.0/24", "a"),
        private_c=aws.seed.subnet(vpc, "10.0.2.0/24", "c"),
    )

    aws.seed.route_table(vpc, [made.public_a], aws.seed.internet_gateway(vpc))
    return made


@pytest.mark.parametrize("toolchain", REPEATED, ids=str)
def test_typed_outputs_and_a_destroy_after_the_subnets_are_gone(aws, net, terraform, toolchain):
    role = f"arn:aws:iam::{ACCOUNT_ID}:role/lookup"
    aws.seed.subnet(net.vpc, "10.0.3.0/24", "b")
    queries = {
        "private": PRIVATE,
        "all": {"zones": [C, A], "pick": "all", "eks_control_plane": True},
        "first": {"zones": ["apne2-az1"], "pick": "first", "role_arn": role},
        "tagged": {"zones": [A, C], "tags": {"Name": "*"}, "allow_missing": True},
        "by_cidr": {"zones": [A], "cidrs": ["10.0.10.0/24"]},
        "by_id": {"zones": [A.upper()], "subnet_ids": [net.public_a]},
        "by_type": {"zones": [B, C], "instance_types": ["t2.micro"], "allow_missing": True},
    }
    tf = terraform(CONFIGURATIONS / "lookup", toolchain, {"vpc_id": net.vpc, "queries": queries})

    assert diagnostics(tf.apply(), "Warning") == []

    got = tf.outputs()["lookup"]
    assert got["private"]["subnet_id_by_zone"] == {A: net.private_a, C: net.private_c}
    assert got["private"]["subnet_ids"] == [net.private_c, net.private_a]
    assert got["all"]["subnet_ids"] == [net.private_c, net.private_a, net.public_a]
    assert got["all"]["subnet_ids_by_zone"][A] == [net.private_a, net.public_a]
    assert got["first"]["subnet_ids_by_zone"] == {"apne2-az1": [net.private_a]}
    assert got["tagged"]["details"] == {
        A: [
            {
                "id": net.public_a,
                "cidr": "10.0.10.0/24",
                "zone": A,
                "zone_id": "apne2-az1",
                "tier": "public",
            }
        ]
    }
    assert got["by_cidr"]["subnet_ids"] == [net.public_a]
    assert got["by_id"]["subnet_id_by_zone"] == {A.upper(): net.public_a}
    assert got["by_type"]["subnet_id_by_zone"] == {C: net.private_c}
    assert {call.role_arn for call in aws.helper_calls("ec2:*")} == {None, role}

    aws.ec2.delete_subnet(SubnetId=net.private_c)
    tf.run("plan", check=False).expect(1)
    assert "aws_network_acl.consumer: Destruction complete" in tf.destroy().stdout


def test_a_vpc_that_is_gone_does_not_stop_a_destroy(aws, terraform):
    network = aws.seed.network()
    variables = {"vpc_id": network.vpc, "queries": {"private": PRIVATE}}
    tf = terraform(CONFIGURATIONS / "lookup", variables=variables)
    tf.apply()
    tf.destroy("-target=aws_network_acl.consumer")
    assert tf.state(), "the lookup is still in the state"
    for subnet in network.subnets:
        aws.ec2.delete_subnet(SubnetId=subnet)
    aws.ec2.delete_vpc(VpcId=network.vpc)

    tf.run("plan", "-destroy", "-var=vpc_id=")
    tf.destroy()
    assert tf.state() == []


def test_no_match_shows_the_helpers_reason_and_several_are_named(net, run, terraform):
    queries = {
        "private": PRIVATE,
        "missing": {"zones": [A, C], "tier": "public", "retry_for": "0s"},
        "several": {"zones": [A, C]},
    }
    tf = terraform(CONFIGURATIONS / "lookup", variables={"vpc_id": net.vpc, "queries": queries})

    errors = diagnostics(tf.run("plan", check=False), "Error")

    query = {"vpc_id": net.vpc, "zones": f"{A},{C}", "tier": "public"}
    answer = run("unmoor-subnets", stdin=query | {"allow_missing": "true", "explain": "true"})
    assert len(errors) == 2, errors
    assert any(" ".join(answer.json["problem"].split()) in error for error in errors), errors
    assert any(f"match in {A}: 10.0.9.0/24, 10.0.10.0/24." in error for error in errors), errors


def test_a_subnet_that_aws_does_not_list_yet_is_looked_for_again(aws, net, terraform):
    queries = {"private": PRIVATE | {"retry_for": "20s"}}
    tf = terraform(CONFIGURATIONS / "lookup", variables={"vpc_id": net.vpc, "queries": queries})
    stale = aws.faults.stale("ec2:DescribeSubnets", nth=1)

    tf.apply()

    assert stale.hits == 1
    assert tf.outputs()["lookup"]["private"]["subnet_ids"] == [net.private_c, net.private_a]
