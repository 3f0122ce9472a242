"""What needs a person's decision is found before the first deletion."""

import pytest

from eks.stage import CLUSTER, ONE_LOOK, listed
from rig.leftovers import cluster_tag
from rig.marks import thorough


def refused(stage, *flags, **options):
    """Sweeps with something harmless to delete as well, and returns the refusals."""
    stage.left.cni_eni()
    stage.left.karpenter_instance()
    result = stage.sweep(*flags, **options).expect(1)
    assert result.json["status"] == "refused"
    assert stage.aws.helper_changes() == []
    return listed(result, "refused")


def successor_node(stage):
    return stage.aws.seed.instance(stage.subnet, tags=cluster_tag("prod-green"))


def test_deletion_protection_and_an_endpoint_service_are_both_named_with_their_cures(stage, aws):
    protected = stage.left.ingress(protected=True).load_balancer
    published = stage.left.service().load_balancer
    endpoint_service = aws.seed.endpoint_service(published)

    refusals = refused(stage)

    assert refusals.keys() == {protected, published}
    assert "disable-deletion-protection" in refusals[protected]["cure"].replace("_", "-")
    assert "delete-vpc-endpoint-service-configurations" in refusals[published]["cure"]
    assert endpoint_service in refusals[published]["cure"]


def test_a_long_refusal_fits_in_what_terraform_repeats(stage):
    for number in range(30):
        stage.left.cloud_provider_nlb(f"shop/{number}", protected=True)

    result = stage.sweep(json=False).expect(1)

    assert len(result.stdout.encode()) < 8 * 1024
    assert "deletion protection is on" in result.stdout


def test_the_flag_lifts_protection_from_the_clusters_load_balancers_only(stage, aws):
    ours = stage.left.ingress(protected=True)
    aws.seed.load_balancer("terraform", stage.subnets, protected=True)

    stage.sweep("--disable-deletion-protection").expect(0)

    modified = aws.helper_calls("elasticloadbalancing:ModifyLoadBalancerAttributes")
    assert {call.params["LoadBalancerArn"] for call in modified} == {ours.load_balancer}
    assert stage.surviving(ours.ids) == set()


def test_the_flag_overrides_no_other_refusal(stage):
    stack = stage.left.ingress(protected=True, targets=[successor_node(stage)])

    assert stack.load_balancer in refused(stage, "--disable-deletion-protection")


@pytest.mark.parametrize("builder", ["ingress", "cloud_provider_nlb", "classic_service"])
def test_a_load_balancer_that_serves_a_successors_nodes_is_refused(stage, builder):
    node = successor_node(stage)
    stack = getattr(stage.left, builder)(targets=[stage.left.karpenter_instance(), node])

    refusal = refused(stage)[stack.load_balancer]

    assert node in refusal["reason"]
    assert "keep" in refusal["cure"]


# An address gets 90 seconds to fail its checks, or until the deadline if that is sooner.
@pytest.mark.parametrize("timeout", ["4s", thorough("1h")])
def test_a_load_balancer_that_serves_a_successors_pods_is_refused(stage, aws, timeout):
    pods = aws.seed.cni_eni(stage.subnet, successor_node(stage), attached=True)
    stack = stage.left.ingress(targets=[stage.address_of(pods)], target_type="ip")

    assert stack.load_balancer in refused(stage, timeout=timeout)


def test_a_successor_behind_a_target_group_of_its_own_is_found(stage, aws):
    balancer = stage.left.ingress().load_balancer
    aws.seed.target_group("green", stage.vpc, [successor_node(stage)], load_balancer=balancer)

    assert balancer in refused(stage)


def test_healthy_targets_outside_the_vpc_are_someone_elses(stage):
    stack = stage.left.service(targets=["192.168.7.7"], target_type="ip")

    assert stack.load_balancer in refused(stage)


def test_a_healthy_target_that_nothing_holds_is_refused_at_the_deadline(stage):
    stack = stage.left.service(targets=["10.0.0.200"], target_type="ip")

    assert stack.load_balancer in refused(stage, timeout=ONE_LOOK)


def test_a_stale_healthy_target_is_given_time_to_fail_its_checks(stage, aws):
    stack = stage.left.ingress(targets=["10.0.0.200"], target_type="ip")
    changes_meanwhile = []

    def fail_checks(_):
        changes_meanwhile.append(aws.helper_changes())
        aws.seed.target_health(stack.target_groups[0], "10.0.0.200", "unhealthy")

    aws.faults.before(fail_checks, "elasticloadbalancing:DescribeTargetHealth", nth=3)

    stage.sweep().expect(0)

    assert changes_meanwhile == [[]]
    assert stage.surviving(stack.ids) == set()


def test_the_clusters_own_targets_and_unhealthy_ones_are_no_obstacle(stage, aws):
    node = stage.left.karpenter_instance(tags={"aws:eks:cluster-name": stage.left.cluster})
    stranger = successor_node(stage)
    pods = stage.left.untagged_cni_eni(node, attached=True)
    stage.left.classic_service(targets=[node])
    stage.left.service(targets=[stage.address_of(pods)], target_type="ip")
    ingress = stage.left.ingress(targets=[node, stranger])
    aws.seed.target_health(ingress.target_groups[0], stranger, "unhealthy")

    stage.sweep().expect(0)

    assert stage.surviving(stage.left.doomed | {stranger}) == {stranger}


def test_a_node_shared_with_a_successor_is_not_the_clusters_own(stage, aws):
    tags = cluster_tag(CLUSTER) | cluster_tag("prod-green")
    stack = stage.left.ingress(targets=[aws.seed.instance(stage.subnet, tags=tags)])

    assert stack.load_balancer in refused(stage)


def test_keeping_a_refused_load_balancer_lets_the_rest_go(stage):
    taken_over = stage.left.cloud_provider_nlb(targets=[successor_node(stage)])
    stage.left.ingress()

    stage.sweep("--keep", taken_over.load_balancer).expect(0)

    assert stage.surviving(stage.left.doomed) == taken_over.ids
