# Subnets of this state, mapped in HCL.
#
# A subnet that is about to be made has unknown attributes, and an unknown subnet ID replaces a node group.
# So subnets are split by zone before anything else is read, and no function that turns a partly unknown
# value into a wholly unknown one (try, can, lookup, sort) is given more than one attribute.

locals {
  optional_attributes = { availability_zone = null, availability_zone_id = null, cidr_block = null, ipv6_cidr_block = null, outpost_arn = null, tags = null }

  # Not a conditional, whose two results would need the same type.
  complete_subnets = [for subnet in [var.subnets, []][local.look_up ? 1 : 0] : merge(local.optional_attributes, subnet)]

  subnets = [
    for subnet in local.complete_subnets : {
      id         = tostring(subnet.id)
      cidr       = tostring(subnet.cidr_block == null || subnet.cidr_block == "" ? subnet.ipv6_cidr_block : subnet.cidr_block)
      zone       = tostring(subnet.availability_zone)
      zone_id    = tostring(subnet.availability_zone_id)
      on_outpost = subnet.outpost_arn != null && subnet.outpost_arn != ""
      tags       = tomap({ for name, value in merge({}, subnet.tags) : name => tostring(value) })
    }
  ]

  # A new subnet knows only the spelling of its zone that it was declared with.
  zone_attribute = { for zone in var.zones : zone => can(regex("-(az|wlz)[0-9]+$", lower(zone))) ? "zone_id" : "zone" }

  in_zone = {
    for zone, attribute in local.zone_attribute : zone => [for subnet in local.subnets : subnet if subnet[attribute] == lower(zone)]
  }

  filtered = {
    for zone, subnets in local.in_zone : zone => [
      for subnet in subnets : { id = subnet.id, cidr = subnet.cidr, zone = subnet.zone, zone_id = subnet.zone_id, tier = "unknown" }
      if alltrue(concat(
        [local.zone_problem[zone] == null],
        [var.eks_control_plane ? !subnet.on_outpost : true],
        [length(var.cidrs) == 0 ? true : anytrue([for cidr in var.cidrs : cidr == subnet.cidr])],
        [
          for key, wanted in var.tags :
          anytrue([for name, value in subnet.tags : wanted == "*" ? true : value == wanted if name == key])
        ],
      ))
    ]
  }

  # values() orders by key: IPv4 before IPv6, then the address with its numbers padded.
  # A lone subnet is not sorted, so its CIDR may be unknown. Subnets without a CIDR keep their order.
  given = {
    for zone, subnets in local.filtered : zone => length(subnets) < 2 ? subnets : values({
      for index, subnet in subnets :
      format(
        "%d %s %04d",
        length(regexall(":", coalesce(subnet.cidr, "0"))) > 0 ? 6 : 4,
        join("", formatlist("%04s", regexall("[0-9a-f]+", split("/", coalesce(subnet.cidr, "0"))[0]))),
        index,
      ) => subnet
    })
  }

  given_problem = join("\n", [
    for zone in local.missing_zones :
    length(local.in_zone[zone]) == 0
    ? "None of the given subnets is in ${zone}."
    : coalesce(
      local.zone_problem[zone],
      "The filters leave none of the subnets in ${zone}: ${join(", ", [for subnet in local.in_zone[zone] : coalesce(subnet.cidr, subnet.id)])}.",
    )
  ])
}

# Never made. If a new subnet's zone were unknown, every zone's result would be, and every node group would be
# replaced. An unknown count stops that plan, and Terraform quotes the line with its comment.
resource "terraform_data" "zones_known_at_plan_time" {
  count = 0 * length(flatten(values(local.in_zone))) # Spell zones as the subnets declare them: both by name, or both by zone ID.
}
