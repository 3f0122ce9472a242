# What eks_control_plane and instance_types need to know of a zone, for subnets of this state.
#
# It is asked of the region and not of the subnets: a new subnet's zone ID is unknown at plan time.

locals {
  checks_control_plane = !local.look_up && var.eks_control_plane
  checks_types         = !local.look_up && length(var.instance_types) > 0

  # From the EKS User Guide's network requirements, December 2024. The helper has the same list.
  zones_eks_refuses = ["use1-az3", "usw1-az2", "cac1-az3"]
}

data "aws_availability_zones" "region" {
  count = local.checks_control_plane || local.checks_types ? 1 : 0
}

data "aws_ec2_instance_type_offerings" "wanted" {
  count = local.checks_types ? 1 : 0

  location_type = "availability-zone-id"

  filter {
    name   = "instance-type"
    values = var.instance_types
  }
}

locals {
  zone_id_by_name = merge([for zones in data.aws_availability_zones.region : zipmap(zones.names, zones.zone_ids)]...)
  zone_id         = { for zone in var.zones : zone => lookup(local.zone_id_by_name, lower(zone), lower(zone)) }

  # Ordinary zones have IDs like use1-az1; Local and Wavelength Zones have more parts.
  suits_control_plane = {
    for zone, id in local.zone_id : zone => length(split("-", id)) == 2 && !contains(local.zones_eks_refuses, id)
  }

  offerings = flatten([
    for found in data.aws_ec2_instance_type_offerings.wanted : [for index, name in found.instance_types : "${name} ${found.locations[index]}"]
  ])
  types_lacking = {
    for zone, id in local.zone_id : zone => [for name in var.instance_types : name if !contains(local.offerings, "${name} ${id}")]
  }

  # Why no subnet of the zone can match, or null.
  zone_problem = {
    for zone in var.zones : zone => (
      local.checks_control_plane && !local.suits_control_plane[zone] ? "EKS puts no control plane in ${zone}." :
      local.checks_types && length(local.types_lacking[zone]) > 0 ? "${zone} does not offer ${join(", ", local.types_lacking[zone])}." :
      null
    )
  }
}
