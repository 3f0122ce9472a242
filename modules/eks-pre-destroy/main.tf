data "aws_caller_identity" "current" {}

data "aws_region" "current" {}

locals {
  helper = try(jsondecode(templatefile("${path.module}/../helper-path.tftpl", { from = path.module, helper = "unmoor-eks" })), ["unmoor"])

  request = {
    format_version = 1
    hook           = "eks-pre-destroy"
    enabled        = var.enabled

    yes                         = true
    cluster_name                = var.cluster_name
    vpc_id                      = var.vpc_id
    keep                        = compact(var.keep)
    disable_deletion_protection = var.disable_deletion_protection
    grace                       = var.grace
    strip_finalizers            = var.strip_finalizers
    mark_volumes                = var.mark_volumes
    managed_node_groups         = var.managed_node_groups == null ? null : compact(var.managed_node_groups)
    managed_fargate_profiles    = var.managed_fargate_profiles == null ? null : compact(var.managed_fargate_profiles)
    delete_unmanaged            = var.delete_unmanaged
    timeout                     = var.timeout

    kubeconfig       = var.kubeconfig
    kube_context     = var.kube_context
    trust_kubeconfig = var.trust_kubeconfig

    # Provider 6 deprecates `name` and `id`, and earlier ones lack `region`. All have ec2.REGION.DOMAIN.
    region       = coalesce(var.region, split(".", data.aws_region.current.endpoint)[1])
    account_id   = data.aws_caller_identity.current.account_id
    profile      = var.profile
    role_arn     = var.role_arn
    external_id  = var.external_id
    endpoint_url = var.endpoint_url
  }
}

# Read by every plan, a destroy's too, so a missing or old helper stops it before anything is deleted.
# Terraform quotes the program line in that error, comment included.
data "external" "helper" {
  program = concat(local.helper, ["--check-version", "0.3.0"]) # To install the helper, see unmoor's docs/install.md
}

# It depends on the cluster alone, so a destroy starts it beside the node groups' deletion, and the cluster waits for it.
# `-target` and `count = 0` start it too, so the helper changes nothing until it has seen those node groups go.
# The name is in users' state, and must stay.
resource "terraform_data" "destroying_this_deletes_the_clusters_load_balancers" {
  # A change to input is an update. In triggers_replace it would fire the hook.
  input = local.request

  # EKS deletes Auto Mode's load balancers with the cluster, so a kept one must stop the destroy. This changes nothing.
  provisioner "local-exec" {
    when        = destroy
    interpreter = concat(try(jsondecode(templatefile("${path.module}/../helper-path.tftpl", { from = path.module, helper = "unmoor-eks" })), ["unmoor"]), ["pre-destroy", "--check-kept", "--request"])
    command     = jsonencode(self.input)
    quiet       = true
  }

  provisioner "local-exec" {
    when        = destroy
    interpreter = concat(try(jsondecode(templatefile("${path.module}/../helper-path.tftpl", { from = path.module, helper = "unmoor-eks" })), ["unmoor"]), ["pre-destroy", "--request"])
    command     = jsonencode(self.input)
    quiet       = true

    # This hook must not block a destroy that eks-cleanup alone would finish.
    on_failure = continue
  }

  lifecycle {
    precondition {
      condition     = !var.enabled || length(compact([var.cluster_name, var.vpc_id])) == 2
      error_message = "cluster_name and vpc_id must not be empty, unless enabled is false."
    }

    precondition {
      condition     = !var.delete_unmanaged || var.managed_node_groups != null || var.managed_fargate_profiles != null
      error_message = "delete_unmanaged needs managed_node_groups or managed_fargate_profiles, to know what to spare."
    }

    precondition {
      condition     = var.kubeconfig != null || (var.kube_context == null && !var.trust_kubeconfig)
      error_message = "kube_context and trust_kubeconfig need kubeconfig: the ambient one is never read."
    }
  }

  depends_on = [data.external.helper]
}
