"""What a cluster leaves that does not block its VPC, with the marks that each maker uses."""

import json
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from rig.aws import ACCOUNT_ID, LocalAws
from rig.aws.behaviour.tag_search import TAGGED
from rig.aws.regions import in_region, state_of
from rig.aws.seed.base import tag_list
from rig.leftovers import CONTROLLER_TAG, EKS_TAG, Stack, cluster_tag

DELETE_MARK = "unmoor/delete-with-cluster"
KEEP = {"unmoor/keep": ""}
REGION_TAG = "topology.kubernetes.io/region"
NODE_CLASS = {"karpenter.k8s.aws/ec2nodeclass": "default"}
OWNERSHIP = '"heritage=external-dns,external-dns/owner=default,external-dns/resource=ingress/a/b"'
INSIGHTS = ("application", "dataplane", "host", "performance", "prometheus")


class Beyond:
    """Builders for one cluster. Each returns what `present` lists the resource by."""

    def __init__(self, aws: LocalAws, cluster: str) -> None:
        self.aws, self.cluster = aws, cluster
        self._owned = cluster_tag(cluster)

    def launch_template(self, name=None, tags=None, marks=None) -> str:
        if marks is None:
            marks = self._owned | NODE_CLASS | {EKS_TAG: self.cluster}
        tagging = {"ResourceType": "launch-template", "Tags": tag_list(marks | (tags or {}))}
        made = self.aws.ec2.create_launch_template(
            LaunchTemplateName=name or f"karpenter.k8s.aws/{_digits()}",
            LaunchTemplateData={"InstanceType": "m5.large"},
            TagSpecifications=[tagging] if tagging["Tags"] else [],
        )
        return made["LaunchTemplate"]["LaunchTemplateId"]

    def instance_profile(self, name=None, tags=None, marks=None, path=None, role=True) -> str:
        iam, name = self.aws.client("iam"), name or f"{self.cluster}_{_digits()}"
        if marks is None:
            marks = self._owned | NODE_CLASS | {EKS_TAG: self.cluster, REGION_TAG: self.aws.region}
        iam.create_instance_profile(
            InstanceProfileName=name,
            Path=path or f"/karpenter/{self.aws.region}/{self.cluster}/{uuid.uuid4()}/",
            Tags=tag_list(marks | (tags or {})),
        )
        if role:
            trust = json.dumps({"Version": "2012-10-17", "Statement": []})
            iam.create_role(RoleName=f"role-of-{name}", AssumeRolePolicyDocument=trust)
            iam.add_role_to_instance_profile(InstanceProfileName=name, RoleName=f"role-of-{name}")
        return name

    def log_group(self, name=None, tags=None, stored_bytes=0, protected=False) -> str:
        name = name or f"/aws/eks/{self.cluster}/cluster"
        tagged = {"tags": tags} if tags else {}
        self.aws.client("logs").create_log_group(logGroupName=name, **tagged)
        state_of(self.aws).shown[name] = {
            "storedBytes": stored_bytes,
            "deletionProtectionEnabled": protected,
        }
        return name

    def insights_log_group(self, stream="application", **options) -> str:
        return self.log_group(f"/aws/containerinsights/{self.cluster}/{stream}", **options)

    def volume(self, marked=False, tags=None, marks=None, **settings) -> str:
        """As the EBS driver makes one. `marked` adds what `--mark-volumes` would."""
        if marks is None:
            marks = self._owned | {"KubernetesCluster": self.cluster}
        csi = {"ebs.csi.aws.com/cluster": "true", "CSIVolumeName": f"pvc-{uuid.uuid4()}"}
        mark = {DELETE_MARK: self.cluster} if marked else {}
        settings = {"Size": 20, "VolumeType": "gp3"} | settings
        made = self.aws.ec2.create_volume(AvailabilityZone=f"{self.aws.region}a", **settings)
        return self.aws.seed.tag(made["VolumeId"], csi | marks | mark | (tags or {}))

    def snapshot(self, volume: str) -> str:
        csi = {"ebs.csi.aws.com/cluster": "true", "CSIVolumeSnapshotName": f"snapshot-{_digits()}"}
        made = self.aws.ec2.create_snapshot(VolumeId=volume)
        return self.aws.seed.tag(made["SnapshotId"], csi | self._owned)

    def restored(self, volume: str) -> str:
        """A copy by way of a snapshot, with all of the volume's tags, as backup tools make it."""
        (original,) = self.aws.ec2.describe_volumes(VolumeIds=[volume])["Volumes"]
        made = self.aws.ec2.create_volume(
            AvailabilityZone=original["AvailabilityZone"],
            SnapshotId=self.snapshot(volume),
            TagSpecifications=[{"ResourceType": "volume", "Tags": original["Tags"]}],
        )
        return made["VolumeId"]

    def nlb_rule(self, group: str, description: str, cidr="0.0.0.0/0", port=30080) -> str:
        ranges = [{"CidrIp": cidr, "Description": description}]
        rule = {"IpProtocol": "tcp", "FromPort": port, "ToPort": port, "IpRanges": ranges}
        self.aws.ec2.authorize_security_group_ingress(GroupId=group, IpPermissions=[rule])
        return f"{group} {description}"

    def certificate(self) -> str:
        arn = f"arn:aws:acm:{self.aws.region}:{ACCOUNT_ID}:certificate/{uuid.uuid4()}"
        tags = {CONTROLLER_TAG: self.cluster, "ingress.k8s.aws/stack": "shop/web"}
        return _tagged(self.aws, arn, tags)

    def accelerator(self) -> str:
        arn = f"arn:aws:globalaccelerator::{ACCOUNT_ID}:accelerator/{uuid.uuid4()}"
        tags = {
            CONTROLLER_TAG: self.cluster,
            "elbv2.k8s.aws/cluster-region": self.aws.region,
            "aga.k8s.aws/stack": "shop/edge",
        }
        return _tagged(in_region(self.aws, "us-west-2"), arn, tags)

    def lattice_service(self, vpc: str) -> str:
        arn = f"arn:aws:vpc-lattice:{self.aws.region}:{ACCOUNT_ID}:service/svc-{_digits()[:17]}"
        manager = f"{ACCOUNT_ID}/{self.cluster}/{vpc}"
        return _tagged(self.aws, arn, {"application-networking.k8s.aws/ManagedBy": manager})


