"""A runnable command takes nothing along beyond what the user is already deleting."""

from rig.beyond import KEEP
from rig.leftovers import cluster_tag
from why import scenes


def test_a_server_that_merely_uses_the_group_is_not_terminated(aws, why, net):
    group = aws.seed.security_group(net.vpc, "app")
    server = aws.seed.instance(net.subnets[0], groups=[group])

    why(group).spares(f"terminate-instances --instance-ids {server}")
    why(net.subnets[0]).runs(f"terminate-instances --instance-ids {server}")


def test_a_serving_load_balancer_only_gives_up_the_subnet(aws, why, follow, net):
    third = aws.seed.subnet(net.vpc, "10.0.0.0/24", "b")
    serving = aws.seed.load_balancer("web", [*net.subnets, third], protected=True)
    server = aws.seed.instance(net.subnets[0])
    aws.seed.target_group("web", net.vpc, [server], load_balancer=serving)

    answer = why(third)

    answer.spares("delete-load-balancer", "deletion_protection")
    answer.runs("set-subnets", serving)
    follow(answer)
    aws.settle()
    aws.ec2.delete_subnet(SubnetId=third)
    (found,) = aws.elbv2.describe_load_balancers(LoadBalancerArns=[serving])["LoadBalancers"]
    assert {zone["SubnetId"] for zone in found["AvailabilityZones"]} == set(net.subnets)
    why(net.vpc).runs("delete-load-balancer", serving)


def test_a_databases_rule_for_a_live_clusters_nodes_is_not_revoked(aws, why, left):
    seed, nodes = aws.seed, left.node_security_group
    seed.cluster("prod", left.subnets)
    left.karpenter_instance()
    database, retired = (seed.security_group(left.vpc, name) for name in ("database", "retired"))
    rds = {"requester": "amazon-rds", "requester_managed": True, "attached": True}
    seed.eni(left.subnets[0], "RDSNetworkInterface", groups=[database], **rds)
    for client in (nodes, retired):
        seed.allow(database, client, 5432)

    why(nodes).spares("revoke-security-group")
    why(retired).runs("revoke-security-group-ingress", database)


def test_a_stack_is_not_deleted_for_one_tag(aws, why, left, kube):
    aws.seed.cluster("prod", left.subnets)
    kube.serve("prod")
    scenes.stack(aws, "databases", cluster_tag("prod"))
    scenes.stack(aws, "eksctl-prod-addon", {"alpha.eksctl.io/cluster-name": "prod"})

    answer = why("prod")

    answer.spares("databases")
    answer.runs("delete-stack", "eksctl-prod-addon")


def test_a_kept_node_in_another_subnet_keeps_its_scaling_group(aws, why, net):
    asked, other = net.subnets

    def join(group, subnet, tags):
        node = aws.seed.instance(subnet, tags=tags | {"aws:autoscaling:groupName": group})
        scaling.attach_instances(AutoScalingGroupName=group, InstanceIds=[node])

    scaling = aws.client("autoscaling")
    for group, tags in {"pets": KEEP, "cattle": {}}.items():
        scenes.auto_scaling_group(aws, group, asked, {})
        scaling.update_auto_scaling_group(AutoScalingGroupName=group, MaxSize=2)
        join(group, asked, {})
        join(group, other if tags else asked, tags)

    answer = why(asked)

    answer.spares("pets")
    answer.runs("delete-auto-scaling-group", "cattle")


def test_a_kept_transit_gateway_attachment_is_not_deleted(aws, why, net):
    kept = aws.seed.transit_gateway_attachment(net.vpc, net.subnets[0], tags=KEEP)
    control = aws.seed.transit_gateway_attachment(net.vpc, net.subnets[0])

    answer = why(net.vpc)

    answer.spares(kept)
    answer.runs("delete-transit-gateway-vpc-attachment", control)
