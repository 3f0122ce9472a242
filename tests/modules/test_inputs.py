"""Bad inputs and a missing helper are found by the plan, not on the day of the destroy."""

import json
import re
import tomllib

import pytest

from modules.support import INSTALL_PAGE, MODULES, REPEATED, diagnostics
from rig import tools
from rig.environment import without_helpers

VPC = "vpc-0123456789abcdef0"
SUBNET = "subnet-0123456789abcdef0"
ZONE = "ap-northeast-2a"
GROUP = "arn:aws:elasticloadbalancing:ap-northeast-2:123456789012:targetgroup/web/0123456789abcdef"

GOOD = {
    "eks-cleanup": {"vpc_id": VPC, "network": [SUBNET]},
    "eks-pre-destroy": {"cluster_name": "prod", "vpc_id": VPC},
    "eni-wait": {"subnet_ids": [SUBNET]},
    "lb-drain": {"target_group_arns": [GROUP]},
    "placement-check": {"cluster_name": "prod", "min_zones": 2},
    "subnets": {"zones": [ZONE], "vpc_id": VPC},
}

MALFORMED = {
    "also": ["snapshots"],
    "cidrs": ["10.0.1.0"],
    "classic_names": ["not a name"],
    "cluster_name": "arn:aws:eks:ap-northeast-2:123456789012:cluster/prod",
    "cluster_names": ["arn:aws:eks:ap-northeast-2:123456789012:cluster/prod"],
    "endpoint_url": "localhost:4566",
    "grace": "5 minutes",
    "instance_types": ["large"],
    "keep": ["web,api"],
    "load_balancer_arns": [GROUP],
    "managed_fargate_profiles": ["a,b"],
    "managed_node_groups": ["a,b"],
    "min_zones": 1.5,
    "node_groups": {"apps": []},
    "patience": "long",
    "pick": "any",
    "region": ZONE,
    "retry_for": "-1s",
    "role_arn": "teardown",
    "security_group_ids": [SUBNET],
    "subnet_ids": ["subnet-0123"],
    "subnets": [SUBNET],
    "target_group_arns": ["web"],
    "target_ids": ["i-1 i-2"],
    "tier": "Private",
    "timeout": "20min",
    "until": "gone",
    "vpc_id": SUBNET,
    "vpc_ids": [SUBNET],
    "zones": ["a", "a"],
}

CONTRADICTORY = [
    ("eks-cleanup", {"vpc_id": ""}, "vpc_id must not be empty"),
    ("eks-cleanup", {"cluster_names": [""]}, "must not hold an empty name"),
    ("eks-cleanup", {"network": None}, "Give network or cluster_names"),
    ("eks-cleanup", {"network": []}, "Give network or cluster_names"),
    ("eks-cleanup", {"network": {}, "cluster_names": []}, "Give network or cluster_names"),
    ("eks-cleanup", {"trust_kubeconfig": True}, "need kubeconfig"),
    ("eks-pre-destroy", {"vpc_id": ""}, "must not be empty"),
    ("eks-pre-destroy", {"delete_unmanaged": True}, "to know what to spare"),
    ("eks-pre-destroy", {"kube_context": "prod"}, "need kubeconfig"),
    ("eni-wait", {"subnet_ids": []}, "Give subnet_ids"),
    ("eni-wait", {"ignore": ["rds"], "wait_for": ["rds"]}, "both ignore and wait_for"),
    ("eni-wait", {"ignore": ["lamda"]}, 'not ["lamda"]'),
    ("eni-wait", {"wait_for": ["nat"]}, 'not ["nat"]'),
    ("lb-drain", {"target_group_arns": []}, "Give target_group_arns"),
    ("lb-drain", {"until": "deleted"}, "needs load_balancer_arns"),
    ("placement-check", {"min_zones": None}, "Give cluster_name"),
    ("subnets", {"vpc_id": None}, "Give vpc_id"),
    ("subnets", {"subnets": [{"id": SUBNET, "availability_zone": ZONE}]}, "belong to a lookup"),
]


def calling(*calls):
    """A configuration with one module block for each pair of module name and inputs."""
    blocks = {
        f"{module}-{index}": {"source": f"../../modules/{module}", **GOOD[module], **inputs}
        for index, (module, inputs) in enumerate(calls)
    }
    return {"main.tf.json": json.dumps({"module": blocks}, indent=1)}


