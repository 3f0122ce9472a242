data "aws_caller_identity" "current" {}

data "aws_region" "current" {}

locals {
  helper = try(jsondecode(templatefile("${path.module}/../helper-path.tftpl", { from = path.module, helper = "unmoor-lb-drain" })), ["unmoor", "lb-drain"])

  request = {
    format_version = 1
    hook           = "lb-drain"
    enabled        = var.enabled

    target_group_arns  = compact(var.target_group_arns)
    load_balancer_arns = compact(var.load_balancer_arns)
    classic_names      = compact(var.classic_names)
    target_ids         = var.target_ids == null ? null : compact(var.target_ids)
    deregister         = var.deregister
    until              = var.until
    timeout            = var.timeout

    # Provider 6 deprecates `name` and `id`, and earlier ones lack `region`. All have ec2.REGION.DOMAIN.
    region       = coalesce(var.region, split(".", data.aws_region.current.endpoint)[1])
    account_id   = data.aws_caller_identity.current.account_id
    profile      = var.profile
    role_arn     = var.role_arn
    external_id  = var.external_id
    endpoint_url = var.endpoint_url
  }

  # A set, so that reordering the list fires nothing.
  targets = toset(local.request.target_ids)
}

# Read by every plan, a destroy's too, so a missing or old helper stops it before anything is deleted.
# Terraform quotes the program line in that error, comment included.
data "external" "helper" {
  program = concat(local.helper, ["--check-version", "0.3.0"]) # To install the helper, see unmoor's docs/install.md
}

# Destroyed after whatever uses the target_ids output, and before the targets and their groups.
resource "terraform_data" "drain" {
  # A change to input is an update. In triggers_replace it would fire the hook.
  input = local.request

  provisioner "local-exec" {
    when        = destroy
    interpreter = concat(try(jsondecode(templatefile("${path.module}/../helper-path.tftpl", { from = path.module, helper = "unmoor-lb-drain" })), ["unmoor", "lb-drain"]), ["--request"])
    command     = jsonencode(self.input)
    quiet       = true
  }

  lifecycle {
    precondition {
      condition     = !var.enabled || length(compact(concat(var.target_group_arns, var.load_balancer_arns, var.classic_names))) > 0
      error_message = "Give target_group_arns, load_balancer_arns or classic_names, or set enabled to false."
    }

    precondition {
      condition     = !var.enabled || var.until != "deleted" || length(compact(concat(var.load_balancer_arns, var.classic_names))) > 0
      error_message = "until = \"deleted\" needs load_balancer_arns or classic_names."
    }
  }

  depends_on = [data.external.helper]
}

################################################################################
# Replacing or removing a target
################################################################################

# These two fire in an apply, while the targets that stay are serving. So they only wait, and never deregister.

# Without create_before_destroy: destroyed after the old attachments, and before the old targets.
resource "terraform_data" "old_targets_drain" {
  input            = merge(local.request, { deregister = false, until = "drained" })
  triggers_replace = local.targets

  provisioner "local-exec" {
    when        = destroy
    interpreter = concat(try(jsondecode(templatefile("${path.module}/../helper-path.tftpl", { from = path.module, helper = "unmoor-lb-drain" })), ["unmoor", "lb-drain"]), ["--request"])
    command     = jsonencode(self.input)
    quiet       = true
  }

  # In a destroy both fire. One after the other, they do not both report the same wait.
  depends_on = [terraform_data.drain]
}

# An attachment with create_before_destroy passes that on to the resource above, whose provisioner Terraform then skips.
# But the old targets also outlast the creation of this one, which runs beside the swap of the attachments.
# No output may depend on it: the swap would then wait for it, and it for the swap.
resource "terraform_data" "new_targets_take_over" {
  triggers_replace = local.targets

  provisioner "local-exec" {
    interpreter = slice(local.take_over, 0, length(local.take_over) - 1)
    command     = reverse(local.take_over)[0]
    quiet       = true
  }
}

# Keeps the ID that old_targets_drain had at first. Each change of the targets gives that one a new ID.
resource "terraform_data" "first_apply" {
  input = terraform_data.old_targets_drain.id

  lifecycle {
    ignore_changes = [input]
  }
}

locals {
  is_first_apply      = terraform_data.first_apply.output == terraform_data.old_targets_drain.id
  replacement_request = merge(local.request, { deregister = false, until = "replaced" })

  # A first apply or an upgrade has no old targets, and must not wait for those of others in the same group.
  # A provisioner cannot be left out, so it then only checks the helper's version.
  take_over = local.is_first_apply ? data.external.helper.program : concat(local.helper, ["--request", jsonencode(local.replacement_request)])
}
