"""One test's view of the API server: it starts empty, and is emptied again afterwards."""

import uuid
from contextlib import ExitStack
from pathlib import Path

from rig.aws import LocalAws
from rig.kube import audit, crds, objects, webhooks
from rig.kube.api import Api, ApiError
from rig.kube.authenticator import USER, AccessEntry
from rig.kube.controller import Controller, Mode
from rig.kube.gitops import GitOps
from rig.kube.kinds import ADMISSION, CUSTOM, KINDS, WORKLOAD, id_of
from rig.kube.loop import repeating
from rig.kube.server import ISSUER, KubeServer, kubeconfig
from rig.leftovers import Leftovers
from rig.waiting import eventually

EVERYTHING = {
    "rules": [
        {"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]},
        {"nonResourceURLs": ["*"], "verbs": ["*"]},
    ]
}
WEBHOOK = "check.policy.example.com"
_PROBES = [objects.ingress("default/probe"), objects.service("default/probe", type="ClusterIP")]


class Kube(Api):
    def __init__(self, server: KubeServer, aws: LocalAws) -> None:
        super().__init__(server.url, server.ca_file, server.admin_token)
        self.ca, self.issuer, self.admin_kubeconfig = server.ca, ISSUER, server.admin_kubeconfig
        self._server, self._aws = server, aws
        self._started = ExitStack()
        self._audit_start = server.audit_log.stat().st_size if server.audit_log.exists() else 0
        self._custom_definitions = True
        crds.install(self)
        server.authenticator.admit(None)

    def __enter__(self) -> "Kube":
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self._started.close()
        finally:
            self._empty()
            self.close()

    # Access

    def serve(self, cluster: str, cluster_role: dict = EVERYTHING, access=True) -> AccessEntry:
        """Makes this API server the endpoint of an EKS cluster."""
        self._aws.show_cluster(
            cluster,
            endpoint=self.url,
            certificateAuthority={"data": self.ca},
            identity={"oidc": {"issuer": self.issuer}},
        )
        entry = AccessEntry(cluster, self._aws.secret_key)
        self._server.authenticator.admit(entry if access else None)
        self.grant(cluster_role)
        return entry

    def grant(self, cluster_role: dict) -> None:
        """Gives the helpers' user these rules and no others."""
        # The API server learns of roles a moment later. A marker rule shows when it has.
        marker = f"marker-{uuid.uuid4().hex}"
        rules = [*cluster_role["rules"], {"nonResourceURLs": [f"/{marker}"], "verbs": ["get"]}]
        if self.get("ClusterRole", USER):
            self.patch("ClusterRole", USER, {"rules": rules})
        else:
            self.create(objects.manifest("ClusterRole", USER, rules=rules))
            role, user = {"kind": "ClusterRole", "name": USER}, {"kind": "User", "name": USER}
            self.create(objects.manifest("ClusterRoleBinding", USER, roleRef=role, subjects=[user]))
        question = {"user": USER, "nonResourceAttributes": {"path": f"/{marker}", "verb": "get"}}
        review = objects.manifest("SubjectAccessReview", "", spec=question)
        eventually(lambda: self.create(review)["status"]["allowed"], "the role to take effect")

    def kubeconfig(self, path: Path, server: str | None = None, ca: str | None = None) -> Path:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(kubeconfig(server or self.url, ca or self.ca, self._server.user_token))
        return path

    def requests(self) -> list[audit.Request]:
        return audit.read(self._server.audit_log, self._audit_start)

    def changes(self) -> list[audit.Request]:
        return [request for request in self.requests() if request.changing]

    def await_more_looks(self, count: int = 3) -> None:
        """Returns when a running helper has listed the Ingresses this many more times."""

        def looks() -> int:
            return sum((r.verb, r.resource) == ("list", "ingresses") for r in self.requests())

        wanted = looks() + count
        eventually(lambda: looks() >= wanted, f"{count} more looks at the API server")

    def await_gone(self, kind: str, *object_ids: str) -> None:
        eventually(lambda: self.ids(kind).isdisjoint(object_ids), f"{kind} {object_ids} to go")

    def finalizers(self, kind: str, object_id: str) -> list[str]:
        return self.get(kind, object_id)["metadata"].get("finalizers", [])

    # The cluster's inhabitants

    def controller(self, leftovers: Leftovers, mode=Mode.HEALTHY, lag=3, put_back=False):
        controller = Controller(self._own_client(), leftovers, mode, lag, put_back)
        self._started.enter_context(repeating(controller.reconcile))
        return controller

    def gitops(self, tool: str = "argocd") -> GitOps:
        gitops = GitOps(self._own_client(), tool)
        self._started.enter_context(repeating(gitops.sync))
        return gitops

    def collect_garbage(self) -> None:
        """Starts the real garbage collector, and returns once it has collected something."""
        self._started.enter_context(self._server.garbage_collector())
        owner = self.create(objects.manifest("ConfigMap", "default/owner"))
        self.create(objects.manifest("ConfigMap", "default/dependent", owner=owner))
        self.delete("ConfigMap", "default/owner")
        eventually(lambda: not self.get("ConfigMap", "default/dependent"), "collection", 120)

    def warn(self, about: dict, reason: str, message: str) -> None:
        self.create(objects.event(about, reason, message))

    def deployment(self, object_id: str, ready: int, desired: int) -> None:
        self.create(objects.deployment(object_id, desired))
        status = {"replicas": desired, "readyReplicas": ready, "availableReplicas": ready}
        self.patch("Deployment", object_id, {"status": status}, subresource="status")

    def create_terminating(self, manifest: dict) -> dict:
        """Creates an object and asks for its deletion, which its finalizers hold up."""
        created = self.create(manifest)
        self.delete(manifest["kind"], id_of(manifest))
        return created

    def stuck_namespace(self, name: str, **messages: str) -> None:
        """A terminating namespace with these conditions true, as its controller would report."""
        self.create_terminating(objects.manifest("Namespace", name))
        status = {"conditions": objects.namespace_conditions(messages)}
        self.patch("Namespace", name, {"status": status}, subresource="status")

    def remove_crds(self) -> None:
        crds.remove(self)
        self._custom_definitions = False

    def fail_closed_webhook(self) -> str:
        """Someone else's webhook on Ingress updates, which cannot be reached."""
        hook = webhooks.webhook(WEBHOOK, webhooks.INGRESSES, ["UPDATE"])
        self.create(objects.manifest(webhooks.VALIDATING, "policy", webhooks=[hook]))
        eventually(lambda: not self._updates_pass(), "the webhook to take effect")
        return WEBHOOK

    def break_controller_webhooks(self, but: str | None = None) -> None:
        """From now on no Service can be created, and no Ingress or binding created or changed."""
        for configuration in webhooks.of_a_dead_controller():
            hooks = [hook for hook in configuration["webhooks"] if hook["name"] != but]
            self.create(configuration | {"webhooks": hooks})
        eventually(lambda: not self.accepts(_PROBES[0]), "the webhooks to take effect")

    def _own_client(self) -> Api:
        api = Api(self.url, self._server.ca_file, self._server.admin_token)
        self._started.callback(api.close)
        return api

    # Cleaning

    def _empty(self) -> None:
        for kind in ADMISSION:
            self._delete_all(kind)
        # Also when there was none: a policy that a helper has just deleted holds a moment longer.
        eventually(
            lambda: all(map(self.accepts, _PROBES)) and self._updates_pass(), "admission to reopen"
        )
        for kind in WORKLOAD | CUSTOM:
            self._delete_all(kind)
        self._finalize_namespaces()
        if not self._custom_definitions:
            crds.remove(self)

    def _delete_all(self, kind: str) -> None:
        for item in self.list(kind):
            if _built_in(item):
                continue
            self.delete(kind, id_of(item))
            if item["metadata"].get("finalizers"):
                self.patch(kind, id_of(item), {"metadata": {"finalizers": None}})

    def _finalize_namespaces(self) -> None:
        """Nothing can be created in a terminating namespace, so none may outlast its test."""
        for namespace in self.list("Namespace"):
            if "deletionTimestamp" in namespace["metadata"]:
                name = id_of(namespace)
                self.patch("Namespace", name, {"metadata": {"finalizers": None}})
                finalized = objects.manifest("Namespace", name, spec={"finalizers": []})
                path = f"{KINDS['Namespace'].path(name)}/finalize"
                self.call("PUT", path, json=finalized, may_be_missing=True)

    def _updates_pass(self) -> bool:
        probe = "default/probe"
        try:
            self.create(objects.ingress(probe))
            self.patch("Ingress", probe, {"metadata": {"labels": {"probed": "yes"}}})
        except ApiError:
            return False
        finally:
            self.delete("Ingress", probe)
        return True


def _built_in(item: dict) -> bool:
    names = ("kubernetes", "extension-apiserver-authentication", "kube-apiserver-legacy-service")
    metadata = item["metadata"]
    is_own_api = "kube-aggregator.kubernetes.io/automanaged" in metadata.get("labels", {})
    return is_own_api or metadata["name"].startswith(names)
