"""Makes outside Terraform what Kubernetes' controllers would, with their names and tags."""

from dataclasses import dataclass
from datetime import UTC, datetime

from live_check.account import Account, Fields, as_tags, once_visible, wait_for
from live_check.run import RUN_TAG, Run

DRAIN_SECONDS = 30
_PORT = 80
_IMAGE = "resolve:ssm:/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64"
# Only a healthy target drains, so the node serves an empty folder to its load balancers.
_SERVE = f"#!/bin/sh\nmkdir /srv/empty\nsystemd-run python3 -m http.server -d /srv/empty {_PORT}\n"


@dataclass(frozen=True)
class Network:
    """The stack's outputs."""

    vpc_id: str
    subnets: list[str]
    node_security_group: str
    cluster_security_group: str


@dataclass(frozen=True)
class Leftovers:
    node: str
    alb: str
    nlb: str
    nlb_targets: str
    classic: str
    # A target group with the controller's marks and `unmoor/keep`, which the hook must leave.
    kept: str


class Maker:
    def __init__(self, account: Account, run: Run, network: Network) -> None:
        self._account, self._run, self._network = account, run, network
        self._own = {RUN_TAG: run.name}
        self._owned = self._own | {f"kubernetes.io/cluster/{run.name}": "owned"}
        self._controller = self._own | {"elbv2.k8s.aws/cluster": run.name}

    def everything(self) -> Leftovers:
        ingress = self._controller | {"ingress.k8s.aws/stack": "live/web"}
        service = self._controller | {"service.k8s.aws/stack": "live/api"}
        backend = self._group_that_reaches_nodes(
            self._name("traffic"),
            "[k8s] Shared Backend SecurityGroup for LoadBalancer",
            self._controller | {"elbv2.k8s.aws/resource": "backend-sg"},
        )
        node = self._node()
        alb = self._balancer("web", "application", backend, ingress)
        nlb = self._balancer("api", "network", backend, service)
        classic = self._classic_balancer(node)
        self._cni_eni(node, attached=True)
        self._cni_eni(node, attached=False)

        self._forward(alb, _PORT, self._target_group("web", "HTTP", node, ingress), "HTTP")
        nlb_targets = self._target_group("api", "TCP", node, service)
        self._forward(nlb, _PORT, nlb_targets, "TCP")
        wait_for("the load balancers to be active", lambda: self._are_active(alb, nlb))
        self._forward(nlb, _PORT + 1, self._target_group("front", "TCP", alb, service), "TCP")

        keep = self._controller | {"ingress.k8s.aws/stack": "live/kept", "unmoor/keep": "true"}
        kept = self._target_group("kept", "HTTP", None, keep)
        return Leftovers(node, alb, nlb, nlb_targets, classic, kept)

    def _name(self, word: str) -> str:
        return f"k8s-live-{word}-{self._run.id}"

    def _group_that_reaches_nodes(self, name: str, description: str, tags: dict[str, str]) -> str:
        ec2 = self._account.ec2
        group: str = ec2.create_security_group(
            GroupName=name,
            Description=description,
            VpcId=self._network.vpc_id,
            TagSpecifications=_tagging(tags, "security-group"),
        )["GroupId"]
        rule = {"IpProtocol": "tcp", "FromPort": _PORT, "ToPort": _PORT}
        once_visible(
            ec2.authorize_security_group_ingress,
            GroupId=self._network.node_security_group,
            IpPermissions=[rule | {"UserIdGroupPairs": [{"GroupId": group}]}],
        )
        return group

    def _node(self) -> str:
        """Karpenter's by its tags. It joins no cluster, and has no role and no public address."""
        ec2, network = self._account.ec2, self._network
        tags = self._owned | {"karpenter.sh/nodepool": "live"}
        node: str = ec2.run_instances(
            ImageId=_IMAGE,
            InstanceType="t3.micro",
            MinCount=1,
            MaxCount=1,
            SubnetId=network.subnets[0],
            SecurityGroupIds=[network.node_security_group, network.cluster_security_group],
            UserData=_SERVE,
            # An account can turn tags in the metadata on, and EC2 then refuses keys with a slash.
            MetadataOptions={"HttpTokens": "required", "InstanceMetadataTags": "disabled"},
            TagSpecifications=_tagging(tags, "instance", "volume"),
        )["Instances"][0]["InstanceId"]

        def is_running() -> bool:
            answer = once_visible(ec2.describe_instances, InstanceIds=[node])
            return bool(answer["Reservations"][0]["Instances"][0]["State"]["Name"] == "running")

        wait_for("the node to run", is_running)
        return node

    def _cni_eni(self, node: str, attached: bool) -> None:
        ec2 = self._account.ec2
        tags = self._own | {
            "cluster.k8s.amazonaws.com/name": self._run.name,
            "node.k8s.amazonaws.com/instance_id": node,
            "node.k8s.amazonaws.com/createdAt": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
        }
        eni = ec2.create_network_interface(
            SubnetId=self._network.subnets[0],
            Description=f"aws-K8S-{node}",
            Groups=[self._network.node_security_group],
            TagSpecifications=_tagging(tags, "network-interface"),
        )["NetworkInterface"]["NetworkInterfaceId"]
        if attached:
            attach = ec2.attach_network_interface
            once_visible(attach, NetworkInterfaceId=eni, InstanceId=node, DeviceIndex=1)

    def _balancer(self, word: str, kind: str, group: str, tags: dict[str, str]) -> str:
        made = once_visible(
            self._account.elbv2.create_load_balancer,
            Name=self._name(word),
            Type=kind,
            Scheme="internal",
            Subnets=self._network.subnets,
            SecurityGroups=[group],
            Tags=as_tags(tags),
        )
        return str(made["LoadBalancers"][0]["LoadBalancerArn"])

    def _are_active(self, *arns: str) -> bool:
        answer = once_visible(self._account.elbv2.describe_load_balancers, LoadBalancerArns=arns)
        return all(each["State"]["Code"] == "active" for each in answer["LoadBalancers"])

    def _target_group(
        self, word: str, protocol: str, target: str | None, tags: dict[str, str]
    ) -> str:
        elbv2 = self._account.elbv2
        arn: str = elbv2.create_target_group(
            Name=self._name(word),
            Protocol=protocol,
            Port=_PORT,
            VpcId=self._network.vpc_id,
            TargetType="alb" if target and target.startswith("arn:") else "instance",
            Tags=as_tags(tags),
        )["TargetGroups"][0]["TargetGroupArn"]
        if target:
            once_visible(elbv2.register_targets, TargetGroupArn=arn, Targets=[{"Id": target}])
        return arn

    def _forward(self, balancer: str, port: int, target_group: str, protocol: str) -> None:
        once_visible(
            self._account.elbv2.create_listener,
            LoadBalancerArn=balancer,
            Protocol=protocol,
            Port=port,
            DefaultActions=[{"Type": "forward", "TargetGroupArn": target_group}],
        )

    def _classic_balancer(self, node: str) -> str:
        elb, name, service = self._account.elb, self._name("classic"), "live/admin"
        description = f"Security group for Kubernetes ELB {name} ({service})"
        group = self._group_that_reaches_nodes(f"k8s-elb-{name}", description, self._owned)
        once_visible(
            elb.create_load_balancer,
            LoadBalancerName=name,
            Scheme="internal",
            Listeners=[{"Protocol": "TCP", "LoadBalancerPort": _PORT, "InstancePort": _PORT}],
            Subnets=self._network.subnets,
            SecurityGroups=[group],
            Tags=as_tags(self._owned | {"kubernetes.io/service-name": service}),
        )
        register = elb.register_instances_with_load_balancer
        once_visible(register, LoadBalancerName=name, Instances=[{"InstanceId": node}])
        return name


def _tagging(tags: dict[str, str], *kinds: str) -> list[Fields]:
    return [{"ResourceType": kind, "Tags": as_tags(tags)} for kind in kinds]
