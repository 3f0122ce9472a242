module "cleanup" {
  source = "../../modules/eks-cleanup"

  vpc_id = module.vpc.vpc_id
  also   = ["dns-records"]
  network = [
    module.vpc,
    module.eks.node_security_group_id,
    aws_acm_certificate.site,
    aws_route53_zone.site,
    aws_security_group.site,
  ]
}
