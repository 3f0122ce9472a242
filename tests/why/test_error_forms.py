"""Logs on stdin. The forms that errors take are in crates/unmoor-core/tests/logs.txt."""

import pytest

from rig.aws import ACCOUNT_ID
from why.scenes import boxed

GONE = "subnet-0123456789abcdef0"


def test_each_error_gets_a_titled_tree_and_what_is_gone_a_refresh(why, net):
    subnet = net.subnets[0]
    log = boxed("Error: a problem", "  with aws_subnet.a,", f"{subnet} has dependencies")
    log += boxed(f"Error: creating EC2 Instance: {GONE} does not exist", "  with aws_instance.web,")

    answer = why("-", "--account-id", ACCOUNT_ID, stdin=log)

    assert answer.titles == [f"subnet {subnet} (aws_subnet.a)", f"subnet {GONE}"]
    assert answer.commands == ["terraform apply -refresh-only"]


@pytest.mark.parametrize(
    ("log", "hint"),
    [
        ("", "2>&1"),
        (f"aws_subnet.a: Destroying... [id={GONE}]\n", "2>&1"),
        (boxed("Error: Instance cannot be destroyed"), "unmoor plan"),
    ],
    ids=["empty", "stdout alone", "prevent_destroy"],
)
def test_output_with_nothing_to_explain_is_bad_input(aws, ask, log, hint):
    assert hint in ask("-", stdin=log).expect(2).stderr
    assert aws.calls == []
