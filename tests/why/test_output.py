"""What people see: the three formats, colour, and other people's text."""

import json
import os
import pty
import re
import subprocess

import pytest

from rig import manual, tools
from rig.aws import ACCOUNT_ID
from rig.kube import objects
from rig.leftovers import cluster_tag
from why import scenes
from why.masking import masked

ESCAPE = "\x1b"
# Line breaks, a terminal's control sequences, a direction override, and markup.
STEERING = '\x7f\x9b2J\u202e\u2028\n```\n"]; click n0 <b>'
SHELL = "it's $(touch ran) `touch ran`; touch ran #"


def on_a_terminal(env, *args):
    """What `unmoor why` writes when all its streams are a terminal."""
    ours, theirs = pty.openpty()
    command = [tools.executable("unmoor"), "why", *args]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=env):
        os.close(theirs)
        output = b""
        try:
            while chunk := os.read(ours, 4096):
                output += chunk
        except OSError:  # How Linux reports that the other end has closed.
            pass
    os.close(ours)
    return output.decode().replace("\r\n", "\n")


@pytest.mark.parametrize("format", ["text", "json", "mermaid"])
def test_a_blocked_subnet(aws, ask, left, snapshot, format):
    left.ingress("shop/web", protected=True)
    aws.seed.eni(left.subnets[0], "AWS Lambda VPC ENI-resize", type="lambda")
    aws.faults.deny("ec2:DescribeSecurityGroupReferences")

    result = ask(left.subnets[0], left.node_security_group, "--format", format).expect(3)

    shown = json.dumps(result.json, indent=2) if format == "json" else result.stdout
    assert masked(shown) == snapshot
    assert result.stderr == ""


def test_the_manuals_example_is_real(aws, ask, left):
    left.ingress("shop/web", protected=True)
    aws.seed.eni(left.subnets[0], "AWS Lambda VPC ENI-resize", type="lambda")
    (example,) = manual.blocks("docs/why.md", "text")

    assert masked(ask(left.subnets[0]).expect(3).stdout) == masked(example)


def test_a_crowded_vpc(aws, ask, left, snapshot):
    scenes.crowded_vpc(aws, left)

    assert masked(ask(left.vpc).expect(3).stdout) == snapshot


def test_a_stuck_cluster(aws, ask, left, kube, snapshot):
    controller = "kube-system/aws-load-balancer-controller"
    scenes.busy_cluster(aws, left)
    kube.serve("prod")
    kube.deployment(controller, ready=0, desired=2)
    kube.create(objects.service_account(controller, f"arn:aws:iam::{ACCOUNT_ID}:role/controller"))
    left.legacy_ingress("shop/web")
    kube.create(objects.ingress("shop/web", finalizers=["ingress.k8s.aws/resources"]))
    kube.delete("Ingress", "shop/web")

    assert masked(ask("prod").expect(3).stdout) == snapshot


def test_colour_appears_only_on_a_terminal(aws, ask, env, net):
    aws.seed.nat_gateway(net.subnets[0])
    env["TERM"] = "xterm-256color"
    piped = ask(net.subnets[0]).expect(3).stdout

    coloured = on_a_terminal(env, net.subnets[0])

    assert ESCAPE not in piped
    assert f"{ESCAPE}[31m[needs action" in coloured
    assert re.sub(r"\x1b\[\d*m", "", coloured) == piped
    assert on_a_terminal(env | {"NO_COLOR": "1"}, net.subnets[0]) == piped
    for format in ("json", "mermaid"):
        assert ESCAPE not in on_a_terminal(env, net.subnets[0], "--format", format)


def test_a_dash_does_not_wait_for_a_terminal(env):
    assert "stdin, which is a terminal" in on_a_terminal(env, "-")


def test_other_peoples_text_steers_neither_a_terminal_nor_a_chart(aws, ask, env, left, kube):
    aws.seed.cluster("prod", left.subnets)
    kube.serve("prod")
    aws.seed.eni(left.subnets[0], f"described{STEERING}")
    aws.seed.security_group(left.vpc, f"named{STEERING}")
    left.ingress("shop/web", tags={"ingress.k8s.aws/stack": f"shop/tagged{STEERING}"})
    stuck = kube.create(objects.ingress("shop/web", finalizers=["ingress.k8s.aws/resources"]))
    kube.warn(stuck, "Failed", f"warned{ESCAPE}]0;title\x07{ESCAPE}[2J\r{STEERING}")
    kube.delete("Ingress", "shop/web")
    resources = left.vpc, "prod"

    text = on_a_terminal(env | {"TERM": "xterm"}, *resources)
    document = json.dumps(ask(*resources, "--json").json, ensure_ascii=False)
    chart = ask(*resources, "--format", "mermaid").stdout

    for output in (re.sub(r"\x1b\[\d*m", "", text), document, chart):
        assert all(word in output for word in ("described", "named", "warned"))
        assert all(line.isprintable() for line in output.split("\n"))
    assert not re.search(r"\\[nru]", document)
    lines = chart.split("\n")
    for line in lines[2 : lines.index("```")]:
        assert re.fullmatch(r'  n\d+(\["([^"<>`\]]|<br>)*"\]| --> n\d+)', line)


def test_other_peoples_text_stays_one_word_in_a_command(aws, why, run, net, kube, tmp_path):
    kube.serve(aws.seed.cluster("prod", net.subnets[1:]))
    hostile, reads_a_file = f"spot {SHELL}", "file://secret"
    for name in (hostile, reads_a_file):
        scenes.auto_scaling_group(aws, name, net.subnets[0], cluster_tag("prod"))
    aws.seed.eni(net.subnets[0], f"AWS Lambda VPC ENI-{SHELL}", type="lambda", attached=True)
    aws.seed.instance(net.subnets[0], tags={"aws:autoscaling:groupName": f"{SHELL}\ntouch ran"})
    # In place of both programs, something that only shows its arguments.
    script = 'aws() { printf "%s\\n" "$@"; }; alias unmoor=aws\n'

    answer = why("prod", net.subnets[0])

    words = run("sh", "-ec", script + "\n".join(answer.commands), cwd=tmp_path).expect(0).stdout
    assert hostile in words.split("\n")
    assert reads_a_file not in words
    assert not (tmp_path / "ran").exists()
