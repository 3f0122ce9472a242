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
  vpc_id  = "vpc-0123456789abcdef0"
  network = ["subnet-0123456789abcdef0"]
}

run "the_hook_stores_its_request" {
  command = plan

  variables {
    keep = ["web", "", null]
  }

  assert {
    condition = jsonencode(terraform_data.cleanup.input) == jsonencode({
      format_version              = 1
      hook                        = "eks-cleanup"
      enabled                     = true
      yes                         = true
      vpc_id                      = "vpc-0123456789abcdef0"
      cluster_names               = []
      keep                        = ["web"]
      also                        = []
      disable_deletion_protection = false
      grace                       = "60s"
      patience                    = "10m"
      timeout                     = "60m"
      kubeconfig                  = null
      kube_context                = null
      trust_kubeconfig            = false
      region                      = "ap-northeast-2"
      account_id                  = "123456789012"
      profile                     = null
      role_arn                    = null
      external_id                 = null
      endpoint_url                = null
    })
    error_message = "The request must hold the inputs, the defaults, and the provider's account and region."
  }

  assert {
    condition     = output.preview_request == jsonencode(merge(terraform_data.cleanup.input, { yes = false }))
    error_message = "The preview must be the hook's request, without yes."
  }
}

run "cluster_names_need_no_network" {
  command = plan

  variables {
    network       = null
    cluster_names = ["prod"]
  }

  assert {
    condition     = terraform_data.cleanup.input.cluster_names == tolist(["prod"])
    error_message = "The request must name the cluster."
  }

  assert {
    condition     = terraform_data.helper_sees_the_vpc.triggers_replace.vpc_id == var.vpc_id
    error_message = "The apply must still check the VPC."
  }
}

run "a_disabled_hook_needs_no_network" {
  command = plan

  variables {
    network = null
    enabled = false
  }

  assert {
    condition     = terraform_data.cleanup.input.enabled == false
    error_message = "The hook must stay, with a request that disables it."
  }

  assert {
    condition     = terraform_data.helper_sees_the_vpc.triggers_replace.enabled == false
    error_message = "The check of the VPC must be disabled too."
  }
}

run "malformed_inputs_are_refused" {
  command = plan

  variables {
    vpc_id        = "subnet-0123456789abcdef0"
    cluster_names = ["arn:aws:eks:ap-northeast-2:123456789012:cluster/prod"]
    keep          = ["web,api"]
    also          = ["snapshots"]
    grace         = "5 minutes"
    patience      = "long"
    timeout       = "20min"
    region        = "ap-northeast-2a"
    role_arn      = "teardown"
    endpoint_url  = "localhost:4566"
  }

  expect_failures = [
    var.vpc_id,
    var.cluster_names,
    var.keep,
    var.also,
    var.grace,
    var.patience,
    var.timeout,
    var.region,
    var.role_arn,
    var.endpoint_url,
  ]
}

run "an_empty_cluster_name_is_refused" {
  command = plan

  variables {
    cluster_names = [""]
  }

  expect_failures = [terraform_data.helper_sees_the_vpc]
}

run "neither_network_nor_cluster_names_is_refused" {
  command = plan

  variables {
    network = null
  }

  expect_failures = [terraform_data.cleanup]
}
