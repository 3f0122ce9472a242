# Every module. The tests replace the sources. Each stand-in is tied to a hook in one way only,
# so that the order of a destroy shows whether that way holds.

variable "vpc_id" {}
variable "other_vpc_id" {}
variable "target_group_arn" {}

resource "terraform_data" "subnets" {
  input = module.subnets.subnet_ids
}

resource "terraform_data" "group" {
  input = "sg-0123456789abcdef0"
}

resource "terraform_data" "gateway" {}

resource "terraform_data" "other_network" {}

resource "terraform_data" "cluster" {
  input = { name = "prod", subnet_ids = module.eni_wait.subnet_ids }

  # Long enough for a hook that did not wait to be seen starting.
  provisioner "local-exec" {
    when        = destroy
    interpreter = ["/bin/sleep"]
    command     = "0.5"
  }
}

module "subnets" {
  source = "../../modules/subnets"

  vpc_id = var.vpc_id
  zones  = ["ap-northeast-2a"]
}

module "root" {
  source = "../.."

  vpc_id  = var.vpc_id
  network = [terraform_data.subnets, terraform_data.group.output]

  depends_on = [terraform_data.gateway]
}

module "pre_destroy" {
  source = "../../modules/eks-pre-destroy"

  cluster_name = terraform_data.cluster.output.name
  vpc_id       = var.vpc_id
}

module "cleanup" {
  source = "../../modules/eks-cleanup"

  vpc_id  = var.other_vpc_id
  network = terraform_data.other_network
}

module "eni_wait" {
  source = "../../modules/eni-wait"

  subnet_ids = module.subnets.subnet_ids
}

module "drain" {
  source = "../../modules/lb-drain"

  target_group_arns = [var.target_group_arn]
  deregister        = true
}

module "placement" {
  source = "../../modules/placement-check"

  cluster_name = "absent"
  min_zones    = 2
}

output "subnet_ids" {
  value = module.eni_wait.subnet_ids
}

output "placement" {
  value = module.placement.report
}
