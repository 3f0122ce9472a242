module "pre_destroy" {
  source = "../../modules/eks-pre-destroy"
  count  = var.create ? 1 : 0

  cluster_name = module.eks.cluster_name
  vpc_id       = module.vpc.vpc_id
}
