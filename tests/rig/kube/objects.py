"""Manifests. Each builder also takes `finalizers`, `labels`, `annotations` and `owner`."""

import datetime
import uuid

from rig.kube.kinds import KINDS

LOAD_BALANCER_CONTROLLER = "ingress.k8s.aws/alb"
BINDING_FINALIZER = "elbv2.k8s.aws/resources"
LATTICE_FINALIZER = "gateway.k8s.aws/resources"
NODE_FINALIZER = "karpenter.sh/termination"
NODE_CLASS_FINALIZER = "karpenter.k8s.aws/termination"
METRICS_API = "metrics.k8s.io/v1beta1"
_NAMESPACE_CONDITIONS = (
    "NamespaceDeletionDiscoveryFailure",
    "NamespaceDeletionGroupVersionParsingFailure",
    "NamespaceDeletionContentFailure",
    "NamespaceContentRemaining",
    "NamespaceFinalizersRemaining",
)


def manifest(kind, object_id, finalizers=(), labels=None, annotations=None, owner=None, **fields):
    namespace, _, name = object_id.rpartition("/")
    metadata = {
        "name": name,
        "namespace": namespace,
        "finalizers": list(finalizers),
        "labels": labels,
        "annotations": annotations,
        "ownerReferences": owner and [_reference(owner) | {"controller": True}],
    }
    return {
        "apiVersion": KINDS[kind].api_version,
        "kind": KINDS[kind].kind,
        "metadata": {key: value for key, value in metadata.items() if value},
        **fields,
    }


def service(object_id, type="LoadBalancer", load_balancer_class=None, **metadata):
    spec = {"type": type, "ports": [{"port": 80}], "loadBalancerClass": load_balancer_class}
    return manifest("Service", object_id, spec=spec, **metadata)


def ingress(object_id, ingress_class="alb", **metadata):
    backend = {"service": {"name": "web", "port": {"number": 80}}}
    spec = {"ingressClassName": ingress_class, "defaultBackend": backend}
    return manifest("Ingress", object_id, spec=spec, **metadata)


def ingress_class(name, controller=LOAD_BALANCER_CONTROLLER, **metadata):
    return manifest("IngressClass", name, spec={"controller": controller}, **metadata)


def gateway(object_id, **metadata):
    return manifest("Gateway", object_id, spec={"gatewayClassName": "aws"}, **metadata)


def lattice_gateway_class():
    spec = {"controllerName": "application-networking.k8s.aws/gateway-api-controller"}
    return manifest("GatewayClass", "amazon-vpc-lattice", spec=spec)


def lattice_gateway(object_id):
    """Its controller keeps this finalizer for as long as any route refers to the Gateway."""
    spec = {"gatewayClassName": "amazon-vpc-lattice"}
    return manifest("Gateway", object_id, finalizers=[LATTICE_FINALIZER], spec=spec)


def global_accelerator(object_id, ingress, **metadata):
    groups = [{"endpoints": [{"type": "Ingress", "name": ingress}]}]
    spec = {"listeners": [{"endpointGroups": groups}]}
    return manifest("GlobalAccelerator", object_id, spec=spec, **metadata)


def node_pool(name, auto_mode=False, **metadata):
    node_class = _node_class_reference("default")
    if auto_mode:
        node_class |= {"group": "eks.amazonaws.com", "kind": "NodeClass"}
    spec = {"template": {"spec": {"nodeClassRef": node_class}}}
    return manifest("NodePool", name, spec=spec, **metadata)


def node_class(name="default"):
    return manifest("EC2NodeClass", name, finalizers=[NODE_CLASS_FINALIZER], spec={"role": "node"})


def node_claim(name, pool, provider_id=None, node_class="default", **metadata):
    """It has no provider ID until Karpenter has launched its instance."""
    return manifest(
        "NodeClaim",
        name,
        labels={"karpenter.sh/nodepool": pool},
        spec={"nodeClassRef": _node_class_reference(node_class)},
        status={"providerID": provider_id} if provider_id else {},
        **metadata,
    )


