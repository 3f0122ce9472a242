"""unmoor-eni-wait spells every owner and its removal. The core's tests say which it waits for."""

from dataclasses import dataclass, field

from rig.aws import ACCOUNT_ID, REGION
from rig.leftovers import CILIUM_TAG, EKS_TAG

UUID = "01234567-89ab-cdef-0123-456789abcdef"
ECS_ATTACHMENT = f"arn:aws:ecs:{REGION}:{ACCOUNT_ID}:attachment/{UUID}"
MSK_CLUSTER = f"arn:aws:kafka:{REGION}:{ACCOUNT_ID}:cluster/events/{UUID}-2"
FIREWALL = f"arn:aws:network-firewall:{REGION}:{ACCOUNT_ID}:firewall/edge"
GLUE_ROLE = f"arn:aws:iam::{ACCOUNT_ID}:role/etl"
POD_TAGS = {"kubernetes.io/cluster/prod": "owned", "eks:eni:owner": "eks-vpc-resource-controller"}


@dataclass
class Owner:
    kind: str
    id: str | None
    command: str
    description: str = ""
    eni: dict = field(default_factory=dict)


def service(type="interface", requester="111122223333", **more):
    return {"type": type, "requester": requester, "requester_managed": True, **more}


# fmt: off
# Services that the local AWS does not run: only their interfaces are made.
DESCRIBED = [
    Owner("lambda", "my-fn", "lambda delete-function --function-name my-fn",
          f"AWS Lambda VPC ENI-my-fn-{UUID}", {"type": "lambda"}),
    Owner("vpc-cni", "i-0123456789abcdef0", "ec2 delete-network-interface",
          "aws-K8S-i-0123456789abcdef0"),
    Owner("trunk", "prod", "ec2 delete-network-interface",
          "aws-k8s-trunk-eni", {"type": "trunk", "tags": POD_TAGS}),
    Owner("branch", "prod", "ec2 delete-network-interface",
          "aws-k8s-branch-eni", {"type": "branch", "tags": POD_TAGS}),
    Owner("fargate", None, "eks delete-fargate-profile",
          "fargate-ip-10-0-128-9.ap-northeast-2.compute.internal", service()),
    Owner("ecs", ECS_ATTACHMENT, "ecs stop-task", ECS_ATTACHMENT, service()),
    Owner("rds", None, "rds delete-db-instance",
          "RDSNetworkInterface", service(requester="amazon-rds")),
    Owner("rds", "orders", "rds delete-db-proxy --db-proxy-name orders",
          "Network interface for DBProxy orders", service()),
    Owner("elasticache", "cache-1", "elasticache delete-cache-cluster --cache-cluster-id cache-1",
          "ElastiCache cache-1", {"requester": "amazon-elasticache"}),
    Owner("elasticache", "cache-2", "elasticache delete-cache-cluster --cache-cluster-id cache-2",
          "ElastiCache+cache-2", {"requester": "amazon-elasticache"}),
    Owner("efs", "fsmt-0a1b2c3d", "efs delete-mount-target --mount-target-id fsmt-0a1b2c3d",
          "EFS mount target for fs-0a1b2c3d (fsmt-0a1b2c3d)", service("efs")),
    Owner("fsx", "fs-0f1e2d3c", "fsx delete-file-system --file-system-id fs-0f1e2d3c",
          "[Do not detach or untag] Amazon FSx network interface for fs-0f1e2d3c", service()),
    Owner("opensearch", "logs", "opensearch delete-domain --domain-name logs",
          "ES logs", {"requester": "amazon-elasticsearch"}),
    Owner("opensearch", "fargate-logs", "opensearch delete-domain --domain-name fargate-logs",
          "ES fargate-logs", {"requester": "amazon-elasticsearch"}),
    Owner("msk", MSK_CLUSTER, f"kafka delete-cluster --cluster-arn {MSK_CLUSTER}",
          f"DO NOT DELETE - Amazon MSK network interface for cluster {MSK_CLUSTER}."),
    Owner("redshift", None, "redshift delete-cluster",
          "RedshiftNetworkInterface", {"requester": "amazon-redshift"}),
    Owner("transit-gateway", "tgw-attach-0a1b", "--transit-gateway-attachment-id tgw-attach-0a1b",
          "Network Interface for Transit Gateway Attachment tgw-attach-0a1b",
          {"type": "transit_gateway"}),
    Owner("resolver", "rslvr-in-0a1b", "--resolver-endpoint-id rslvr-in-0a1b",
          "Route 53 Resolver: rslvr-in-0a1b:rni-0c2d"),
    Owner("client-vpn", "cvpn-endpoint-0a1b", "ec2 disassociate-client-vpn-target-network",
          "ClientVPN Endpoint resource. EndpointID: cvpn-endpoint-0a1b"),
    Owner("directory", "d-9067012345", "ds delete-directory --directory-id d-9067012345",
          "AWS created network interface for directory d-9067012345", service()),
    Owner("dms", None, "dms delete-replication-instance", "DMSNetworkInterface"),
    Owner("glue", GLUE_ROLE, "glue batch-stop-job-run",
          f"Attached to Glue using role: {GLUE_ROLE}"),
    Owner("sagemaker", "d-abc123", "sagemaker delete-domain --domain-id d-abc123",
          "[DO NOT DELETE] ENI managed by SageMaker for Studio Domain(d-abc123)"),
    Owner("sagemaker", None, "sagemaker delete-notebook-instance",
          "[Do not delete] Network Interface created for SageMaker Notebook Instance"),
    Owner("api-gateway", None, "apigatewayv2 delete-vpc-link",
          "ENI managed by APIGateway", {"type": "api_gateway_managed"}),
    Owner("global-accelerator", None, "globalaccelerator delete-endpoint-group",
          "", {"type": "global_accelerator_managed"}),
    Owner("prometheus", None, "amp delete-scraper",
          "", service(tags={"AMPAgentlessScraper": ""})),
    Owner("cilium", "i-0fedcba9876543210", "ec2 delete-network-interface",
          "Cilium-CNI (i-0fedcba9876543210)", {"tags": CILIUM_TAG}),
    Owner("auto-mode", None, "ec2 delete-network-interface", "",
          {"managed": True, "tags": {EKS_TAG: "prod", "eks:kubernetes-cni-node-name": "node"}}),
    Owner("unknown", None, "ec2 delete-network-interface", "made by hand"),
]
# fmt: on


