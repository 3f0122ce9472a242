"""`--from-snapshot` gives the answer that `--snapshot` saw, from the file alone."""

import json
import stat
from pathlib import Path

import pytest

from rig.aws import ACCOUNT_ID
from rig.environment import ACCESS_KEY, SECRET_KEY
from rig.kube import objects
from why import scenes
from why.answer import Answer
from why.scenes import SECRET, boxed, state_file

# The endpoint stays set, so that a call would be counted.
NO_CREDENTIALS = dict.fromkeys(
    ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION", "AWS_DEFAULT_REGION"]
)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "saved.json"


@pytest.fixture
def replays(aws, run, file):
    """Saves and replays, and returns the first run's result."""

    def replays(command, only_when_saving=(), stdin=None):
        live = run(*command, *only_when_saving, "--snapshot", file, stdin=stdin)
        assert live.code in (0, 1, 3) and live.stdout, live
        assert aws.helper_changes() == []
        calls = len(aws.calls)

        replayed = run(*command, "--from-snapshot", file, env=NO_CREDENTIALS).expect(live.code)

        assert replayed.stdout == live.stdout
        assert len(aws.calls) == calls
        saved = file.read_text()
        assert json.loads(saved)["format"] == "unmoor-snapshot"
        assert json.loads(saved)["format_version"] == 2
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        assert [s for s in (SECRET, ACCESS_KEY, SECRET_KEY, "k8s-aws-v1.") if s in saved] == []
        return live

    return replays


def commands(stage):
    cluster = ["--cluster-name", stage.cluster, "--vpc-id", stage.vpc]
    return {
        "why": ["unmoor", "why", stage.vpc],
        "sweep": ["unmoor-eks", "sweep", *cluster],
        "pre-destroy": ["unmoor-eks", "pre-destroy", *cluster],
        "cleanup": ["unmoor-eks", "cleanup", "--vpc-id", stage.vpc],
        "orphans": ["unmoor", "orphans"],
    }


def test_each_look_at_a_deleted_cluster_is_replayed(aws, stage, replays):
    stack = stage.left.ingress("shop/web")
    stage.left.karpenter_instance()
    stage.left.cluster_group()
    stage.left.volume()

    for name in ("why", "sweep", "cleanup", "orphans"):
        assert stack.name in replays([*commands(stage)[name], "--json"]).stdout, name
    assert stack.name in replays(commands(stage)["sweep"]).stdout


def test_a_log_a_state_and_a_denial_are_replayed_without_their_secrets(
    aws, stage, replays, tmp_path
):
    stage.left.ingress("shop/web", protected=True)
    scenes.lambda_function(aws, "resize", stage.subnet, stage.node_security_group)
    aws.seed.eni(stage.subnet, "AWS Lambda VPC ENI-resize", type="lambda", attached=True)
    aws.faults.deny("ec2:DescribeVpnGateways")
    state = tmp_path / "terraform.tfstate"
    resources = [("managed", "aws_subnet", stage.subnet), ("managed", "random_password", SECRET)]
    state.write_text(json.dumps(state_file(resources)))
    log = f'  - password = "{SECRET}" -> null\n'
    log += boxed(f"Error: deleting EC2 VPC ({stage.vpc}): DependencyViolation")
    log += boxed("Error: deleting S3 Bucket (assets): BucketNotEmpty", "", f"token {SECRET}")
    role = f"arn:aws:iam::{ACCOUNT_ID}:role/reader"

    live = replays(["unmoor", "why"], ["-", "--state", state, "--role-arn", role], stdin=log)

    for part in ("aws_subnet.r0", "ec2:DescribeVpnGateways", "BucketNotEmpty", "resize"):
        assert part in live.stdout
    assert "session-" not in (tmp_path / "saved.json").read_text()


def test_a_live_cluster_is_replayed_without_what_its_objects_hold(stage, kube, replays):
    stage.start_cluster()
    kube.serve(stage.cluster)
    stack = stage.left.ingress("shop/web")
    private = {"annotations": {"example.com/token": SECRET}}
    private["annotations"]["kubectl.kubernetes.io/last-applied-configuration"] = SECRET
    private["annotations"]["alb.ingress.kubernetes.io/auth-idp-oidc"] = SECRET
    kube.create(objects.ingress("shop/web", finalizers=["ingress.k8s.aws/resources"], **private))
    kube.create(objects.service("shop/api", **private))
    controller = objects.deployment("kube-system/aws-load-balancer-controller", 1)
    (container,) = controller["spec"]["template"]["spec"]["containers"]
    container |= {"env": [{"name": "KEY", "value": SECRET}], "args": [f"--token={SECRET}"]}
    kube.create(controller)
    kube.delete("Ingress", "shop/web")

    assert "shop/web is stuck" in replays(["unmoor", "why"], [stage.cluster]).stdout
    planned = replays(commands(stage)["pre-destroy"]).stdout
    assert "shop/api" in planned and stack.name in planned
    assert kube.changes() == []


