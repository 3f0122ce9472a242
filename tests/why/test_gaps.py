"""What could not be checked, or not be found, never passes for an all-clear."""

import pytest

from rig.aws import ACCOUNT_ID
from why import scenes

ELB = "elasticloadbalancing"
GONE = [
    *(f"{prefix}-0123456789abcdef0" for prefix in ("vpc", "subnet", "sg", "eni", "igw", "nat")),
    f"arn:aws:{ELB}:ap-northeast-2:{ACCOUNT_ID}:loadbalancer/app/web/0123456789abcdef",
    f"arn:aws:{ELB}:ap-northeast-2:{ACCOUNT_ID}:targetgroup/web/0123456789abcdef",
    scenes.provider_arn("oidc.example/id/1"),
    "prod",
]


def each_denial(aws, ask, *resources):
    """Denies each action in turn, of those that an unhindered run calls."""
    ask(*resources)
    actions = set(aws.helper_actions()) - {"sts:GetCallerIdentity"}
    assert actions
    for action in sorted(actions):
        denial = aws.faults.deny(action)
        yield action
        denial.remove()


def test_each_denial_is_named_and_the_rest_goes_on(aws, ask, why, left):
    scenes.crowded_vpc(aws, left)
    resources = left.vpc, left.subnets[1], aws.seed.security_group(left.vpc, "unused")

    for action in each_denial(aws, ask, *resources):
        answer = why(*resources)
        assert answer.not_checked == [action]
        answer.shows(f"[not-checked: {action}]")
        answer.shows("[action:")


def test_no_denial_lets_an_idle_cluster_exit_0(aws, ask, why, net, kube):
    kube.serve(aws.seed.cluster("prod", net.subnets))
    why("prod", code=0)

    for action in each_denial(aws, ask, "prod"):
        answer = why("prod", code=1)
        assert answer.not_checked == [action]
        answer.omits("already gone", "nothing blocks")


def test_the_text_names_the_action_and_the_policy(aws, ask, net):
    aws.faults.deny("ec2:DescribeNetworkInterfaces")

    text = ask(net.subnets[0]).expect(1).stdout

    assert "[not checked: ec2:DescribeNetworkInterfaces]" in text
    assert "unmoor policy why" in text
    assert "nothing blocks" not in text


def test_a_cluster_that_cannot_be_described_is_not_taken_for_gone(aws, why, left):
    left.ingress("shop/web")
    aws.faults.deny("eks:DescribeCluster")

    answer = why(left.subnets[0])

    answer.shows("Ingress shop/web of cluster prod", "[not-checked: eks:DescribeCluster]")
    answer.omits("no longer exists", "unmoor sweep")


def test_throttling_is_retried_and_a_lasting_failure_is_an_error(aws, ask, why, net):
    throttle = aws.faults.throttle("ec2:DescribeNetworkInterfaces", times=2)
    why(net.subnets[0], code=0)
    assert throttle.hits == 2

    aws.faults.fail("ec2:DescribeNetworkInterfaces")
    assert ask(net.subnets[0], "--timeout", "2s").expect(1).stdout == ""


def test_what_is_missing_is_gone_only_in_a_confirmed_account(why):
    doubted, confirmed = why(*GONE, code=1), why(*GONE, "--account-id", ACCOUNT_ID, code=0)

    for resource in GONE:
        doubted.shows(resource, "wrong place to look")
        confirmed.shows(resource, f"already gone from account {ACCOUNT_ID} in ap-northeast-2")
    assert confirmed.commands == []


def test_another_account_is_refused_before_any_other_call(aws, ask, net):
    ask(net.vpc, "--account-id", "222233334444").expect(1)

    assert aws.helper_actions() == ["sts:GetCallerIdentity"]


@pytest.mark.parametrize(
    "argument", ["subnet-012", "vol-0123456789abcdef0", "arn:aws:s3:::logs", "two words", ""]
)
def test_what_it_cannot_explain_is_bad_input(aws, ask, argument):
    result = ask(argument).expect(2)

    assert "hint:" in result.stderr
    assert aws.calls == []
