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
  target_group_arns = ["arn:aws:elasticloadbalancing:ap-northeast-2:123456789012:targetgroup/web/0123456789abcdef"]
}

run "the_hook_stores_its_request" {
  command = plan

  variables {
    target_ids = ["i-0123456789abcdef0"]
  }

  assert {
    condition = jsonencode(terraform_data.drain.input) == jsonencode({
      format_version     = 1
      hook               = "lb-drain"
      enabled            = true
      target_group_arns  = ["arn:aws:elasticloadbalancing:ap-northeast-2:123456789012:targetgroup/web/0123456789abcdef"]
      load_balancer_arns = []
      classic_names      = []
      target_ids         = ["i-0123456789abcdef0"]
      deregister         = false
      until              = "drained"
      timeout            = null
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
    condition     = output.target_ids == tolist(["i-0123456789abcdef0"])
    error_message = "The target IDs must pass through, and be known to the plan."
  }
}

run "a_change_of_targets_only_waits" {
  command = plan

  variables {
    classic_names = ["web"]
    target_ids    = ["i-b", "i-a"]
    deregister    = true
    until         = "deleted"
  }

  assert {
    condition     = terraform_data.old_targets_drain.input == merge(terraform_data.drain.input, { deregister = false, until = "drained" })
    error_message = "The wait for old targets must not deregister, or wait for a deletion."
  }

  assert {
    condition     = local.replacement_request == merge(terraform_data.drain.input, { deregister = false, until = "replaced" })
    error_message = "The wait beside a swap must not deregister, or wait for a deletion."
  }

  assert {
    condition = alltrue([
      for wait in [terraform_data.old_targets_drain, terraform_data.new_targets_take_over] : wait.triggers_replace == toset(["i-a", "i-b"])
    ])
    error_message = "The waits must fire when the set of targets changes, and not its order."
  }

  assert {
    condition     = terraform_data.drain.triggers_replace == null
    error_message = "No change may fire the hook that deregisters."
  }
}

run "malformed_inputs_are_refused" {
  command = plan

  variables {
    target_group_arns  = ["web"]
    load_balancer_arns = ["arn:aws:elasticloadbalancing:ap-northeast-2:123456789012:targetgroup/web/0123456789abcdef"]
    classic_names      = ["not a name"]
    target_ids         = ["i-1 i-2"]
    until              = "gone"
    timeout            = "20min"
    region             = "ap-northeast-2a"
    role_arn           = "teardown"
    endpoint_url       = "localhost:4566"
  }

  expect_failures = [
    var.target_group_arns,
    var.load_balancer_arns,
    var.classic_names,
    var.target_ids,
    var.until,
    var.timeout,
    var.region,
    var.role_arn,
    var.endpoint_url,
  ]
}

run "waiting_for_a_deletion_needs_a_load_balancer" {
  command = plan

  variables {
    until = "deleted"
  }

  expect_failures = [terraform_data.drain]
}
