# IDs and names may be null or empty here: during a second destroy, that is what the outputs of
# deleted resources hold, and a failed validation would stop it. Preconditions in main.tf demand them.

variable "cluster_name" {
  description = "Name of the cluster. Pass its attribute, so that the cluster's deletion waits for the hook."
  type        = string

  validation {
    condition     = var.cluster_name == null || can(regex("^([0-9A-Za-z][0-9A-Za-z_-]{0,99})?$", var.cluster_name))
    error_message = "cluster_name must be the name of an EKS cluster, not its ARN."
  }
}

variable "vpc_id" {
  description = "VPC of the cluster. A cluster of the same name in another VPC is left alone."
  type        = string

  validation {
    condition     = var.vpc_id == null || can(regex("^(vpc-([0-9a-f]{8}|[0-9a-f]{17}))?$", var.vpc_id))
    error_message = "vpc_id must be an ID such as vpc-0123456789abcdef0."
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

variable "disable_deletion_protection" {
  description = "Switch off the deletion protection of the cluster's load balancers, instead of refusing."
  type        = bool
  default     = false
  nullable    = false
}

variable "grace" {
  description = "How long a ready controller gets before its AWS resources are deleted directly."
  type        = string
  default     = "5m"
  nullable    = false

  validation {
    condition     = can(regex("^([0-9]+|([0-9]+(ms|s|m|h))+)$", var.grace))
    error_message = "grace must be a duration such as 90s, 20m or 1h30m."
  }
}

variable "strip_finalizers" {
  description = "Remove stuck finalizers once the AWS side is clear."
  type        = bool
  default     = false
  nullable    = false
}

variable "mark_volumes" {
  description = "Tag the EBS volumes whose PersistentVolume says Delete, for a later sweep. eks-cleanup does this itself with also = [\"volumes\"]."
  type        = bool
  default     = false
  nullable    = false
}

variable "managed_node_groups" {
  description = "Names or name prefixes of the node groups that Terraform manages; null means all. Do not refer to their resources: the hook must run beside their deletion."
  type        = list(string)
  default     = null

  validation {
    condition     = var.managed_node_groups == null ? true : alltrue([for item in var.managed_node_groups : item == null || can(regex("^([^ ,]+)?$", item))])
    error_message = "managed_node_groups must hold one name or name prefix in each element."
  }
}

variable "managed_fargate_profiles" {
  description = "Names or name prefixes of the Fargate profiles that Terraform manages; null means all. Do not refer to their resources either."
  type        = list(string)
  default     = null

  validation {
    condition     = var.managed_fargate_profiles == null ? true : alltrue([for item in var.managed_fargate_profiles : item == null || can(regex("^([^ ,]+)?$", item))])
    error_message = "managed_fargate_profiles must hold one name or name prefix in each element."
  }
}

variable "delete_unmanaged" {
  description = "Delete the node groups and Fargate profiles that those lists leave out."
  type        = bool
  default     = false
  nullable    = false
}

variable "timeout" {
  description = "How long the hook may take. UNMOOR_TIMEOUT overrides it at destroy."
  type        = string
  default     = "20m"
  nullable    = false

  validation {
    condition     = can(regex("^([0-9]+|([0-9]+(ms|s|m|h))+)$", var.timeout))
    error_message = "timeout must be a duration such as 90s, 20m or 1h30m."
  }
}

variable "enabled" {
  description = "Whether the hook acts at destroy. Apply false to switch it off: count = 0 would start it."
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
