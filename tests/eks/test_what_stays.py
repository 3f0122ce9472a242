"""Nothing is deleted without proof, and what stays does not hold the sweep up."""

import pytest

from eks.stage import CLUSTER, listed
from rig.account import inventory, rules
from rig.aws import ACCOUNT_ID
from rig.leftovers import Leftovers, cluster_tag, gone_instance
from rig.look_alikes import look_alikes


def test_look_alikes_stay_exactly_as_they_were(stage, aws):
    staying = look_alikes(aws, CLUSTER, stage.vpc, stage.subnets)
    before = inventory(aws, stage.vpc)
    stage.left.everything()

    stage.sweep().expect(0)

    assert [mark for mark, resource in staying.items() if not aws.exists(resource)] == []
    assert inventory(aws, stage.vpc) == before


def test_names_what_it_leaves(stage, aws):
    shared = stage.left.cloud_provider_nlb(tags=cluster_tag(CLUSTER, "shared"))
    neighbour = Leftovers(aws, "prod-2", stage.vpc, stage.subnets).ingress()
    volume = stage.left.volume()
    foreign_volume = Leftovers(aws, "prod-2", stage.vpc, stage.subnets).volume()

    result = stage.sweep().expect(0)

    left = listed(result, "left")
    assert neighbour.load_balancer in left
    assert stage.node_security_group not in left, "Terraform deletes that next"
    assert "shared" in left[shared.load_balancer]["reason"]
    assert left[volume]["kind"] == "volume"
    assert foreign_volume not in left
    assert aws.helper_changes() == []


def test_names_foreign_interfaces_and_does_not_wait_for_them(stage, aws):
    aws.seed.nat_gateway(stage.subnet)
    aws.seed.endpoint(stage.vpc, [stage.subnet])
    of_the_network = set(aws.eni_ids(stage.vpc))
    aws.seed.eni(stage.subnet, "RDSNetworkInterface", requester="amazon-rds", attached=True)
    aws.seed.eni(stage.subnet, "AWS Lambda VPC ENI-resize", type="lambda")
    aws.seed.cluster("prod-2", stage.subnets)
    foreign = set(aws.eni_ids(stage.vpc)) - of_the_network

    result = stage.sweep().expect(0)

    assert listed(result, "left").keys() & (foreign | of_the_network) == foreign
    assert aws.helper_changes() == []


@pytest.mark.parametrize("spelling", ["load_balancer", "name"])
def test_a_kept_load_balancer_keeps_all_that_it_needs(stage, aws, spelling):
    kept = stage.left.ingress("shop/kept", protected=True)
    before = inventory(aws, stage.vpc)
    stage.left.ingress("shop/swept")

    result = stage.sweep("--keep", getattr(kept, spelling)).expect(0)

    assert inventory(aws, stage.vpc) == before
    assert kept.ids <= listed(result, "left").keys()


def test_anything_can_be_kept(stage, aws):
    left = stage.left
    kept = [
        left.classic_service().name,
        *left.cloud_provider_nlb().target_groups,
        left.karpenter_instance(),
        left.cni_eni(),
        left.untagged_cni_eni(),
        left.cluster_group(),
    ]

    result = stage.sweep("--keep", ",".join(kept)).expect(0)

    assert stage.surviving(kept) == set(kept)
    assert set(kept) <= listed(result, "left").keys()


def test_any_resource_can_be_kept_by_its_arn(stage, aws):
    arns = {
        stage.left.classic_service().name: ("elasticloadbalancing", "loadbalancer"),
        stage.left.karpenter_instance(): ("ec2", "instance"),
        stage.left.cni_eni(): ("ec2", "network-interface"),
        stage.left.cluster_group(): ("ec2", "security-group"),
    }
    kept = [
        f"arn:aws:{service}:{aws.region}:{ACCOUNT_ID}:{kind}/{resource}"
        for resource, (service, kind) in arns.items()
    ]

    stage.sweep("--keep", ",".join(kept)).expect(0)

    assert aws.helper_changes() == []


def test_a_keep_that_matches_nothing_is_pointed_out(stage):
    result = stage.sweep("--keep", "k8s-shop-wbe", yes=False).expect(0)

    assert "k8s-shop-wbe" in "\n".join(result.json["notes"])


def test_a_kept_group_keeps_the_groups_that_it_refers_to(stage, aws):
    stage.left.backend_group()
    before = inventory(aws, stage.vpc)

    stage.sweep("--keep", stage.node_security_group).expect(0)

    assert inventory(aws, stage.vpc) == before


