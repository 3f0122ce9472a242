provider "aws" {
  region = "ap-northeast-2"
}

variable "queries" {
  description = "Inputs of one lookup for each key."
  type        = any
}

variable "vpc_id" {
  type = string
}

module "lookup" {
  source   = "../../modules/subnets"
  for_each = var.queries

  vpc_id            = var.vpc_id
  zones             = each.value.zones
  tags              = try(each.value.tags, null)
  cidrs             = try(each.value.cidrs, null)
  subnet_ids        = try(each.value.subnet_ids, null)
  tier              = try(each.value.tier, null)
  eks_control_plane = try(each.value.eks_control_plane, null)
  instance_types    = try(each.value.instance_types, null)
  pick              = try(each.value.pick, null)
  allow_missing     = try(each.value.allow_missing, null)
  retry_for         = try(each.value.retry_for, null)
  role_arn          = try(each.value.role_arn, null)
}

# A real resource, because the provider checks the IDs that it is given during a destroy too.
resource "aws_network_acl" "consumer" {
  vpc_id     = var.vpc_id
  subnet_ids = module.lookup["private"].subnet_ids
}

output "lookup" {
  value = module.lookup
}
