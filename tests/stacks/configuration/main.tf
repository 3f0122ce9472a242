# What every stack has. A test adds files from ../parts.

provider "aws" {
  region = "ap-northeast-2"
}

module "vpc" {
  source = "./vpc"

  delete_timeout = local.delete_timeout
}

module "eks" {
  source = "./eks"

  create         = var.create
  name           = var.name
  vpc_id         = module.vpc.vpc_id
  subnet_ids     = module.vpc.private_subnets
  node_groups    = var.node_groups
  addons         = var.addons
  delete_timeout = local.delete_timeout
}

locals {
  delete_timeout = var.give_up_after == null ? null : "${var.give_up_after}s"

  controller_actions = {
    aws-load-balancer-controller = ["ec2:*", "elasticloadbalancing:*"]
    karpenter                    = ["ec2:*"]
  }
}

resource "aws_iam_role" "controller" {
  for_each = local.controller_actions

  name = "${var.name}-${each.key}"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "pods.eks.amazonaws.com" } }]
  })
}

# A release refers to the role and not to its policy, so a destroy deletes the policy first.
resource "aws_iam_role_policy" "controller" {
  for_each = local.controller_actions

  role = aws_iam_role.controller[each.key].id
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = each.value, Resource = "*" }]
  })
}
