module "cleanup" {
  source = "./unmoor/modules/eks-cleanup"

  vpc_id  = module.vpc.vpc_id
  network = [module.vpc, module.eks.node_security_group_id]
}
