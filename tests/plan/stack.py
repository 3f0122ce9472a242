"""An EKS stack with the real hook modules, in parts that a test can swap."""

from plan.hcl import block, module

CLEANUP = "module.cleanup[0].terraform_data.cleanup"
PRE_DESTROY = (
    "module.pre_destroy[0].terraform_data.destroying_this_deletes_the_clusters_load_balancers"
)
WAIT = "module.wait.terraform_data.wait"
CLUSTER = "module.eks.aws_eks_cluster.this"
NODE_SECURITY_GROUP = "module.eks.aws_security_group.node"
NODE_GROUPS = "module.eks.aws_eks_node_group.this"

EKS_MODULE = """
variable "name" {}
variable "vpc_id" {}
variable "subnet_ids" {}
variable "node_groups" { default = ["system", "apps"] }

resource "aws_security_group" "node" {
  name   = "node"
  vpc_id = var.vpc_id
}

resource "aws_eks_cluster" "this" {
  name     = var.name
  role_arn = "arn:aws:iam::123456789012:role/cluster"

  vpc_config {
    subnet_ids = var.subnet_ids
  }

  depends_on = [aws_security_group.node]
}

resource "aws_eks_node_group" "this" {
  for_each = toset(var.node_groups)

  cluster_name    = aws_eks_cluster.this.name
  node_group_name = each.key
  node_role_arn   = "arn:aws:iam::123456789012:role/node"
  subnet_ids      = var.subnet_ids

  scaling_config {
    min_size     = 0
    desired_size = 0
    max_size     = 1
  }
}

output "cluster_name" {
  value = aws_eks_cluster.this.name
}

output "node_security_group_id" {
  value = aws_security_group.node.id
}

output "node_group_names" {
  value = [for group in aws_eks_node_group.this : group.node_group_name]
}
"""

NETWORK = """
resource "aws_vpc" "this" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_subnet" "private" {
  count             = 2
  vpc_id            = aws_vpc.this.id
  cidr_block        = "10.0.${count.index}.0/24"
  availability_zone = "ap-northeast-2${["a", "c"][count.index]}"
}
"""


def spare_subnet(cidr: str = "10.0.9.0/24") -> str:
    header = 'resource "aws_subnet" "spare"'
    return block(header, "vpc_id = aws_vpc.this.id", f'cidr_block = "{cidr}"')


def wait(subnet_ids: str = "[aws_subnet.spare.id]", *lines: str) -> str:
    return module("wait", f"subnet_ids = {subnet_ids}", *lines, source="../../modules/eni-wait")


def cleanup(
    *lines: str,
    network: str = "[aws_subnet.private, module.eks.node_security_group_id]",
    count: int = 1,
) -> str:
    settings = f"count = {count}", "vpc_id = aws_vpc.this.id", f"network = {network}"
    return module("cleanup", *settings, *lines, source="../../modules/eks-cleanup")


def eks(*lines: str, name: str = "prod", vpc_id: str = "aws_vpc.this.id") -> str:
    settings = f'name = "{name}"', f"vpc_id = {vpc_id}", "subnet_ids = aws_subnet.private[*].id"
    return module("eks", *settings, *lines, source="./eks")


def pre_destroy(*lines: str, count: int = 1) -> str:
    return module(
        "pre_destroy",
        f"count = {count}",
        "cluster_name = module.eks.cluster_name",
        "vpc_id = aws_vpc.this.id",
        *lines,
        source="../../modules/eks-pre-destroy",
    )


def stack(**swapped: str) -> str:
    parts = {
        "network": NETWORK,
        "spare": spare_subnet(),
        "wait": wait(),
        "cleanup": cleanup(),
        "eks": eks(),
        "pre_destroy": pre_destroy(),
    }
    return "".join((parts | swapped).values())
