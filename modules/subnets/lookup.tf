# A VPC of another state: the helper finds the subnets.

data "aws_caller_identity" "current" {
  count = local.look_up ? 1 : 0
}

data "aws_region" "current" {
  count = local.look_up ? 1 : 0
}

locals {
  helper = try(jsondecode(templatefile("${path.module}/../helper-path.tftpl", { from = path.module, helper = "unmoor-subnets" })), ["unmoor", "subnets"])

  version_check = ["--check-version", "0.3.0"]
}

# Apart from the lookup, so that it is read at plan time even while the VPC is unknown.
# Terraform quotes the program line in its error, comment included.
data "external" "helper" {
  count = local.look_up ? 1 : 0

  program = concat(local.helper, local.version_check) # To install the helper, see unmoor's docs/install.md
}

data "external" "lookup" {
  count = local.look_up ? 1 : 0

  # A failed read would stop a destroy. So a VPC ID that has become empty asks nothing,
  # and the helper reports every match, or the lack of one, for main.tf to judge.
  program = concat(slice(data.external.helper[0].program, 0, length(local.helper)), local.has_source ? [] : local.version_check)

  query = {
    format_version = 1
    allow_missing  = true
    explain        = true
    details        = true
    pick           = "all"

    vpc_id            = var.vpc_id
    zones             = jsonencode(var.zones)
    tags              = jsonencode(var.tags)
    cidrs             = jsonencode(var.cidrs)
    subnet_ids        = jsonencode(compact(var.subnet_ids))
    tier              = var.tier
    eks_control_plane = var.eks_control_plane
    instance_types    = jsonencode(var.instance_types)
    retry_for         = coalesce(var.retry_for, var.allow_missing ? "0s" : "3s")
    timeout           = var.timeout

    # Provider 6 deprecates `name` and `id`, and earlier ones lack `region`. All have ec2.REGION.DOMAIN.
    region       = coalesce(var.region, split(".", data.aws_region.current[0].endpoint)[1])
    account_id   = data.aws_caller_identity.current[0].account_id
    profile      = var.profile
    role_arn     = var.role_arn
    external_id  = var.external_id
    endpoint_url = var.endpoint_url
  }
}

locals {
  answer         = merge(data.external.lookup[*].result...)
  looked_up      = { for zone in var.zones : zone => jsondecode(lookup(local.answer, zone, "[]")) }
  lookup_problem = lookup(local.answer, "problem", "No subnet matches in ${join(", ", local.missing_zones)}.")
}
