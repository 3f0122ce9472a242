"""The sweep says "Clear" only once nothing of the cluster's blocks, and waits for nothing else."""

import math
import time

import pytest

from eks.stage import CLUSTER, ONE_LOOK, listed, notes
from rig.leftovers import CILIUM_TAG, EKS_TAG, Leftovers, gone_instance
from rig.look_alikes import node_security_group

LOOK = "ec2:DescribeSecurityGroups"
SERVICE = {"requester": "602401143452", "requester_managed": True}


def test_a_group_is_waited_for_while_its_holder_goes_by_itself(stage, aws):
    holders = {
        "fargate-ip-10-0-128-9.ap-northeast-2.compute.internal": SERVICE | {"attached": True},
        "AWS Lambda VPC ENI-resize": {"type": "lambda", "attached": True},
        "RDSNetworkInterface": {"requester": "amazon-rds", "requester_managed": True},
        "a service that unmoor does not know": SERVICE | {"attached": True},
    }
    enis = [
        aws.seed.eni(stage.subnet, description, groups=[stage.left.cluster_group()], **traits)
        for description, traits in holders.items()
    ]

    blocked = stage.sweep(timeout=ONE_LOOK).expect(3)
    assert listed(blocked, "left").keys().isdisjoint(stage.left.doomed)

    aws.faults.before(lambda _: aws.seed.release(*enis), LOOK, nth=4)
    result = stage.sweep().expect(0)

    assert result.json["status"] == "clear"
    assert stage.surviving(stage.left.doomed) == set()


def test_a_group_that_a_stranger_holds_is_not_called_clear(stage, aws):
    group = stage.left.cluster_group()
    aws.seed.instance(stage.subnet, groups=[group])

    assert stage.sweep().expect(3).json["status"] == "handed-over"
    text = stage.sweep(json=False).expect(3).stdout
    assert text.splitlines()[-1].startswith("Not clear")
    assert group in text


@pytest.mark.parametrize("known_by", ["its tags", "the group that it holds"])
def test_a_node_that_has_lost_its_vpc_is_waited_for(stage, aws, known_by):
    aws.delays.instance_termination = math.inf
    if known_by == "its tags":
        node = stage.left.karpenter_instance()
        stage.left.untagged_cni_eni(node, attached=True)
    else:
        node = aws.seed.instance(stage.subnet, groups=[stage.left.cluster_group()])
    aws.seed.shut_down(node, forget_network=True)
    aws.faults.before(lambda _: aws.settle(), LOOK, nth=4)

    stage.sweep().expect(0)

    assert aws.eni_ids(stage.vpc) == []
    assert stage.surviving(stage.left.doomed) == set()


def test_leftovers_of_cilium_older_karpenter_and_auto_mode_go(stage, aws):
    seed, left, subnet = aws.seed, stage.left, stage.subnet
    running, rivals = seed.instance(subnet), node_security_group(aws, "prod-2", stage.vpc)
    leaked = f"Cilium-CNI ({gone_instance()})"
    staying = {
        seed.eni(subnet, leaked),
        seed.eni(subnet, "made by hand", tags=CILIUM_TAG),
        seed.eni(subnet, f"Cilium-CNI ({running})", tags=CILIUM_TAG),
        seed.eni(subnet, leaked, tags=CILIUM_TAG, groups=[rivals]),
        seed.instance(subnet, tags={"karpenter.sh/provisioner-name": "default"}),
        Leftovers(aws, "prod-2", stage.vpc, stage.subnets).provisioner_instance(),
        seed.security_group(stage.vpc, "bound-by-terraform", tags={EKS_TAG: CLUSTER}),
        seed.security_group(stage.vpc, "k8s-traffic-prod-1111111111"),
        seed.security_group(stage.vpc, "k8s-traffic-prod2-2222222222", tags={EKS_TAG: "prod-2"}),
    }
    left.cilium_eni()
    left.cilium_eni(left.provisioner_instance(), attached=True)
    backend = seed.security_group(stage.vpc, "k8s-traffic-prod-0123456789", tags={EKS_TAG: CLUSTER})

    stage.sweep().expect(0)

    assert stage.surviving(staying | left.doomed | {backend}) == staying


def test_auto_modes_hidden_volumes_are_named(stage):
    volume = stage.left.auto_mode_volume()

    assert volume in listed(stage.sweep(yes=False).expect(0), "left")


@pytest.mark.thorough
def test_a_control_plane_interface_that_stays_detached_for_a_minute_is_deleted(stage, aws):
    description = f"Amazon EKS {CLUSTER}"
    abandoned = aws.seed.eni(stage.subnet, description)
    managed = aws.seed.eni(stage.subnet, description, **SERVICE)
    aws.seed.eni(stage.subnet, f"{description}-2")
    aws.faults.after_change(lambda _: aws.later(5, lambda: aws.seed.release(managed)), nth=1)
    start = time.monotonic()

    stage.sweep().expect(0)

    (deletion,) = aws.helper_changes()
    assert deletion.params == {"NetworkInterfaceId": abandoned}
    assert deletion.time - start >= 60
    assert not aws.exists(managed), "it was waited for"


def test_a_neighbours_deleted_load_balancer_is_not_waited_for(stage, aws):
    aws.delays.eni_release = math.inf

    def lingering(stack):
        aws.elbv2.delete_load_balancer(LoadBalancerArn=stack.load_balancer)
        wanted = [{"Name": "description", "Values": [f"ELB */{stack.name}/*"]}]
        found = aws.ec2.describe_network_interfaces(Filters=wanted)["NetworkInterfaces"]
        return {eni["NetworkInterfaceId"] for eni in found}

    def waited_for():
        return listed(stage.sweep(yes=False).expect(0), "waiting").keys()

    neighbour = Leftovers(aws, "prod-2", stage.vpc, stage.subnets)
    lingering(neighbour.ingress())
    without_groups = lingering(neighbour.cloud_provider_nlb())
    ours = lingering(stage.left.ingress())
    assert waited_for() == without_groups | ours, "only a group tells whose they are"

    aws.seed.cluster("prod-2", stage.subnets)
    assert waited_for() == ours != set()


def test_throttled_volumes_do_not_hold_up_the_all_clear(stage, aws, run):
    throttling = aws.faults.throttle("ec2:DescribeVolumes")

    result = run(*stage.command("sweep", timeout="1h"), timeout=45).expect(0)

    assert throttling.hits
    assert result.json["status"] == "clear"
    assert "DescribeVolumes" in notes(result)
