variable "name" {
  description = "The cluster's name."
  type        = string
}

variable "create" {
  description = "Whether there is a cluster."
  type        = bool
  default     = true
}

variable "node_groups" {
  description = "The instance type of each node group, by the prefix of its name."
  type        = map(string)
  default     = { main = "m5.large" }
}

variable "addons" {
  description = "The EKS add-ons."
  type        = set(string)
  default     = ["coredns"]
}

variable "give_up_after" {
  description = "Seconds for which a blocked deletion is retried. Null leaves the providers' own 5 to 20 minutes."
  type        = number
  default     = null
}
