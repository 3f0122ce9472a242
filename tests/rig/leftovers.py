"""What Kubernetes controllers make in AWS, with the names and tags that each of them uses."""

import uuid
from dataclasses import dataclass

from botocore.exceptions import ClientError

from rig.aws import LocalAws
from rig.waiting import eventually

CONTROLLER_TAG = "elbv2.k8s.aws/cluster"
EKS_TAG = "eks:eks-cluster-name"
CILIUM_TAG = {"io.cilium/cilium-managed": "true"}
FRONTEND_GROUP = "[k8s] Managed SecurityGroup for LoadBalancer"
BINDING_RULE = "elbv2.k8s.aws/targetGroupBinding=shared"


def cluster_tag(cluster: str, value: str = "owned") -> dict[str, str]:
    return {f"kubernetes.io/cluster/{cluster}": value}


def gone_instance() -> str:
    """The ID of an instance that EC2 no longer lists."""
    return f"i-{_random(17)}"


@dataclass(frozen=True)
class Stack:
    """The AWS side of one Kubernetes object."""

    load_balancer: str | None = None
    name: str | None = None
    target_groups: tuple[str, ...] = ()
    security_groups: tuple[str, ...] = ()
    instances: tuple[str, ...] = ()

    @property
    def ids(self) -> set[str]:
        parts = [self.load_balancer, *self.target_groups, *self.security_groups, *self.instances]
        return set(filter(None, parts))


