# The registry wants a module at the root.
module "cleanup" {
  source = "./modules/eks-cleanup"

  vpc_id                      = var.vpc_id
  network                     = var.network
  cluster_names               = var.cluster_names
  keep                        = var.keep
  also                        = var.also
  disable_deletion_protection = var.disable_deletion_protection
  grace                       = var.grace
  patience                    = var.patience
  timeout                     = var.timeout
  enabled                     = var.enabled

  kubeconfig       = var.kubeconfig
  kube_context     = var.kube_context
  trust_kubeconfig = var.trust_kubeconfig

  region       = var.region
  profile      = var.profile
  role_arn     = var.role_arn
  external_id  = var.external_id
  endpoint_url = var.endpoint_url
}

# Up to version 0.2.0 the root module called eks-sweep.
moved {
  from = module.sweep
  to   = module.cleanup
}
