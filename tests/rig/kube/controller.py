"""One stand-in for the Load Balancer Controller, the cloud provider and Karpenter.

Like them, it keeps a finalizer on each object until it has removed the object's AWS side.
Like the Load Balancer Controller, it takes off the tags that it does not know when an object
changes, and when it restarts. It knows those that it made a resource with, and the annotation's.
"""

import contextlib
import enum
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from botocore.exceptions import ClientError

from rig.kube import objects
from rig.kube.api import Api
from rig.leftovers import Leftovers, Stack
from rig.tags import replace_tags, tags_of

CONTROLLER_DEPLOYMENT = "kube-system/aws-load-balancer-controller"
KARPENTER_DEPLOYMENT = "kube-system/karpenter"
IRSA_ERROR = (
    "WebIdentityErr: failed to retrieve credentials: InvalidIdentityToken: "
    "No OpenIDConnect provider found in your account"
)
INGRESS_TAGS = "alb.ingress.kubernetes.io/tags"
SERVICE_TAGS = "service.beta.kubernetes.io/aws-load-balancer-additional-resource-tags"
# By the Load Balancer Controller's finalizers. A Gateway has no such annotation.
_TAGS_ANNOTATIONS = {
    "ingress.k8s.aws/resources": INGRESS_TAGS,
    "service.k8s.aws/resources": SERVICE_TAGS,
    "gateway.k8s.aws/alb": None,
}


class Mode(enum.Enum):
    HEALTHY = enum.auto()
    SLOW = enum.auto()
    DEAD = enum.auto()
    DENIED = enum.auto()


@dataclass
class Managed:
    kind: str
    id: str
    finalizer: str
    provision: Callable[[], Stack] | None
    stack: Stack | None
    deleting_since: float | None = None
    reconciled_version: str | None = None
    own_tags: dict[str, dict[str, str]] = field(default_factory=dict)


