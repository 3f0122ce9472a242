"""Certificates, addresses, listeners, zones, roles, ranges, log groups and capabilities."""

import math

import pytest
from botocore.exceptions import ClientError

from rig.aws import ACCOUNT_ID, REGION
from why import scenes
from why.scenes import boxed

HERITAGE = '"heritage=external-dns,external-dns/owner=prod,external-dns/resource=ingress/shop/web"'
LOG_GROUP = "/aws/eks/prod/cluster"


def failed(error: str) -> str:
    return boxed(f"Error: {error}")


def test_a_certificate_is_traced_to_the_ingress_behind_its_load_balancer(aws, why, left):
    stack, other = left.ingress("shop/web"), left.ingress("blog/web")
    distribution = f"arn:aws:cloudfront::{ACCOUNT_ID}:distribution/E1A2B3C4D5E6F7"
    held = scenes.certificate(aws, stack.load_balancer, distribution)
    deleted = aws.seed.load_balancer("deleted", left.subnets)
    lagging = scenes.certificate(aws, deleted)
    aws.elbv2.delete_load_balancer(LoadBalancerArn=deleted)

    answer = why("-", stdin=failed(f"deleting ACM Certificate ({held}): ResourceInUseException"))

    answer.shows(held, stack.name, "Ingress shop/web of cluster prod, which no longer exists")
    answer.shows(held, "E1A2B3C4D5E6F7", "[action:")
    answer.runs(f"unmoor sweep --cluster-name prod --vpc-id {left.vpc}")
    assert not any(other.name in step for path in answer.paths for step in path)
    why(lagging).shows("deleted", "[goes:")
    why(scenes.certificate(aws), code=0).shows("nothing blocks")


def test_an_elastic_ip_is_traced_to_the_service_behind_its_load_balancer(aws, why, left):
    stack = left.service("shop/api")
    scenes.elastic_ip(aws, aws.eni_ids()[0])
    (held,) = (each["AllocationId"] for each in aws.ec2.describe_addresses()["Addresses"])
    free = aws.ec2.allocate_address(Domain="vpc")["AllocationId"]

    answer = why(held, free)

    answer.shows(held, stack.name, "Service shop/api of cluster prod")
    answer.shows(free, "nothing blocks")
    answer.runs("unmoor sweep")
    answer.spares("disassociate-address", "release-address")


def test_an_alb_and_its_listener_are_held_by_the_nlb_that_targets_them(aws, why, net):
    seed = aws.seed
    alb, pods = seed.load_balancer("web", net.subnets), seed.target_group("pods", net.vpc)
    held, free = seed.listener(alb, pods, 80), seed.listener(alb, pods, 8080)
    nlb = seed.load_balancer("static-front", net.subnets, "network")
    seed.target_group("to-web", net.vpc, [alb], type="alb", load_balancer=nlb)
    with pytest.raises(ClientError, match="in use by registered target"):
        aws.elbv2.delete_listener(ListenerArn=held)

    why(alb).shows(alb, "to-web", "static-front")
    answer = why(held, free)

    answer.shows(held, "to-web", "static-front")
    answer.shows(free, "nothing blocks")
    answer.offers("deregister-targets", alb)
    answer.spares("delete-load-balancer")


def test_a_zone_lists_its_records_and_marks_those_of_external_dns(aws, why):
    records = [
        ("shop", "CNAME", "k8s-shop-web.elb.example.net"),
        ("cname-shop", "TXT", HERITAGE),
        ("mail", "A", "192.0.2.25"),
    ]
    zone = scenes.hosted_zone(aws, "apps.example.com", records)
    empty = scenes.hosted_zone(aws, "empty.example.com", [])

    answer = why("-", stdin=failed(f"deleting Route53 Hosted Zone ({zone}): HostedZoneNotEmpty"))

    by_hand = [path for path in answer.paths if "mail.apps.example.com" in str(path)]
    marked = [path for path in answer.paths if "external-dns" in str(path)]
    assert by_hand and not set(by_hand) & set(marked), answer
    assert " shop.apps.example.com" in str(marked), answer
    assert "force_destroy" in str(answer)
    answer.omits("SOA")
    answer.spares("mail.apps")
    spellings = empty, f"/hostedzone/{empty}", f"arn:aws:route53:::hostedzone/{empty}"
    assert len(why(*spellings, code=0).titles) == 1


