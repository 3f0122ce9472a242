# IDs and names may be null or empty here: during a second destroy, that is what the outputs of
# deleted resources hold, and a failed validation would stop it. Preconditions in main.tf demand them.

variable "cluster_name" {
  description = "Name of the cluster."
  type        = string

  validation {
    condition     = var.cluster_name == null || can(regex("^([0-9A-Za-z][0-9A-Za-z_-]{0,99})?$", var.cluster_name))
    error_message = "cluster_name must be the name of an EKS cluster, not its ARN."
  }
}

variable "node_groups" {
  description = "The zones, by name or ID, expected for each managed node group. A group goes by its name, its name prefix, or its key in the EKS module."
  type        = map(list(string))
  default     = {}
  nullable    = false

  validation {
    condition     = alltrue([for zones in var.node_groups : length(zones) > 0 && alltrue([for zone in zones : can(regex("^[A-Za-z]+[0-9]*(-[0-9A-Za-z]+)+$", zone))])])
    error_message = "node_groups must give each group at least one zone, such as ap-northeast-2a or apne2-az1."
  }
}

variable "min_zones" {
  description = "Least number of zones that the cluster's nodes must run in."
  type        = number
  default     = null

  validation {
    condition     = var.min_zones == null || can(regex("^[1-9][0-9]?$", var.min_zones))
    error_message = "min_zones must be a whole number from 1 to 99."
  }
}

variable "fail_on_mismatch" {
  description = "Fail the plan or apply instead of warning. A destroy still goes on."
  type        = bool
  default     = false
  nullable    = false
}

variable "enabled" {
  description = "Whether to check. With false, the helper is not needed."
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
