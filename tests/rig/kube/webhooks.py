"""Admission webhooks: the Load Balancer Controller's when it is dead, and one that answers."""

import base64
import json
import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from rig.certificates import Authority
from rig.environment import refusing_address
from rig.kube.api import Api
from rig.kube.objects import manifest

CONFIGURATION = "aws-load-balancer-webhook"
MUTATING, VALIDATING = "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"

_PODS = "", "v1", "pods"
_SERVICES = "", "v1", "services"
INGRESSES = "networking.k8s.io", "v1", "ingresses"
_BINDINGS = "elbv2.k8s.aws", "v1beta1", "targetgroupbindings"
_CLASS_PARAMETERS = "elbv2.k8s.aws", "v1beta1", "ingressclassparams"
_NODE_CLAIMS = "karpenter.sh", "v1", "nodeclaims"
_ACCELERATORS = "aga.k8s.aws", "v1beta1", "globalaccelerators"


def webhook(name, resource, operations=("CREATE", "UPDATE"), policy="Fail", client=None) -> dict:
    """Without a `client`, every call to it is refused by a closed loopback port."""
    group, version, plural = resource
    rule = {
        "apiGroups": [group],
        "apiVersions": [version],
        "operations": list(operations),
        "resources": [plural],
    }
    return {
        "name": name,
        "rules": [rule],
        "clientConfig": client or {"url": f"https://{refusing_address()}/"},
        "failurePolicy": policy,
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    }


def of_a_dead_controller() -> list[dict]:
    """The names, rules and default policies of the Helm chart, less its opt-in pod injectors."""
    mutating = [
        webhook("mpod.elbv2.k8s.aws", _PODS, ["CREATE"], policy="Ignore"),
        webhook("mservice.elbv2.k8s.aws", _SERVICES, ["CREATE"]),
        webhook("mtargetgroupbinding.elbv2.k8s.aws", _BINDINGS),
    ]
    validating = [
        webhook("vingressclassparams.elbv2.k8s.aws", _CLASS_PARAMETERS),
        webhook("vtargetgroupbinding.elbv2.k8s.aws", _BINDINGS),
        webhook("vingress.elbv2.k8s.aws", INGRESSES),
        webhook("vglobalaccelerator.aga.k8s.aws", _ACCELERATORS),
    ]
    labels = {"app.kubernetes.io/name": "aws-load-balancer-controller"}
    return [
        manifest(MUTATING, CONFIGURATION, labels=labels, webhooks=mutating),
        manifest(VALIDATING, CONFIGURATION, labels=labels, webhooks=validating),
    ]


def of_a_dead_karpenter() -> dict:
    """Releases before 1.1 validate their objects with a webhook."""
    name = "validation.webhook.karpenter.sh"
    labels = {"app.kubernetes.io/name": "karpenter"}
    return manifest(VALIDATING, name, labels=labels, webhooks=[webhook(name, _NODE_CLAIMS)])


def configurations(api: Api) -> dict:
    """All that a user would see of them, less the API server's bookkeeping."""
    return {
        (kind, found["metadata"]["name"]): (
            found["webhooks"],
            found["metadata"].get("annotations") or {},
        )
        for kind in (MUTATING, VALIDATING)
        for found in api.list(kind)
    }


@contextmanager
def answering(allows: Callable[[dict], bool], directory: Path) -> Iterator[dict]:
    """Serves a webhook that asks `allows` about each request. Yields its client configuration."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            request = review.pop("request")
            review["response"] = {"uid": request["uid"], "allowed": allows(request)}
            body = json.dumps(review).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    authority, identity = Authority(), directory / "webhook.pem"
    identity.write_bytes(authority.server_pem())
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(identity)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield {
                "url": f"https://127.0.0.1:{server.server_port}/",
                "caBundle": base64.b64encode(authority.pem).decode(),
            }
        finally:
            server.shutdown()
