# As the manual had it before 0.3.0.
module "pre_destroy" {
  source = "../../modules/eks-pre-destroy"

  cluster_name = module.eks.cluster_name
  vpc_id       = module.vpc.vpc_id

  depends_on = [module.vpc, module.eks]
}
