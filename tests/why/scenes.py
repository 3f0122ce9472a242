"""Things that the seeds do not make, and whole accounts that several tests ask about."""

import io
import json
import uuid
import zipfile
from unittest import mock

from rig.aws import ACCOUNT_ID, LocalAws, backend
from rig.leftovers import Leftovers, cluster_tag

SECRET = "correct-horse-battery-staple"


def boxed(*lines: str) -> str:
    """A diagnostic as Terraform prints it."""
    return "\n".join(["╷", *(f"│ {line}" for line in lines), "╵", ""])


def elastic_ip(aws: LocalAws, eni: str) -> str:
    made = aws.ec2.allocate_address(Domain="vpc")
    aws.ec2.associate_address(AllocationId=made["AllocationId"], NetworkInterfaceId=eni)
    return made["PublicIp"]


def listener_rule(aws: LocalAws, listener: str, target_group: str) -> str:
    return aws.elbv2.create_rule(
        ListenerArn=listener,
        Priority=1,
        Conditions=[{"Field": "path-pattern", "Values": ["/api"]}],
        Actions=[{"Type": "forward", "TargetGroupArn": target_group}],
    )["Rules"][0]["RuleArn"]


def auto_scaling_group(aws: LocalAws, name: str, subnet: str, tags: dict[str, str]) -> str:
    scaling = aws.client("autoscaling")
    template = aws.ec2.create_launch_template(
        LaunchTemplateName=f"nodes-{len(aws.ec2.describe_launch_templates()['LaunchTemplates'])}",
        LaunchTemplateData={"ImageId": "ami-12345678", "InstanceType": "t3.micro"},
    )["LaunchTemplate"]["LaunchTemplateId"]
    scaling.create_auto_scaling_group(
        AutoScalingGroupName=name,
        LaunchTemplate={"LaunchTemplateId": template, "Version": "1"},
        MinSize=0,
        MaxSize=1,
        VPCZoneIdentifier=subnet,
        Tags=[{"Key": key, "Value": value} for key, value in tags.items()],
    )
    return name


def stack(aws: LocalAws, name: str, tags: dict[str, str], **options: object) -> str:
    resources = {"Logs": {"Type": "AWS::Logs::LogGroup", "Properties": {"LogGroupName": name}}}
    aws.client("cloudformation").create_stack(
        StackName=name,
        TemplateBody=json.dumps({"Resources": resources}),
        Tags=[{"Key": key, "Value": value} for key, value in tags.items()],
        **options,
    )
    return name


def provider_arn(issuer: str) -> str:
    return f"arn:aws:iam::{ACCOUNT_ID}:oidc-provider/{issuer.removeprefix('https://')}"


def oidc_provider(aws: LocalAws, issuer: str) -> str:
    return aws.client("iam").create_open_id_connect_provider(
        Url=issuer, ClientIDList=["sts.amazonaws.com"], ThumbprintList=["0" * 40]
    )["OpenIDConnectProviderArn"]


def issuer_of(aws: LocalAws, cluster: str) -> str:
    return aws.eks.describe_cluster(name=cluster)["cluster"]["identity"]["oidc"]["issuer"]


def crowded_vpc(aws: LocalAws, left: Leftovers) -> None:
    """One of each thing that holds a VPC, after its cluster was deleted."""
    seed, vpc, (first, second) = aws.seed, left.vpc, left.subnets
    left.ingress("shop/web", public=True, protected=True)
    left.cluster_group()
    left.karpenter_instance()
    left.cni_eni()
    seed.route_table(vpc, [first], seed.internet_gateway(vpc))
    seed.nat_gateway(first)
    seed.endpoint(vpc, [second], "guardduty-data")
    seed.endpoint_service(seed.load_balancer("partners", [second], "network"))
    app, database = seed.security_group(vpc, "app"), seed.security_group(vpc, "database")
    seed.allow(database, app, 5432)
    seed.allow(app, database, 5432, egress=True)
    seed.instance(second, groups=[app], public_ip=True)
    seed.peering(vpc, seed.vpc("10.1.0.0/16"))