def test_every_validation_rejects_a_bad_value(terraform):
    variables = {module: (MODULES / module / "variables.tf").read_text() for module in GOOD}
    bad = {
        module: {
            name: value for name, value in MALFORMED.items() if f'variable "{name}"' in declared
        }
        for module, declared in variables.items()
    }

    errors = diagnostics(terraform(calling(*bad.items())).run("validate", check=False), "Error")

    for module, declared in variables.items():
        own = [error for error in errors if f"modules/{module}/variables.tf" in error]
        for message in re.findall(r'error_message = "(.*)"', declared):
            assert any(message in error for error in own), f"{module}: {message}"


def test_inputs_that_contradict_each_other_fail_the_plan(terraform):
    tf = terraform(calling(*((module, inputs) for module, inputs, _ in CONTRADICTORY)))

    errors = diagnostics(tf.run("plan", check=False), "Error")

    assert len(errors) == len(CONTRADICTORY), errors
    for module, _, message in CONTRADICTORY:
        assert any(f"modules/{module}/" in error and message in error for error in errors), message


def test_cleanup_needs_no_network_if_it_has_names_or_is_switched_off(terraform):
    named = {"network": None, "cluster_names": ["prod"]}
    switched_off = {"network": None, "enabled": False}
    tf = terraform(calling(("eks-cleanup", named), ("eks-cleanup", switched_off)))

    assert "4 to add" in tf.run("plan").stdout


@pytest.mark.parametrize("module", GOOD)
def test_a_module_checks_for_the_version_in_cargo_toml(module):
    manifest = tomllib.loads((tools.ROOT / "Cargo.toml").read_text())
    code = "".join(file.read_text() for file in (MODULES / module).glob("*.tf"))

    checked = re.findall(r'"--check-version", (.*?)\]', code)

    assert checked == [json.dumps(manifest["workspace"]["package"]["version"])]


def assert_each_module_says_how_to_install(result, cause):
    errors = diagnostics(result.expect(1), "Error")
    assert len(errors) == len(GOOD), errors
    for module in GOOD:
        (error,) = [error for error in errors if f"modules/{module}/" in error]
        assert cause in error
        assert INSTALL_PAGE in error


@pytest.mark.parametrize("toolchain", REPEATED, ids=str)
def test_a_missing_helper_fails_the_plan_and_says_how_to_install(terraform, env, toolchain):
    tf = terraform(calling(*GOOD.items()), toolchain)

    result = tf.run("plan", check=False, env=without_helpers(env))

    assert_each_module_says_how_to_install(result, "executable file not found")


def test_an_old_helper_fails_the_plan_and_says_how_to_install(terraform):
    tf = terraform(calling(*GOOD.items()))
    for file in tf.dir.glob("../../modules/*/*.tf"):
        if "--check-version" in file.read_text():
            file.write_text(re.sub(r'"\d+\.\d+\.\d+"', '"999.0.0"', file.read_text()))

    assert_each_module_says_how_to_install(tf.run("plan", check=False), "999.0.0")


def test_a_missing_helper_stops_a_destroy_before_anything_is_deleted(aws, terraform, env):
    files = calling(("eks-cleanup", {"vpc_id": aws.seed.vpc()}))
    files["cluster.tf"] = 'resource "terraform_data" "cluster" {}'
    tf = terraform(files)
    tf.apply()

    result = tf.destroy(check=False, env=without_helpers(env)).expect(1)

    assert INSTALL_PAGE in result.stderr
    assert "terraform_data.cluster" in tf.state()


def test_the_root_module_has_the_inputs_of_eks_cleanup():
    def declarations(folder):
        return re.sub(r"^#.*\n", "", (folder / "variables.tf").read_text(), flags=re.M)

    assert declarations(tools.ROOT) == declarations(MODULES / "eks-cleanup")
    passed = re.findall(r"^  (\w+) += var\.\1$", (tools.ROOT / "main.tf").read_text(), re.M)
    assert passed == re.findall(r'^variable "(\w+)"', declarations(tools.ROOT), re.M)
