locals {
  look_up    = var.subnets == null
  has_source = local.look_up ? length(compact([var.vpc_id])) == 1 : true

  # Zone => its matching subnets, lowest CIDR first, from lookup.tf or same_state.tf.
  matches = { for zone in var.zones : zone => local.look_up ? local.looked_up[zone] : local.given[zone] }

  missing_zones   = [for zone in var.zones : zone if length(local.matches[zone]) == 0]
  ambiguous_zones = [for zone in var.zones : zone if length(local.matches[zone]) > 1]

  # Without allow_missing the keys must not depend on the matches, which may be unknown.
  zones = var.allow_missing ? [for zone in var.zones : zone if length(local.matches[zone]) > 0] : var.zones

  picked = {
    for zone in local.zones : zone => [for index, subnet in local.matches[zone] : subnet if var.pick == "all" || index == 0]
  }

  # A zone is empty here only during a destroy, where "" passes a provider's checks and null does not.
  first_id = { for zone, subnets in local.picked : zone => length(subnets) > 0 ? subnets[0].id : "" }
}

# The demands are preconditions because those do not stop a destroy, when the subnets may be gone.
# They are not on the lookup, which Terraform would then defer whenever anything before it changes.
resource "terraform_data" "demands" {
  lifecycle {
    precondition {
      condition     = local.has_source
      error_message = "Give vpc_id for a VPC of another state, or subnets for one of this state."
    }

    precondition {
      condition     = local.look_up ? true : var.vpc_id == null && var.tier == null && length(var.subnet_ids) == 0
      error_message = "vpc_id, tier and subnet_ids belong to a lookup. With subnets, pass only those you want, or filter by tags or cidrs."
    }

    precondition {
      condition     = var.allow_missing || length(local.missing_zones) == 0 || !local.has_source
      error_message = local.look_up ? local.lookup_problem : local.given_problem
    }

    precondition {
      condition = var.pick != "error" || length(local.ambiguous_zones) == 0
      error_message = join("\n", concat(
        [for zone in local.ambiguous_zones : "Several subnets match in ${zone}: ${join(", ", [for subnet in local.matches[zone] : coalesce(subnet.cidr, subnet.id)])}."],
        ["Add a filter, or set pick to first or all."],
      ))
    }
  }
}
