# The hook around a VPC and a cluster that the test made. The terraform_data resources stand for them,
# which saves the provider's waits.

provider "aws" {
  region = "ap-northeast-2"
}

variable "vpc_id" {
  type = string
}

variable "set" {
  description = "Values of optional inputs, by name."
  type        = any
  default     = {}
}

variable "failing" {
  description = "Name of the resource whose creation fails."
  type        = string
  default     = ""
}

resource "terraform_data" "subnet" {}

resource "terraform_data" "gateway" {
  provisioner "local-exec" {
    command = "test '${var.failing}' != gateway"
  }
}

resource "terraform_data" "cluster" {
  input = "prod"

  provisioner "local-exec" {
    when    = destroy
    command = "aws eks delete-cluster --name prod --output text"
  }

  depends_on = [terraform_data.subnet]
}

resource "terraform_data" "nodes" {
  provisioner "local-exec" {
    command = "test '${var.failing}' != nodes"
  }

  # Long enough for the hook to be next in line under -parallelism=1.
  provisioner "local-exec" {
    when    = destroy
    command = "sleep 2"
  }

  depends_on = [terraform_data.cluster]
}

module "cleanup" {
  source = "../../modules/eks-cleanup"

  vpc_id  = var.vpc_id
  network = [terraform_data.subnet, terraform_data.gateway]

  cluster_names               = try(var.set.cluster_names, null)
  keep                        = try(var.set.keep, null)
  also                        = try(var.set.also, null)
  disable_deletion_protection = try(var.set.disable_deletion_protection, null)
  grace                       = try(var.set.grace, null)
  patience                    = try(var.set.patience, null)
  timeout                     = try(var.set.timeout, null)
  enabled                     = try(var.set.enabled, null)
  region                      = try(var.set.region, null)
  profile                     = try(var.set.profile, null)
  role_arn                    = try(var.set.role_arn, null)
  external_id                 = try(var.set.external_id, null)
  endpoint_url                = try(var.set.endpoint_url, null)
}

output "preview_request" {
  value = module.cleanup.preview_request
}
