"""How ENIs' owners are read and put in words. The core's tests have every owner's outlook."""

import math


def test_enis_of_what_is_already_going_say_how_soon(aws, why, net):
    aws.delays.eni_release = aws.delays.instance_termination = math.inf
    aws.delays.cluster_deletion = math.inf
    seed, subnet = aws.seed, net.subnets[0]
    aws.elbv2.delete_load_balancer(LoadBalancerArn=seed.load_balancer("web", net.subnets))
    aws.eks.delete_cluster(name=seed.cluster("prod", net.subnets))
    instance = seed.instance(subnet)
    aws.ec2.terminate_instances(InstanceIds=[instance])
    seed.eni(subnet, "AWS Lambda VPC ENI-resize", type="lambda")
    nat, endpoint = seed.nat_gateway(subnet), seed.endpoint(net.vpc, [subnet])
    aws.ec2.delete_nat_gateway(NatGatewayId=nat)
    aws.ec2.delete_vpc_endpoints(VpcEndpointIds=[endpoint])

    answer = why(subnet)

    answer.shows("ALB app/web", "[goes:", "35 minutes")
    answer.shows("EKS cluster prod", "[goes:", "minutes")
    answer.shows(instance, "[goes:", "minutes")
    answer.shows("Lambda function resize", "[goes:", "20 to 35 minutes")
    answer.shows(nat, "[goes:")
    answer.shows(endpoint, "[goes:")
    answer.omits("[action:", "delete-", "terminate-")


def test_everything_that_controllers_leave_is_traced_and_swept(aws, why, follow, left):
    left.everything()
    filters = [{"Name": "description", "Values": ["aws-K8S-*"]}]
    leaks = aws.ec2.describe_network_interfaces(Filters=filters)["NetworkInterfaces"]
    (untagged,) = (eni["NetworkInterfaceId"] for eni in leaks if "prod" not in str(eni["TagSet"]))

    answer = why(*left.subnets)

    for owner, source in [
        ("ALB", "Ingress shop/web"),
        ("ALB", "storefront"),
        ("NLB", "Service shop/api"),
        ("ALB", "Gateway shop/edge"),
        ("ALB", "Ingress blog/web"),
        ("Classic load balancer", "Service blog/admin"),
        ("NLB", "Service blog/feed"),
        ("ALB", "Ingress auto/web"),
        ("instance", "NodePool default"),
        ("VPC CNI", "leaked"),
        ("trunk", "leaked"),
        ("branch", "leaked"),
    ]:
        answer.shows(owner, source, "cluster prod", "no longer exists", "sweep")
    assert answer.programs == {"unmoor sweep", "unmoor eni-wait", "aws"}
    answer.runs(f"delete-network-interface --network-interface-id {untagged}")
    follow(answer)
    assert aws.eni_ids() == []


def test_owners_that_need_action_are_put_in_words(aws, why, left):
    seed, subnet = aws.seed, left.subnets[0]
    seed.cluster("prod", left.subnets)
    seed.node_group("prod", "web", [subnet])
    left.ingress("shop/web")
    left.karpenter_instance("batch")
    seed.instance(subnet, tags={"aws:autoscaling:groupName": "spot"})
    hidden = left.auto_mode_instance()
    seed.eni(subnet, "something new", attached=True, requester_managed=True)
    seed.eni(left.subnets[1], owner="222233334444")

    answer = why(*left.subnets)

    answer.shows("ALB", "Ingress shop/web of cluster prod, which is alive")
    answer.shows("instance", "NodePool batch of cluster prod, which is alive")
    answer.shows("instance", "node group web of cluster prod")
    answer.shows("instance", "Auto Scaling group spot")
    answer.shows(subnet, "ENI", hidden, "[action:")
    answer.shows("unknown owner", "something new", "CloudTrail")
    answer.shows("account 222233334444", "removed there")
    answer.offers("kubectl delete ingress --namespace shop web")
    answer.offers("kubectl delete nodepool batch")
    answer.offers("delete-auto-scaling-group --auto-scaling-group-name spot")
    answer.withholds("after the commands", "delete-cluster")
    answer.omits("terminate-instances", "delete-network-interface")
