"""How `--state` is read. The core's tests say what follows from it."""

import json

import pytest

from why.scenes import SECRET, boxed, state_file


def test_a_state_comes_from_a_file_or_stdin_and_only_its_addresses_are_shown(why, net, tmp_path):
    own, stray = net.subnets
    path = tmp_path / "terraform.tfstate"
    path.write_text(json.dumps(state_file([("managed", "aws_subnet", own)])))
    whole = state_file([("managed", "aws_subnet", subnet) for subnet in net.subnets])

    answer = why(net.vpc, "--state", path)

    answer.shows(own, 'module.net.aws_subnet.r0["a"]')
    answer.runs(f"delete-subnet --subnet-id {stray}")
    answer.omits(SECRET)
    assert why(net.vpc, "--state", "-", stdin=whole, code=0).commands == []


def test_the_state_of_another_network_leaves_the_subnets_deletion_a_comment(why, net):
    state = state_file([("managed", "aws_vpc", "vpc-0123456789abcdef0")])

    answer = why(net.vpc, "--state", "-", stdin=state)

    answer.withholds("neither this VPC nor a subnet", "delete-subnet")
    assert answer.live_commands == []


@pytest.mark.parametrize(
    "text",
    [
        "",
        '{"version": 4, "resources": [{"password": "' + SECRET,
        f'{{"token": "{SECRET}"}}',
        json.dumps(state_file([])),
    ],
    ids=["empty", "cut off", "foreign", "an unused workspace"],
)
def test_a_file_that_is_no_state_is_refused_and_not_quoted(aws, ask, net, text):
    result = ask(net.vpc, "--state", "-", stdin=text).expect(2)

    assert "state" in result.stderr and "hint:" in result.stderr
    assert "unexpected argument" not in result.stderr
    assert SECRET not in result.output
    assert aws.calls == []


def test_the_log_and_the_state_cannot_both_be_stdin(aws, ask, net):
    log = boxed(f"Error: deleting EC2 VPC ({net.vpc}): DependencyViolation")

    assert "stdin" in ask("-", "--state", "-", stdin=log).expect(2).stderr
    assert aws.calls == []
