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
  cluster_name = "prod"
  vpc_id       = "vpc-0123456789abcdef0"
}

run "the_hook_stores_its_request" {
  command = plan

  variables {
    keep = ["web", "", null]
  }

  assert {
    condition = jsonencode(terraform_data.destroying_this_deletes_the_clusters_load_balancers.input) == jsonencode({
      format_version              = 1
      hook                        = "eks-pre-destroy"
      enabled                     = true
      yes                         = true
      cluster_name                = "prod"
      vpc_id                      = "vpc-0123456789abcdef0"
      keep                        = ["web"]
      disable_deletion_protection = false
      grace                       = "5m"
      strip_finalizers            = false
      mark_volumes                = false
      managed_node_groups         = null
      managed_fargate_profiles    = null
      delete_unmanaged            = false
      timeout                     = "20m"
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
    condition     = output.preview_request == jsonencode(merge(terraform_data.destroying_this_deletes_the_clusters_load_balancers.input, { yes = false }))
    error_message = "The preview must be the hook's request, without yes."
  }
}

run "malformed_inputs_are_refused" {
  command = plan

  variables {
    cluster_name             = "arn:aws:eks:ap-northeast-2:123456789012:cluster/prod"
    vpc_id                   = "subnet-0123456789abcdef0"
    keep                     = ["web,api"]
    grace                    = "5 minutes"
    managed_node_groups      = ["a,b"]
    managed_fargate_profiles = ["a,b"]
    timeout                  = "20min"
    region                   = "ap-northeast-2a"
    role_arn                 = "teardown"
    endpoint_url             = "localhost:4566"
  }

  expect_failures = [
    var.cluster_name,
    var.vpc_id,
    var.keep,
    var.grace,
    var.managed_node_groups,
    var.managed_fargate_profiles,
    var.timeout,
    var.region,
    var.role_arn,
    var.endpoint_url,
  ]
}

run "delete_unmanaged_needs_to_know_what_is_managed" {
  command = plan

  variables {
    delete_unmanaged = true
  }

  expect_failures = [terraform_data.destroying_this_deletes_the_clusters_load_balancers]
}