def held_by_a_database(stage, group):
    stage.aws.seed.eni(stage.subnet, "RDSNetworkInterface", attached=True, groups=[group])


def held_by_a_bastion(stage, group):
    stage.aws.seed.instance(stage.subnet, groups=[group])


def held_by_terraforms_load_balancer(stage, group):
    stage.aws.seed.load_balancer("terraform", stage.subnets, groups=[group])


@pytest.mark.parametrize(
    "hold",
    [
        held_by_a_database,
        held_by_a_bastion,
        held_by_terraforms_load_balancer,
    ],
)
def test_a_group_that_someone_else_uses_stays_with_the_references_to_it(stage, aws, hold):
    stack = stage.left.ingress()
    backend = stage.left.backend_group()
    hold(stage, backend)
    node_rules = rules(aws, stage.node_security_group)

    result = stage.sweep().expect(0)

    assert stage.surviving(stack.ids | {backend}) == {backend}
    assert rules(aws, stage.node_security_group) == node_rules
    assert backend in listed(result, "left")


def test_a_group_and_the_references_to_it_stay_while_a_hidden_interface_uses_it(stage, aws, run):
    backend = stage.left.backend_group()
    eni = aws.seed.eni(stage.subnet, attached=True, managed=True, groups=[backend])
    sweep = run.start(*stage.command("sweep"))
    stage.await_looks(4)
    assert aws.helper_changes() == []

    aws.seed.release(eni)

    sweep.wait().expect(0)
    assert not aws.exists(backend)


def test_a_target_group_behind_terraforms_listener_stays(stage, aws):
    stack = stage.left.ingress()
    (target_group,) = stack.target_groups
    aws.elbv2.delete_load_balancer(LoadBalancerArn=stack.load_balancer)
    aws.seed.listener(aws.seed.load_balancer("terraform", stage.subnets), target_group)

    result = stage.sweep().expect(0)

    assert target_group in listed(result, "left")
    assert aws.helper_calls("elasticloadbalancing:Delete*") == []


def test_terraforms_target_group_behind_the_clusters_listener_stays(stage, aws):
    stack = stage.left.auto_mode_ingress()
    tags = {"eks:eks-cluster-name": CLUSTER}
    terraforms = aws.seed.target_group(
        "bound", stage.vpc, tags=tags, load_balancer=stack.load_balancer
    )

    stage.sweep().expect(0)

    assert stage.surviving(stack.ids | {terraforms}) == {terraforms}


def test_another_accounts_resources_in_a_shared_vpc_stay(stage, aws):
    instance = gone_instance()
    tags = {
        "node.k8s.amazonaws.com/instance_id": instance,
        "cluster.k8s.amazonaws.com/name": CLUSTER,
    }
    aws.seed.eni(stage.subnet, f"aws-K8S-{instance}", tags=tags, owner="999999999999")
    aws.seed.show(stage.left.backend_group(), OwnerId="999999999999")

    stage.sweep().expect(0)

    assert aws.helper_changes() == []


def stopped(stage):
    instance = stage.aws.seed.instance(stage.subnet)
    stage.aws.ec2.stop_instances(InstanceIds=[instance])
    return instance


def hidden(stage):
    return stage.aws.seed.instance(stage.subnet, managed=True)


def in_another_vpc(stage):
    return stage.aws.seed.instance(stage.aws.seed.network("10.1.0.0/16").subnets[0])


def terminated_in_another_cluster(stage):
    instance = stage.aws.seed.instance(stage.subnet, tags=cluster_tag("prod-2"))
    stage.aws.ec2.terminate_instances(InstanceIds=[instance])
    stage.aws.settle()
    return instance


@pytest.mark.parametrize("node", [stopped, hidden, in_another_vpc, terminated_in_another_cluster])
def test_an_untagged_interface_stays_if_its_instance_is_not_ours_and_gone(stage, aws, node):
    eni = aws.seed.cni_eni(stage.subnet, node(stage))

    result = stage.sweep().expect(0)

    assert eni in listed(result, "left")
    assert aws.helper_changes() == []


def test_an_interface_that_a_neighbours_new_node_is_about_to_attach_stays(stage, aws):
    """EC2 may not list a new instance yet, and the CNI tags nothing with its cluster."""
    aws.seed.cluster("prod-2", stage.subnets)
    node = aws.seed.instance(stage.subnet, tags=cluster_tag("prod-2"))
    aws.seed.cni_eni(stage.subnet, node, age=1)
    stale = aws.faults.stale("ec2:DescribeInstances", times=2)  # by VPC, then by ID

    stage.sweep().expect(0)

    assert stale.hits == 2
    assert aws.helper_changes() == []
