provider "aws" {
  region = "ap-northeast-2"
}

variable "subnets" {
  description = "CIDR to zone name."
  type        = map(string)
}

variable "zones" {
  type = list(string)
}

variable "tags" {
  type    = map(string)
  default = {}
}

resource "aws_vpc" "this" {
  cidr_block = "10.0.0.0/16"
  tags       = var.tags
}

resource "aws_subnet" "this" {
  for_each = var.subnets

  vpc_id            = aws_vpc.this.id
  cidr_block        = each.key
  availability_zone = each.value
  tags              = merge(var.tags, { Tier = "private" })
}

module "mapped" {
  source = "../../modules/subnets"

  zones   = var.zones
  subnets = values(aws_subnet.this)
  tags    = { Tier = "private" }
  pick    = "first"

  eks_control_plane = true
  instance_types    = ["t3.micro"]
}

# Like a node group, this is replaced when its subnet changes or becomes unknown.
resource "terraform_data" "node_group" {
  for_each = module.mapped.subnet_id_by_zone

  triggers_replace = [
    each.value,
    module.mapped.subnet_ids_by_zone[each.key],
    module.mapped.subnet_ids[index(var.zones, each.key)],
    module.mapped.details[each.key][0].id,
  ]
}

# The control: a lookup that waits on subnets of its own state.
module "looked_up" {
  source = "../../modules/subnets"

  zones  = var.zones
  vpc_id = aws_vpc.this.id
  pick   = "first"

  depends_on = [aws_subnet.this]
}

resource "terraform_data" "control" {
  for_each = module.looked_up.subnet_id_by_zone

  triggers_replace = each.value
}

output "mapped" {
  value = module.mapped.subnet_id_by_zone
}

output "looked_up" {
  value = module.looked_up.subnet_id_by_zone
}

output "id_by_cidr" {
  value = { for cidr, subnet in aws_subnet.this : cidr => subnet.id }
}
