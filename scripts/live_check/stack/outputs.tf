output "vpc_id" {
  description = "ID of the VPC."
  value       = module.vpc.vpc_id
}

output "subnets" {
  description = "IDs of the private subnets."
  value       = module.vpc.private_subnets
}

output "node_security_group" {
  description = "ID of the nodes' security group."
  value       = module.eks.node_security_group_id
}

output "cluster_security_group" {
  description = "ID of the security group that EKS made."
  value       = module.eks.cluster_security_group_id
}
