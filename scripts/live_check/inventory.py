"""Finds what a run has made and is still there. Only a tag with the run's name counts."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from live_check.account import Account, Fields, as_filters, listed, tags_of
from live_check.probes import set_protection
from live_check.run import RUN_TAG, Run

# EKS puts the cluster's name in these, on what it makes for the cluster.
_TAGS_OF_EKS = ("aws:eks:cluster-name", "eks:eks-cluster-name")


@dataclass(frozen=True)
class Resource:
    kind: str
    id: str
    # None for what Terraform or EKS deletes.
    delete: Callable[[], object] | None = None

    def __str__(self) -> str:
        return f"{self.kind} {self.id}"


class Inventory:
    """One reading of the account."""

    def __init__(self, account: Account, run: Run) -> None:
        self._account, self._run = account, run
        self._has_cluster = False
        with suppress(account.eks.exceptions.ResourceNotFoundException):
            self._has_cluster = bool(account.eks.describe_cluster(name=run.name))
        # While the cluster lives, what EKS made is in use, and Auto Mode would make it again.
        self._keys = [RUN_TAG] if self._has_cluster else [RUN_TAG, *_TAGS_OF_EKS]
        self._vpc_id = run.vpc_id
        # An apply that did not finish gave no ID, and EKS may have left things in its VPC.
        if not self._vpc_id and (vpcs := self._tagged("describe_vpcs", "Vpcs")):
            self._vpc_id = vpcs[0]["VpcId"]

    def resources(self) -> list[Resource]:
        return [resource for listing in self.listings() for resource in listing()]

    def listings(self) -> list[Callable[[], Iterator[Resource]]]:
        """In an order in which their resources can be deleted."""
        return [
            self._balancers,
            self._classic_balancers,
            self._target_groups,
            self._instances,
            self._enis,
            self._security_groups,
            self._stack,
        ]

    def _is_ours(self, resource: Fields) -> bool:
        return any(tags_of(resource).get(key) == self._run.name for key in self._keys)

    def _in_vpc(self, client: object, operation: str, items: str, key: str) -> list[Fields]:
        everything = listed(client, operation, items) if self._vpc_id else []
        return [each for each in everything if each.get(key) == self._vpc_id]

    def _elbv2_arns(self, operation: str, kind: str) -> Iterator[str]:
        elbv2 = self._account.elbv2
        errors = elbv2.exceptions
        for each in self._in_vpc(elbv2, operation, f"{kind}s", "VpcId"):
            arn = each[f"{kind}Arn"]
            with suppress(
                errors.LoadBalancerNotFoundException, errors.TargetGroupNotFoundException
            ):
                if self._is_ours(elbv2.describe_tags(ResourceArns=[arn])["TagDescriptions"][0]):
                    yield arn

    def _balancers(self) -> Iterator[Resource]:
        def delete(arn: str) -> None:
            # A run that was killed in the middle of a probe leaves it on.
            set_protection(self._account, arn, False)
            self._account.elbv2.delete_load_balancer(LoadBalancerArn=arn)

        for arn in self._elbv2_arns("describe_load_balancers", "LoadBalancer"):
            yield Resource("load balancer", arn, partial(delete, arn))

    def _classic_balancers(self) -> Iterator[Resource]:
        elb = self._account.elb
        for each in self._in_vpc(
            elb, "describe_load_balancers", "LoadBalancerDescriptions", "VPCId"
        ):
            name = each["LoadBalancerName"]
            with suppress(elb.exceptions.AccessPointNotFoundException):
                if self._is_ours(elb.describe_tags(LoadBalancerNames=[name])["TagDescriptions"][0]):
                    delete = partial(elb.delete_load_balancer, LoadBalancerName=name)
                    yield Resource("Classic load balancer", name, delete)

    def _target_groups(self) -> Iterator[Resource]:
        for arn in self._elbv2_arns("describe_target_groups", "TargetGroup"):
            delete = partial(self._account.elbv2.delete_target_group, TargetGroupArn=arn)
            yield Resource("target group", arn, delete)

    def _tagged(self, operation: str, items: str) -> list[Fields]:
        filters = as_filters({f"tag:{RUN_TAG}": self._run.name})
        # The one operation that spells the parameter in the singular.
        parameter = "Filter" if operation == "describe_nat_gateways" else "Filters"
        found = listed(self._account.ec2, operation, items, **{parameter: filters})
        return list(filter(self._is_ours, found))

    def _instances(self) -> Iterator[Resource]:
        for each in self._tagged("describe_instances", "Reservations[].Instances[]"):
            if each["State"]["Name"] != "terminated":
                ids = [each["InstanceId"]]
                delete = partial(self._account.ec2.terminate_instances, InstanceIds=ids)
                yield Resource("instance", each["InstanceId"], delete)

    def _enis(self) -> Iterator[Resource]:
        for each in self._account.enis({"vpc-id": self._vpc_id}) if self._vpc_id else []:
            # The control plane's have no tags.
            of_gone_cluster = not self._has_cluster and is_control_plane(each, self._run)
            if self._is_ours(each) or of_gone_cluster:
                eni = each["NetworkInterfaceId"]
                delete = partial(self._account.ec2.delete_network_interface, NetworkInterfaceId=eni)
                yield Resource("ENI", eni, delete)

    def _security_groups(self) -> Iterator[Resource]:
        ec2 = self._account.ec2

        def delete(group: Fields) -> None:
            # Its rules hold the groups that they refer to.
            if rules := group["IpPermissions"]:
                ec2.revoke_security_group_ingress(GroupId=group["GroupId"], IpPermissions=rules)
            ec2.delete_security_group(GroupId=group["GroupId"])

        if not self._vpc_id:
            return
        in_vpc = as_filters({"vpc-id": self._vpc_id})
        for each in listed(ec2, "describe_security_groups", "SecurityGroups", Filters=in_vpc):
            if self._is_ours(each):
                yield Resource("security group", each["GroupId"], partial(delete, each))

    def _stack(self) -> Iterator[Resource]:
        """Read from AWS, since a Terraform that was killed may not have recorded all it made."""
        if self._has_cluster:
            yield Resource("EKS cluster", self._run.name)
        for each in self._tagged("describe_nat_gateways", "NatGateways"):
            if each["State"] not in ("deleted", "failed"):
                yield Resource("NAT gateway", each["NatGatewayId"])
        tagged = as_filters({f"tag:{RUN_TAG}": self._run.name})
        for each in self._account.ec2.describe_addresses(Filters=tagged)["Addresses"]:
            yield Resource("Elastic IP", each["AllocationId"])
        for each in self._tagged("describe_internet_gateways", "InternetGateways"):
            yield Resource("internet gateway", each["InternetGatewayId"])
        for each in self._tagged("describe_vpcs", "Vpcs"):
            yield Resource("VPC", each["VpcId"])
        iam = self._account.iam
        for role in ("cluster", "pod", "node"):
            with suppress(iam.exceptions.NoSuchEntityException):
                name = iam.get_role(RoleName=f"{self._run.name}-{role}")["Role"]["RoleName"]
                yield Resource("IAM role", name)


def is_control_plane(eni: Fields, run: Run) -> bool:
    return bool(eni.get("Description") == f"Amazon EKS {run.name}")
