"""What the two simulated controllers share: when they can work, and their finalizers."""

import time
from dataclasses import dataclass

from rig.aws import LocalAws
from rig.kube.api import Api
from rig.kube.kinds import id_of

REPLICAS = 2
# The real ones take longer. A destroy has pulled something from under them well before this.
SECONDS_TO_DELETE = 10


@dataclass(frozen=True)
class Network:
    """The output of that name."""

    vpc_id: str
    public_subnets: list[str]
    private_subnets: list[str]
    private_route_table_id: str
    node_security_group_id: str


class Controller:
    """It has pods while it has a Deployment and a node. It reaches AWS by a policy and a route."""

    name: str

    def __init__(self, api: Api, aws: LocalAws, cluster: str, network: Network) -> None:
        self.api, self.aws, self.cluster, self.network = api, aws, cluster, network
        self.seconds_to_delete = SECONDS_TO_DELETE
        self.has_pods = True
        self._terminating_since: dict[str, float] = {}

    def run_once(self, has_nodes: bool) -> None:
        deployment = self.api.get("Deployment", f"kube-system/{self.name}")
        self.has_pods = has_nodes and deployment is not None
        if deployment:
            self._report_replicas(deployment)
        if self.has_pods:
            self.reconcile()

    def reconcile(self) -> None:
        raise NotImplementedError

    def reaches_aws(self) -> bool:
        return self._has_policy() and self._has_route()

    def may_finish(self, item: dict) -> bool:
        """Whether it has got round to the AWS side of a terminating object, and can delete that."""
        since = self._terminating_since.setdefault(uid(item), time.monotonic())
        return time.monotonic() - since >= self.seconds_to_delete and self.reaches_aws()

    def hold(self, kind: str, item: dict, finalizer: str) -> None:
        self._set_finalizers(kind, item, [*finalizers(item), finalizer])

    def release(self, kind: str, item: dict, finalizer: str) -> None:
        self._set_finalizers(kind, item, [name for name in finalizers(item) if name != finalizer])

    def _set_finalizers(self, kind: str, item: dict, names: list[str]) -> None:
        self.api.patch(kind, id_of(item), {"metadata": {"finalizers": names}})

    def _report_replicas(self, deployment: dict) -> None:
        ready = REPLICAS if self.has_pods else 0
        if deployment["status"].get("readyReplicas", 0) != ready:
            status = {"replicas": REPLICAS, "readyReplicas": ready, "availableReplicas": ready}
            self.api.patch("Deployment", id_of(deployment), {"status": status}, "status")

    def _has_policy(self) -> bool:
        iam = self.aws.client("iam")
        try:
            policies = iam.list_role_policies(RoleName=f"{self.cluster}-{self.name}")
        except iam.exceptions.NoSuchEntityException:
            return False
        return bool(policies["PolicyNames"])

    def _has_route(self) -> bool:
        private = {"Name": "route-table-id", "Values": [self.network.private_route_table_id]}
        tables = self.aws.ec2.describe_route_tables(Filters=[private])["RouteTables"]
        return any("NatGatewayId" in route for table in tables for route in table["Routes"])


def title(kind: str, item: dict) -> str:
    return f"{kind} {id_of(item)}"


def uid(item: dict) -> str:
    return item["metadata"]["uid"]


def finalizers(item: dict) -> list[str]:
    return item["metadata"].get("finalizers", [])


def is_terminating(item: dict) -> bool:
    return "deletionTimestamp" in item["metadata"]
