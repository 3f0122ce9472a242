# Stands in for terraform-aws-modules/eks, with the dependencies that decide its order of destroy.

terraform {
  required_version = ">= 1.4"

  required_providers {
    aws = { source = "hashicorp/aws", version = ">= 6.0" }
  }
}

variable "create" { type = bool }
variable "name" { type = string }
variable "vpc_id" { type = string }
variable "subnet_ids" { type = list(string) }
variable "node_groups" { type = map(string) }
variable "addons" { type = set(string) }
variable "delete_timeout" { type = string }

resource "aws_security_group" "node" {
  count = var.create ? 1 : 0

  name_prefix = "${var.name}-node-"
  vpc_id      = var.vpc_id
  tags        = { "kubernetes.io/cluster/${var.name}" = "owned" }

  timeouts { delete = var.delete_timeout }
  lifecycle { create_before_destroy = true }
}

resource "aws_eks_cluster" "this" {
  count = var.create ? 1 : 0

  name     = var.name
  role_arn = "arn:aws:iam::123456789012:role/eks"

  vpc_config { subnet_ids = var.subnet_ids }

  depends_on = [aws_security_group.node]
}

resource "aws_eks_access_entry" "creator" {
  count = var.create ? 1 : 0

  cluster_name  = aws_eks_cluster.this[0].name
  principal_arn = "arn:aws:iam::123456789012:user/tester"
}

resource "aws_launch_template" "node" {
  count = var.create ? 1 : 0

  name_prefix            = "${var.name}-node-"
  vpc_security_group_ids = [aws_security_group.node[0].id]

  lifecycle { create_before_destroy = true }
}

resource "aws_eks_node_group" "this" {
  for_each = var.create ? var.node_groups : {}

  cluster_name           = aws_eks_cluster.this[0].name
  node_group_name_prefix = "${each.key}-"
  node_role_arn          = "arn:aws:iam::123456789012:role/node"
  subnet_ids             = var.subnet_ids
  instance_types         = [each.value]

  launch_template {
    id      = aws_launch_template.node[0].id
    version = aws_launch_template.node[0].latest_version
  }

  scaling_config {
    min_size     = 1
    desired_size = 1
    max_size     = 1
  }

  lifecycle { create_before_destroy = true } # of the node group
}

resource "aws_eks_addon" "this" {
  for_each = var.create ? var.addons : []

  cluster_name = aws_eks_cluster.this[0].name
  addon_name   = each.key

  depends_on = [aws_eks_node_group.this]
}

output "cluster_name" {
  value      = try(aws_eks_cluster.this[0].name, "")
  depends_on = [aws_eks_access_entry.creator]
}

output "cluster_endpoint" {
  value      = one(aws_eks_cluster.this[*].endpoint)
  depends_on = [aws_eks_access_entry.creator]
}

output "cluster_certificate_authority_data" {
  value = one(aws_eks_cluster.this[*].certificate_authority[0].data)
}

output "node_security_group_id" {
  value = one(aws_security_group.node[*].id)
}