def busy_cluster(aws: LocalAws, left: Leftovers) -> None:
    """The AWS side of a live cluster that has one of each kind of compute."""
    name, subnets = left.cluster, left.subnets
    aws.seed.cluster(name, subnets)
    aws.seed.node_group(name, "web", subnets[:1])
    aws.seed.fargate_profile(name, "jobs", subnets)
    aws.eks.create_addon(clusterName=name, addonName="vpc-cni")
    auto_scaling_group(aws, "spot", subnets[0], cluster_tag(name))
    stack(aws, "eksctl-prod-addon", {"alpha.eksctl.io/cluster-name": name})


def certificate(aws: LocalAws, *users: str) -> str:
    """`users` are ARNs. ACM goes on listing one for a while after its deletion."""
    arn = aws.client("acm").request_certificate(DomainName="shop.example.com")["CertificateArn"]
    for user in users:
        backend.models("acm", aws.region).set_certificate_in_use_by(arn, user)
    return arn


def hosted_zone(aws: LocalAws, name: str, records: list[tuple[str, str, str]]) -> str:
    """Each record is a name within the zone, a type and a value."""
    route53 = aws.client("route53")
    # AWS's IDs start with a Z, and moto's with anything.
    zone = f"Z{uuid.uuid4().hex[:20].upper()}"
    with mock.patch("moto.route53.models.create_route53_zone_id", return_value=zone):
        route53.create_hosted_zone(Name=name, CallerReference=name)
    for label, kind, value in records:
        record = {"Name": f"{label}.{name}", "Type": kind, "TTL": 60}
        record["ResourceRecords"] = [{"Value": value}]
        change = {"Action": "CREATE", "ResourceRecordSet": record}
        route53.change_resource_record_sets(HostedZoneId=zone, ChangeBatch={"Changes": [change]})
    return zone


def role(aws: LocalAws, name: str, *profiles: str) -> str:
    iam = aws.client("iam")
    arn = iam.create_role(RoleName=name, Path="/nodes/", AssumeRolePolicyDocument="{}")
    for profile in profiles:
        iam.create_instance_profile(InstanceProfileName=profile)
        iam.add_role_to_instance_profile(InstanceProfileName=profile, RoleName=name)
    return arn["Role"]["Arn"]


def lambda_function(aws: LocalAws, name: str, subnet: str, group: str) -> None:
    iam, code = aws.client("iam"), io.BytesIO()
    with zipfile.ZipFile(code, "w") as archive:
        archive.writestr("main.py", "")
    made = iam.create_role(RoleName=name, AssumeRolePolicyDocument="{}")
    aws.client("lambda").create_function(
        FunctionName=name,
        Role=made["Role"]["Arn"],
        Runtime="python3.12",
        Handler="main.handle",
        Code={"ZipFile": code.getvalue()},
        Environment={"Variables": {"PASSWORD": SECRET}},
        VpcConfig={"SubnetIds": [subnet], "SecurityGroupIds": [group]},
    )


def capability(aws: LocalAws, cluster: str, name: str) -> str:
    return aws.eks.create_capability(
        clusterName=cluster,
        capabilityName=name,
        type="ARGOCD",
        roleArn=f"arn:aws:iam::{ACCOUNT_ID}:role/{name}",
        deletePropagationPolicy="RETAIN",
    )["capability"]["arn"]


def state_file(resources: list[tuple[str, str, str]]) -> dict:
    """Each resource is a mode, a type and an ID, at `module.net.TYPE.rN["a"]`."""
    return {
        "version": 4,
        "terraform_version": "1.5.7",
        "outputs": {"password": {"value": SECRET, "type": "string", "sensitive": True}},
        "resources": [
            {
                "module": "module.net",
                "mode": mode,
                "type": type,
                "name": f"r{number}",
                "instances": [{"index_key": "a", "attributes": {"id": id, "token": SECRET}}],
            }
            for number, (mode, type, id) in enumerate(resources)
        ],
    }
