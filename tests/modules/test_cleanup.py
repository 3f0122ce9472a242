"""modules/eks-cleanup: its checks, its overrides, and destroys that do not go as planned."""

import os
import re
import shlex
import signal

import pytest

from eks.stage import CLUSTER, Stage
from modules.old_states import FIXTURES
from modules.support import (
    CONFIGURATIONS,
    REPEATED,
    SUPPORTED,
    destroyed_before,
    diagnostics,
    hook_output,
    in_state,
    planned,
    rewrite,
    unwrapped,
)
from rig.account import inventory
from rig.aws import ACCOUNT_ID, REGION
from rig.leftovers import Leftovers
from rig.terraform import CURRENT
from rig.waiting import eventually

HOOK = "module.cleanup.terraform_data.cleanup"
CHECK = "module.cleanup.terraform_data.helper_sees_the_vpc"
NETWORK = {"terraform_data.subnet", "terraform_data.gateway"}
IMPATIENT = {"UNMOOR_PATIENCE": "3s"}


@pytest.fixture
def stage(aws, run):
    aws.delays.eni_release = aws.delays.cluster_deletion = 0.2
    made = Stage(aws, run)
    made.start_cluster()
    return made


@pytest.fixture
def stack(stage, terraform):
    def make(toolchain=CURRENT):
        return terraform(CONFIGURATIONS / "cleanup", toolchain, {"vpc_id": stage.vpc})

    return make


def stored_request(tf):
    return in_state(tf)[HOOK]["attributes"]["input"]["value"]


def way_on(result, tf):
    """The variables of the command that the helper printed."""
    command = rf"((?:UNMOOR_\w+=\S* )+){tf.command.name} destroy"
    found = re.search(command, unwrapped(result.expect(1)))
    assert found, result
    return dict(word.split("=", 1) for word in shlex.split(found[1]))


def test_a_provider_in_another_account_fails_the_first_plan(stack):
    tf = stack()
    role = 'assume_role { role_arn = "arn:aws:iam::210987654321:role/deploy" }'
    rewrite(tf.dir / "main.tf", 'provider "aws" {', f'provider "aws" {{\n{role}')
    # As in a new stack, where the VPC does not exist yet.
    rewrite(tf.dir / "main.tf", "= var.vpc_id", "= terraform_data.subnet.output")

    (error,) = diagnostics(tf.run("plan", check=False).expect(1), "Error")

    assert "210987654321" in error
    assert ACCOUNT_ID in error
    assert "role_arn" in error


@pytest.mark.parametrize("toolchain", REPEATED, ids=str)
def test_a_wrong_region_never_reaches_the_hook_and_a_vpc_that_is_gone_blocks_nothing(
    aws, stack, toolchain
):
    vpc = aws.ec2.create_vpc(CidrBlock="10.9.0.0/16")["Vpc"]["VpcId"]
    tf = stack(toolchain)
    tf.apply(vpc_id=vpc)

    failed = tf.apply(check=False, set={"region": "us-east-1"}).expect(1)

    assert vpc in hook_output(failed, "cleanup")
    assert "us-east-1" in hook_output(failed, "cleanup")
    assert stored_request(tf)["region"] == REGION
    assert "status" not in in_state(tf)[HOOK], "a tainted hook would never fire"

    aws.ec2.delete_vpc(VpcId=vpc)
    destroyed = tf.destroy(vpc_id=None, set={"cluster_names": [""]})

    assert vpc in hook_output(destroyed, "cleanup")
    assert in_state(tf) == {}


@pytest.mark.parametrize("toolchain", SUPPORTED, ids=str)
def test_a_network_that_is_unknown_or_replaced_never_replaces_the_hook(aws, terraform, toolchain):
    network = aws.seed.network()
    variables = {"vpc_id": network.vpc, "subnet_id": network.subnets[0]}
    stand_ins = {
        f"{name}/main.tf": (FIXTURES / "stand_ins" / name / "main.tf").read_text()
        for name in ("vpc", "eks")
    }
    main = (CONFIGURATIONS / "documented/main.tf").read_text()
    tf = terraform(stand_ins | {"main.tf": main}, toolchain, variables)
    created = tf.apply()
    hook = in_state(tf)[HOOK]["attributes"]["id"]

    group, vpc = "module.eks.terraform_data.node_security_group", "module.vpc.terraform_data.vpc"
    for replaced in (group, vpc):
        actions = planned(tf.apply("-json", f"-replace={replaced}"))
        assert actions[replaced] == "replace"
        assert in_state(tf)[HOOK]["attributes"]["id"] == hook

    leaked = Leftovers(aws, CLUSTER, network.vpc, network.subnets).cni_eni()
    targeted = tf.destroy("-target=module.eks")

    assert not aws.exists(leaked)
    assert destroyed_before(targeted, HOOK, group)
    assert vpc in in_state(tf)

    assert diagnostics(created, "Warning") == []
    tf.destroy()
    assert in_state(tf) == {}


