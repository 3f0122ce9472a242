module "pre_destroy" {
  source = "../../modules/eks-pre-destroy"

  cluster_name        = module.eks.cluster_name
  vpc_id              = module.vpc.vpc_id
  managed_node_groups = ["main-"]
  delete_unmanaged    = true

  # The controllers go on running on the other node group, without their IAM policies.
  grace = "10s"
}