def test_a_role_is_held_by_its_instance_profiles(aws, why, follow):
    arn = scenes.role(aws, "prod-node", "prod_1234567890")
    scenes.role(aws, "prod-node-2", "another-profile")

    answer = why("-", stdin=failed("deleting IAM Role (prod-node): DeleteConflict"))

    answer.shows("prod-node", "instance profile prod_1234567890", "[action:")
    answer.omits("another-profile")
    assert why(arn).commands == answer.commands
    follow(answer)
    aws.client("iam").delete_role(RoleName="prod-node")


def test_a_secondary_range_is_held_only_by_the_subnets_inside_it(aws, why, net):
    def associate(block):
        made = aws.ec2.associate_vpc_cidr_block(VpcId=net.vpc, CidrBlock=block)
        return made["CidrBlockAssociation"]["AssociationId"]

    held, free = associate("100.64.0.0/16"), associate("100.65.0.0/16")
    inside = aws.seed.subnet(net.vpc, "100.64.128.0/18")
    eni, bystander = aws.seed.eni(inside), aws.seed.eni(net.subnets[0])
    with pytest.raises(ClientError, match=r"InvalidCidrBlock\.InUse") as refusal:
        aws.ec2.disassociate_vpc_cidr_block(AssociationId=held)
    log = failed(f"deleting EC2 VPC IPv4 CIDR Block Association ({held}): {refusal.value}")

    answer = why("-", stdin=log)

    answer.shows(held, inside, eni)
    answer.omits(*net.subnets, bystander)
    answer.spares("eni-wait --vpc-id")
    why(free, code=0).shows("nothing blocks")


def test_a_log_group_that_came_back_can_be_imported_or_deleted(aws, why):
    address = "module.eks.aws_cloudwatch_log_group.this[0]"
    aws.client("logs").create_log_group(logGroupName=f"{LOG_GROUP}-audit")
    arn = f"arn:aws:logs:{REGION}:{ACCOUNT_ID}:log-group:{LOG_GROUP}:*"
    why(arn, "--account-id", ACCOUNT_ID, code=0)
    aws.client("logs").create_log_group(logGroupName=LOG_GROUP)
    error = f"creating CloudWatch Logs Log Group ({LOG_GROUP}): ResourceAlreadyExistsException"

    answer = why("-", stdin=boxed(f"Error: {error}", "", f"  with {address},"))

    answer.shows(LOG_GROUP, "EKS", "[action:")
    answer.offers(f"terraform import '{address}' {LOG_GROUP}")
    answer.withholds("", f"delete-log-group --log-group-name {LOG_GROUP} ")


def test_a_capability_holds_its_cluster(aws, why, net, kube):
    aws.delays.node_group_deletion = math.inf
    kube.serve(aws.seed.cluster("prod", net.subnets))
    arn = scenes.capability(aws, "prod", "gitops")

    answer = why("prod")

    answer.shows("capability gitops", "[action:")
    answer.runs("eks delete-capability --cluster-name prod --capability-name gitops")
    aws.eks.delete_capability(clusterName="prod", capabilityName="gitops")
    why(arn).shows("capability gitops", "[goes:")


def test_a_part_of_a_cluster_does_not_doom_the_rest(aws, why, left, kube):
    scenes.busy_cluster(aws, left)
    kube.serve("prod")
    group = aws.eks.describe_nodegroup(clusterName="prod", nodegroupName="web")["nodegroup"]

    answer = why(group["nodegroupArn"])

    answer.shows("node group web")
    answer.spares("delete-fargate-profile", "delete-stack", "--force-delete", "--yes")


def test_each_is_gone_only_in_a_confirmed_account_and_never_clear_when_denied(aws, why):
    elb = f"arn:aws:elasticloadbalancing:{REGION}:{ACCOUNT_ID}"
    missing = [
        f"arn:aws:acm:{REGION}:{ACCOUNT_ID}:certificate/0a1b2c3d-0000-4000-8000-0a1b2c3d4e5f",
        f"{elb}:listener/app/web/0123456789abcdef/0123456789abcdef",
        f"arn:aws:iam::{ACCOUNT_ID}:role/prod-node",
        "eipalloc-0123456789abcdef0",
        "vpc-cidr-assoc-0123456789abcdef0",
        "Z0123456789ABCDEFGHIJ",
    ]

    doubted = why(*missing, code=1)
    why(*missing, "--account-id", ACCOUNT_ID, code=0)
    aws.enforce_policy({"Statement": []})
    denied = why(*missing, "--account-id", ACCOUNT_ID, code=1)

    for resource in missing:
        doubted.shows(resource.rpartition("/")[2], "wrong place to look")
        denied.shows(resource.rpartition("/")[2], "[not-checked:")
    denied.omits("already gone", "nothing blocks")
