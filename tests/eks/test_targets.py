"""What is read to tell whose a load balancer's targets are. The core's tests have the rules."""

from eks.stage import CLUSTER, ONE_LOOK, listed
from rig.leftovers import cluster_tag


def balancer_of(stage, health: dict[str, str], target_type="instance"):
    stack = stage.left.cloud_provider_nlb(targets=list(health), target_type=target_type)
    for target, state in health.items():
        stage.aws.seed.target_health(stack.target_groups[0], target, state)
    return stack


def test_strangers_that_fail_their_checks_are_refused_while_they_run(stage, aws):
    node, stopped = (aws.seed.instance(stage.subnet, tags=cluster_tag("green")) for _ in range(2))
    aws.ec2.stop_instances(InstanceIds=[stopped])
    pod = stage.address_of(aws.seed.cni_eni(stage.subnet, node, attached=True))
    serving = [balancer_of(stage, {node: "initial"}), balancer_of(stage, {pod: "unhealthy"}, "ip")]
    balancer_of(stage, {stopped: "unhealthy"})

    result = stage.sweep().expect(1)

    assert listed(result, "refused").keys() == {stack.load_balancer for stack in serving}
    assert aws.helper_changes() == []


def test_pre_destroy_reads_the_clusters_fargate_profiles_and_remote_networks(live, aws):
    remote = {
        "remoteNodeNetworks": [{"cidrs": ["172.28.0.0/24"]}],
        "remotePodNetworks": [{"cidrs": ["172.29.0.0/16"]}],
    }
    aws.show_cluster(CLUSTER, remoteNetworkConfig=remote)
    aws.seed.fargate_profile(CLUSTER, "apps", live.subnets)
    pods = aws.seed.security_group(live.vpc, "pods")
    eni = aws.seed.eni(
        live.subnet, attached=True, groups=[pods], requester="602401143452", requester_managed=True
    )
    addresses = ["172.28.0.4", "172.29.3.9", live.address_of(eni)]
    own = balancer_of(live, dict.fromkeys(addresses, "healthy"), "ip")
    beyond = balancer_of(live, {"172.28.1.4": "healthy"}, "ip")

    result = live.pre_destroy(yes=False, timeout=ONE_LOOK).expect(0)

    assert listed(result, "refused").keys() == {beyond.load_balancer}
    assert own.load_balancer in listed(result, "delete")


def test_an_alb_behind_an_nlb_that_stays_is_refused_and_its_holder_named(stage, aws):
    inner = stage.left.ingress().load_balancer
    outer = aws.seed.load_balancer("fixed-addresses", stage.subnets, "network")
    aws.seed.target_group("to-ingress", stage.vpc, [inner], type="alb", load_balancer=outer)

    result = stage.sweep(timeout="15s").expect(1)

    assert listed(result, "refused").keys() == {inner}
    for holder in ("to-ingress", "fixed-addresses"):
        assert holder in listed(result, "refused")[inner]["reason"]
    assert aws.helper_changes() == []
