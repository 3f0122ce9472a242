"""EKS clusters and their compute."""

from collections.abc import Iterable
from typing import Any

from rig.aws.behaviour import interfaces
from rig.aws.calls import ACCOUNT_ID
from rig.aws.seed.base import SeedBase, Tags

_ROLE = f"arn:aws:iam::{ACCOUNT_ID}:role/eks"
_PARTICIPANT = "999999999999"


class ClusterSeed(SeedBase):
    def cluster(self, name: str, subnets: Iterable[str], tags: Tags = None, **shown: Any) -> str:
        config = {"subnetIds": list(subnets)}
        tagged = {"tags": dict(tags)} if tags else {}
        eks = self._client("eks")
        eks.create_cluster(name=name, roleArn=_ROLE, resourcesVpcConfig=config, **tagged)
        with self._lock:
            self._region().shown["cluster", name].update(shown)
        return name

    def node_group(
        self,
        cluster: str,
        name: str,
        subnets: Iterable[str],
        size: int = 1,
        tags: Tags = None,
        **shown: Any,
    ) -> str:
        self._client("eks").create_nodegroup(
            clusterName=cluster,
            nodegroupName=name,
            nodeRole=_ROLE,
            subnets=list(subnets),
            scalingConfig={"minSize": 0, "maxSize": max(size, 1), "desiredSize": size},
            **({"tags": dict(tags)} if tags else {}),
        )
        with self._lock:
            self._region().shown["nodegroup", cluster, name].update(shown)
        return name

    def fargate_profile(self, cluster: str, name: str, subnets: Iterable[str]) -> str:
        self._client("eks").create_fargate_profile(
            clusterName=cluster,
            fargateProfileName=name,
            podExecutionRoleArn=_ROLE,
            subnets=list(subnets),
            selectors=[{"namespace": name}],
        )
        return name

    def another_accounts_control_plane(self, cluster: str, subnets: Iterable[str]) -> list[str]:
        """All that a shared VPC's owner sees of a participant's cluster: its attached ENIs."""
        kind = interfaces.Traits(
            requester="602401143452", requester_managed=True, attached=True, owner=_PARTICIPANT
        )
        with self._lock:
            return [
                interfaces.create(self._region(), subnet, f"Amazon EKS {cluster}", kind).id
                for subnet in subnets
            ]
