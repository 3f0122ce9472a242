# IDs and names may be null or empty here: during a second destroy, that is what the outputs of
# deleted resources hold, and a failed validation would stop it. Preconditions in main.tf demand them.

variable "subnet_ids" {
  description = "Subnets to wait on. Give the workload the output of the same name."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for item in var.subnet_ids : item == null || can(regex("^(subnet-([0-9a-f]{8}|[0-9a-f]{17}))?$", item))])
    error_message = "subnet_ids must hold IDs such as subnet-0123456789abcdef0."
  }
}

variable "security_group_ids" {
  description = "Security groups to wait on."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for item in var.security_group_ids : item == null || can(regex("^(sg-([0-9a-f]{8}|[0-9a-f]{17}))?$", item))])
    error_message = "security_group_ids must hold IDs such as sg-0123456789abcdef0."
  }
}

variable "vpc_ids" {
  description = "VPCs to wait on, as a whole."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for item in var.vpc_ids : item == null || can(regex("^(vpc-([0-9a-f]{8}|[0-9a-f]{17}))?$", item))])
    error_message = "vpc_ids must hold IDs such as vpc-0123456789abcdef0."
  }
}

variable "delete_leaked" {
  description = "Delete detached VPC CNI, Cilium, trunk and branch interfaces that are proved abandoned."
  type        = bool
  default     = false
  nullable    = false
}

variable "ignore" {
  description = "Kinds of owner not to wait for."
  type        = list(string)
  default     = []
  nullable    = false
}

variable "wait_for" {
  description = "Kinds of owner to wait for that are otherwise only named, such as nat-gateway."
  type        = list(string)
  default     = []
  nullable    = false
}

variable "timeout" {
  description = "How long to wait. UNMOOR_TIMEOUT overrides it at destroy."
  type        = string
  default     = "20m"
  nullable    = false

  validation {
    condition     = can(regex("^([0-9]+|([0-9]+(ms|s|m|h))+)$", var.timeout))
    error_message = "timeout must be a duration such as 90s, 20m or 1h30m."
  }
}

variable "enabled" {
  description = "Whether the hook acts at destroy. Apply false to switch it off: count = 0 would fire it."
  type        = bool
  default     = true
  nullable    = false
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
