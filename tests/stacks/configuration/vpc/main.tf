# Stands in for terraform-aws-modules/vpc.

terraform {
  required_version = ">= 1.4"

  required_providers {
    aws = { source = "hashicorp/aws", version = ">= 6.0" }
  }
}

variable "delete_timeout" { type = string }

locals {
  zones = ["ap-northeast-2a", "ap-northeast-2c"]
}

resource "aws_vpc" "this" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_subnet" "public" {
  count = length(local.zones)

  vpc_id            = aws_vpc.this.id
  availability_zone = local.zones[count.index]
  cidr_block        = "10.0.${count.index}.0/24"

  timeouts { delete = var.delete_timeout }
}

resource "aws_subnet" "private" {
  count = length(local.zones)

  vpc_id            = aws_vpc.this.id
  availability_zone = local.zones[count.index]
  cidr_block        = "10.0.${count.index + 10}.0/24"

  timeouts { delete = var.delete_timeout }
}

resource "aws_internet_gateway" "this" {
  vpc_id = aws_vpc.this.id

  timeouts { delete = var.delete_timeout }
}

resource "aws_eip" "nat" {
  domain = "vpc"

  depends_on = [aws_internet_gateway.this]
}

resource "aws_nat_gateway" "this" {
  allocation_id = aws_eip.nat.id
  subnet_id     = aws_subnet.public[0].id
}

resource "aws_route_table" "private" {
  vpc_id = aws_vpc.this.id
}

# The controllers' only way to AWS. Nothing refers to it, so a destroy deletes it first.
resource "aws_route" "nat" {
  route_table_id         = aws_route_table.private.id
  destination_cidr_block = "0.0.0.0/0"
  nat_gateway_id         = aws_nat_gateway.this.id
}

output "vpc_id" { value = aws_vpc.this.id }
output "public_subnets" { value = aws_subnet.public[*].id }
output "private_subnets" { value = aws_subnet.private[*].id }
output "private_route_table_id" { value = aws_route_table.private.id }