@pytest.mark.parametrize("toolchain", REPEATED, ids=str)
def test_a_stack_from_a_laptop_is_destroyed_in_ci_by_the_printed_commands(
    aws, stage, stack, toolchain
):
    tf = stack(toolchain)
    tf.write("credentials", "[laptop]\naws_access_key_id = AKIALAPTOP\naws_secret_access_key = x")
    laptop = {"AWS_SHARED_CREDENTIALS_FILE": str(tf.dir / "credentials")}
    tf.apply(env=laptop, set={"profile": "laptop"})
    assert {call.access_key for call in aws.helper_calls()} == {"AKIALAPTOP"}
    stage.left.ingress(protected=True)

    no_profile = way_on(tf.destroy(check=False), tf)
    assert "terraform_data.nodes" in in_state(tf), "the plan failed, before any deletion"

    refusal = tf.destroy(check=False, env=no_profile)
    assert "deletion protection" in hook_output(refusal, "cleanup")
    assert in_state(tf).keys() >= {HOOK, *NETWORK}

    tf.destroy(env=way_on(refusal, tf))
    assert stage.surviving(stage.left.doomed) == set()


def test_a_half_applied_stack_survives_a_target_and_an_interrupt_and_then_goes(aws, stage, stack):
    tf = stack()
    tf.apply(check=False, failing="nodes").expect(1)
    stage.left.ingress()
    before = inventory(aws)

    targeted = tf.destroy("-target=terraform_data.gateway", check=False, env=IMPATIENT)

    assert "exit status 3" in unwrapped(targeted.expect(1))
    assert "-target" in hook_output(targeted, "cleanup")
    assert in_state(tf).keys() >= {HOOK, *NETWORK, "terraform_data.cluster"}
    assert inventory(aws) == before

    hanging = aws.faults.hang("elasticloadbalancing:DeleteLoadBalancer")
    destroy = tf.start("destroy", "-auto-approve")
    eventually(lambda: hanging.hits, "the sweep to begin", timeout=200)
    os.killpg(destroy.pid, signal.SIGINT)

    destroy.wait().expect(1)
    assert in_state(tf).keys() >= {HOOK, *NETWORK}

    hanging.remove()
    finished = tf.destroy()

    assert stage.surviving(stage.left.doomed) == set()
    assert destroyed_before(finished, HOOK, "terraform_data.(subnet|gateway)")


def assert_waited_in_vain(result, tf):
    assert "exit status 3" in unwrapped(result.expect(1))
    assert "Stopped waiting" in hook_output(result, "cleanup")
    assert in_state(tf).keys() >= {HOOK, *NETWORK}


def test_a_hook_that_refers_to_the_cluster_waits_in_vain(aws, stage, stack):
    tf = stack()
    rewrite(
        tf.dir / "main.tf", "try(var.set.cluster_names, null)", "[terraform_data.cluster.output]"
    )
    tf.apply()
    stage.left.ingress()

    assert_waited_in_vain(tf.destroy(check=False, env=IMPATIENT), tf)
    assert aws.eks.describe_cluster(name=CLUSTER)["cluster"]["status"] == "ACTIVE"
    assert aws.helper_changes() == []


def test_with_one_slot_the_hook_waits_in_vain_and_two_are_enough(stage, stack):
    tf = stack()
    tf.apply()
    stage.left.ingress()

    starved = tf.destroy("-parallelism=1", check=False, env=IMPATIENT)
    assert_waited_in_vain(starved, tf)

    tf.destroy("-parallelism=2")
    assert stage.surviving(stage.left.doomed) == set()


def test_changed_inputs_update_the_hook_and_reach_the_helper(aws, stage, stack, run):
    tf = stack()
    tf.apply(set={"enabled": False})
    assert aws.helper_calls() == []
    stage.left.ingress(protected=True)
    kept = stage.left.cloud_provider_nlb()
    role = f"arn:aws:iam::{ACCOUNT_ID}:role/teardown"
    settings = {
        "cluster_names": [CLUSTER],
        "keep": [kept.name],
        "also": ["launch-templates"],
        "disable_deletion_protection": True,
        "grace": "30s",
        "patience": "4m",
        "timeout": "5m",
        "role_arn": role,
        "external_id": "stack-7",
        "endpoint_url": aws.url,
    }

    assert planned(tf.apply("-json", set=settings)) == {HOOK: "update", CHECK: "replace"}
    assert stored_request(tf).items() >= settings.items()
    preview = run("unmoor", "cleanup", "--request", tf.outputs()["preview_request"])
    assert kept.name in preview.expect(0).stdout
    assert aws.helper_changes() == []

    tf.destroy()

    assert stage.surviving(stage.left.doomed) == kept.ids
    assert {call.role_arn for call in aws.helper_changes()} == {role}


@pytest.mark.thorough
def test_an_apply_that_fails_in_the_network_leaves_no_hook_so_the_command_does_its_job(
    aws, stage, stack, run
):
    tf = stack()
    tf.apply(check=False, failing="gateway").expect(1)
    assert HOOK not in in_state(tf)
    stage.left.ingress()

    by_hand = run.start("unmoor-eks", "cleanup", "--vpc-id", stage.vpc, "--yes")
    tf.destroy()

    by_hand.wait().expect(0)
    assert stage.surviving(stage.left.doomed) == set()