def karpenter_node(name, pool, provider_id, **metadata):
    return manifest(
        "Node",
        name,
        finalizers=[NODE_FINALIZER],
        labels={"karpenter.sh/nodepool": pool},
        spec={"providerID": provider_id},
        **metadata,
    )


def target_group_binding(object_id, target_group, auto_mode=False, **metadata):
    kind = "AutoModeTargetGroupBinding" if auto_mode else "TargetGroupBinding"
    spec = {"targetGroupARN": target_group, "serviceRef": {"name": "web", "port": 80}}
    return manifest(kind, object_id, spec=spec, **metadata)


def controllers_binding(ingress_id, target_group):
    """The binding that the Load Balancer Controller makes for an Ingress. Labels tie the two."""
    namespace, _, name = ingress_id.partition("/")
    labels = {"ingress.k8s.aws/stack-namespace": namespace, "ingress.k8s.aws/stack-name": name}
    return target_group_binding(
        f"{namespace}/k8s-{name}", target_group, labels=labels, finalizers=[BINDING_FINALIZER]
    )


def service_account(object_id, role_arn=None):
    annotations = role_arn and {"eks.amazonaws.com/role-arn": role_arn}
    return manifest("ServiceAccount", object_id, annotations=annotations)


def claim(object_id, **metadata):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    return manifest("PersistentVolumeClaim", object_id, spec=spec, **metadata)


def persistent_volume(name, volume_id, reclaim="Delete", driver="ebs.csi.aws.com", **metadata):
    spec = {
        "accessModes": ["ReadWriteOnce"],
        "capacity": {"storage": "1Gi"},
        "persistentVolumeReclaimPolicy": reclaim,
        "csi": {"driver": driver, "volumeHandle": volume_id},
    }
    return manifest("PersistentVolume", name, spec=spec, **metadata)


def deployment(object_id, replicas):
    labels = {"app.kubernetes.io/name": object_id.rpartition("/")[2]}
    pod = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "a", "image": "a"}]}}
    spec = {"replicas": replicas, "selector": {"matchLabels": labels}, "template": pod}
    return manifest("Deployment", object_id, labels=labels, spec=spec)


def dead_metrics_api():
    """No pod stands behind its Service."""
    spec = {
        "group": "metrics.k8s.io",
        "version": "v1beta1",
        "groupPriorityMinimum": 100,
        "versionPriority": 100,
        "service": {"namespace": "kube-system", "name": "metrics-server"},
    }
    return manifest("APIService", "v1beta1.metrics.k8s.io", spec=spec)


def namespace_conditions(messages):
    """Those that have a message are true."""
    return [
        {"type": type, "status": str(type in messages), "message": messages.get(type, "None")}
        for type in _NAMESPACE_CONDITIONS
    ]


def discovery_failure(*apis):
    """The namespace controller's message about APIs whose server does not answer."""
    causes = ", ".join(f"{api}: stale GroupVersion discovery: {api}" for api in apis)
    return (
        f"Discovery failed for some groups, {len(apis)} failing: "
        f"unable to retrieve the complete list of server APIs: {causes}"
    )


def event(about, reason, message, type="Warning", age=0):
    namespace = about["metadata"].get("namespace")
    seen = datetime.datetime.now(datetime.UTC) - datetime.timedelta(seconds=age)
    return manifest(
        "Event",
        f"{namespace or 'default'}/{about['metadata']['name']}.{uuid.uuid4().hex[:16]}",
        involvedObject=_reference(about) | {"namespace": namespace},
        type=type,
        reason=reason,
        message=message,
        lastTimestamp=seen.strftime("%Y-%m-%dT%H:%M:%SZ"),
    )


def _node_class_reference(name):
    return {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": name}


def _reference(target):
    return {
        "apiVersion": target["apiVersion"],
        "kind": target["kind"],
        "name": target["metadata"]["name"],
        "uid": target["metadata"]["uid"],
    }