class Controller:
    def __init__(self, api: Api, leftovers: Leftovers, mode: Mode, lag: float, put_back: bool):
        self.mode = mode
        self.stacks_put_back: list[Stack] = []
        self._api, self._leftovers = api, leftovers
        self._lag = lag if mode is Mode.SLOW else 0
        self._put_back = put_back
        self._managed: list[Managed] = []
        self._warned: set[str] = set()

    def ingress(self, object_id: str, ingress_class="alb", annotations=None, **options) -> Stack:
        manifest = objects.ingress(
            object_id,
            ingress_class,
            finalizers=["ingress.k8s.aws/resources"],
            annotations=annotations,
        )
        return self._manage(manifest, lambda: self._leftovers.ingress(object_id, **options))

    def service(self, object_id: str, annotations=None, **options) -> Stack:
        manifest = objects.service(
            object_id, finalizers=["service.k8s.aws/resources"], annotations=annotations
        )
        return self._manage(manifest, lambda: self._leftovers.service(object_id, **options))

    def classic_service(self, object_id: str, **options) -> Stack:
        finalizer = "service.kubernetes.io/load-balancer-cleanup"
        manifest = objects.service(object_id, finalizers=[finalizer])
        return self._manage(manifest, lambda: self._leftovers.classic_service(object_id, **options))

    def auto_mode_service(self, object_id: str, **options) -> Stack:
        manifest = objects.service(object_id, finalizers=["service.eks.amazonaws.com/resources"])
        return self._manage(
            manifest, lambda: self._leftovers.auto_mode_service(object_id, **options)
        )

    def gateway(self, object_id: str, **options) -> Stack:
        manifest = objects.gateway(object_id, finalizers=["gateway.k8s.aws/alb"])
        return self._manage(manifest, lambda: self._leftovers.gateway(object_id, **options))

    def node_pool(self, name: str, nodes: int = 2) -> list[str]:
        pool = self._api.create(objects.node_pool(name))
        instances = [self._leftovers.karpenter_instance(name) for _ in range(nodes)]
        finalizer = objects.NODE_FINALIZER
        for instance in instances:
            claim = f"{name}-{instance}"
            provider_id = self._leftovers.provider_id(instance)
            self._api.create(
                objects.node_claim(claim, name, provider_id, finalizers=[finalizer], owner=pool)
            )
            self._managed.append(
                Managed("NodeClaim", claim, finalizer, None, Stack(instances=(instance,)))
            )
        return instances

    def restart(self) -> None:
        for managed in self._managed:
            managed.reconciled_version = None

    def _manage(self, manifest: dict, provision: Callable[[], Stack]) -> Stack:
        created = self._api.create(manifest)
        stack = provision()
        metadata = manifest["metadata"]
        object_id = f"{metadata['namespace']}/{metadata['name']}"
        (finalizer,) = metadata["finalizers"]
        managed = Managed(manifest["kind"], object_id, finalizer, provision, stack)
        self._reconcile_tags(managed, created)
        self._managed.append(managed)
        return stack

    def reconcile(self) -> None:
        if self.mode is Mode.DEAD:
            return
        for managed in list(self._managed):
            found = self._api.get(managed.kind, managed.id)
            if found is None:
                continue
            if "deletionTimestamp" in found["metadata"]:
                self._finalize(managed, found)
            elif managed.kind == "NodeClaim":
                self._follow_pool(managed, found)
            elif self.mode is not Mode.DENIED:
                self._provide(managed)
                self._reconcile_tags(managed, found)

    def _reconcile_tags(self, managed: Managed, found: dict) -> None:
        metadata, aws = found["metadata"], self._leftovers.aws
        if managed.stack is None or managed.finalizer not in _TAGS_ANNOTATIONS:
            return
        if managed.reconciled_version == metadata["resourceVersion"]:
            return
        managed.reconciled_version = metadata["resourceVersion"]
        listed = metadata.get("annotations", {}).get(_TAGS_ANNOTATIONS[managed.finalizer], "")
        annotated = dict(pair.strip().split("=", 1) for pair in listed.split(",") if pair)
        for resource in filter(aws.exists, managed.stack.ids):
            # A helper may delete it meanwhile.
            with contextlib.suppress(ClientError):
                own = managed.own_tags.setdefault(resource, tags_of(aws, resource))
                replace_tags(aws, resource, annotated | own)

    def _follow_pool(self, managed: Managed, claim: dict) -> None:
        """Plays the garbage collector, which deletes the claims of a deleted pool."""
        for owner in claim["metadata"].get("ownerReferences", []):
            pool = self._api.get("NodePool", owner["name"])
            if pool is None or "foregroundDeletion" in pool["metadata"].get("finalizers", []):
                self._api.delete("NodeClaim", managed.id)

    def _provide(self, managed: Managed) -> None:
        if managed.stack is None:
            finalizers = {"finalizers": [managed.finalizer]}
            if self._api.patch(managed.kind, managed.id, {"metadata": finalizers}):
                managed.stack = managed.provision()
        elif self._put_back and not self._leftovers.aws.exists(managed.stack.load_balancer):
            managed.stack = managed.provision()
            self.stacks_put_back.append(managed.stack)

    def _finalize(self, managed: Managed, found: dict) -> None:
        if self.mode is Mode.DENIED:
            if managed.id not in self._warned:
                self._api.create(objects.event(found, "FailedDeployModel", IRSA_ERROR))
                self._warned.add(managed.id)
            return
        managed.deleting_since = managed.deleting_since or time.monotonic()
        if time.monotonic() - managed.deleting_since < self._lag:
            return
        if managed.stack and not self._leftovers.try_to_remove(managed.stack):
            return
        managed.stack = managed.deleting_since = None
        if not any(other.stack for other in self._managed if other.provision):
            self._leftovers.try_to_remove_backend_group()
        others = [name for name in found["metadata"]["finalizers"] if name != managed.finalizer]
        self._api.patch(managed.kind, managed.id, {"metadata": {"finalizers": others}})
