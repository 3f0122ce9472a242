"""Mistakes in the configuration: ignored keys, and the checks that they make fail."""

from plan.hcl import module
from plan.project import Report

GROUPS = """
variable "groups" {
  type = any
}

resource "terraform_data" "group" {
  for_each = { for name, group in var.groups : name => group }
  input    = try(each.value.subnet_ids, ["subnet-a", "subnet-c"])
}
"""
PLACEMENT = """
module "placement" {
  source = "../../modules/placement-check"

  cluster_name     = "prod"
  node_groups      = { apps = ["ap-northeast-2c"] }
  fail_on_mismatch = var.strict
}

variable "strict" {
  default = false
}
"""


def cluster(key: str) -> str:
    return module("eks", f'groups = {{ apps = {{ {key} = ["subnet-c"] }} }}', source="./eks")


def test_an_ignored_key_is_found_before_the_first_apply_and_stops_nothing(project_of):
    project = project_of({"main.tf": cluster("subnets"), "eks/main.tf": GROUPS})

    finding = project.explain(code=0).finding("ignored-key")

    assert finding["addresses"] == ["module.eks"]
    assert finding["why"].startswith("main.tf line 3 sets subnets in groups.apps.")
    assert finding["why"].endswith("is subnet_ids.")

    project.edit(cluster("subnet_ids"))
    assert project.explain(code=0).status == "clean"


def test_the_placement_check_is_heard_whether_it_warns_or_fails(aws, env, project_of):
    subnets = aws.seed.network().subnets
    aws.seed.cluster("prod", subnets)
    aws.seed.node_group("prod", "apps", subnets[:1])
    files = {"main.tf": cluster("subnets") + PLACEMENT, "eks/main.tf": GROUPS}
    project = project_of(files, env=env)

    failed = project.unmoor("--", "-var", "strict=true").expect(1)
    warned = Report(project.unmoor("--json").expect(0))

    assert "precondition failed" in failed.stderr
    for message in failed.stderr, warned.finding("failed-check")["why"]:
        assert "ap-northeast-2a" in message
        assert "ap-northeast-2c" in message
    assert "sets subnets in groups.apps" in failed.stderr
