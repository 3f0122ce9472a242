module "pre_destroy" {
  source = "../../modules/eks-pre-destroy"

  cluster_name = try(var.set.cluster_name, "prod")
  vpc_id       = var.vpc_id
  enabled      = var.enabled

  keep                        = try(var.set.keep, null)
  disable_deletion_protection = try(var.set.disable_deletion_protection, null)
  grace                       = try(var.set.grace, null)
  strip_finalizers            = try(var.set.strip_finalizers, null)
  mark_volumes                = try(var.set.mark_volumes, null)
  managed_node_groups         = try(var.set.managed_node_groups, null)
  managed_fargate_profiles    = try(var.set.managed_fargate_profiles, null)
  delete_unmanaged            = try(var.set.delete_unmanaged, null)
  timeout                     = try(var.set.timeout, null)
  kubeconfig                  = try(var.set.kubeconfig, null)
  kube_context                = try(var.set.kube_context, null)
  trust_kubeconfig            = try(var.set.trust_kubeconfig, null)
  region                      = try(var.set.region, null)
  profile                     = try(var.set.profile, null)
  role_arn                    = try(var.set.role_arn, null)
  external_id                 = try(var.set.external_id, null)
  endpoint_url                = try(var.set.endpoint_url, null)

  depends_on = [terraform_data.cluster]
}

# The root module passes each input on to eks-cleanup.
module "root" {
  source = "../.."

  vpc_id  = var.vpc_id
  network = [terraform_data.network, terraform_data.security_group.id]
  enabled = var.enabled

  cluster_names               = try(var.set.cluster_names, null)
  keep                        = try(var.set.keep, null)
  also                        = try(var.set.also, null)
  disable_deletion_protection = try(var.set.disable_deletion_protection, null)
  grace                       = try(var.set.grace, null)
  patience                    = try(var.set.patience, null)
  timeout                     = try(var.set.timeout, null)
  kubeconfig                  = try(var.set.kubeconfig, null)
  kube_context                = try(var.set.kube_context, null)
  trust_kubeconfig            = try(var.set.trust_kubeconfig, null)
  region                      = try(var.set.region, null)
  profile                     = try(var.set.profile, null)
  role_arn                    = try(var.set.role_arn, null)
  external_id                 = try(var.set.external_id, null)
  endpoint_url                = try(var.set.endpoint_url, null)
}

module "eni_wait" {
  source = "../../modules/eni-wait"

  subnet_ids = var.subnet_ids
  enabled    = var.enabled

  security_group_ids = try(var.set.security_group_ids, null)
  vpc_ids            = try(var.set.vpc_ids, null)
  delete_leaked      = try(var.set.delete_leaked, null)
  ignore             = try(var.set.ignore, null)
  wait_for           = try(var.set.wait_for, null)
  timeout            = try(var.set.timeout, null)
  region             = try(var.set.region, null)
  profile            = try(var.set.profile, null)
  role_arn           = try(var.set.role_arn, null)
  external_id        = try(var.set.external_id, null)
  endpoint_url       = try(var.set.endpoint_url, null)

  depends_on = [terraform_data.network]
}

module "drain" {
  source = "../../modules/lb-drain"

  target_group_arns = [var.target_group_arn]
  target_ids        = ["10.0.0.10"]
  enabled           = var.enabled

  load_balancer_arns = try(var.set.load_balancer_arns, null)
  classic_names      = try(var.set.classic_names, null)
  deregister         = try(var.set.deregister, null)
  until              = try(var.set.until, null)
  timeout            = try(var.set.timeout, null)
  region             = try(var.set.region, null)
  profile            = try(var.set.profile, null)
  role_arn           = try(var.set.role_arn, null)
  external_id        = try(var.set.external_id, null)
  endpoint_url       = try(var.set.endpoint_url, null)

  depends_on = [terraform_data.network]
}
