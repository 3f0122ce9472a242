# The manual's block. Both elements of its network are unknown in the first plan.

provider "aws" {
  region = "ap-northeast-2"
}

variable "vpc_id" { type = string }
variable "subnet_id" { type = string }

module "vpc" {
  source = "./vpc"

  vpc_id    = var.vpc_id
  subnet_id = var.subnet_id
}

module "eks" {
  source = "./eks"

  name       = "prod"
  vpc_id     = module.vpc.vpc_id
  subnet_ids = module.vpc.private_subnets
}

module "cleanup" {
  source = "../../modules/eks-cleanup"

  vpc_id  = module.vpc.vpc_id
  network = [module.vpc, module.eks.node_security_group_id]
}
