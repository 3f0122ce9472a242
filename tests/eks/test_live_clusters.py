"""A cluster can be alive although EKS does not list it in this VPC."""

import pytest

from eks.stage import A_FEW_LOOKS, CLUSTER
from orphans.clusters import beside
from orphans.scene import also
from rig.beyond import Beyond, backdate, present
from rig.hooks import cleanup_hook
from rig.leftovers import cluster_tag
from why.scenes import auto_scaling_group


@pytest.fixture
def dead(stage):
    """The control: what an EKS cluster left beside the live one."""
    left = stage.left
    return left.cloud_provider_nlb().ids | {left.karpenter_instance(), left.cluster_group()}


def sweep_everything(stage, command):
    """Runs a command that is given no cluster's name."""
    if command == "cleanup":
        return stage.run(*cleanup_hook(stage.vpc, timeout="15s"))
    return stage.run("unmoor", "orphans", "--cluster", "*", "--yes", "--timeout", "15s")


def sweep_by_name(stage, name):
    target = "--cluster-name", name, "--vpc-id", stage.vpc
    return stage.run("unmoor", "sweep", *target, "--yes", "--timeout", A_FEW_LOOKS)


def test_a_named_sweep_spares_a_running_cluster_outside_eks(stage, aws):
    kops = beside(stage.left, "kops")
    node = aws.seed.instance(stage.subnet, tags=cluster_tag("kops"))
    kops.classic_service(targets=[node])
    kops.karpenter_instance()

    result = sweep_by_name(stage, "kops")

    assert stage.surviving(kops.doomed) == kops.doomed
    assert result.code in (1, 3), result

    aws.ec2.terminate_instances(InstanceIds=[node])
    aws.settle()
    sweep_by_name(stage, "kops").expect(0)

    assert stage.surviving(kops.doomed) == set()


@pytest.fixture
def hosted(stage, aws):
    """A control plane outside AWS. Its only node is Karpenter's, in Terraform's target group."""
    theirs = beside(stage.left, "hosted")
    theirs.cloud_provider_nlb()
    aws.seed.target_group("web", stage.vpc, [theirs.karpenter_instance()])
    return theirs


@pytest.fixture
def hibernated(stage, aws):
    """A cluster outside EKS that is scaled to zero."""
    theirs = beside(stage.left, "kops")
    theirs.classic_service()
    auto_scaling_group(aws, "kops-nodes", stage.subnet, cluster_tag("kops"))
    return theirs


@pytest.fixture
def participant(stage, aws):
    """A cluster of another account, whose controller makes load balancers in this one."""
    aws.seed.another_accounts_control_plane("theirs", stage.subnets)
    theirs = beside(stage.left, "theirs")
    theirs.cloud_provider_nlb()
    return theirs


@pytest.fixture
def peer(stage, aws):
    """A cluster in a peered VPC with a load balancer in this one. Its only pod is starting."""
    far = aws.seed.network("10.1.0.0/16")
    aws.seed.peering(stage.vpc, far.vpc)
    aws.seed.cluster("far", far.subnets)
    node = aws.seed.instance(far.subnets[0], tags=cluster_tag("far"))
    pod = stage.address_of(aws.seed.cni_eni(far.subnets[0], node, "far", attached=True))
    theirs = beside(stage.left, "far")
    (target_group,) = theirs.service(targets=[pod], target_type="ip").target_groups
    aws.seed.target_health(target_group, pod, "initial")
    return theirs


@pytest.mark.parametrize("command", ["cleanup", "orphans"])
@pytest.mark.parametrize("whose", ["hosted", "hibernated", "participant", "peer"])
def test_a_cluster_that_runs_elsewhere_keeps_its_load_balancer(
    request, stage, dead, whose, command
):
    theirs = request.getfixturevalue(whose)

    sweep_everything(stage, command)

    assert stage.surviving(theirs.doomed | dead) == theirs.doomed


@pytest.mark.parametrize("whose", ["hosted", "participant", "peer"])
def test_a_named_sweep_spares_a_cluster_that_runs_elsewhere(request, stage, whose):
    theirs = request.getfixturevalue(whose)

    result = sweep_by_name(stage, theirs.cluster)

    assert stage.surviving(theirs.doomed) == theirs.doomed
    assert result.code in (1, 3), result


def test_a_named_sweep_spares_a_peered_clusters_load_balancer_without_targets(stage, aws):
    aws.seed.cluster("far", aws.seed.network("10.1.0.0/16").subnets)
    backdate(aws, "far", hours=24)
    theirs = beside(stage.left, "far")
    backdate(aws, theirs.service(target_type="ip").load_balancer, hours=1)

    result = sweep_by_name(stage, "far").expect(1)

    assert stage.surviving(theirs.doomed) == theirs.doomed
    assert "newer than the cluster far" in result.stdout


def test_also_acts_only_on_a_name_that_was_given_or_seen_alive(stage, aws, run):
    stage.start_cluster()
    aws.seed.security_group(stage.vpc, "bastion", tags=cluster_tag("stray", "shared"))
    earlier = beside(stage.left, "earlier").cluster_group()
    logs = {name: Beyond(aws, name).log_group() for name in (CLUSTER, "stray", "earlier")}

    cleanup = run.start("unmoor", "cleanup", "--vpc-id", stage.vpc, "--yes", *also("log-groups"))
    stage.await_more_looks(2)
    stage.delete_cluster()
    cleanup.wait().expect(0)

    assert {name for name, group in logs.items() if group in present(aws)} == {"stray", "earlier"}
    assert not aws.exists(earlier)
