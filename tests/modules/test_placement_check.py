"""modules/placement-check warns by default, fails by option, and never stops a destroy."""

import pytest

from modules.support import REPEATED, diagnostics
from rig.environment import without_helpers

CONFIGURATION = """
variable "set" {
  type    = any
  default = {}
}

resource "terraform_data" "node_groups" {
  input = try(var.set.revision, 1)
}

module "placement" {
  source = "../../modules/placement-check"

  cluster_name     = try(var.set.cluster_name, "prod")
  node_groups      = { apps = [try(var.set.zone, "ap-northeast-2c")] }
  fail_on_mismatch = try(var.set.fail_on_mismatch, null)
  enabled          = try(var.set.enabled, null)

  depends_on = [terraform_data.node_groups]
}
"""


@pytest.fixture(autouse=True)
def apps_run_in_zone_a(aws):
    subnets = aws.seed.network().subnets
    aws.seed.cluster("prod", subnets)
    aws.seed.node_group("prod", "apps", subnets[:1])


@pytest.mark.parametrize("toolchain", REPEATED, ids=str)
def test_a_mismatch_warns_or_fails_and_never_stops_a_destroy(terraform, toolchain):
    tf = terraform(CONFIGURATION, toolchain)

    (warning,) = diagnostics(tf.apply(), "Warning")
    strict = {"fail_on_mismatch": True}
    at_plan = tf.apply(check=False, set=strict).expect(1)
    at_apply = tf.apply(check=False, set=strict | {"revision": 2}).expect(1)

    assert "Modifications complete" in at_apply.stdout, "a change that may mend it is let through"
    for report in (warning, *diagnostics(at_plan, "Error"), *diagnostics(at_apply, "Error")):
        for word in ("apps", "ap-northeast-2c", "ap-northeast-2a"):
            assert word in report
    assert "2 destroyed" in tf.destroy().stdout


def test_a_denial_or_an_emptied_name_does_not_stop_a_destroy(aws, env, terraform):
    strict = {"fail_on_mismatch": True, "zone": "ap-northeast-2a"}
    tf = terraform(CONFIGURATION)
    assert diagnostics(tf.apply(set=strict), "Warning") == []

    aws.faults.deny("eks:DescribeCluster")
    (error,) = diagnostics(tf.run("plan", check=False), "Error")
    assert "eks:DescribeCluster" in error

    tf.run("plan", "-destroy")
    tf.run("plan", "-destroy", "-var", 'set={cluster_name=""}')
    tf.destroy(env=without_helpers(env), set=strict | {"enabled": False})


REPLACED_GROUP = """
variable "subnet_ids" {}
variable "strict" {}

resource "aws_eks_node_group" "web" {
  cluster_name           = "prod"
  node_group_name_prefix = "web-"
  node_role_arn          = "arn:aws:iam::123456789012:role/node"
  subnet_ids             = var.subnet_ids

  scaling_config {
    min_size     = 1
    desired_size = 1
    max_size     = 1
  }

  lifecycle {
    create_before_destroy = true
  }
}

module "placement" {
  source = "../../modules/placement-check"

  cluster_name     = "prod"
  node_groups      = { web = ["ap-northeast-2c"] }
  fail_on_mismatch = var.strict

  depends_on = [aws_eks_node_group.web]
}
"""


def test_the_strict_check_passes_the_apply_that_replaces_a_misplaced_group(aws, terraform):
    subnets = aws.eks.describe_cluster(name="prod")["cluster"]["resourcesVpcConfig"]["subnetIds"]
    tf = terraform(REPLACED_GROUP)
    (warning,) = diagnostics(tf.apply(subnet_ids=subnets, strict=False), "Warning")
    assert "every subnet" in warning

    mended = tf.apply(subnet_ids=subnets[1:], strict=True)

    assert "create replacement and then destroy" in mended.stdout
    assert diagnostics(mended, "Warning") == []
