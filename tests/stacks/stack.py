"""A Terraform configuration with a working cluster in it."""

import json
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

from modules.forecast import changes_forecast
from modules.support import leak_on_nodes
from rig.aws import LocalAws
from rig.helpers import Result
from rig.kube import objects
from rig.terraform import CURRENT, Terraform, Toolchain
from rig.waiting import eventually
from stacks.access import sign_token
from stacks.cluster import Cluster
from stacks.controller import SECONDS_TO_DELETE, Network

CONFIGURATION = Path(__file__).with_name("configuration")
PARTS = Path(__file__).with_name("parts")
HELM = ("controllers", "workloads")
# The objects of such a stack that have a load balancer, and that its destroy deletes.
BALANCED = {
    "Ingress default/web",
    "Ingress default/blog",
    "Ingress shop/store",
    "Service default/api",
}

# The `depends_on` lines of HELM, which a stack can do without.
ON_THE_NODES = "depends_on = [module.eks]"
ON_THE_CONTROLLER = "depends_on = [helm_release.load_balancer_controller]"

# For a stack that is meant to fail. A controller that could work would have finished by then.
SHORT_TIMEOUTS = {"give_up_after": 2 * SECONDS_TO_DELETE}

# How often Terraform says that an operation is still under way.
_SECONDS_BETWEEN_REPORTS = 10
_TRACKED_BY_ARGO_CD = {
    "argocd.argoproj.io/tracking-id": "shop:networking.k8s.io/Ingress:shop/store"
}


class Stack:
    """`configuration/` and some `parts/`. Each has an Ingress and a NodePool made by hand."""

    def __init__(
        self,
        aws: LocalAws,
        env: dict[str, str],
        folder: Path,
        name: str,
        parts: Iterable[str],
        without: Iterable[str] = (),
        toolchain: Toolchain = CURRENT,
        **variables: object,
    ) -> None:
        self.aws, self.name, self._folder = aws, name, folder / name
        self.cluster: Cluster | None = None
        self.tf = Terraform(
            CONFIGURATION, self._folder, env, toolchain, variables | {"name": name}, init=False
        )
        for part in parts:
            shutil.copy(PARTS / f"{part}.tf", self.tf.dir)
        for line in without:
            self._remove_line(line)

    def close(self) -> None:
        self.tf.close()
        if self.cluster:
            self.cluster.close()

    def start(self) -> Result:
        """Applies the stack, and lets its cluster fill the VPC."""
        self.cluster = Cluster(self.aws, self.name, self._folder / "kube")
        has_helm = (self.tf.dir / "controllers.tf").exists()
        if has_helm:
            self.tf.variables["token"] = sign_token(self.name)
            self.tf.variables["webhook"] = self.cluster.webhook.client_config
        self.tf.init()
        applied = self.tf.apply()
        self.network = Network(**self.output("network"))

        kube = self.cluster.kube
        if has_helm:
            store = objects.ingress("shop/store", annotations=_TRACKED_BY_ARGO_CD)
            kube.create(store, manager="argocd-controller")
        else:
            self.cluster.install_controllers_by_hand()
        kube.create(objects.ingress("default/by-hand"))
        kube.create(objects.node_class())
        kube.create(objects.node_pool("by-hand"))
        self.cluster.start_controllers(self.network)
        self._leaked = leak_on_nodes(self.aws, self.name)
        return applied

    def output(self, name: str):
        return self._state()["outputs"][name]["value"]

    def in_state(self) -> set[str]:
        """Resources by address, less any index."""
        return {
            ".".join(filter(None, [resource.get("module"), resource["type"], resource["name"]]))
            for resource in self._state()["resources"]
            if resource["mode"] == "managed" and resource["instances"]
        }

    def forecast(self, from_show: bool = False) -> set[str]:
        return changes_forecast(self.tf, from_show)

    def has_cluster(self) -> bool:
        return self.name in self.aws.eks.list_clusters()["clusters"]

    def has_vpc(self) -> bool:
        return self.aws.exists(self.network.vpc_id)

    def made_by_kubernetes(self) -> set[str]:
        return self.cluster.made_in_aws() | self._leaked

    def leftovers(self) -> set[str]:
        return set(filter(self.aws.exists, self.made_by_kubernetes()))

    def destroy_past(self, address: str, unblock: Callable[[], None]) -> Result:
        """For a deletion whose timeout cannot be set. It must get stuck, and is then unblocked."""
        destroy = self.tf.start("destroy", "-auto-approve")

        def is_stuck() -> bool:
            reports = destroy.output.count(f"{address}: Still destroying")
            return reports * _SECONDS_BETWEEN_REPORTS >= SHORT_TIMEOUTS["give_up_after"]

        eventually(lambda: is_stuck() or not destroy.running, f"{address} to get stuck", 600)
        assert is_stuck(), destroy.wait()
        unblock()
        return destroy.wait(600)

    def destroy_past_the_service(self) -> Result:
        def strip_finalizers() -> None:
            self.cluster.kube.patch("Service", "default/api", {"metadata": {"finalizers": None}})

        return self.destroy_past("kubernetes_service_v1.api", strip_finalizers)

    def _state(self) -> dict:
        """Read from its file, which spares a run of Terraform."""
        return json.loads((self.tf.dir / "terraform.tfstate").read_text())

    def _remove_line(self, unwanted: str) -> None:
        files = [file for file in self.tf.dir.glob("*.tf") if unwanted in file.read_text()]
        assert files, f"no part has {unwanted}"
        for file in files:
            file.write_text(file.read_text().replace(unwanted, ""))
