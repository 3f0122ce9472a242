data "aws_caller_identity" "current" {}

data "aws_region" "current" {}

locals {
  helper = try(jsondecode(templatefile("${path.module}/../helper-path.tftpl", { from = path.module, helper = "unmoor-eks" })), ["unmoor"])

  # It holds nothing of the VPC, so the first plan knows all of it.
  connection = {
    format_version = 1
    hook           = "eks-cleanup"
    enabled        = var.enabled

    # Provider 6 deprecates `name` and `id`, and earlier ones lack `region`. All have ec2.REGION.DOMAIN.
    region       = coalesce(var.region, split(".", data.aws_region.current.endpoint)[1])
    account_id   = data.aws_caller_identity.current.account_id
    profile      = var.profile
    role_arn     = var.role_arn
    external_id  = var.external_id
    endpoint_url = var.endpoint_url
  }

  # length() fails on null.
  has_network = try(length(var.network) > 0, false)

  vpc_check = merge(local.connection, { vpc_id = var.vpc_id })

  request = merge(local.connection, {
    yes                         = true
    vpc_id                      = var.vpc_id
    cluster_names               = compact(var.cluster_names)
    keep                        = compact(var.keep)
    also                        = var.also
    disable_deletion_protection = var.disable_deletion_protection
    grace                       = var.grace
    patience                    = var.patience
    timeout                     = var.timeout

    kubeconfig       = var.kubeconfig
    kube_context     = var.kube_context
    trust_kubeconfig = var.trust_kubeconfig
  })
}

################################################################################
# Checks: find a mistake now, and not on the day of the destroy
################################################################################

# Read by every plan, a destroy's too, so a missing or old helper stops it before anything is deleted.
# Terraform quotes the program line in that error, comment included.
data "external" "helper" {
  program = concat(local.helper, ["--check-version", "0.3.0"]) # To install the helper, see unmoor's docs/install.md
}

# So do credentials of another account. This must not ask for the VPC, which a destroy may find gone.
data "external" "account" {
  program = concat(local.helper, ["check", "--request", jsonencode(local.connection)])

  depends_on = [data.external.helper]
}

# A resource of its own, because a failed provisioner taints its resource, and a tainted hook never fires.
resource "terraform_data" "helper_sees_the_vpc" {
  triggers_replace = local.vpc_check

  provisioner "local-exec" {
    interpreter = concat(local.helper, ["check", "--request"])
    command     = jsonencode(local.vpc_check)
    quiet       = true
  }

  lifecycle {
    precondition {
      condition     = !var.enabled || length(compact([var.vpc_id])) == 1
      error_message = "vpc_id must not be empty, unless enabled is false."
    }

    # Dropping the empty name would widen the hook to every cluster in the VPC.
    precondition {
      condition     = !var.enabled || length(compact(var.cluster_names)) == length(var.cluster_names)
      error_message = "cluster_names must not hold an empty name, unless enabled is false."
    }

    precondition {
      condition     = var.kubeconfig != null || (var.kube_context == null && !var.trust_kubeconfig)
      error_message = "kube_context and trust_kubeconfig need kubeconfig: the ambient one is never read."
    }
  }

  depends_on = [data.external.account]
}

################################################################################
# The hook
################################################################################

# Nothing depends on it, so a destroy starts it at once, beside the cluster's deletion. The network waits for it.
resource "terraform_data" "cleanup" {
  # A change to input is an update. In triggers_replace it would fire the hook.
  input = local.request

  # Until its first apply, a hook that was moved from eks-sweep still holds a request for `sweep`.
  provisioner "local-exec" {
    when        = destroy
    interpreter = concat(try(jsondecode(templatefile("${path.module}/../helper-path.tftpl", { from = path.module, helper = "unmoor-eks" })), ["unmoor"]), [trimprefix(self.input.hook, "eks-"), "--request"])
    command     = jsonencode(self.input)
    quiet       = true
  }

  lifecycle {
    # Not a validation, which would also stop the destroy of a state that was applied without either.
    precondition {
      condition     = !var.enabled || local.has_network || length(var.cluster_names) > 0
      error_message = "Give network or cluster_names. If this state owns the VPC, set network to its module and the node security group, so that they outlast the hook. Otherwise set cluster_names, or the hook would wait for and sweep every cluster in the VPC, other teams' too."
    }
  }

  depends_on = [terraform_data.helper_sees_the_vpc, var.network]
}

# A block whose source was eks-sweep keeps its hook.
moved {
  from = terraform_data.sweep
  to   = terraform_data.cleanup
}