def seed_running_owners(aws, net):
    seed, subnets = aws.seed, net.subnets
    owners = []
    for kind, type in (("alb", "application"), ("nlb", "network"), ("gwlb", "gateway")):
        arn = seed.load_balancer(kind, subnets, type)
        command = f"elbv2 delete-load-balancer --load-balancer-arn {arn}"
        owners.append(Owner(kind, arn.partition("/")[2], command))
    classic = seed.classic_load_balancer("old", subnets)
    nat = seed.nat_gateway(subnets[0])
    endpoint = seed.endpoint(net.vpc, subnets)
    guardduty = seed.endpoint(net.vpc, subnets, "guardduty-data")
    seed.endpoint(
        net.vpc, subnets, "vpce-svc", tags={"Firewall": FIREWALL}, type="GatewayLoadBalancer"
    )
    connect = seed.instance_connect_endpoint(subnets[0])
    instance = seed.instance(subnets[0])
    return [
        *owners,
        Owner("classic-lb", classic, f"elb delete-load-balancer --load-balancer-name {classic}"),
        Owner("nat-gateway", nat, f"ec2 delete-nat-gateway --nat-gateway-id {nat}"),
        Owner("vpc-endpoint", endpoint, f"ec2 delete-vpc-endpoints --vpc-endpoint-ids {endpoint}"),
        Owner("guardduty", guardduty, f"ec2 delete-vpc-endpoints --vpc-endpoint-ids {guardduty}"),
        Owner("network-firewall", FIREWALL, f"delete-firewall --firewall-arn {FIREWALL}"),
        Owner("instance-connect", connect, f"--instance-connect-endpoint-id {connect}"),
        Owner("eks", seed.cluster("prod", subnets), "eks delete-cluster --name prod"),
        Owner("instance", instance, f"ec2 terminate-instances --instance-ids {instance}"),
    ]


def look(run, net, *flags):
    return run("unmoor-eni-wait", "--vpc-id", net.vpc, "--timeout", "0", "--json", *flags)


def kinds(groups):
    return {group["kind"] for group in groups}


def test_every_owner_is_named_with_its_id_and_its_removal(aws, run, net):
    owners = seed_running_owners(aws, net) + DESCRIBED
    for owner in DESCRIBED:
        aws.seed.eni(net.subnets[0], owner.description, attached=True, **owner.eni)

    report = look(run, net).expect(3).json

    groups = report["blockers"] + report["not_waited_for"]
    commands = {(each["kind"], each["owner_id"]): "\n".join(each["commands"]) for each in groups}
    assert set(commands) == {(owner.kind, owner.id) for owner in owners}
    for owner in owners:
        assert owner.command in commands[owner.kind, owner.id]
    assert sorted(eni for each in groups for eni in each["interfaces"]) == sorted(aws.eni_ids())

    listed = run("unmoor-eni-wait", "--help").expect(0).stdout.partition("Kinds:")[2]
    assert {kind.strip() for kind in listed.split(",")} == kinds(groups)


def test_wait_for_and_ignore_change_what_blocks(aws, run, net):
    aws.seed.nat_gateway(net.subnets[0])
    aws.seed.load_balancer("web", net.subnets)
    neither = look(run, net, "--ignore", "alb").expect(0)
    assert kinds(neither.json["blockers"]) == set()
    assert kinds(neither.json["not_waited_for"]) == {"alb", "nat-gateway"}
    both = look(run, net, "--wait-for", "nat-gateway").expect(3)
    assert kinds(both.json["blockers"]) == {"alb", "nat-gateway"}


def test_the_printed_commands_clear_the_vpc(aws, run, net):
    aws.seed.load_balancer("web", net.subnets)
    aws.seed.eni(net.subnets[0], "$(exit 1) 'quoted'")
    blockers = look(run, net).expect(3).json["blockers"]
    commands = {each["kind"]: line for each in blockers for line in each["commands"]}

    # eni-wait has not read the load balancer's tags, which could say to keep it.
    condition, _, deletion = commands["alb"].partition(": ")
    assert condition == "# whose it is could not be checked; if nothing needs it"
    run("sh", "-ec", f"{deletion}\n{commands['unknown']}").expect(0)

    aws.settle()
    assert aws.eni_ids(net.vpc) == []
