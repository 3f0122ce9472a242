variable "name" {
  description = "Name of the cluster."
  type        = string
}

variable "vpc_id" {
  description = "ID of the VPC."
  type        = string
}

variable "subnet_ids" {
  description = "Private subnets in two zones."
  type        = list(string)
}

variable "fargate" {
  description = "Whether to add a Fargate profile."
  type        = bool
}

variable "auto_mode" {
  description = "Whether to turn on Auto Mode."
  type        = bool
}
