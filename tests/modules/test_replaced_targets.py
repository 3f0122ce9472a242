"""modules/lb-drain holds a server that an apply replaces."""

import math
from functools import partial

from modules.support import hook_output, planned, side_by_side
from rig.waiting import eventually

POLL = "elasticloadbalancing:DescribeTargetHealth"
CONFIGURATION = """
variable "subnet" {}
variable "group" {}
variable "order" {
  type    = list(string)
  default = ["replaced", "staying"]
}

resource "aws_instance" "web" {
  for_each = toset(var.order)

  ami           = "ami-0123456789abcdef0"
  instance_type = "t3.micro"
  subnet_id     = var.subnet

  lifecycle {
    create_before_destroy = INSTANCE_FIRST
  }
}

module "drain" {
  source = "../../modules/lb-drain"

  target_group_arns = [var.group]
  target_ids        = [for name in var.order : aws_instance.web[name].id]
  deregister        = true # at destroy only
}

resource "aws_lb_target_group_attachment" "web" {
  for_each = toset(var.order)

  target_group_arn = var.group
  target_id        = module.drain.target_ids[index(var.order, each.key)]

  lifecycle {
    create_before_destroy = ATTACHMENT_FIRST
  }
}

output "ids" {
  value = { for name, instance in aws_instance.web : name => instance.id }
}
"""
# The create_before_destroy of the instances, and that of the attachments.
WIRINGS = {"neither": ("false", "false"), "instance": ("true", "false"), "both": ("true", "true")}


def health_in(aws, group):
    targets = aws.elbv2.describe_target_health(TargetGroupArn=group)["TargetHealthDescriptions"]
    return {each["Target"]["Id"]: each["TargetHealth"]["State"] for each in targets}


def test_a_replaced_server_runs_until_it_has_drained_and_the_other_keeps_serving(aws, terraform):
    network = aws.seed.network()
    balancer = aws.seed.load_balancer("web", network.subnets)
    aws.delays.draining = math.inf
    stacks = {}
    for name, (instance, attachment) in WIRINGS.items():
        text = CONFIGURATION.replace("INSTANCE_FIRST", instance)
        group = aws.seed.target_group(name, network.vpc, load_balancer=balancer)
        variables = {"subnet": network.subnets[0], "group": group}
        stacks[name] = terraform(text.replace("ATTACHMENT_FIRST", attachment), variables=variables)
    side_by_side(*(tf.apply for tf in stacks.values()))
    old = {name: tf.outputs()["ids"] for name, tf in stacks.items()}

    def health(name):
        return health_in(aws, stacks[name].variables["group"])

    def polls(name):
        group = stacks[name].variables["group"]
        return sum(call.params["TargetGroupArn"] == group for call in aws.helper_calls(POLL))

    def terminations():
        return [call for call in aws.calls if call.operation == "TerminateInstances"]

    def is_draining(name):
        return health(name).get(old[name]["replaced"]) == "draining"

    replace = ("apply", "-auto-approve", '-replace=aws_instance.web["replaced"]')
    running = [tf.start(*replace) for tf in stacks.values()]
    eventually(lambda: all(map(is_draining, stacks)), "the drains to start", timeout=300)
    aws.calls.clear()
    eventually(
        lambda: terminations() or min(map(polls, stacks)) >= 6, "the hooks to wait", timeout=300
    )

    assert terminations() == []
    assert all(aws.exists(ids["replaced"]) for ids in old.values())
    assert sorted(health("both").values()) == ["draining", "healthy", "healthy"]

    aws.settle()
    for process in running:
        process.wait(300).expect(0)
    for name, tf in stacks.items():
        assert not aws.exists(old[name]["replaced"])
        serving = (tf.outputs()["ids"]["replaced"], old[name]["staying"])
        assert health(name) == dict.fromkeys(serving, "healthy")
    assert aws.helper_changes() == []

    aws.calls.clear()
    reorder = ("-json", '-var=order=["staying", "replaced"]')
    for applied in side_by_side(*(partial(tf.apply, *reorder) for tf in stacks.values())):
        assert set(planned(applied).values()) == {"update"}
    assert aws.helper_calls() == []
    assert [call for call in aws.calls if call.operation == "DeregisterTargets"] == []


WAITING_FOR_THE_MODULE = """
variable "group" {}
variable "addresses" {}

module "drain" {
  source = "../../modules/lb-drain"

  target_group_arns = [var.group]
  target_ids        = var.addresses
  deregister        = true
  timeout           = "10s" # half of it is the time that a target has to start draining
}

resource "aws_lb_target_group_attachment" "web" {
  count = length(var.addresses)

  target_group_arn = var.group
  target_id        = module.drain.target_ids[count.index]

  lifecycle {
    create_before_destroy = true
  }

  depends_on = [module.drain]
}
"""


def test_neither_others_targets_nor_attachments_that_wait_for_the_module_block_an_apply(
    aws, terraform
):
    old, new, staying, foreign = (f"10.0.0.{number}" for number in (11, 12, 13, 14))
    network = aws.seed.network()
    balancer = aws.seed.load_balancer("web", network.subnets)
    group = aws.seed.target_group("web", network.vpc, type="ip", load_balancer=balancer)
    aws.elbv2.register_targets(TargetGroupArn=group, Targets=[{"Id": foreign}])
    aws.delays.draining = math.inf
    tf = terraform(WAITING_FOR_THE_MODULE, variables={"group": group})

    tf.apply(addresses=[old, staying])

    assert aws.helper_calls() == [], "a first apply has no old target to wait for"

    swapped = tf.apply(addresses=[new, staying])

    assert f"not waiting for {old}" in hook_output(swapped, "drain")
    assert health_in(aws, group) == {
        old: "draining",
        **dict.fromkeys((new, staying, foreign), "healthy"),
    }
    assert aws.helper_changes() == []
