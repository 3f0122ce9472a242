"""The assumptions about Fargate and Auto Mode, which make nothing until a pod or object asks."""

from ipaddress import ip_address, ip_network

from live_check.account import Account, Fields, listed, tags_of, wait_for
from live_check.kubernetes import Kubernetes
from live_check.leftovers import Network
from live_check.probes import owners_of_enis, traits, trying
from live_check.report import Assumption, Report
from live_check.run import Run

_CORE = "/api/v1/namespaces/default"
_NETWORKING = "/apis/networking.k8s.io/v1"
_IMAGE = "registry.k8s.io/pause:3.10"
_CLUSTER_TAG = "eks:eks-cluster-name"
_NODE_TAGS = {"eks:kubernetes-cni-node-name", "eks:kubernetes-node-pool-name"}
_STACK_TAGS = {"ingress.eks.amazonaws.com/stack", "service.eks.amazonaws.com/stack"}
# As in `is_balancer_finalizer` of unmoor-core.
_FINALIZERS = (
    "service.eks.amazonaws.com/",
    "ingress.eks.amazonaws.com/",
    "group.ingress.eks.amazonaws.com/",
    "service.kubernetes.io/load-balancer-cleanup",
)


class Workloads:
    def __init__(self, account: Account, run: Run, network: Network, report: Report) -> None:
        self._account, self._run, self._network, self._report = account, run, network, report

    def all(self) -> None:
        if self._run.fargate:
            with trying(self._report, Assumption.FARGATE_OWNER, Assumption.FARGATE_GROUP):
                self._fargate_pod()
        if self._run.auto_mode:
            with trying(self._report, Assumption.AUTO_MODE_ENI):
                self._auto_mode_pod()
            with trying(self._report, Assumption.AUTO_MODE_FINALIZERS, Assumption.AUTO_MODE_TAGS):
                self._auto_mode_objects()
                self._auto_mode_balancers()

    def _fargate_pod(self) -> None:
        # The stack's profile selects this name.
        eni = self._eni_of_new_pod("fargate")
        owner = owners_of_enis(self._run).get(eni["NetworkInterfaceId"])
        detail = f"read as `{owner}`: {traits(eni)}, `{eni['Description']}`"
        self._report.record(Assumption.FARGATE_OWNER, owner == "fargate", detail)
        groups = [group["GroupId"] for group in eni["Groups"]]
        self._report.record(
            Assumption.FARGATE_GROUP, self._network.cluster_security_group in groups
        )

    def _auto_mode_pod(self) -> None:
        tags = tags_of(self._eni_of_new_pod("auto"))
        held = tags.get(_CLUSTER_TAG) == self._run.name and not _NODE_TAGS.isdisjoint(tags)
        self._report.record(Assumption.AUTO_MODE_ENI, held, _keys_of_eks(tags))

    def _eni_of_new_pod(self, name: str) -> Fields:
        kubernetes = Kubernetes(self._account, self._run)
        spec = {"containers": [{"name": "pause", "image": _IMAGE}]}
        pod = kubernetes.create(f"{_CORE}/pods", name, spec)
        address = wait_for("the pod's address", lambda: kubernetes.get(pod)["status"].get("podIP"))

        def find() -> Fields | None:
            enis = self._account.enis({"vpc-id": self._network.vpc_id})
            return next((eni for eni in enis if _has_address(eni, address)), None)

        return wait_for("the pod's ENI", find)

    def _auto_mode_objects(self) -> None:
        """Auto Mode makes both load balancers internal, unless told otherwise."""
        kubernetes = Kubernetes(self._account, self._run)
        service = {
            "type": "LoadBalancer",
            "loadBalancerClass": "eks.amazonaws.com/nlb",
            "selector": {"app": "auto"},
            "ports": [{"port": 80}],
        }
        backend = {"service": {"name": "auto", "port": {"number": 80}}}
        ingress = {"ingressClassName": "auto", "defaultBackend": backend}
        controller = {"controller": "eks.amazonaws.com/alb"}
        kubernetes.create(f"{_NETWORKING}/ingressclasses", "auto", controller)
        objects = [
            kubernetes.create(f"{_CORE}/services", "auto", service),
            kubernetes.create(f"{_NETWORKING}/namespaces/default/ingresses", "auto", ingress),
        ]

        def finalizers() -> list[str] | None:
            lists = [kubernetes.get(path)["metadata"].get("finalizers") for path in objects]
            return sorted(name for names in lists for name in names) if all(lists) else None

        found = wait_for("Auto Mode's finalizers", finalizers)
        known = all(name.startswith(_FINALIZERS) for name in found)
        self._report.record(Assumption.AUTO_MODE_FINALIZERS, known, ", ".join(found))

    def _auto_mode_balancers(self) -> None:
        elbv2 = self._account.elbv2

        def both() -> list[str] | None:
            arns = [
                each["LoadBalancerArn"]
                for each in listed(elbv2, "describe_load_balancers", "LoadBalancers")
                if each["VpcId"] == self._network.vpc_id
                and self._run.id not in each["LoadBalancerName"]
            ]
            return arns if len(arns) >= 2 else None

        arns = wait_for("Auto Mode's load balancers", both)
        tagged = list(map(tags_of, elbv2.describe_tags(ResourceArns=arns)["TagDescriptions"]))
        held = all(
            tags.get(_CLUSTER_TAG) == self._run.name and not _STACK_TAGS.isdisjoint(tags)
            for tags in tagged
        )
        self._report.record(Assumption.AUTO_MODE_TAGS, held, "; ".join(map(_keys_of_eks, tagged)))


def _has_address(eni: Fields, address: str) -> bool:
    """Auto Mode gives its pods addresses from prefixes."""
    ranges = [each["PrivateIpAddress"] for each in eni["PrivateIpAddresses"]]
    ranges += [each["Ipv4Prefix"] for each in eni.get("Ipv4Prefixes", [])]
    return any(ip_address(address) in ip_network(each) for each in ranges)


def _keys_of_eks(tags: dict[str, str]) -> str:
    """Other keys can be the account's own, put there by its automation."""
    keys = [key for key in tags if key.startswith("eks:") or "eks.amazonaws.com" in key]
    return ", ".join(sorted(keys))
