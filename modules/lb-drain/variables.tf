# IDs and names may be null or empty here: during a second destroy, that is what the outputs of
# deleted resources hold, and a failed validation would stop it. Preconditions in main.tf demand them.

variable "target_group_arns" {
  description = "Target groups to watch."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for item in var.target_group_arns : item == null || can(regex("^(arn:[a-z-]+:elasticloadbalancing:[a-z0-9-]+:[0-9]{12}:targetgroup/.+)?$", item))])
    error_message = "target_group_arns must hold ARNs of target groups."
  }
}

variable "load_balancer_arns" {
  description = "Application, Network or Gateway Load Balancers to watch, with all their target groups."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for item in var.load_balancer_arns : item == null || can(regex("^(arn:[a-z-]+:elasticloadbalancing:[a-z0-9-]+:[0-9]{12}:loadbalancer/(app|net|gwy)/.+)?$", item))])
    error_message = "load_balancer_arns must hold ARNs of Application, Network or Gateway Load Balancers."
  }
}

variable "classic_names" {
  description = "Classic Load Balancers to watch."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for item in var.classic_names : item == null || can(regex("^([0-9A-Za-z-]{1,32})?$", item))])
    error_message = "classic_names must hold names of Classic Load Balancers."
  }
}

variable "target_ids" {
  description = "Instance IDs, addresses or ARNs of the targets; they are deleted after the drain. Null means all targets, an empty list none."
  type        = list(string)
  default     = null

  validation {
    condition     = var.target_ids == null ? true : alltrue([for item in var.target_ids : item == null || can(regex("^([^ ,]+)?$", item))])
    error_message = "target_ids must hold one instance ID, address or ARN in each element."
  }
}

variable "deregister" {
  description = "Start the drain by deregistering the targets."
  type        = bool
  default     = false
  nullable    = false
}

variable "until" {
  description = "drained: no target is draining. deleted: the load balancers and their interfaces are gone."
  type        = string
  default     = "drained"
  nullable    = false

  validation {
    condition     = contains(["drained", "deleted"], var.until)
    error_message = "until must be drained or deleted."
  }
}

variable "timeout" {
  description = "How long to wait. Defaults to the longest deregistration delay plus 3m, or 20m for deleted. UNMOOR_TIMEOUT overrides it for one run."
  type        = string
  default     = null

  validation {
    condition     = var.timeout == null || can(regex("^([0-9]+|([0-9]+(ms|s|m|h))+)$", var.timeout))
    error_message = "timeout must be a duration such as 90s, 20m or 1h30m."
  }
}

variable "enabled" {
  description = "Whether the hooks act. Apply false to switch them off: count = 0 would fire them."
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
