"""Runs the wirings and commands of the README, docs/cleanup.md and docs/pre-destroy.md."""

from pathlib import Path

import pytest

from eks.stage import CLUSTER
from modules.support import destroyed_before, hook_output, leak_on_nodes, planned, rewrite
from rig import tools
from rig.beyond import Zone, dns_name
from rig.leftovers import Leftovers
from rig.manual import blocks

STAND_INS = Path(__file__).with_name("stand_ins")
PUBLIC_SUBNET = "module.vpc.aws_subnet.public[1]"

ONE_BLOCK, SHARED_VPC, WITH_COUNT, WITH_ZONE = blocks("docs/cleanup.md", "hcl")
(PRE_DESTROY,) = blocks("docs/pre-destroy.md", "hcl")

VPC = f"""
locals {{ name = "{CLUSTER}" }}

module "vpc" {{
  source = "./vpc"

  name            = local.name
  cidr            = "10.0.0.0/16"
  azs             = ["ap-northeast-2a", "ap-northeast-2c"]
  private_subnets = ["10.0.0.0/20", "10.0.16.0/20"]
  public_subnets  = ["10.0.40.0/24", "10.0.48.0/24"]
}}

output "vpc" {{ value = module.vpc.vpc_id }}
output "subnets" {{ value = module.vpc.private_subnets }}
"""
EKS = """
module "eks" {
  source = "./eks"

  name       = local.name
  vpc_id     = module.vpc.vpc_id
  subnet_ids = module.vpc.private_subnets
}

output "node_security_group" { value = module.eks.node_security_group_id }
"""


def applied(terraform, wiring, **variables):
    """The wiring, with stand-ins for the registry's modules."""
    files = {
        f"{name}/main.tf": (STAND_INS / name / "main.tf").read_text() for name in ("vpc", "eks")
    }
    stack = terraform(files | {"main.tf": wiring}, init=False)
    (stack.dir / "unmoor").symlink_to(tools.ROOT)
    stack.init()
    stack.apply(**variables)
    return stack


def littered(aws, stack):
    """With leftovers that hold the subnets and each of the nodes' security groups."""
    outputs = stack.outputs()
    left = Leftovers(aws, CLUSTER, *map(outputs.get, ("vpc", "subnets", "node_security_group")))
    left.branch_eni()
    left.ingress("blog/web")
    left.doomed |= leak_on_nodes(aws, CLUSTER)
    return left


def test_the_readmes_block_is_the_one_that_is_run_here():
    assert blocks("README.md", "hcl") == [ONE_BLOCK]


def test_the_block_lets_the_network_change_and_finishes_a_targeted_destroy(terraform, aws):
    stack = applied(terraform, VPC + EKS + ONE_BLOCK)
    left = littered(aws, stack)

    rewrite(stack.dir / "main.tf", "10.0.48.0/24", "10.0.48.0/23")
    rewrite(stack.dir / "main.tf", "  cidr ", '  vpc_tags = { team = "shop" }\n  cidr ')
    changes = planned(stack.apply("-json"))
    assert changes[PUBLIC_SUBNET] == "replace"
    assert changes["module.vpc.aws_vpc.this"] == "update"
    assert [address for address in changes if address.startswith("module.cleanup")] == []

    (recipe,) = blocks("docs/cleanup.md", "sh", "terraform destroy")
    targeted, whole = (line.split()[2:] for line in recipe.splitlines())
    stack.destroy(*targeted)
    assert set(filter(aws.exists, left.doomed | {left.vpc})) == {left.vpc}
    stack.destroy(*whole)
    assert not aws.exists(left.vpc)


def test_the_block_for_a_shared_vpc_does_not_wait_for_the_neighbour(terraform, aws):
    network = aws.seed.network()
    aws.seed.cluster("staging", network.subnets)
    theirs = Leftovers(aws, "staging", network.vpc, network.subnets).ingress().ids
    inputs = f"""
        locals {{ name = "{CLUSTER}" }}
        variable "vpc_id" {{}}
        variable "subnets" {{ type = list(string) }}
        output "vpc" {{ value = var.vpc_id }}
        output "subnets" {{ value = var.subnets }}
    """
    eks = EKS.replace("module.vpc.vpc_id", "var.vpc_id")
    eks = eks.replace("module.vpc.private_subnets", "var.subnets")
    stack = applied(
        terraform, inputs + eks + SHARED_VPC, vpc_id=network.vpc, subnets=list(network.subnets)
    )
    ours = littered(aws, stack).doomed

    stack.destroy()

    assert set(filter(aws.exists, ours | theirs)) == theirs


