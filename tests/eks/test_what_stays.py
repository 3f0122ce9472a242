"""Nothing is deleted without proof, however AWS shows it. The core's tests have the rules."""

from eks.stage import CLUSTER, listed
from rig.account import inventory
from rig.leftovers import cluster_tag, gone_instance
from rig.look_alikes import look_alikes


def test_look_alikes_stay_exactly_as_they_were(stage, aws):
    staying = look_alikes(aws, CLUSTER, stage.vpc, stage.subnets)
    before = inventory(aws, stage.vpc)
    stage.left.everything()

    stage.sweep().expect(3)  # among them are nodes of the cluster that still run

    assert [mark for mark, resource in staying.items() if not aws.exists(resource)] == []
    assert inventory(aws, stage.vpc) == before


def test_names_what_it_leaves(stage, aws):
    shared = stage.left.cloud_provider_nlb(tags=cluster_tag(CLUSTER, "shared"))
    volume = stage.left.volume()

    left = listed(stage.sweep().expect(0), "left")

    assert "shared" in left[shared.load_balancer]["reason"]
    assert left[volume]["kind"] == "volume"
    assert aws.helper_changes() == []


def test_a_group_and_the_references_to_it_stay_while_a_hidden_interface_uses_it(stage, aws, run):
    backend = stage.left.backend_group()
    eni = aws.seed.eni(stage.subnet, attached=True, managed=True, groups=[backend])
    sweep = run.start(*stage.command("sweep"))
    stage.await_looks(4)
    assert aws.helper_changes() == []

    aws.seed.release(eni)

    sweep.wait().expect(0)
    assert not aws.exists(backend)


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


def test_an_interfaces_instance_is_found_though_the_vpcs_listing_lacks_it(stage, aws):
    hidden = aws.seed.instance(stage.subnet, managed=True)
    in_another_vpc = aws.seed.instance(aws.seed.network("10.1.0.0/16").subnets[0])
    neighbours = aws.seed.instance(stage.subnet, tags=cluster_tag("prod-2"))
    aws.ec2.terminate_instances(InstanceIds=[neighbours])
    aws.settle()
    enis = {aws.seed.cni_eni(stage.subnet, node) for node in (hidden, in_another_vpc, neighbours)}

    result = stage.sweep().expect(0)

    assert enis <= listed(result, "left").keys()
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
