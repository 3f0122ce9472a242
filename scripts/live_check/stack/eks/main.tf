data "aws_partition" "current" {}

locals {
  services = merge(
    { cluster = "eks.amazonaws.com" },
    var.fargate ? { pod = "eks-fargate-pods.amazonaws.com" } : {},
    var.auto_mode ? { node = "ec2.amazonaws.com" } : {},
  )

  # AWS's managed policies, and the role that gets each.
  policies = merge(
    { AmazonEKSClusterPolicy = "cluster" },
    var.fargate ? { AmazonEKSFargatePodExecutionRolePolicy = "pod" } : {},
    var.auto_mode ? {
      AmazonEKSBlockStoragePolicy        = "cluster"
      AmazonEKSComputePolicy             = "cluster"
      AmazonEKSLoadBalancingPolicy       = "cluster"
      AmazonEKSNetworkingPolicy          = "cluster"
      AmazonEKSWorkerNodeMinimalPolicy   = "node"
      AmazonEC2ContainerRegistryPullOnly = "node"
    } : {},
  )
}

resource "aws_iam_role" "this" {
  for_each = local.services

  name = "${var.name}-${each.key}"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = each.key == "cluster" ? ["sts:AssumeRole", "sts:TagSession"] : ["sts:AssumeRole"]
      Principal = { Service = each.value }
    }]
  })
}

resource "aws_iam_role_policy_attachment" "this" {
  for_each = local.policies

  role       = aws_iam_role.this[each.value].name
  policy_arn = "arn:${data.aws_partition.current.partition}:iam::aws:policy/${each.key}"
}

resource "aws_security_group" "node" {
  name        = "${var.name}-node"
  description = "EKS node shared security group"
  vpc_id      = var.vpc_id

  tags = { "kubernetes.io/cluster/${var.name}" = "owned" }
}

resource "aws_eks_cluster" "this" {
  name                          = var.name
  role_arn                      = aws_iam_role.this["cluster"].arn
  bootstrap_self_managed_addons = !var.auto_mode

  access_config {
    authentication_mode                         = "API"
    bootstrap_cluster_creator_admin_permissions = true
  }

  vpc_config {
    subnet_ids              = var.subnet_ids
    endpoint_private_access = true
  }

  # EKS takes the three parts of Auto Mode only together.
  dynamic "compute_config" {
    for_each = var.auto_mode ? [true] : []

    content {
      enabled       = true
      node_pools    = ["general-purpose"]
      node_role_arn = aws_iam_role.this["node"].arn
    }
  }

  dynamic "kubernetes_network_config" {
    for_each = var.auto_mode ? [true] : []

    content {
      elastic_load_balancing {
        enabled = true
      }
    }
  }

  dynamic "storage_config" {
    for_each = var.auto_mode ? [true] : []

    content {
      block_storage {
        enabled = true
      }
    }
  }

  depends_on = [aws_iam_role_policy_attachment.this, aws_security_group.node]
}

resource "aws_eks_fargate_profile" "this" {
  count = var.fargate ? 1 : 0

  cluster_name           = aws_eks_cluster.this.name
  fargate_profile_name   = var.name
  pod_execution_role_arn = aws_iam_role.this["pod"].arn
  subnet_ids             = var.subnet_ids

  selector {
    namespace = "default"
    labels    = { app = "fargate" }
  }
}
