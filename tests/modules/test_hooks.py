"""What holds for all the destroy hooks. eks-cleanup is here as the root module."""

import re

import pytest

from modules.support import (
    CONFIGURATIONS,
    MODULES,
    REPEATED,
    SUPPORTED,
    add_root_module,
    destroyed_before,
    diagnostics,
    hook_output,
    in_state,
    rewrite,
    unwrapped,
)
from rig.aws import ACCOUNT_ID, REGION
from rig.environment import refusing_address
from rig.kube.server import kubeconfig
from rig.leftovers import Leftovers
from rig.terraform import CURRENT

HOOKS = {
    "pre_destroy": "module.pre_destroy.terraform_data."
    "destroying_this_deletes_the_clusters_load_balancers",
    "root": "module.root.module.cleanup.terraform_data.cleanup",
    "eni_wait": "module.eni_wait.terraform_data.wait",
    "drain": "module.drain.terraform_data.drain",
}
CHECK = "module.root.module.cleanup.terraform_data.helper_sees_the_vpc"
OLD_TARGETS = "module.drain.terraform_data.old_targets_drain"
ROLE = f"arn:aws:iam::{ACCOUNT_ID}:role/teardown"
BALANCERS = f"arn:aws:elasticloadbalancing:{REGION}:{ACCOUNT_ID}:loadbalancer"


@pytest.fixture
def network(aws):
    return aws.seed.network()


@pytest.fixture
def hooks(aws, network, terraform):
    def make(toolchain=CURRENT):
        variables = {
            "vpc_id": network.vpc,
            "subnet_ids": list(network.subnets),
            "target_group_arn": aws.seed.target_group("web", network.vpc, type="ip"),
        }
        tf = terraform(CONFIGURATIONS / "hooks", toolchain, variables, init=False)
        add_root_module(tf)
        tf.init()
        return tf

    return make


def requests_in_state(tf):
    state = in_state(tf)
    return {hook: state[address]["attributes"]["input"]["value"] for hook, address in HOOKS.items()}


def fired(result):
    """The addresses whose provisioner ran. eks-cleanup's check has one too, for creation."""
    return set(re.findall(r"^(\S+): Provisioning with", result.stdout, re.M)) - {CHECK}


def every_optional_input(aws, network, tf):
    """A value, other than the default, for each. Modules take those that they have."""
    tf.write(
        "credentials", "[teardown]\naws_access_key_id = AKIAPROFILE\naws_secret_access_key = x"
    )
    (tf.dir / "kubeconfig.yaml").write_bytes(kubeconfig(f"https://{refusing_address()}", None, "x"))
    return {
        "cluster_name": "prod-2",
        "cluster_names": ["prod", "prod-2"],
        "keep": ["shared-alb"],
        "disable_deletion_protection": True,
        "also": ["launch-templates"],
        "mark_volumes": True,
        "grace": "1m30s",
        "patience": "4m",
        "strip_finalizers": True,
        "managed_node_groups": ["system-"],
        "managed_fargate_profiles": [],
        "delete_unmanaged": True,
        "kubeconfig": "kubeconfig.yaml",
        "kube_context": "test",
        "trust_kubeconfig": True,
        "security_group_ids": [aws.seed.security_group(network.vpc, "node")],
        "vpc_ids": [network.vpc],
        "delete_leaked": True,
        "ignore": ["alb", "cilium"],
        "wait_for": ["nat-gateway"],
        "load_balancer_arns": [f"{BALANCERS}/app/gone/0123456789abcdef"],
        "classic_names": ["gone"],
        "until": "deleted",
        "deregister": True,
        "timeout": "300",
        "region": REGION,
        "profile": "teardown",
        "role_arn": ROLE,
        "external_id": "stack-7",
        "endpoint_url": aws.url,
    }