@pytest.mark.thorough
def test_the_block_with_count_cleans_up_in_the_apply_that_removes_the_cluster(terraform, aws):
    eks = EKS.replace('"./eks"', '"./eks"\n  count = var.create_cluster ? 1 : 0')
    eks = eks.replace(
        "module.eks.node_security_group_id", "one(module.eks[*].node_security_group_id)"
    )
    switch = 'variable "create_cluster" { type = bool }\n'
    stack = applied(terraform, switch + VPC + eks + WITH_COUNT, create_cluster=True)
    left = littered(aws, stack)

    stack.apply(create_cluster=False)

    assert set(filter(aws.exists, left.doomed | {left.vpc})) == {left.vpc}


@pytest.mark.thorough
def test_a_certificate_and_a_zone_in_the_network_go_after_the_sweep(terraform, aws):
    domain = """
        resource "aws_route53_zone" "shop" { name = "example.com" }
        resource "aws_acm_certificate" "shop" {
          domain_name       = "example.com"
          validation_method = "DNS"
        }
        output "zone" { value = aws_route53_zone.shop.zone_id }
    """
    stack = applied(terraform, VPC + EKS + domain + WITH_ZONE)
    zone = Zone(aws, stack.outputs()["zone"])
    zone.alias("www.example.com", dns_name(aws, littered(aws, stack).ingress()))
    zone.ownership("a-www.example.com")

    result = stack.destroy()

    assert destroyed_before(result, "module.cleanup.terraform_data.cleanup", "aws_acm_certificate")
    assert aws.client("route53").list_hosted_zones()["HostedZones"] == []


@pytest.mark.thorough
def test_pre_destroy_removes_a_node_group_that_terraform_does_not_know(terraform, aws, kube):
    kube.serve(CLUSTER)
    stack = applied(terraform, VPC + EKS + ONE_BLOCK + PRE_DESTROY)
    left = littered(aws, stack)
    kube.controller(left).ingress("shop/web")
    aws.seed.node_group(CLUSTER, "by-hand", left.subnets)

    result = stack.destroy()

    assert "by-hand" in hook_output(result, "pre_destroy")
    assert kube.ids("Ingress") == set()
    assert not aws.exists(left.vpc)


def test_unmoor_plan_knows_the_hook(terraform, run):
    stack = applied(terraform, VPC + EKS + ONE_BLOCK.replace("{\n", "{\n  count = 1\n", 1))
    main = stack.dir / "main.tf"

    def dangers(*args):
        flags = "--json", "--fail-on", "danger", "--", "-refresh=false"
        report = run("unmoor", "plan", *flags, *args, cwd=stack.dir).json
        return {danger["kind"] for danger in report["dangers"]}

    assert dangers("-destroy") == set()
    rewrite(main, "count = 1", "count = 0")
    assert dangers() == {"hook-fires"}
    rewrite(main, "count = 0", "count = 1\n  cluster_names = [module.eks.cluster_name]")
    assert dangers() == {"deadlock"}


@pytest.mark.parametrize("command", blocks("docs/cleanup.md", "sh", "unmoor"), ids=str.strip)
def test_a_command_of_the_cleanup_page_deletes_only_with_yes(stage, run, command):
    made = stage.left.ingress().ids

    run("sh", "-euc", command, env={"CLUSTER": CLUSTER, "VPC": stage.vpc}).expect(0)

    assert stage.surviving(made) == (set() if "--yes" in command else made)


def test_the_commands_of_the_pre_destroy_page_clean_a_live_cluster(live, kube, run):
    preview, act, undo = blocks("docs/pre-destroy.md", "sh")
    made = kube.controller(live.left).ingress("shop/web").ids
    variables = {"CLUSTER": CLUSTER, "VPC": live.vpc, "KUBECONFIG": str(kube.admin_kubeconfig)}

    run("sh", "-euc", preview, env=variables).expect(0)
    assert live.surviving(made) == made
    run("sh", "-euc", act + undo, env=variables).expect(0)
    assert live.surviving(made) == set()
