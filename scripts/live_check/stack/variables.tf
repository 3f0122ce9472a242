variable "account_id" {
  description = "The only account that the stack may be applied in."
  type        = string
}

variable "region" {
  description = "Region of the stack."
  type        = string
}

variable "name" {
  description = "Name of the cluster, and the start of every other name."
  type        = string
}

variable "tags" {
  description = "Tags by which the clean-up knows this run's resources."
  type        = map(string)
}

variable "fargate" {
  description = "Whether to add a Fargate profile."
  type        = bool
}

variable "auto_mode" {
  description = "Whether to turn on Auto Mode."
  type        = bool
}
