"""scripts/live, against the local AWS."""

import fcntl
import json
import os
import re
import shlex
import signal
import sys

import botocore.session
import pytest

from eks.stage import Stage
from live.check import everything_in
from rig import manual, tools
from rig.aws import ACCOUNT_ID

ONE_DESTROY = "One destroy with the README's block leaves nothing"
NLB_DRAINS = "An NLB's target shows `draining` for the whole delay"
TARGET_CODE = "Deleting an ALB that is a target gives `ResourceInUse`"


@pytest.fixture
def before(aws, run, live):
    """The account, with a dead cluster's leftovers that look like another run's."""
    neighbour = Stage(aws, run, "unmoor-live-0123456789")
    tags = {"unmoor/live-check": neighbour.cluster}
    neighbour.left.ingress(tags=tags)
    neighbour.left.classic_service(tags=tags)
    neighbour.left.karpenter_instance(tags=tags)
    neighbour.left.cni_eni()
    return everything_in(aws)


def test_the_stack_has_the_readmes_block():
    block = (tools.ROOT / "scripts/live_check/stack/unmoor.tf").read_text()
    assert block == manual.blocks("README.md", "hcl")[0]


def test_the_manuals_command_asks_first(aws, run):
    (command,) = manual.blocks("docs/live.md", "sh")

    asked = run("sh", "-euc", command, env={"ACCOUNT": ACCOUNT_ID}, cwd=tools.ROOT).expect(2)

    for estimate in ("40 minutes", "$0.23"):
        assert estimate in asked.stdout
        assert estimate in (tools.ROOT / "docs/live.md").read_text()
    assert {call.action for call in aws.calls} == {"sts:GetCallerIdentity"}


def test_a_run_reports_wrong_assumptions_and_leaves_the_account_as_it_was(aws, live, before):
    # Here targets drain for less than their delay, and the first refusal has another code.
    aws.faults.error("Planted", "elasticloadbalancing:DeleteLoadBalancer", nth=1, everyone=True)
    users_own = {"UNMOOR_SKIP": "1", "TF_CLI_ARGS_destroy": "-target=module.eks"}

    result = live(env=users_own).expect(1)

    assert live.assumptions("failed").keys() == {NLB_DRAINS, TARGET_CODE}, result
    assert live.assumptions("failed")[TARGET_CODE] == "Planted"
    assert ONE_DESTROY in live.assumptions("held")
    assert len(live.assumptions("held")) == 9, live.report
    assert "needs `--fargate`" in live.assumptions("not reached").values()
    assert "not AWS" in live.report
    assert not re.search(r"[0-9a-f]{8}|arn:|unmoor-live", live.report)
    assert "Nothing is left." in result.stdout
    assert everything_in(aws) == before


def test_it_changes_nothing_in_another_account_or_without_a_yes(aws, live):
    assert ACCOUNT_ID in live(account="222233334444").expect(2).stderr
    assert "12 digits" in live(account="prod").expect(2).stderr
    assert "starts with http" in live("--endpoint-url", "").expect(2).stderr
    assert "not the folder of a run" in live("--clean-up", live.folder).expect(2).stderr

    asked = live("--fargate", stdin=None).expect(2).stdout

    for words in ("an EKS cluster", "a Fargate profile", "50 minutes", "$0.2", "Type yes"):
        assert words in asked
    assert not live.folder.exists()
    live.folder.mkdir()
    assert "exists" in live().expect(2).stderr
    assert {call.action for call in aws.calls} == {"sts:GetCallerIdentity"}


def test_a_boto3_that_could_not_clean_up_is_refused(live, tmp_path):
    loader = botocore.session.get_session().get_component("data_loader")
    model = loader.load_service_model("ec2", "service-2")
    del model["shapes"]["DescribeNetworkInterfacesRequest"]["members"]["IncludeManagedResources"]
    folder = tmp_path / "models/ec2" / model["metadata"]["apiVersion"]
    folder.mkdir(parents=True)
    (folder / "service-2.json").write_text(json.dumps(model))

    refused = live(stdin=None, env={"AWS_DATA_PATH": str(tmp_path / "models")}).expect(2)

    assert "boto3 is too old" in refused.stderr


def test_a_clean_up_spares_a_run_that_goes_on_and_does_what_it_may(aws, live):
    """The run's apply never finished, so only a tag tells its VPC."""
    record = {"id": "0123456789", "account_id": ACCOUNT_ID, "region": aws.ec2.meta.region_name}
    record |= {"endpoint_url": aws.url, "fargate": False, "auto_mode": False}
    live.folder.mkdir()
    (live.folder / "run.json").write_text(json.dumps(record))
    net = aws.seed.network()
    ours, strangers = (aws.seed.eni(net.subnets[0], "made by hand") for _ in range(2))
    tag = {"Key": "unmoor/live-check", "Value": live.cluster}
    aws.ec2.create_tags(Resources=[net.vpc, ours], Tags=[tag])
    aws.faults.deny("elasticloadbalancing:DescribeLoadBalancers", everyone=True)

    held = os.open(live.folder, os.O_RDONLY)
    fcntl.flock(held, fcntl.LOCK_EX)
    assert "still going" in live("--clean-up", live.folder).expect(2).stderr
    os.close(held)
    assert aws.exists(ours)

    said = live("--clean-up", live.folder).expect(3).stdout

    assert (aws.exists(ours), aws.exists(strangers)) == (False, True)
    assert f"  - VPC {net.vpc}\n" in said
    assert "a listing failed" in said


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("action", "stop"),
    [("eks:CreateCluster", signal.SIGINT), ("elasticloadbalancing:CreateListener", signal.SIGTERM)],
    ids=["in the apply", "among the leftovers"],
)
def test_an_interrupted_run_cleans_up(aws, live, before, action, stop):
    process = live.start()
    aws.faults.after(lambda _: os.killpg(process.pid, stop), action, nth=1, everyone=True)

    result = process.wait(600).expect(1)

    assert "Interrupted." in result.stdout
    assert live.assumptions("not reached")[ONE_DESTROY] == "the run ended before it"
    assert everything_in(aws) == before


@pytest.mark.thorough
def test_after_a_failed_destroy_it_names_what_is_left_and_can_clean_up_later(aws, live, before):
    aws.faults.deny("elasticloadbalancing:DeleteLoadBalancer")
    strangers = []

    def intrude(_):
        strangers.append(aws.seed.target_group("not-the-runs", live.record["vpc_id"]))

    aws.faults.after(intrude, "ec2:RunInstances", everyone=True)
    aws.faults.deny("iam:DeleteRole", everyone=True)

    result = live().expect(3)

    assert "the destroy failed" in live.assumptions("failed")[ONE_DESTROY]
    role = f"{live.cluster}-cluster"
    assert everything_in(aws) - before == {role, *strangers}
    assert re.findall(r"^  - (.*)", result.stdout.partition("Left in")[2], re.M) == [
        f"IAM role {role}",
        "module.eks.aws_iam_role.this, in Terraform's state",
    ]

    aws.faults.clear()
    again = shlex.split(re.search(r"To try again: (.*)", result.stdout)[1])
    live.run(sys.executable, *again).expect(0)

    assert everything_in(aws) == before | {*strangers}
