output "node_security_group_id" {
  description = "ID of the nodes' security group."
  value       = aws_security_group.node.id
}

output "cluster_security_group_id" {
  description = "ID of the security group that EKS made."
  value       = aws_eks_cluster.this.vpc_config[0].cluster_security_group_id
}