@dataclass(frozen=True)
class Zone:
    """Each builder returns `NAME TYPE`, followed by the set identifier if there is one."""

    aws: LocalAws
    id: str

    @classmethod
    def create(cls, aws: LocalAws, name: str) -> "Zone":
        made = aws.client("route53").create_hosted_zone(Name=name, CallerReference=_digits())
        return cls(aws, made["HostedZone"]["Id"].rpartition("/")[2])

    def alias(self, name: str, target: str, type="A", **routing) -> str:
        alias = {"DNSName": target, "HostedZoneId": "ZWKZPGTI48KDX", "EvaluateTargetHealth": True}
        return self.add({"Name": name, "Type": type, "AliasTarget": alias, **routing})

    def plain(self, name: str, type: str, *values: str, **routing) -> str:
        return self.add(plain_record(name, type, *values) | routing)

    def ownership(self, name: str, **routing) -> str:
        return self.plain(name, "TXT", OWNERSHIP, **routing)

    def add(self, *records: dict) -> str:
        changes = [{"Action": "UPSERT", "ResourceRecordSet": record} for record in records]
        self.aws.client("route53").change_resource_record_sets(
            HostedZoneId=self.id, ChangeBatch={"Changes": changes}
        )
        return _record_id(records[-1])


def plain_record(name: str, type: str, *values: str) -> dict:
    records = [{"Value": value} for value in values]
    return {"Name": name, "Type": type, "TTL": 300, "ResourceRecords": records}


def dns_name(aws: LocalAws, stack: Stack) -> str:
    if stack.load_balancer == stack.name:
        found = aws.elb.describe_load_balancers(LoadBalancerNames=[stack.name])
        return found["LoadBalancerDescriptions"][0]["DNSName"]
    found = aws.elbv2.describe_load_balancers(LoadBalancerArns=[stack.load_balancer])
    return found["LoadBalancers"][0]["DNSName"]


def use_profile(aws: LocalAws, instance: str, profile: str) -> None:
    aws.ec2.associate_iam_instance_profile(
        InstanceId=instance, IamInstanceProfile={"Name": profile}
    )


def backdate(aws: LocalAws, resource: str, hours: float) -> str:
    """Takes a load balancer, an instance, a volume, a cluster or a log group."""
    state, then = state_of(aws), datetime.now(UTC) - timedelta(hours=hours)
    if resource.startswith("arn:"):
        state.balancer_descriptions[resource]["CreatedTime"] = then
    elif resource.startswith("i-"):
        state.ec2.get_instance(resource).launch_time = then
    elif resource.startswith("vol-"):
        state.ec2.volumes[resource].create_time = then
    elif resource in state.elb.load_balancers:
        state.elb.load_balancers[resource].created_time = then
    elif resource in state.eks.clusters:
        aws.show_cluster(resource, createdAt=then)
    else:
        state.shown[resource]["creationTime"] = int(then.timestamp() * 1000)
    return resource


def present(aws: LocalAws) -> set[str]:
    """All of these kinds that exist in the region, or in no region."""

    def listed(service, operation, expression, **params):
        pages = aws.client(service).get_paginator(operation).paginate(**params)
        return list(pages.search(expression))

    return {
        *listed("ec2", "describe_launch_templates", "LaunchTemplates[].LaunchTemplateId"),
        *listed("ec2", "describe_volumes", "Volumes[].VolumeId"),
        *listed("ec2", "describe_snapshots", "Snapshots[].SnapshotId", OwnerIds=["self"]),
        *listed("iam", "list_instance_profiles", "InstanceProfiles[].InstanceProfileName"),
        *listed("iam", "list_roles", "Roles[].RoleName"),
        *listed("logs", "describe_log_groups", "logGroups[].logGroupName"),
        *(
            f"{group['GroupId']} {each.get('Description')}"
            for group in listed("ec2", "describe_security_groups", "SecurityGroups")
            for rule in group["IpPermissions"]
            for each in rule["IpRanges"]
        ),
        *(
            _record_id(record)
            for zone in listed("route53", "list_hosted_zones", "HostedZones[].Id")
            for record in listed(
                "route53", "list_resource_record_sets", "ResourceRecordSets", HostedZoneId=zone
            )
        ),
    }


def _record_id(record: dict) -> str:
    name = record["Name"].removesuffix(".").replace(r"\052", "*")
    return " ".join(filter(None, [name, record["Type"], record.get("SetIdentifier")]))


def _tagged(aws: LocalAws, arn: str, tags: dict[str, str]) -> str:
    state_of(aws).added[TAGGED][arn] = tags
    return arn


def _digits() -> str:
    return str(10**18 + uuid.uuid4().int % 10**18)
