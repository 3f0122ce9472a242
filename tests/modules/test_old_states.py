"""The changelog's upgrade steps, from the states that earlier releases wrote."""

import json

import pytest

from modules.old_states import FIXTURES, RELEASES, OldStack, upgrade_steps
from modules.support import (
    REPEATED,
    SUPPORTED,
    add_root_module,
    destroyed_before,
    diagnostics,
    hook_output,
    in_state,
    planned,
)
from rig.account import inventory
from rig.leftovers import Leftovers
from rig.terraform import CURRENT

MOVED = {
    "module.sweep.terraform_data.sweep": "module.sweep.terraform_data.cleanup",
    "module.root.module.sweep.terraform_data.sweep": (
        "module.root.module.cleanup.terraform_data.cleanup"
    ),
}
SWEEP = MOVED["module.sweep.terraform_data.sweep"]


@pytest.fixture
def opened(terraform):
    def make(files, toolchain=CURRENT):
        tf = terraform(files, toolchain, init=False)
        add_root_module(tf)
        tf.init()
        return tf

    return make


def ids(tf):
    """A terraform_data gets a new ID each time that it is created."""
    return {address: found["attributes"]["id"] for address, found in in_state(tf).items()}


def assert_pre_destroy_ran_both_provisioners(destroyed):
    check, hook = hook_output(destroyed, "pre_destroy").split("No kept load balancer would go")
    assert "Executing" in hook
    assert "error:" not in check + hook


def test_each_step_of_the_changelog_fits_the_latest_fixture_once():
    main = (FIXTURES / RELEASES[-1] / "main.tf").read_text()

    assert {main.count(before) for before, _ in upgrade_steps()} == {1}


@pytest.mark.parametrize("toolchain", REPEATED, ids=str)
@pytest.mark.parametrize("release", RELEASES)
def test_the_upgrade_fires_no_hook_and_replaces_nothing(aws, opened, release, toolchain):
    stack = OldStack(aws, release)
    tf = opened(stack.upgraded(), toolchain)
    before = {MOVED.get(address, address): id for address, id in ids(tf).items()}

    actions = planned(tf.apply("-json"))

    assert set(actions.values()) == {"create", "update"}
    created = {address for address, action in actions.items() if action == "create"}
    assert created == {
        *(hook.removesuffix("cleanup") + "helper_sees_the_vpc" for hook in MOVED.values()),
        "module.drain.terraform_data.old_targets_drain",
        "module.drain.terraform_data.new_targets_take_over",
        "module.drain.terraform_data.first_apply",
    }
    assert ids(tf).items() >= before.items()
    assert aws.helper_changes() == []
    assert [call for call in aws.helper_calls() if "elasticloadbalancing" in call.action] == []
    assert planned(tf.run("plan", "-json")) == {}

    # The state has forgotten the older wiring's order, and what that made the hook inherit.
    state = in_state(tf)
    assert not any("module.sweep" in str(state[a]["dependencies"]) for a in state if ".eks." in a)
    assert not state[SWEEP].get("create_before_destroy")

    destroyed = tf.destroy()

    stack.assert_every_hook_ran(destroyed)
    assert_pre_destroy_ran_both_provisioners(destroyed)
    assert destroyed_before(destroyed, SWEEP, r"module.(vpc|eks.\S+node_security_group)")
    assert destroyed_before(destroyed, "module.pre_destroy", "module.eks.terraform_data.cluster")


@pytest.mark.parametrize("release", RELEASES)
def test_a_destroy_without_the_apply_runs_the_stored_sweep(aws, opened, release):
    stack = OldStack(aws, release)
    aws.seed.cluster("prod", stack.networks["sweep"].subnets)
    tf = opened(stack.upgraded())

    refused = tf.destroy(check=False).expect(1)

    assert "Refused to sweep cluster prod" in hook_output(refused, "sweep")
    assert_pre_destroy_ran_both_provisioners(refused)
    assert in_state(tf).keys() >= {SWEEP, "module.vpc.terraform_data.subnet"}

    aws.eks.delete_cluster(name="prod")
    aws.settle()
    tf.destroy()

    assert not any(map(aws.exists, stack.leaked.values()))
    assert in_state(tf) == {}


@pytest.mark.parametrize("toolchain", SUPPORTED, ids=str)
def test_a_block_with_neither_network_nor_names_fails_a_plan_and_no_destroy(aws, opened, toolchain):
    stack = OldStack(aws, "0.2.0")
    tf = opened(stack.upgraded(without=["other_teams_vpc_id"]), toolchain)

    (error,) = diagnostics(tf.run("plan", check=False).expect(1), "Error")
    assert "Give network or cluster_names" in error

    denial = aws.faults.deny("ec2:DeleteNetworkInterface")
    tf.destroy(check=False, env={"UNMOOR_TIMEOUT": "3s"}).expect(1)
    assert "module.bare.terraform_data.cleanup" in in_state(tf)
    assert "module.eks.terraform_data.cluster" not in in_state(tf)

    denial.remove()
    tf.destroy()

    assert not any(map(aws.exists, stack.leaked.values()))
    assert in_state(tf) == {}


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("is_forced", [False, True], ids=["alone", "forced"])
def test_pre_destroy_with_its_old_wiring_acts_only_when_forced(aws, opened, release, is_forced):
    stack = OldStack(aws, release)
    network = stack.networks["sweep"]
    aws.seed.cluster("prod", network.subnets)
    aws.seed.node_group("prod", "apps-1", network.subnets)
    ingress = Leftovers(aws, "prod", network.vpc, network.subnets).ingress()
    before = inventory(aws)
    tf = opened(stack.upgraded(without=["managed_node_groups"]))
    assert "depends_on = [module.vpc, module.eks]" in (tf.dir / "main.tf").read_text()
    assert set(planned(tf.apply("-json")).values()) == {"create", "update"}

    variables = {"UNMOOR_FORCE": "1"} if is_forced else {"UNMOOR_PATIENCE": "2s"}
    destroyed = tf.destroy("-target=module.eks.terraform_data.node_group", env=variables)

    assert destroyed_before(destroyed, "module.pre_destroy", "module.eks")
    if is_forced:
        assert not aws.exists(ingress.load_balancer), destroyed
    else:
        assert "Nothing was changed" in hook_output(destroyed, "pre_destroy")
        assert inventory(aws) == before


@pytest.mark.parametrize("release", RELEASES)
def test_sweep_reads_the_request_that_an_old_state_holds(aws, run, release):
    stack = OldStack(aws, release)
    resources = json.loads(stack.upgraded()["terraform.tfstate"])["resources"]
    hooks = [resource["instances"][0] for resource in resources if resource["name"] == "sweep"]

    for hook in hooks:
        request = hook["attributes"]["input"]["value"]
        run("unmoor", "sweep", "--request", json.dumps(request)).expect(0)

    assert not aws.exists(stack.leaked["sweep"])
    assert not aws.exists(stack.leaked["root"])
