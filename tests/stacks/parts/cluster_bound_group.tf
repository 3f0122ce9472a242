# Its name comes from the cluster, so Terraform must delete it before the cluster.
resource "aws_security_group" "alb" {
  name   = "${module.eks.cluster_name}-alb"
  vpc_id = module.vpc.vpc_id

  timeouts { delete = local.delete_timeout }
}

output "alb_security_group" {
  description = "What a hand-made Ingress names in an annotation."
  value       = aws_security_group.alb.id
}
