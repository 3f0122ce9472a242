# Every run only plans. An apply would end in a destroy, and no mock stops a provisioner.

mock_provider "aws" {
  mock_data "aws_caller_identity" {
    defaults = { account_id = "123456789012" }
  }

  mock_data "aws_region" {
    defaults = { endpoint = "ec2.ap-northeast-2.amazonaws.com" }
  }
}

mock_provider "external" {}

variables {
  subnet_ids = ["subnet-0123456789abcdef0"]
}

run "the_hook_stores_its_request" {
  command = plan

  variables {
    ignore = ["rds"]
  }

  assert {
    condition = jsonencode(terraform_data.wait.input) == jsonencode({
      format_version     = 1
      hook               = "eni-wait"
      enabled            = true
      subnet_ids         = ["subnet-0123456789abcdef0"]
      security_group_ids = []
      vpc_ids            = []
      delete_leaked      = false
      ignore             = ["rds"]
      wait_for           = []
      timeout            = "20m"
      region             = "ap-northeast-2"
      account_id         = "123456789012"
      profile            = null
      role_arn           = null
      external_id        = null
      endpoint_url       = null
    })
    error_message = "The request must hold the inputs, the defaults, and the provider's account and region."
  }

  assert {
    condition     = output.subnet_ids == tolist(["subnet-0123456789abcdef0"])
    error_message = "The subnet IDs must pass through, and be known to the plan."
  }
}

run "malformed_inputs_are_refused" {
  command = plan

  variables {
    subnet_ids         = ["subnet-0123"]
    security_group_ids = ["subnet-0123456789abcdef0"]
    vpc_ids            = ["subnet-0123456789abcdef0"]
    timeout            = "20min"
    region             = "ap-northeast-2a"
    role_arn           = "teardown"
    endpoint_url       = "localhost:4566"
  }

  expect_failures = [
    var.subnet_ids,
    var.security_group_ids,
    var.vpc_ids,
    var.timeout,
    var.region,
    var.role_arn,
    var.endpoint_url,
  ]
}

run "a_misspelt_kind_of_owner_is_refused" {
  command = plan

  variables {
    ignore = ["lamda"]
  }

  expect_failures = [terraform_data.wait]
}
