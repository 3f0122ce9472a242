# IDs and names may be null or empty here: during a second destroy, that is what the outputs of
# deleted resources hold, and a failed validation would stop it. Preconditions in main.tf demand them.

variable "vpc_id" {
  description = "VPC to clean. Nothing outside it is touched, except the kinds in also."
  type        = string

  validation {
    condition     = var.vpc_id == null || can(regex("^(vpc-([0-9a-f]{8}|[0-9a-f]{17}))?$", var.vpc_id))
    error_message = "vpc_id must be an ID such as vpc-0123456789abcdef0."
  }
}

variable "network" {
  description = "What must outlast the hook: a list of the VPC's module or resources, and the node security group. Never the cluster or its module. Required without cluster_names."
  type        = any
  default     = null
}

variable "cluster_names" {
  description = "In a shared VPC, the only clusters to wait for and sweep. Pass the value that a cluster is given, not its attribute."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for item in var.cluster_names : item == null || can(regex("^([0-9A-Za-z][0-9A-Za-z_-]{0,99})?$", item))])
    error_message = "cluster_names must hold names of EKS clusters, not their ARNs."
  }
}

variable "keep" {
  description = "What is never deleted: IDs, ARNs, names, load balancers' DNS names, or NAMESPACE/NAME for all that was made for a Kubernetes object."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for item in var.keep : item == null || can(regex("^([^ ,]+)?$", item))])
    error_message = "keep must hold one ID, ARN, name, DNS name or NAMESPACE/NAME in each element."
  }
}

variable "also" {
  description = "Further kinds to delete: launch-templates, instance-profiles, log-groups, dns-records, nlb-rules, volumes."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = length(setsubtract(var.also, ["launch-templates", "instance-profiles", "log-groups", "dns-records", "nlb-rules", "volumes"])) == 0
    error_message = "also may hold launch-templates, instance-profiles, log-groups, dns-records, nlb-rules and volumes."
  }
}

variable "disable_deletion_protection" {
  description = "Switch off the deletion protection of the cluster's load balancers, instead of refusing."
  type        = bool
  default     = false
  nullable    = false
}

variable "grace" {
  description = "How long a ready controller gets to finish deleting an object, before the hook does it."
  type        = string
  default     = "60s"
  nullable    = false

  validation {
    condition     = can(regex("^([0-9]+|([0-9]+(ms|s|m|h))+)$", var.grace))
    error_message = "grace must be a duration such as 90s, 20m or 1h30m."
  }
}

variable "patience" {
  description = "How long the hook waits with no sign of progress. UNMOOR_PATIENCE overrides it at destroy."
  type        = string
  default     = "10m"
  nullable    = false

  validation {
    condition     = can(regex("^([0-9]+|([0-9]+(ms|s|m|h))+)$", var.patience))
    error_message = "patience must be a duration such as 90s, 20m or 1h30m."
  }
}

variable "timeout" {
  description = "How long the hook may take, the cluster's deletion included. UNMOOR_TIMEOUT overrides it at destroy."
  type        = string
  default     = "60m"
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
# Kubernetes: by default the helper uses DescribeCluster and an EKS token
################################################################################

variable "kubeconfig" {
  description = "Path of a kubeconfig. It is stored in state, so make it relative to the root module."
  type        = string
  default     = null
}

variable "kube_context" {
  description = "Context of the kubeconfig. Defaults to its current one."
  type        = string
  default     = null
}

variable "trust_kubeconfig" {
  description = "Use the kubeconfig even if it cannot be shown to reach this cluster."
  type        = bool
  default     = false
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
