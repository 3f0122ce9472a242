"""What holds a subnet, a security group, a gateway or a VPC, and that the commands free it."""

import math

import pytest
from botocore.exceptions import ClientError

from why import scenes


def test_a_free_resource_of_each_kind_is_clear(aws, why, net):
    seed = aws.seed
    free = [
        seed.vpc("10.1.0.0/16"),
        net.subnets[0],
        seed.security_group(net.vpc, "app"),
        seed.eni(net.subnets[1]),
        seed.internet_gateway(seed.vpc("10.2.0.0/16")),
        seed.nat_gateway(net.subnets[1]),
        seed.load_balancer("web", net.subnets[1:]),
        seed.target_group("web", net.vpc),
        scenes.oidc_provider(aws, "https://oidc.example/id/1"),
    ]

    answer = why(*free, code=0)

    assert [title.split()[-1] for title in answer.titles] == free
    for resource in free:
        answer.shows(resource, "nothing blocks its deletion")
    assert answer.commands == []


def test_a_subnet_is_traced_to_the_ingress_of_a_deleted_cluster(aws, why, follow, left):
    stack = left.ingress("shop/web")
    subnet = left.subnets[0]

    answer = why(subnet)

    answer.shows(subnet, "1 ENI", "ALB", stack.name, "Ingress shop/web of cluster prod, which no")
    answer.offers(f"unmoor sweep --cluster-name prod --vpc-id {left.vpc} --yes")
    answer.omits("delete-load-balancer", "delete-subnet")
    follow(answer)
    why(subnet, code=0)
    aws.ec2.delete_subnet(SubnetId=subnet)


def test_an_eni_is_traced_to_its_owner(aws, why, follow, net):
    balancer = aws.seed.load_balancer("web", net.subnets)
    eni = aws.eni_ids()[0]

    answer = why(eni)

    answer.shows(eni, "ALB app/web", "[action:")
    answer.withholds("only if web is to go too", "delete-load-balancer")
    follow(why(*net.subnets))
    assert not aws.exists(balancer)
    assert not aws.exists(eni)


def test_a_group_is_held_by_enis_and_by_rules_here_and_in_a_peered_vpc(aws, why, follow, net):
    seed, peer = aws.seed, aws.seed.vpc("10.1.0.0/16")
    seed.peering(peer, net.vpc)
    app, database, proxy = (seed.security_group(net.vpc, n) for n in ("app", "database", "proxy"))
    far = seed.security_group(peer, "reports")
    seed.allow(app, app)
    seed.allow(database, app, 5432)
    seed.allow(proxy, app, 8080, egress=True)
    seed.allow(far, app, 9000)
    seed.allow(database, proxy, 5432)
    everything = {"IpProtocol": "-1", "UserIdGroupPairs": [{"GroupId": app}]}
    aws.ec2.authorize_security_group_ingress(GroupId=proxy, IpPermissions=[everything])
    holder, bystander = seed.eni(net.subnets[0], groups=[app]), seed.eni(net.subnets[0])

    answer = why(app)

    answer.shows(app, holder, "detached")
    answer.shows(app, "ingress rule (tcp 5432)", database, "revoke")
    answer.shows(app, "egress rule (tcp 8080)", proxy, "revoke")
    answer.shows(app, "ingress rule (all traffic)", proxy, "revoke")
    answer.shows(app, "ingress rule (tcp 9000)", far, f"in peered {peer}", "revoke")
    assert len(answer.paths) == 5
    follow(answer)
    aws.ec2.delete_security_group(GroupId=app)
    assert aws.exists(bystander)
    why(proxy).shows("ingress rule (tcp 5432)", database)


def test_the_default_group_is_said_to_go_with_the_vpc(aws, why, net):
    filters = [{"Name": "vpc-id", "Values": [net.vpc]}]
    (default,) = aws.ec2.describe_security_groups(Filters=filters)["SecurityGroups"]

    answer = why(default["GroupId"])

    answer.shows("default group", "goes with the VPC")
    assert answer.commands == []


