data "aws_caller_identity" "current" {}

data "aws_region" "current" {}

locals {
  helper = try(jsondecode(templatefile("${path.module}/../helper-path.tftpl", { from = path.module, helper = "unmoor-eni-wait" })), ["unmoor", "eni-wait"])

  # Checked in a precondition, because a variable's validation can read a local only from Terraform 1.9 on.
  owner_kinds = [
    "alb", "nlb", "gwlb", "classic-lb", "nat-gateway", "vpc-endpoint", "guardduty", "lambda", "eks",
    "vpc-cni", "trunk", "branch", "fargate", "ecs", "rds", "elasticache", "efs", "fsx",
    "opensearch", "msk", "redshift", "transit-gateway", "resolver", "client-vpn", "directory", "dms", "glue",
    "sagemaker", "api-gateway", "network-firewall", "instance-connect", "global-accelerator",
    "prometheus", "cloudfront", "agentcore", "mq", "firehose", "service-endpoint",
    "cilium", "auto-mode", "instance", "unknown",
  ]
  misspelt_kinds = setsubtract(concat(var.ignore, var.wait_for), local.owner_kinds)

  request = {
    format_version = 1
    hook           = "eni-wait"
    enabled        = var.enabled

    subnet_ids         = compact(var.subnet_ids)
    security_group_ids = compact(var.security_group_ids)
    vpc_ids            = compact(var.vpc_ids)
    delete_leaked      = var.delete_leaked
    ignore             = var.ignore
    wait_for           = var.wait_for
    timeout            = var.timeout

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

# Destroyed after whatever uses the subnet_ids output, and before what it waits on.
resource "terraform_data" "wait" {
  # A change to input is an update. In triggers_replace it would fire the hook.
  input = local.request

  provisioner "local-exec" {
    when        = destroy
    interpreter = concat(try(jsondecode(templatefile("${path.module}/../helper-path.tftpl", { from = path.module, helper = "unmoor-eni-wait" })), ["unmoor", "eni-wait"]), ["--request"])
    command     = jsonencode(self.input)
    quiet       = true
  }

  lifecycle {
    precondition {
      condition     = !var.enabled || length(compact(concat(var.subnet_ids, var.security_group_ids, var.vpc_ids))) > 0
      error_message = "Give subnet_ids, security_group_ids or vpc_ids, or set enabled to false."
    }

    precondition {
      condition     = length(local.misspelt_kinds) == 0
      error_message = "ignore and wait_for must hold kinds of owner, not ${jsonencode(local.misspelt_kinds)}. The kinds are ${join(", ", local.owner_kinds)}."
    }

    precondition {
      condition     = length(setintersection(var.ignore, var.wait_for)) == 0
      error_message = "A kind cannot be in both ignore and wait_for."
    }
  }

  depends_on = [data.external.helper]
}
