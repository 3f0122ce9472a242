# An ordinary stack. Nothing in this file knows of unmoor.

module "vpc" {
  source = "./network"

  name = var.name
}

resource "aws_eks_cluster" "this" {
  name     = var.name
  role_arn = aws_iam_role.this["cluster"].arn

  vpc_config {
    subnet_ids = module.vpc.private_subnets
  }

  depends_on = [aws_iam_role_policy_attachment.this, aws_security_group.node]
}

resource "aws_security_group" "node" {
  name        = "${var.name}-node"
  description = "EKS node shared security group"
  vpc_id      = module.vpc.vpc_id

  tags = { "kubernetes.io/cluster/${var.name}" = "owned" }
}

# Named after the cluster, as terraform-aws-modules/eks names a node group's own security group.
# Terraform must therefore delete it before the cluster.
resource "aws_security_group" "apps" {
  name_prefix = "${aws_eks_cluster.this.name}-apps-"
  vpc_id      = module.vpc.vpc_id
}

resource "aws_launch_template" "node" {
  name_prefix = "${var.name}-"

  vpc_security_group_ids = [
    aws_security_group.node.id,
    aws_security_group.apps.id,
    aws_eks_cluster.this.vpc_config[0].cluster_security_group_id,
  ]
}

resource "aws_eks_node_group" "apps" {
  cluster_name           = aws_eks_cluster.this.name
  node_group_name_prefix = "apps-"
  node_role_arn          = aws_iam_role.this["node"].arn
  subnet_ids             = module.vpc.private_subnets

  launch_template {
    id      = aws_launch_template.node.id
    version = aws_launch_template.node.latest_version
  }

  scaling_config {
    min_size     = 1
    desired_size = 2
    max_size     = 2
  }

  lifecycle {
    create_before_destroy = true
  }
}