class Leftovers:
    """Builders for one cluster. `doomed` collects what a sweep must delete."""

    def __init__(self, aws: LocalAws, cluster: str, vpc: str, subnets, node_security_group=None):
        self.aws, self.cluster, self.vpc, self.subnets = aws, cluster, vpc, list(subnets)
        self.node_security_group = node_security_group
        self.doomed: set[str] = set()
        self.volumes: set[str] = set()
        self._owned = cluster_tag(cluster)
        self._node_groups = [node_security_group] if node_security_group else []
        self._backend_group: str | None = None

    def everything(self) -> set[str]:
        self.ingress("shop/web", public=True)
        self.ingress("storefront")
        self.service("shop/api", target_type="ip")
        self.gateway("shop/edge")
        self.gateway("shop/tcp", type="network")
        self.legacy_ingress("blog/web")
        self.classic_service("blog/admin", public=True)
        self.cloud_provider_nlb("blog/feed")
        self.auto_mode_ingress("auto/web")
        self.auto_mode_service("auto/api")
        self.karpenter_instance()
        self.cni_eni()
        self.untagged_cni_eni()
        self.trunk_eni()
        self.branch_eni()
        self.cluster_group()
        self.volume()
        return self.doomed

    # Load balancers

    def ingress(self, stack="shop/web", **options) -> Stack:
        return self._controller_stack("ingress.k8s.aws", stack, "application", **options)

    def service(self, stack="shop/api", **options) -> Stack:
        return self._controller_stack("service.k8s.aws", stack, "network", **options)

    def gateway(self, stack="shop/edge", type="application", **options) -> Stack:
        prefix = "gateway.k8s.aws.alb" if type == "application" else "gateway.k8s.aws.nlb"
        return self._controller_stack(prefix, stack, type, **options)

    def legacy_ingress(self, stack="blog/web", **options) -> Stack:
        marks = {"ingress.k8s.aws/cluster": self.cluster} | self._owned
        return self._stack(marks, "ingress.k8s.aws", stack, "application", None, **options)

    def auto_mode_ingress(self, stack="auto/web", **options) -> Stack:
        marks = {EKS_TAG: self.cluster}
        return self._stack(
            marks, "ingress.eks.amazonaws.com", stack, "application", None, **options
        )

    def auto_mode_service(self, stack="auto/api", **options) -> Stack:
        marks = {EKS_TAG: self.cluster}
        return self._stack(marks, "service.eks.amazonaws.com", stack, "network", None, **options)

    def classic_service(self, service="blog/admin", targets=(), public=False, tags=None) -> Stack:
        name = f"a{_random(31)}"
        description = f"Security group for Kubernetes ELB {name} ({service})"
        group = self.aws.seed.security_group(self.vpc, f"k8s-elb-{name}", description, self._owned)
        self._let_into_nodes(group, None)
        tags = self._owned | {"kubernetes.io/service-name": service} | (tags or {})
        self.aws.seed.classic_load_balancer(
            name, self.subnets, groups=[group], tags=tags, instances=targets, public=public
        )
        return self._record(Stack(name, name, security_groups=(group,)))

    def cloud_provider_nlb(self, service="blog/feed", tags=None, **options) -> Stack:
        name = f"a{_random(31)}"
        tags = self._owned | {"kubernetes.io/service-name": service} | (tags or {})
        arn, target_group = self._balancer(name, service, "network", [], tags, tags, **options)
        return self._record(Stack(arn, name, (target_group,)))

    def backend_group(self) -> str:
        if not self._backend_group:
            self._backend_group = self.aws.seed.security_group(
                self.vpc,
                f"k8s-traffic-{self.cluster.replace('-', '')}-{_random(10)}",
                "[k8s] Shared Backend SecurityGroup for LoadBalancer",
                {CONTROLLER_TAG: self.cluster, "elbv2.k8s.aws/resource": "backend-sg"},
            )
            self._let_into_nodes(self._backend_group, BINDING_RULE)
            self.doomed.add(self._backend_group)
        return self._backend_group

    # Nodes, their interfaces and their volumes

    def karpenter_instance(self, pool="default", tags=None, **options) -> str:
        marks = {
            EKS_TAG: self.cluster,
            "karpenter.sh/nodepool": pool,
            "karpenter.k8s.aws/ec2nodeclass": "default",
        }
        tags = self._owned | marks | (tags or {})
        instance = self.aws.seed.instance(
            self.subnets[0], tags=tags, groups=self._node_groups, **options
        )
        self.doomed.add(instance)
        return instance

    def provider_id(self, instance: str) -> str:
        """How a Node or a NodeClaim names its instance."""
        (reservation,) = self.aws.ec2.describe_instances(InstanceIds=[instance])["Reservations"]
        zone = reservation["Instances"][0]["Placement"]["AvailabilityZone"]
        return f"aws:///{zone}/{instance}"

    def provisioner_instance(self) -> str:
        """A node of Karpenter from before NodePools."""
        tags = self._owned | {"karpenter.sh/provisioner-name": "default"}
        instance = self.aws.seed.instance(self.subnets[0], tags=tags, groups=self._node_groups)
        self.doomed.add(instance)
        return instance

    def auto_mode_instance(self) -> str:
        """EKS itself removes these, so they are not doomed."""
        tags = {
            EKS_TAG: self.cluster,
            "eks:kubernetes-node-pool-name": "general-purpose",
            "eks:kubernetes-node-class-name": "default",
        }
        return self.aws.seed.instance(self.subnets[0], tags=tags, managed=True)

    def cni_eni(self, instance=None, attached=False) -> str:
        return self._cni_eni(instance, attached, self.cluster)

    def untagged_cni_eni(self, instance=None, attached=False) -> str:
        """What the CNI makes when CLUSTER_NAME is not set: nothing on it names a cluster."""
        return self._cni_eni(instance, attached, None)

    def cilium_eni(self, instance=None, attached=False) -> str:
        """Nothing on it names a cluster."""
        instance = instance or gone_instance()
        eni = self.aws.seed.eni(
            self.subnets[0],
            f"Cilium-CNI ({instance})",
            instance=instance if attached else None,
            groups=self._node_groups,
            tags=CILIUM_TAG,
        )
        self.doomed.add(eni)
        return eni

    def trunk_eni(self) -> str:
        return self._resource_controller_eni("trunk", {})

    def branch_eni(self) -> str:
        tags = {
            "vpcresources.k8s.aws/trunk-eni-id": f"eni-{_random(17)}",
            "vpcresources.k8s.aws/vlan-id": "1",
        }
        return self._resource_controller_eni("branch", tags)

    def cluster_group(self) -> str:
        group = self.aws.seed.security_group(
            self.vpc,
            f"eks-cluster-sg-{self.cluster}-{uuid.uuid4().int % 10**10}",
            "EKS created security group applied to ENI that is attached to EKS Control Plane",
            self._owned | {"aws:eks:cluster-name": self.cluster},
        )
        self.aws.seed.allow(group, group)
        self.doomed.add(group)
        return group

    def volume(self) -> str:
        tags = self._owned | {
            "ebs.csi.aws.com/cluster": "true",
            "CSIVolumeName": f"pvc-{uuid.uuid4()}",
            "KubernetesCluster": self.cluster,
        }
        return self._volume(tags)

    def auto_mode_volume(self) -> str:
        tags = {EKS_TAG: self.cluster, "CSIVolumeName": f"pvc-{uuid.uuid4()}"}
        return self.aws.seed.hide_volume(self._volume(tags))

    def _volume(self, tags) -> str:
        tag_list = [{"Key": key, "Value": value} for key, value in tags.items()]
        volume = self.aws.ec2.create_volume(
            AvailabilityZone=f"{self.aws.region}a",
            Size=20,
            TagSpecifications=[{"ResourceType": "volume", "Tags": tag_list}],
        )["VolumeId"]
        self.volumes.add(volume)
        return volume

    # What a healthy controller does when its object is deleted

    def remove(self, stack: Stack) -> None:
        eventually(lambda: self.try_to_remove(stack), f"the removal of {stack}")

    def try_to_remove(self, stack: Stack) -> bool:
        """Takes the steps that AWS allows now, and tells whether all is gone."""
        aws = self.aws
        try:
            for target in filter(aws.exists, [stack.load_balancer] if stack.name else []):
                if target == stack.name:
                    aws.elb.delete_load_balancer(LoadBalancerName=target)
                else:
                    aws.elbv2.delete_load_balancer(LoadBalancerArn=target)
            for target in filter(aws.exists, stack.target_groups):
                aws.elbv2.delete_target_group(TargetGroupArn=target)
            for target in filter(aws.exists, stack.security_groups):
                self._remove_group(target)
            for target in filter(aws.exists, stack.instances):
                aws.ec2.terminate_instances(InstanceIds=[target])
        except ClientError:
            return False
        return not any(map(aws.exists, stack.ids))

    def try_to_remove_backend_group(self) -> bool:
        if self._backend_group and self.try_to_remove(
            Stack(security_groups=(self._backend_group,))
        ):
            self._backend_group = None
        return not self._backend_group

    def _remove_group(self, group: str) -> None:
        referring = [{"Name": "ip-permission.group-id", "Values": [group]}]
        for node in self.aws.ec2.describe_security_groups(Filters=referring)["SecurityGroups"]:
            rule = {"IpProtocol": "tcp", "FromPort": 443, "ToPort": 443}
            self.aws.ec2.revoke_security_group_ingress(
                GroupId=node["GroupId"],
                IpPermissions=[rule | {"UserIdGroupPairs": [{"GroupId": group}]}],
            )
        self.aws.ec2.delete_security_group(GroupId=group)

    def _controller_stack(self, prefix, stack, type, **options) -> Stack:
        marks = {CONTROLLER_TAG: self.cluster}
        return self._stack(marks, prefix, stack, type, self.backend_group(), **options)

    def _stack(
        self, marks, prefix, stack, type, backend_group, tags=None, name=None, **options
    ) -> Stack:
        def tagged(resource):
            own = {f"{prefix}/stack": stack, f"{prefix}/resource": resource}
            return marks | own | (tags or {})

        name = name or _generated_name(stack)
        group = self.aws.seed.security_group(
            self.vpc, _generated_name(stack), FRONTEND_GROUP, tagged("ManagedLBSecurityGroup")
        )
        if not backend_group:
            self._let_into_nodes(group, BINDING_RULE)
        groups = [group, backend_group] if backend_group else [group]
        arn, target_group = self._balancer(
            name, stack, type, groups, tagged("LoadBalancer"), tagged(f"{stack}:80"), **options
        )
        return self._record(Stack(arn, name, (target_group,), (group,)))

    def _balancer(
        self, name, stack, type, groups, tags, target_tags, targets=(), target_type="instance", **kw
    ) -> tuple[str, str]:
        seed = self.aws.seed
        arn = seed.load_balancer(name, self.subnets, type=type, groups=groups, tags=tags, **kw)
        target_group = seed.target_group(
            _generated_name(stack),
            self.vpc,
            targets=targets,
            type=target_type,
            tags=target_tags,
            load_balancer=arn,
        )
        return arn, target_group

    def _cni_eni(self, instance, attached, cluster) -> str:
        eni = self.aws.seed.cni_eni(
            self.subnets[0],
            instance or gone_instance(),
            cluster=cluster,
            attached=attached,
            groups=self._node_groups,
        )
        self.doomed.add(eni)
        return eni

    def _resource_controller_eni(self, type, tags) -> str:
        tags = self._owned | {"eks:eni:owner": "eks-vpc-resource-controller"} | tags
        eni = self.aws.seed.eni(
            self.subnets[-1], f"aws-k8s-{type}-eni", type=type, groups=self._node_groups, tags=tags
        )
        self.doomed.add(eni)
        return eni

    def _let_into_nodes(self, group: str, description: str | None) -> None:
        for node_group in self._node_groups:
            self.aws.seed.allow(node_group, group, description=description)

    def _record(self, stack: Stack) -> Stack:
        self.doomed |= stack.ids
        return stack


def _generated_name(stack: str) -> str:
    parts = [part.replace("-", "")[:8] for part in stack.split("/")]
    return "-".join(["k8s", *parts, _random(10)])


def _random(length: int) -> str:
    return uuid.uuid4().hex[-length:]
