"""Each ENI's owner, and whether it goes by itself."""

import math

from cli.test_eni_owners import DESCRIBED, seed_running_owners
from why import scenes


def test_every_owner_is_named_with_its_removal(aws, why, net):
    running = seed_running_owners(aws, net)
    subnet = net.subnets[0]
    scenes.lambda_function(aws, "my-fn", subnet, aws.seed.security_group(net.vpc, "functions"))
    # A detached ENI of these three only lingers, and one of the others has nobody to remove but it.
    loose = ("vpc-cni", "trunk", "branch", "unknown")
    enis = [
        aws.seed.eni(subnet, owner.description, attached=owner.kind not in loose, **owner.eni)
        for owner in DESCRIBED
    ]

    answer = why(subnet)

    for owner in running:
        answer.shows(subnet, "ENI", owner.id, "[action:")
        answer.offers(owner.command)
    for owner, eni in zip(DESCRIBED, enis, strict=True):
        answer.shows(subnet, eni, owner.id or "", "[action:")
        answer.offers(owner.command)
    assert sum("unknown owner" in path[2] for path in answer.paths) == 1


def test_enis_of_what_is_already_going_say_how_soon(aws, why, net):
    aws.delays.eni_release = aws.delays.instance_termination = math.inf
    aws.delays.cluster_deletion = math.inf
    seed, subnet = aws.seed, net.subnets[0]
    aws.elbv2.delete_load_balancer(LoadBalancerArn=seed.load_balancer("web", net.subnets))
    aws.eks.delete_cluster(name=seed.cluster("prod", net.subnets))
    instance = seed.instance(subnet)
    aws.ec2.terminate_instances(InstanceIds=[instance])
    seed.eni(subnet, "AWS Lambda VPC ENI-resize", type="lambda")

    answer = why(subnet)

    answer.shows("ALB app/web", "[goes:", "35 minutes")
    answer.shows("EKS cluster prod", "[goes:", "minutes")
    answer.shows(instance, "[goes:", "minutes")
    answer.shows("Lambda function resize", "[goes:", "20 to 35 minutes")
    answer.omits("[action:", "delete-", "terminate-")


def test_enis_of_gateways_that_are_being_deleted_go_by_themselves(aws, why, net):
    aws.delays.eni_release = math.inf
    subnet = net.subnets[0]
    nat, endpoint = aws.seed.nat_gateway(subnet), aws.seed.endpoint(net.vpc, [subnet])
    aws.ec2.delete_nat_gateway(NatGatewayId=nat)
    aws.ec2.delete_vpc_endpoints(VpcEndpointIds=[endpoint])

    answer = why(subnet)

    answer.shows(nat, "[goes:")
    answer.shows(endpoint, "[goes:")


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


def test_what_a_live_cluster_would_put_back_is_deleted_at_its_source(aws, why, left):
    aws.seed.cluster("prod", left.subnets)
    aws.seed.node_group("prod", "web", left.subnets[:1])
    left.ingress("shop/web")
    left.karpenter_instance("batch")
    aws.seed.instance(left.subnets[0], tags={"aws:autoscaling:groupName": "spot"})

    answer = why(left.subnets[0])

    answer.shows("ALB", "Ingress shop/web of cluster prod, which is alive")
    answer.shows("instance", "NodePool batch of cluster prod, which is alive")
    answer.shows("instance", "node group web of cluster prod")
    answer.shows("instance", "Auto Scaling group spot")
    answer.offers("kubectl delete ingress --namespace shop web")
    answer.offers("kubectl delete nodepool batch")
    answer.offers("delete-auto-scaling-group --auto-scaling-group-name spot")
    answer.omits("unmoor sweep", "delete-load-balancer", "terminate-instances")
    answer.offers("kubectl delete", "delete-nodegroup", "delete-cluster")
    answer.withholds("after the commands", "delete-cluster")


def test_a_cluster_of_the_same_name_in_another_vpc_is_not_the_owner(aws, why, left):
    aws.seed.cluster("prod", aws.seed.network("10.1.0.0/16").subnets)
    left.ingress("shop/web")

    why(left.subnets[0]).shows("Ingress shop/web of cluster prod, which no longer exists")


def test_a_hidden_instance_of_auto_mode_is_found_and_left_to_eks(why, left):
    instance = left.auto_mode_instance()

    answer = why(left.subnets[0])

    answer.shows(instance)
    # EC2 refuses to terminate a managed instance.
    assert [words for words in answer.live_commands if "terminate-instances" in words] == []


def test_another_accounts_eni_must_be_removed_there(aws, why, net):
    aws.seed.eni(net.subnets[0], owner="222233334444")

    answer = why(net.subnets[0])

    answer.shows("account 222233334444", "removed there")
    answer.omits("delete-network-interface")


def test_an_unknown_services_eni_is_described_and_not_deleted(aws, why, net):
    aws.seed.eni(net.subnets[0], "something new", attached=True, requester_managed=True)

    answer = why(net.subnets[0])

    answer.shows("unknown owner", "something new", "CloudTrail")
    answer.omits("delete-network-interface")
