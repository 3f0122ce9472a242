mock_provider "aws" {
  mock_data "aws_caller_identity" {
    defaults = { account_id = "123456789012" }
  }

  mock_data "aws_region" {
    defaults = { endpoint = "ec2.ap-northeast-2.amazonaws.com" }
  }
}

mock_provider "external" {
  mock_data "external" {
    defaults = {
      result = { ok = "false", report = "apps is in one zone." }
    }
  }
}

variables {
  cluster_name = "prod"
  min_zones    = 2
}

run "a_mismatch_is_reported_and_only_warns" {
  command = plan

  assert {
    condition = jsonencode(data.external.placement[0].query) == jsonencode({
      format_version = "1"
      cluster_name   = "prod"
      node_groups    = "{}"
      min_zones      = "2"
      region         = "ap-northeast-2"
      account_id     = "123456789012"
      profile        = null
      role_arn       = null
      external_id    = null
      endpoint_url   = null
    })
    error_message = "The query must hold the inputs, the defaults, and the provider's account and region."
  }

  assert {
    condition     = !output.ok && output.report == "apps is in one zone."
    error_message = "The outputs must give the helper's answer."
  }

  expect_failures = [check.placement]
}

run "a_mismatch_fails_the_plan_on_request" {
  command = plan

  variables {
    fail_on_mismatch = true
  }

  expect_failures = [terraform_data.demands]
}

run "malformed_inputs_are_refused" {
  command = plan

  variables {
    cluster_name = "arn:aws:eks:ap-northeast-2:123456789012:cluster/prod"
    node_groups  = { apps = [] }
    min_zones    = 1.5
    region       = "ap-northeast-2a"
    role_arn     = "teardown"
    endpoint_url = "localhost:4566"
  }

  expect_failures = [
    var.cluster_name,
    var.node_groups,
    var.min_zones,
    var.region,
    var.role_arn,
    var.endpoint_url,
  ]
}
