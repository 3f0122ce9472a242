"""docs/terragrunt.md under real Terragrunt, with stand-ins for the registry's modules."""

import re
import shutil

import pytest

from modules.support import MODULES, leak_on_nodes
from rig import providers, tools
from rig.leftovers import Leftovers
from rig.manual import blocks

CLUSTER = "prod"
STAND_INS = tools.ROOT / "tests/eks/stand_ins"
REGISTRY_SOURCE = r"tfr:///terraform-aws-modules/(\w+)/aws\?version=[\d.]+"

THIRD_UNIT = """
terraform {
  source = "../unmoor//modules/eks-cleanup"
}
dependency "vpc" {
  config_path = "../vpc"
}
inputs = {
  vpc_id        = dependency.vpc.outputs.vpc_id
  cluster_names = ["prod"]
}
"""


class Units:
    def __init__(self, aws, run, folder):
        self.aws, self.run, self.dir = aws, run, folder / "live"
        self.env = {
            "TG_TF_PATH": str(tools.path("terraform")),
            "TG_NO_COLOR": "true",
            "TF_CLI_ARGS_init": f"-plugin-dir={providers.mirror(folder / 'plugins')}",
        }
        shutil.copytree(MODULES, self.dir / "unmoor/modules")
        for block in blocks("docs/terragrunt.md", "hcl"):
            unit = re.match(r"# (\w+)/terragrunt.hcl", block)[1]
            self.write(unit, re.sub(REGISTRY_SOURCE, rf"{STAND_INS}/\1", block))
        self._apply, self._destroy = blocks("docs/terragrunt.md", "sh")

    def write(self, unit, text):
        (self.dir / unit).mkdir(exist_ok=True)
        (self.dir / unit / "terragrunt.hcl").write_text(text)

    def give_the_hook_a_unit(self):
        eks = (self.dir / "eks/terragrunt.hcl").read_text()
        self.write("eks", eks.split('generate "cleanup"')[0])
        self.write("hook", THIRD_UNIT)

    def make_depend(self, unit, on):
        text = (self.dir / unit / "terragrunt.hcl").read_text()
        self.write(unit, f'{text}\ndependencies {{\n  paths = ["../{on}"]\n}}\n')

    def apply_and_litter(self):
        self._shell(self._apply).expect(0)
        network = self.aws.eks.describe_cluster(name=CLUSTER)["cluster"]["resourcesVpcConfig"]
        self.vpc = network["vpcId"]
        Leftovers(self.aws, CLUSTER, self.vpc, network["subnetIds"]).ingress()

    def destroy(self, **env):
        return self._shell(self._destroy, **env)

    def _shell(self, command, **env):
        return self.run("sh", "-euc", command, env=self.env | env, cwd=self.dir, timeout=600)


@pytest.fixture
def units(aws, run, tmp_path):
    return Units(aws, run, tmp_path)


@pytest.mark.thorough
def test_the_recipe_destroys_both_units_in_one_run(aws, units):
    units.apply_and_litter()
    leak_on_nodes(aws, CLUSTER)

    units.destroy().expect(0)

    assert not aws.exists(units.vpc)


@pytest.mark.thorough
def test_a_third_unit_between_the_two_never_runs(aws, units):
    units.give_the_hook_a_unit()
    units.make_depend("eks", on="hook")
    units.apply_and_litter()
    leak_on_nodes(aws, CLUSTER)
    aws.calls.clear()

    failed = units.destroy().expect(1)

    assert "DependencyViolation" in failed.output
    assert aws.helper_calls() == []
    assert aws.exists(units.vpc)


@pytest.mark.thorough
def test_a_third_unit_that_depends_on_the_cluster_waits_in_vain(aws, units):
    units.give_the_hook_a_unit()
    units.make_depend("hook", on="eks")
    units.apply_and_litter()

    failed = units.destroy(UNMOOR_PATIENCE="3s").expect(1)

    assert re.search(r"exit\W+status\W+3", failed.output), failed
    assert aws.eks.describe_cluster(name=CLUSTER)["cluster"]["status"] == "ACTIVE"
    assert aws.helper_changes() == []
