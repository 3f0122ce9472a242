"""A simulated AWS Load Balancer Controller, for Ingresses and LoadBalancer Services."""

from rig.aws import LocalAws
from rig.beyond import dns_name
from rig.kube import objects
from rig.kube.api import Api
from rig.kube.kinds import id_of
from rig.leftovers import Leftovers, Stack
from stacks.controller import Controller, Network, finalizers, is_terminating, title

SECURITY_GROUPS = "alb.ingress.kubernetes.io/security-groups"
CERTIFICATE = "alb.ingress.kubernetes.io/certificate-arn"
_PREFIXES = {"Ingress": "ingress.k8s.aws", "Service": "service.k8s.aws"}


class LoadBalancerController(Controller):
    name = "aws-load-balancer-controller"

    def __init__(self, api: Api, aws: LocalAws, cluster: str, network: Network) -> None:
        super().__init__(api, aws, cluster, network)
        self.made = Leftovers(
            aws, cluster, network.vpc_id, network.public_subnets, network.node_security_group_id
        )
        # By `Kind namespace/name`.
        self.balancers: dict[str, Stack] = {}

    def reconcile(self) -> None:
        for kind, prefix in _PREFIXES.items():
            finalizer = f"{prefix}/resources"
            for item in filter(_wants_a_balancer, self.api.list(kind)):
                if is_terminating(item):
                    if finalizer in finalizers(item) and self._try_to_remove(kind, item):
                        self.release(kind, item, finalizer)
                elif title(kind, item) not in self.balancers and self.reaches_aws():
                    self.hold(kind, item, finalizer)
                    self._provide(kind, item)
        for binding in filter(is_terminating, self.api.list("TargetGroupBinding")):
            if self.may_finish(binding):
                self.release("TargetGroupBinding", binding, objects.BINDING_FINALIZER)

    def _provide(self, kind: str, item: dict) -> None:
        make = self.made.ingress if kind == "Ingress" else self.made.service
        balancer = self.balancers[title(kind, item)] = make(id_of(item), public=True)
        self._follow_annotations(balancer, item["metadata"].get("annotations", {}))

        namespace, name = id_of(item).split("/")
        prefix = _PREFIXES[kind]
        self.api.create(
            objects.target_group_binding(
                _binding_of(item),
                balancer.target_groups[0],
                labels={f"{prefix}/stack-namespace": namespace, f"{prefix}/stack-name": name},
                finalizers=[objects.BINDING_FINALIZER],
            )
        )
        address = {"ingress": [{"hostname": dns_name(self.aws, balancer)}]}
        self.api.patch(kind, id_of(item), {"status": {"loadBalancer": address}}, "status")

    def _follow_annotations(self, balancer: Stack, annotations: dict[str, str]) -> None:
        if group := annotations.get(SECURITY_GROUPS):
            self.aws.elbv2.set_security_groups(
                LoadBalancerArn=balancer.load_balancer,
                SecurityGroups=[group, self.made.backend_group()],
            )
        if certificate := annotations.get(CERTIFICATE):
            self.aws.elbv2.create_listener(
                LoadBalancerArn=balancer.load_balancer,
                Protocol="HTTPS",
                Port=443,
                Certificates=[{"CertificateArn": certificate}],
                DefaultActions=[{"Type": "forward", "TargetGroupArn": balancer.target_groups[0]}],
            )

    def _try_to_remove(self, kind: str, item: dict) -> bool:
        self.api.delete("TargetGroupBinding", _binding_of(item))
        return self.may_finish(item) and self.made.try_to_remove(self.balancers[title(kind, item)])


def _wants_a_balancer(item: dict) -> bool:
    spec = item["spec"]
    return spec.get("ingressClassName") == "alb" or spec.get("type") == "LoadBalancer"


def _binding_of(item: dict) -> str:
    return id_of(item).replace("/", "/k8s-")