@pytest.mark.parametrize("toolchain", REPEATED, ids=str)
def test_only_a_destroy_fires_a_hook_and_it_uses_the_latest_inputs(
    aws, network, env, hooks, tmp_path, toolchain
):
    env["AWS_REGION"] = env["AWS_DEFAULT_REGION"] = "us-east-1"  # the provider block must win
    tf = hooks(toolchain)

    created = tf.apply()
    first = requests_in_state(tf)
    for request in first.values():
        assert request.items() >= {"region": REGION, "account_id": ACCOUNT_ID}.items()
        assert request["format_version"] == 1
    state = (tf.dir / "terraform.tfstate").read_text()
    assert str(tmp_path) not in state
    assert env["AWS_SECRET_ACCESS_KEY"] not in state

    settings = every_optional_input(aws, network, tf)
    assert settings.keys() == set(re.findall(r"var\.set\.(\w+)", (tf.dir / "hooks.tf").read_text()))
    credentials = {"AWS_SHARED_CREDENTIALS_FILE": str(tf.dir / "credentials")}
    updated = tf.apply(env=credentials, set=settings)
    every_hook = {*HOOKS.values(), OLD_TARGETS}
    assert set(re.findall(r"# (\S+) will be updated in-place", updated.stdout)) == every_hook
    assert fired(updated) == set()
    latest = requests_in_state(tf)
    for name, value in settings.items():
        stored = [request[name] for request in latest.values() if name in request]
        assert stored, name
        assert stored == [value] * len(stored), name

    aws.calls.clear()
    destroyed = tf.destroy(env=credentials)
    assert fired(destroyed) == every_hook
    for hook in HOOKS:
        assert len(hook_output(destroyed, hook).splitlines()) > 1, destroyed
        assert "error:" not in hook_output(destroyed, hook)
    assumptions = aws.helper_calls("sts:AssumeRole")
    assert len(assumptions) >= len(HOOKS)
    assert {(c.access_key, c.params["ExternalId"]) for c in assumptions} == {
        ("AKIAPROFILE", "stack-7")
    }
    others = [call for call in aws.helper_calls() if call.operation != "AssumeRole"]
    assert {call.role_arn for call in others} == {ROLE}
    elsewhere = {(call.action, call.region) for call in others if call.region != REGION}
    assert elsewhere == {("tag:GetResources", "us-west-2")}, "where all accelerators are listed"

    assert destroyed_before(destroyed, "module.pre_destroy", "terraform_data.cluster")
    for hook in (HOOKS["eni_wait"], HOOKS["drain"], OLD_TARGETS):
        assert destroyed_before(destroyed, "terraform_data.cluster", hook)
        assert destroyed_before(destroyed, hook, "terraform_data.network")
    assert destroyed_before(destroyed, HOOKS["root"], "terraform_data.(network|security_group)")

    for result in (created, destroyed):
        assert diagnostics(result, "Warning") == []


def test_a_failed_hook_keeps_the_network_and_runs_again(aws, network, hooks):
    aws.seed.cluster("prod", network.subnets)
    tf = hooks()
    tf.apply()
    aws.faults.deny("eks:DescribeCluster")

    failed = tf.destroy(check=False, env={"UNMOOR_TIMEOUT": "15s"}).expect(1)

    for hook in ("pre_destroy", "root"):
        assert "eks:DescribeCluster" in hook_output(failed, hook)
    assert "exit status 3" in unwrapped(failed), "eni-wait met the overridden deadline"
    assert in_state(tf).keys() == {
        HOOKS["root"],
        HOOKS["eni_wait"],
        CHECK,
        "terraform_data.network",
        "terraform_data.security_group",
    }
    assert aws.helper_changes() == []

    aws.calls.clear()
    skipped = tf.destroy(env={"UNMOOR_SKIP": "1"})
    for hook in ("root", "eni_wait"):
        assert "UNMOOR_SKIP" in hook_output(skipped, hook)
    assert aws.helper_calls() == []
    assert tf.state() == []


def test_switching_a_hook_off_does_not_fire_it_then_or_later(aws, network, hooks):
    aws.seed.cluster("prod", network.subnets)
    tf = hooks()
    tf.apply()
    aws.calls.clear()

    assert fired(tf.apply(enabled=False)) == set()
    destroyed = tf.destroy()

    for hook in HOOKS:
        assert "enabled" in hook_output(destroyed, hook)
    assert aws.helper_calls() == []


