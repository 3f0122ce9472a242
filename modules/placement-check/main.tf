data "aws_caller_identity" "current" {}

data "aws_region" "current" {}

locals {
  helper = try(jsondecode(templatefile("${path.module}/../helper-path.tftpl", { from = path.module, helper = "unmoor-subnets" })), ["unmoor", "subnets"])

  version_check = ["--check-version", "0.3.0"]
  has_question  = length(compact([var.cluster_name])) == 1 && (length(var.node_groups) > 0 || var.min_zones != null)
}

# Terraform quotes the program line when the helper is missing or old, comment included.
data "external" "helper" {
  count = var.enabled ? 1 : 0

  program = concat(local.helper, local.version_check) # To install the helper, see unmoor's docs/install.md
}

data "external" "placement" {
  count = var.enabled ? 1 : 0

  # A failed read would stop a destroy. So the helper reports AWS errors in its answer,
  # and inputs that a partial destroy has emptied ask nothing.
  program = concat(slice(data.external.helper[0].program, 0, length(local.helper)), local.has_question ? ["placement"] : local.version_check)

  query = {
    format_version = 1
    cluster_name   = var.cluster_name
    node_groups    = jsonencode(var.node_groups)
    min_zones      = var.min_zones

    # Provider 6 deprecates `name` and `id`, and earlier ones lack `region`. All have ec2.REGION.DOMAIN.
    region       = coalesce(var.region, split(".", data.aws_region.current.endpoint)[1])
    account_id   = data.aws_caller_identity.current.account_id
    profile      = var.profile
    role_arn     = var.role_arn
    external_id  = var.external_id
    endpoint_url = var.endpoint_url
  }
}

locals {
  answer = merge({ ok = "true", report = "Not checked." }, data.external.placement[*].result...)
  ok     = local.answer.ok == "true"
}

check "placement" {
  assert {
    condition     = var.fail_on_mismatch ? true : local.ok
    error_message = local.answer.report
  }
}

# Preconditions fail a plan or an apply, but not a destroy.
resource "terraform_data" "demands" {
  lifecycle {
    precondition {
      condition     = !var.enabled || local.has_question
      error_message = "Give cluster_name, and node_groups or min_zones, or set enabled to false."
    }

    precondition {
      condition     = var.fail_on_mismatch ? local.ok : true
      error_message = local.answer.report
    }
  }
}
