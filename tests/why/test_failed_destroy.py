"""`unmoor why -` on the output of destroys that really failed."""

import re
import textwrap
from pathlib import Path

import pytest

from rig.aws import ACCOUNT_ID
from rig.terraform import TOFU

STACK = Path(__file__).with_name("stack")
COLOUR = {"TF_CLI_ARGS_destroy": None}
ADDRESSES = {
    "subnet": 'module.network.aws_subnet.this["team\'s a"]',
    "gateway": "module.network.aws_internet_gateway.this",
}


class HeldStack:
    """An applied stack, whose subnet and gateway are held by an ENI with a public address."""

    def __init__(self, aws, why, stack):
        stack.apply("-refresh=false")
        self.aws, self.why, self.stack = aws, why, stack
        self.held = stack.outputs()["held"]
        self.eni = aws.seed.eni(self.held["subnet"], "made by hand", public_ip=True)

    def fail_to_destroy(self, *flags, env=None):
        return self.stack.destroy("-refresh=false", *flags, env=env, check=False).expect(1)

    def is_explained_by(self, logs):
        for form, log in logs.items():
            answer = self.why("-", stdin=log)
            assert len(answer.titles) == len(self.held), form
            for name, resource in self.held.items():
                answer.shows(f"{resource} ({ADDRESSES[name]})", self.eni)

    def lose_subnet(self):
        self.aws.seed.release(self.eni)
        self.aws.ec2.delete_subnet(SubnetId=self.held["subnet"])


def errors_rewrapped(log, wrap):
    start = log.rindex("\n", 0, log.index("Error:"))
    rows = (row for line in log[start:].split("\n") for row in wrap(line))
    return log[:start] + "".join(f"\n{row}" for row in rows)


def test_terraforms_coloured_and_json_output(aws, run, why, terraform):
    case = HeldStack(aws, why, terraform(STACK))
    coloured, events = case.fail_to_destroy(env=COLOUR).output, case.fail_to_destroy("-json").stdout
    boxed = re.sub(r"\x1b\[[\d;]*m", "", coloured)
    assert "\x1b[" in coloured and "│ Error:" in boxed

    case.is_explained_by(
        {
            "coloured": coloured,
            "CRLF": coloured.replace("\n", "\r\n"),
            "a CI log": textwrap.indent(coloured, "2026-01-01T09:00:00.1234567Z "),
            "indented": textwrap.indent(boxed, "    "),
            "wrapped anywhere": errors_rewrapped(boxed, lambda line: re.findall(".{1,40}", line)),
            "-json": events,
            "-json, CRLF": events.replace("\n", "\r\n"),
        }
    )

    (subnet,) = aws.ec2.describe_subnets(SubnetIds=[case.held["subnet"]])["Subnets"]
    for state in (case.stack.run("show", "-json").stdout, case.stack.run("state", "pull").stdout):
        answer = why(subnet["VpcId"], "--state", "-", stdin=state)
        for address in ADDRESSES.values():
            answer.shows(address)
        answer.runs(case.eni)
        answer.omits("delete-subnet", "delete-internet-gateway")

    case.lose_subnet()
    for log in (events, coloured):
        answer = why("-", "--account-id", ACCOUNT_ID, stdin=log)
        answer.shows(case.held["subnet"], "already gone", "the state still lists it")
        answer.shows(case.held["gateway"], "no cause")
        assert answer.live_commands == [["terraform", "state", "rm", ADDRESSES["subnet"]]]
    run("sh", "-ec", "\n".join(answer.commands), cwd=case.stack.dir).expect(0)
    assert set(case.stack.state()) == {"aws_vpc.this", ADDRESSES["gateway"]}


@pytest.mark.thorough
def test_opentofus_plain_output(aws, why, terraform):
    case = HeldStack(aws, why, terraform(STACK, TOFU))
    failed = case.fail_to_destroy()
    plain = failed.output
    assert "│" not in plain

    case.is_explained_by(
        {
            "plain": plain,
            "PowerShell's redirection": plain.replace("\n", "\r\n").encode("utf-16"),
            "wrapped at spaces": errors_rewrapped(plain, lambda line: textwrap.wrap(line, 40)),
        }
    )
    # Without the progress on stdout, only the IDs are known.
    titles = why("-", stdin=failed.stderr).titles
    assert {title.split()[-1] for title in titles} == set(case.held.values())

    # In the wrong region everything looks gone, and nothing may be dropped from the state.
    astray = why("-", "--region", "eu-west-1", stdin=plain, code=1)
    astray.shows("eu-west-1 is the wrong place")
    astray.withholds("if this is the right account and region", "tofu state rm")
    assert astray.live_commands == [["tofu", "apply", "-refresh-only"]]
