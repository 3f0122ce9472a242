"""The kinds that tests use, and where the API server keeps them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Kind:
    api_version: str
    kind: str
    plural: str
    namespaced: bool = True

    def path(self, object_id: str = "") -> str:
        """The URL path of `namespace/name`, of `name`, of `namespace/` or of all objects."""
        namespace, _, name = object_id.rpartition("/")
        root = "apis" if "/" in self.api_version else "api"
        scope = f"namespaces/{namespace}" if namespace else ""
        return "/" + "/".join(filter(None, [root, self.api_version, scope, self.plural, name]))


_ADMISSION = "admissionregistration.k8s.io/v1"
_GATEWAY = "gateway.networking.k8s.io/v1"
_RBAC = "rbac.authorization.k8s.io/v1"


def _named(*kinds: Kind) -> dict[str, Kind]:
    return {kind.kind: kind for kind in kinds}


ADMISSION = _named(
    Kind(_ADMISSION, "MutatingWebhookConfiguration", "mutatingwebhookconfigurations", False),
    Kind(_ADMISSION, "ValidatingWebhookConfiguration", "validatingwebhookconfigurations", False),
    Kind(
        _ADMISSION, "ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings", False
    ),
    Kind(_ADMISSION, "ValidatingAdmissionPolicy", "validatingadmissionpolicies", False),
)
WORKLOAD = _named(
    Kind("v1", "Service", "services"),
    Kind("v1", "Event", "events"),
    Kind("v1", "ConfigMap", "configmaps"),
    Kind("v1", "Secret", "secrets"),
    Kind("v1", "Node", "nodes", False),
    Kind("v1", "ServiceAccount", "serviceaccounts"),
    Kind("v1", "PersistentVolumeClaim", "persistentvolumeclaims"),
    Kind("v1", "PersistentVolume", "persistentvolumes", False),
    Kind("apps/v1", "Deployment", "deployments"),
    Kind("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets"),
    Kind("networking.k8s.io/v1", "Ingress", "ingresses"),
    Kind("networking.k8s.io/v1", "IngressClass", "ingressclasses", False),
    Kind("apiregistration.k8s.io/v1", "APIService", "apiservices", False),
)
CUSTOM = _named(
    Kind(_GATEWAY, "Gateway", "gateways"),
    Kind(_GATEWAY, "GatewayClass", "gatewayclasses", False),
    Kind("karpenter.sh/v1", "NodePool", "nodepools", False),
    Kind("karpenter.sh/v1", "NodeClaim", "nodeclaims", False),
    Kind("karpenter.k8s.aws/v1", "EC2NodeClass", "ec2nodeclasses", False),
    Kind("elbv2.k8s.aws/v1beta1", "TargetGroupBinding", "targetgroupbindings"),
    Kind("aga.k8s.aws/v1beta1", "GlobalAccelerator", "globalaccelerators"),
) | {
    "AutoModeTargetGroupBinding": Kind(
        "eks.amazonaws.com/v1", "TargetGroupBinding", "targetgroupbindings"
    )
}
_FOUNDATION = _named(
    Kind("v1", "Namespace", "namespaces", False),
    Kind(_RBAC, "ClusterRole", "clusterroles", False),
    Kind(_RBAC, "ClusterRoleBinding", "clusterrolebindings", False),
    Kind("authorization.k8s.io/v1", "SubjectAccessReview", "subjectaccessreviews", False),
    Kind("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions", False),
)
KINDS = ADMISSION | WORKLOAD | CUSTOM | _FOUNDATION


def id_of(manifest: dict) -> str:
    metadata = manifest["metadata"]
    return "/".join(filter(None, [metadata.get("namespace"), metadata["name"]]))