def test_a_count_of_zero_fires_pre_destroy_and_the_cluster_loses_nothing(aws, network, terraform):
    aws.seed.cluster("prod", network.subnets)
    aws.seed.node_group("prod", "apps", network.subnets)
    Leftovers(aws, "prod", network.vpc, network.subnets).ingress()
    tf = terraform(f"""
        module "pre_destroy" {{
          source = "../../modules/eks-pre-destroy"
          count  = 1

          cluster_name = "prod"
          vpc_id       = "{network.vpc}"
        }}
    """)
    tf.apply()
    rewrite(tf.dir / "main.tf", "count  = 1", "count  = 0")

    removed = tf.apply(env={"UNMOOR_PATIENCE": "2s"})

    assert "Nothing was changed" in hook_output(removed, r"pre_destroy\[0\]")
    assert aws.helper_changes() == []


def test_a_kept_auto_mode_load_balancer_stops_a_destroy_before_the_cluster(aws, network, terraform):
    aws.seed.cluster("prod", network.subnets)
    balancer = Leftovers(aws, "prod", network.vpc, network.subnets).auto_mode_service("auto/api")
    tf = terraform(f"""
        variable "keep" {{}}

        resource "terraform_data" "cluster" {{
          input = "prod"
        }}

        module "pre_destroy" {{
          source = "../../modules/eks-pre-destroy"

          cluster_name = terraform_data.cluster.output
          vpc_id       = "{network.vpc}"
          keep         = var.keep
        }}
    """)
    tf.apply(keep=["auto/api"])

    stopped = tf.destroy(check=False).expect(1)

    assert balancer.name in hook_output(stopped, "pre_destroy")
    assert in_state(tf).keys() == {"terraform_data.cluster", HOOKS["pre_destroy"]}
    assert aws.helper_changes() == []

    tf.apply("-target=module.pre_destroy", keep=[])
    tf.destroy()

    assert in_state(tf) == {}


def test_deleting_the_module_blocks_fires_nothing(aws, hooks):
    tf = hooks()
    tf.apply()
    aws.calls.clear()

    (tf.dir / "hooks.tf").unlink()
    main = tf.dir / "main.tf"
    rewrite(main, re.search(r"triggers_replace = .*", main.read_text())[0], "")

    assert "local-exec" not in tf.apply().stdout
    assert not set(tf.state()) & set(HOOKS.values())
    assert aws.helper_calls() == []


@pytest.mark.parametrize("toolchain", SUPPORTED, ids=str)
def test_inputs_that_a_partial_destroy_emptied_do_not_stop_the_next(aws, hooks, toolchain):
    tf = hooks(toolchain)
    tf.apply()

    emptied = {
        "cluster_name": "",
        "cluster_names": [None],
        "security_group_ids": [None],
        "managed_node_groups": [None],
        # These are not emptied, but fail the remaining preconditions.
        "kube_context": "prod",
        "ignore": ["lamda"],
        "wait_for": ["lamda"],
        "until": "deleted",
    }
    destroyed = tf.destroy(vpc_id=None, subnet_ids=[], target_group_arn="", set=emptied)

    assert "11 destroyed" in destroyed.stdout
    assert {call.params["name"] for call in aws.helper_calls("eks:DescribeCluster")} == {"prod"}


def test_eni_wait_accepts_exactly_the_kinds_that_its_helper_does(run):
    refusal = run("unmoor-eni-wait", "--vpc-id", "vpc-0123abcd", "--ignore", "?").expect(2).stderr
    known = set(re.findall(r"[a-z][a-z-]+", re.search(r"alb.*unknown", refusal, re.S)[0]))

    main = (MODULES / "eni-wait/main.tf").read_text()
    accepted = re.search(r"owner_kinds = \[(.*?)\]", main, re.S)[1]
    assert set(re.findall(r'"(.+?)"', accepted)) == known
