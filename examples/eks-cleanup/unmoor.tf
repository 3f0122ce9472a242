module "cleanup" {
  source = "../../modules/eks-cleanup"

  vpc_id  = module.vpc.vpc_id
  network = [module.vpc, aws_security_group.node.id] # these outlast the hook
}