def test_a_replay_asks_nothing_of_the_api_server(run, stage, kube, file):
    stage.start_cluster()
    kube.serve(stage.cluster)
    command = commands(stage)["pre-destroy"]
    run(*command, "--snapshot", file).expect(0)
    requests = len(kube.requests())

    run(*command, "--from-snapshot", file).expect(0)

    assert len(kube.requests()) == requests > 0


def test_a_snapshot_never_goes_with_deletion(aws, run, stage, file):
    stage.left.ingress("shop/web")
    every = commands(stage)
    run(*every["sweep"], "--snapshot", file).expect(0)
    aws.calls.clear()
    request = {"cluster_name": stage.cluster, "vpc_id": stage.vpc, "yes": True}

    for flag in ("--snapshot", "--from-snapshot"):
        for name in ("sweep", "pre-destroy", "cleanup", "orphans"):
            assert "--yes" in run(*every[name], flag, file, "--yes").expect(2).stderr
        run("unmoor-eks", "sweep", "--request", json.dumps(request), flag, file).expect(2)

    assert aws.calls == []


def test_a_file_that_cannot_answer_the_question_is_refused(aws, run, stage, file):
    stage.left.ingress("shop/web")
    sweep = commands(stage)["sweep"]
    run(*sweep, "--snapshot", file).expect(0)
    aws.calls.clear()
    whole = file.read_text()
    other_cluster = ["unmoor-eks", "sweep", "--cluster-name", "test", "--vpc-id", stage.vpc]
    other_vpc = [*sweep[:-1], "vpc-0123456789abcdef0"]

    def refusal(command, text):
        file.write_text(text)
        return run(*command, "--from-snapshot", file).expect(2).stderr

    assert "cut off" in refusal(sweep, whole[: len(whole) // 2])
    assert "snapshot" in refusal(sweep, "")
    assert "not" in refusal(sweep, json.dumps(state_file([])))
    assert "newer" in refusal(sweep, json.dumps(json.loads(whole) | {"format_version": 3}))
    assert "sweep" in refusal(["unmoor", "why"], whole)
    assert "saved with" in refusal(other_cluster, whole)
    assert "saved with" in refusal(other_vpc, whole)
    file.unlink()
    assert file.name in run(*sweep, "--from-snapshot", file).expect(2).stderr
    assert aws.calls == []


def test_a_file_that_was_there_is_made_private_and_a_bad_path_is_named(run, stage, file):
    file.write_text('{"format":"unmoor-snapshot",' + "x" * 1_000_000)
    file.chmod(0o644)

    run("unmoor", "why", stage.subnet, "--snapshot", file).expect(0)
    astray = run("unmoor", "why", stage.subnet, "--snapshot", file.parent / "missing" / "a.json")

    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert json.loads(file.read_text())["format_version"] == 2
    assert astray.code in (1, 2) and "missing/a.json" in astray.stderr, astray


def test_a_file_that_is_no_snapshot_is_not_replaced(aws, run, stage, file):
    state = json.dumps(state_file([]))
    file.write_text(state)
    calls = len(aws.calls)

    refusal = run("unmoor", "why", stage.subnet, "--snapshot", file).expect(2)

    assert "is not a snapshot" in refusal.stderr
    assert file.read_text() == state
    assert len(aws.calls) == calls


@pytest.mark.parametrize("version", [1, 2])
def test_a_file_of_each_format_stays_readable(aws, run, version):
    """Bug reports carry such files. A change that breaks one needs a new format version."""
    saved = Path(__file__).with_name(f"format-{version}.json")

    answer = Answer(run("unmoor", "why", "--from-snapshot", saved, "--json").expect(3))

    answer.shows("ALB", "Ingress shop/web of cluster prod, which no longer exists")
    answer.runs("deletion_protection.enabled,Value=false", "unmoor sweep --cluster-name prod")
    assert aws.calls == []
