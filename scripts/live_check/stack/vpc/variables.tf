variable "name" {
  description = "Name of the VPC."
  type        = string
}
