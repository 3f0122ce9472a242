module "cleanup" {
  source = "../../modules/eks-cleanup"
  count  = var.create ? 1 : 0

  vpc_id  = module.vpc.vpc_id
  network = [module.vpc, module.eks.node_security_group_id]
}
