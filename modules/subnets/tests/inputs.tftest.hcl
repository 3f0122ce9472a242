mock_provider "aws" {
  mock_data "aws_caller_identity" {
    defaults = { account_id = "123456789012" }
  }

  mock_data "aws_region" {
    defaults = { endpoint = "ec2.ap-northeast-2.amazonaws.com" }
  }

  mock_data "aws_availability_zones" {
    defaults = { names = ["ap-northeast-2a", "ap-northeast-2b"], zone_ids = ["apne2-az1", "apne2-az2"] }
  }

  mock_data "aws_ec2_instance_type_offerings" {
    defaults = { instance_types = ["t2.micro", "t3.micro", "t3.micro"], locations = ["apne2-az1", "apne2-az1", "apne2-az2"] }
  }
}

mock_provider "external" {
  mock_data "external" {
    defaults = {
      result = {
        ap-northeast-2a = <<-JSON
          [{"id": "subnet-0123456789abcdef0", "cidr": "10.0.1.0/24", "zone": "ap-northeast-2a", "zone_id": "apne2-az1", "tier": "private"}]
        JSON
      }
    }
  }
}

variables {
  zones  = ["ap-northeast-2a"]
  vpc_id = "vpc-0123456789abcdef0"
}

run "a_lookup_gives_the_helpers_match" {
  command = plan

  assert {
    condition = jsonencode(data.external.lookup[0].query) == jsonencode({
      format_version    = "1"
      allow_missing     = "true"
      explain           = "true"
      details           = "true"
      pick              = "all"
      vpc_id            = "vpc-0123456789abcdef0"
      zones             = jsonencode(["ap-northeast-2a"])
      tags              = "{}"
      cidrs             = "[]"
      subnet_ids        = "[]"
      tier              = null
      eks_control_plane = "false"
      instance_types    = "[]"
      retry_for         = "3s"
      timeout           = "30s"
      region            = "ap-northeast-2"
      account_id        = "123456789012"
      profile           = null
      role_arn          = null
      external_id       = null
      endpoint_url      = null
    })
    error_message = "The query must ask for every match, in the provider's account and region."
  }

  assert {
    condition     = output.subnet_id_by_zone == tomap({ ap-northeast-2a = "subnet-0123456789abcdef0" })
    error_message = "The zone must have the subnet that the helper found."
  }
}

run "given_subnets_come_in_the_order_of_zones_and_lowest_cidr_first" {
  command = plan

  variables {
    zones  = ["ap-northeast-2c", "ap-northeast-2a"]
    vpc_id = null
    pick   = "all"
    subnets = [
      { id = "subnet-a10", availability_zone = "ap-northeast-2a", cidr_block = "10.0.10.0/24" },
      { id = "subnet-a2", availability_zone = "ap-northeast-2a", cidr_block = "10.0.2.0/24" },
      { id = "subnet-b3", availability_zone = "ap-northeast-2b", cidr_block = "10.0.3.0/24" },
      { id = "subnet-c4", availability_zone = "ap-northeast-2c", cidr_block = "10.0.4.0/24" },
    ]
  }

  assert {
    condition     = output.subnet_ids == tolist(["subnet-c4", "subnet-a2", "subnet-a10"])
    error_message = "Zones must keep their order, and CIDRs be compared as numbers."
  }

  assert {
    condition     = length(data.external.helper) == 0
    error_message = "Subnets of this state must need no helper."
  }
}

run "a_zone_that_lacks_an_instance_type_is_left_out_on_request" {
  command = plan

  variables {
    zones          = ["ap-northeast-2a", "ap-northeast-2b"]
    vpc_id         = null
    instance_types = ["t2.micro", "t3.micro"]
    allow_missing  = true
    subnets = [
      { id = "subnet-a", availability_zone = "ap-northeast-2a" },
      { id = "subnet-b", availability_zone = "ap-northeast-2b" },
    ]
  }

  assert {
    condition     = output.subnet_id_by_zone == tomap({ ap-northeast-2a = "subnet-a" })
    error_message = "Only the zone that offers both types must be left."
  }
}

run "malformed_inputs_are_refused" {
  command = plan

  variables {
    zones          = ["a"]
    vpc_id         = "subnet-0123456789abcdef0"
    subnets        = ["subnet-0123456789abcdef0"]
    cidrs          = ["10.0.1.0"]
    subnet_ids     = ["subnet-0123"]
    tier           = "Private"
    instance_types = ["large"]
    pick           = "any"
    retry_for      = "-1s"
    timeout        = "20min"
    region         = "ap-northeast-2a"
    role_arn       = "teardown"
    endpoint_url   = "localhost:4566"
  }

  expect_failures = [
    var.zones,
    var.vpc_id,
    var.subnets,
    var.cidrs,
    var.subnet_ids,
    var.tier,
    var.instance_types,
    var.pick,
    var.retry_for,
    var.timeout,
    var.region,
    var.role_arn,
    var.endpoint_url,
  ]
}

run "a_repeated_zone_is_refused" {
  command = plan

  variables {
    zones = ["ap-northeast-2a", "ap-northeast-2a"]
  }

  expect_failures = [var.zones]
}

run "a_zone_without_a_match_is_refused" {
  command = plan

  variables {
    zones = ["ap-northeast-2a", "ap-northeast-2c"]
  }

  expect_failures = [terraform_data.demands]
}
