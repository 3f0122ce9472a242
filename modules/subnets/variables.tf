variable "zones" {
  description = "Zone names or zone IDs. They are the keys of the outputs, and their order is that of subnet_ids."
  type        = list(string)
  nullable    = false

  validation {
    condition     = length(var.zones) > 0 && alltrue([for zone in var.zones : can(regex("^[A-Za-z]+[0-9]*(-[0-9A-Za-z]+)+$", zone))])
    error_message = "zones must hold at least one zone, such as ap-northeast-2a or apne2-az1."
  }

  validation {
    condition     = length(distinct(var.zones)) == length(var.zones)
    error_message = "zones must name each zone once."
  }
}

################################################################################
# Where the subnets come from: give one of the two
################################################################################

variable "vpc_id" {
  description = "VPC of another state, whose subnets the helper looks up."
  type        = string
  default     = null

  validation {
    condition     = var.vpc_id == null || can(regex("^(vpc-([0-9a-f]{8}|[0-9a-f]{17}))?$", var.vpc_id))
    error_message = "vpc_id must be an ID such as vpc-0123456789abcdef0."
  }
}

variable "subnets" {
  description = "Subnets of this state, mapped without the helper: aws_subnet resources, or objects with id and availability_zone."
  type        = any # With an object type, Terraform would reject plain IDs before the message below could say what to do.
  default     = null

  validation {
    condition     = var.subnets == null ? true : alltrue([for subnet in var.subnets : can(subnet.id)])
    error_message = "subnets must be a list of objects, since an ID does not tell its zone. From terraform-aws-modules/vpc, give [for index, id in module.vpc.private_subnets : { id = id, availability_zone = element(module.vpc.azs, index) }]. For the IDs of another state, use vpc_id and subnet_ids."
  }
}

################################################################################
# Choice
################################################################################

variable "tags" {
  description = "Tags that a subnet must have. A value of * means any."
  type        = map(string)
  default     = {}
  nullable    = false
}

variable "cidrs" {
  description = "CIDR blocks, one of which a subnet must have exactly."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for cidr in var.cidrs : can(cidrhost(cidr, 0))])
    error_message = "cidrs must hold CIDR blocks such as 10.0.1.0/24."
  }
}

variable "subnet_ids" {
  description = "Subnets to choose among. Only with vpc_id."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for item in var.subnet_ids : item == null || can(regex("^(subnet-([0-9a-f]{8}|[0-9a-f]{17}))?$", item))])
    error_message = "subnet_ids must hold IDs such as subnet-0123456789abcdef0."
  }
}

variable "tier" {
  description = "public or private, judged by route tables. Only with vpc_id."
  type        = string
  default     = null

  validation {
    condition     = var.tier == null || can(regex("^(public|private)$", var.tier))
    error_message = "tier must be public or private."
  }
}

variable "eks_control_plane" {
  description = "Leave out subnets that EKS refuses for a control plane."
  type        = bool
  default     = false
  nullable    = false
}

variable "instance_types" {
  description = "Instance types, all of which a subnet's zone must offer."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for name in var.instance_types : can(regex("^[a-z][0-9a-z-]*[.][0-9a-z][0-9a-z-]*$", name))])
    error_message = "instance_types must hold instance types such as m7g.large."
  }
}

variable "pick" {
  description = "With several matches in a zone: error, first (the lowest CIDR) or all."
  type        = string
  default     = "error"
  nullable    = false

  validation {
    condition     = contains(["error", "first", "all"], var.pick)
    error_message = "pick must be error, first or all."
  }
}

variable "allow_missing" {
  description = "Leave a zone without a match out of the outputs, instead of failing. Their keys then depend on the lookup."
  type        = bool
  default     = false
  nullable    = false
}

variable "retry_for" {
  description = "How long a zone without a match is looked for again. Defaults to 3s, or 0s with allow_missing."
  type        = string
  default     = null

  validation {
    condition     = var.retry_for == null || can(regex("^([0-9]+|([0-9]+(ms|s|m|h))+)$", var.retry_for))
    error_message = "retry_for must be a duration such as 90s, 20m or 1h30m."
  }
}

variable "timeout" {
  description = "How long the lookup may take."
  type        = string
  default     = "30s"
  nullable    = false

  validation {
    condition     = can(regex("^([0-9]+|([0-9]+(ms|s|m|h))+)$", var.timeout))
    error_message = "timeout must be a duration such as 90s, 20m or 1h30m."
  }
}

################################################################################
# Connection: the settings of a provider block do not reach the helper
################################################################################

variable "region" {
  description = "Region to call. Defaults to the AWS provider's."
  type        = string
  default     = null

  validation {
    condition     = var.region == null || can(regex("^[a-z]+(-[a-z]+)+-[0-9]+$", var.region))
    error_message = "region must be a region name such as ap-northeast-2."
  }
}

variable "profile" {
  description = "AWS profile for the helper. Defaults to the standard credential chain."
  type        = string
  default     = null
}

variable "role_arn" {
  description = "Role that the helper assumes. It must be in the AWS provider's account."
  type        = string
  default     = null

  validation {
    condition     = var.role_arn == null || can(regex("^arn:[a-z-]+:iam::[0-9]{12}:role/.+$", var.role_arn))
    error_message = "role_arn must be the ARN of an IAM role."
  }
}

variable "external_id" {
  description = "External ID for role_arn. It is stored in state."
  type        = string
  default     = null
}

variable "endpoint_url" {
  description = "URL that replaces every AWS endpoint."
  type        = string
  default     = null

  validation {
    condition     = var.endpoint_url == null || can(regex("^https?://[^ ]+$", var.endpoint_url))
    error_message = "endpoint_url must start with http:// or https://."
  }
}