def test_public_addresses_hold_an_internet_gateway(aws, why, follow, net):
    seed, subnet = aws.seed, net.subnets[0]
    gateway = seed.internet_gateway(net.vpc)
    nat = seed.nat_gateway(subnet)
    seed.load_balancer("public", net.subnets, public=True)
    internal, eni = seed.load_balancer("internal", net.subnets), seed.eni(subnet)
    address = scenes.elastic_ip(aws, eni)

    answer = why(gateway)

    answer.shows(gateway, "public address", f"NAT gateway {nat}")
    answer.shows(gateway, "public address", "ALB app/public")
    answer.shows(gateway, address, eni, "take the address off it")
    answer.omits("internal")
    with pytest.raises(ClientError, match="mapped public address"):
        aws.ec2.detach_internet_gateway(InternetGatewayId=gateway, VpcId=net.vpc)
    follow(answer)
    aws.ec2.detach_internet_gateway(InternetGatewayId=gateway, VpcId=net.vpc)
    assert aws.exists(eni)
    assert aws.exists(internal)


def test_an_instances_own_public_address_is_taken_off_and_the_instance_stays(aws, why, follow, net):
    gateway = aws.seed.internet_gateway(net.vpc)
    instance = aws.seed.instance(net.subnets[0], public_ip=True)

    answer = why(gateway)

    answer.shows("public address", instance, "[action:")
    follow(answer)
    aws.ec2.detach_internet_gateway(InternetGatewayId=gateway, VpcId=net.vpc)
    assert aws.exists(instance)


def test_an_address_is_taken_off_before_its_eni_is_deleted(aws, why, net):
    gateway = aws.seed.internet_gateway(net.vpc)
    scenes.elastic_ip(aws, aws.seed.eni(net.subnets[0]))

    why(net.subnets[0], gateway).runs("disassociate-address", "delete-network-interface")


def test_a_nat_gateway_that_is_being_deleted_goes_by_itself(aws, why, net):
    aws.delays.eni_release = math.inf
    nat = aws.seed.nat_gateway(net.subnets[0])
    aws.ec2.delete_nat_gateway(NatGatewayId=nat)

    why(nat).shows("being deleted", "[goes:", "minutes")
    why(net.vpc).shows(net.vpc, f"NAT gateway {nat} [goes:")
    aws.settle()
    why(nat, code=1).shows("already gone")


def test_the_commands_empty_a_crowded_vpc_and_nothing_else(aws, why, follow, left):
    scenes.crowded_vpc(aws, left)
    ec2, vpc = aws.ec2, left.vpc
    left.classic_service()
    aws.seed.cni_eni(left.subnets[0], aws.seed.instance(left.subnets[0]), attached=True)
    ec2.create_vpc_endpoint(VpcId=vpc, ServiceName=f"com.amazonaws.{aws.region}.s3")
    ec2.create_egress_only_internet_gateway(VpcId=vpc)
    ec2.create_network_acl(VpcId=vpc)
    vpn = ec2.create_vpn_gateway(Type="ipsec.1")["VpnGateway"]["VpnGatewayId"]
    ec2.attach_vpn_gateway(VpnGatewayId=vpn, VpcId=vpc)
    other = aws.seed.network("10.2.0.0/16")
    neighbours = [
        aws.seed.load_balancer("neighbour", other.subnets),
        aws.seed.internet_gateway(other.vpc),
        aws.seed.nat_gateway(other.subnets[0]),
    ]

    answer = why(vpc, "--state", "-", stdin=scenes.state_file([("managed", "aws_vpc", vpc)]))

    answer.omits(other.vpc, *neighbours, "delete-vpc ")
    follow(answer)
    why(vpc, code=0)
    ec2.delete_vpc(VpcId=vpc)
    assert not aws.exists(vpc)
    assert all(map(aws.exists, neighbours))


def test_the_answer_is_the_same_from_small_shuffled_pages(aws, why, left):
    scenes.crowded_vpc(aws, left)
    whole = why(left.vpc)
    aws.page_size, aws.empty_pages = 2, True
    aws.shuffle(1)

    paged = why(left.vpc)

    assert sorted(paged.commands) == sorted(whole.commands)
    assert len(paged.paths) == len(whole.paths)
