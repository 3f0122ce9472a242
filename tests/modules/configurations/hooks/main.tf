# Every hook, around a network that the test owns. The terraform_data resources stand for the rest of a stack.

provider "aws" {
  region = "ap-northeast-2"
}

variable "vpc_id" {
  type = string
}

variable "subnet_ids" {
  type = list(string)
}

variable "target_group_arn" {
  type = string
}

variable "enabled" {
  type    = bool
  default = true
}

variable "set" {
  description = "Values of optional inputs, by name."
  type        = any
  default     = {}
}

resource "terraform_data" "network" {}

resource "terraform_data" "security_group" {}

resource "terraform_data" "cluster" {
  triggers_replace = [module.eni_wait.subnet_ids, module.drain.target_ids]

  # Those hooks inherit this, as they do from the node groups of the usual EKS module.
  lifecycle {
    create_before_destroy = true
  }
}
