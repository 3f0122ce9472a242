"""The Kubernetes side of one stack: an API server of its own, and what runs on its nodes."""

import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from rig.aws import LocalAws
from rig.kube import Kube, KubeServer, objects, webhooks
from rig.kube.api import Api, ApiError
from rig.kube.loop import repeating
from rig.waiting import eventually
from stacks.access import TerraformsAccessEntry
from stacks.controller import REPLICAS, Network, is_terminating, title
from stacks.karpenter import Karpenter
from stacks.load_balancer_controller import LoadBalancerController
from stacks.webhook import Webhook

_HELD_KINDS = ("Ingress", "Service", "NodeClaim", "EC2NodeClass", "Namespace")
# Several clusters share one process with the local AWS, which a busier loop would starve.
_SECONDS_BETWEEN_ROUNDS = 1


class Cluster:
    def __init__(self, aws: LocalAws, name: str, folder: Path) -> None:
        self.aws, self.name = aws, name
        self.load_balancer_controller: LoadBalancerController | None = None
        self.karpenter: Karpenter | None = None
        self._rounds = 0
        with ExitStack() as running:
            self._server = running.enter_context(KubeServer(folder))
            # The server goes with the cluster, so nothing needs emptying.
            self.kube = running.enter_context(closing(Kube(self._server, aws)))
            self.kube.serve(name)
            self._server.authenticator.admit(TerraformsAccessEntry(name, aws.secret_key, aws=aws))
            self.webhook = running.enter_context(closing(Webhook(self._webhook_has_pods)))
            self._running = running.pop_all()

    def close(self) -> None:
        self._running.close()

    def install_controllers_by_hand(self) -> None:
        for controller in (LoadBalancerController, Karpenter):
            self.kube.create(objects.deployment(f"kube-system/{controller.name}", REPLICAS))
        self.kube.create(objects.ingress_class("alb"))
        for configuration in webhooks.of_a_dead_controller():
            for hook in configuration["webhooks"]:
                hook["clientConfig"] = self.webhook.client_config
            self.kube.create(configuration)

    def start_controllers(self, network: Network) -> None:
        """Returns once they have made the AWS side of every object that is there."""
        real = self._server.controllers("garbage-collector-controller", "namespace-controller")
        self._running.enter_context(real)
        api = Api(self._server.url, self._server.ca_file, self._server.admin_token)
        self._running.callback(api.close)
        self.load_balancer_controller = LoadBalancerController(api, self.aws, self.name, network)
        self.karpenter = Karpenter(api, self.aws, self.name, network)
        self._run_controllers()
        self._running.enter_context(repeating(self._rest_and_run_controllers))

    def let_controllers_run(self) -> None:
        """Returns after a whole round that began after the call."""
        enough = self._rounds + 2
        eventually(lambda: self._rounds >= enough, "a round of the controllers")

    def add_ingress(self, object_id: str, annotations: dict[str, str]) -> str:
        """Returns its load balancer's host name, once it has one."""
        self.kube.create(objects.ingress(object_id, annotations=annotations))

        def addresses() -> list[dict]:
            return self.kube.get("Ingress", object_id)["status"]["loadBalancer"].get("ingress")

        return eventually(addresses, f"the load balancer of {object_id}")[0]["hostname"]

    def add_dead_metrics_server(self) -> None:
        """Its API is registered and has no Service, so discovery fails for every namespace."""
        self.kube.create(objects.dead_metrics_api())

    def made_in_aws(self) -> set[str]:
        return self.load_balancer_controller.made.doomed | self.karpenter.made.doomed

    def terminating(self) -> set[str]:
        """The objects that finalizers hold, as `Kind namespace/name`."""
        return {
            title(kind, item)
            for kind in _HELD_KINDS
            for item in self.kube.list(kind)
            if is_terminating(item)
        }

    def _webhook_has_pods(self) -> bool:
        # The first apply gets the benefit of the doubt, as if it had waited for the pods.
        return self.load_balancer_controller is None or self.load_balancer_controller.has_pods

    def _rest_and_run_controllers(self) -> None:
        time.sleep(_SECONDS_BETWEEN_ROUNDS)
        # As a real controller does, it tries again in the next round.
        with suppress(ApiError):
            self._run_controllers()

    def _run_controllers(self) -> None:
        has_nodes = self._has_nodes()
        self.load_balancer_controller.run_once(has_nodes)
        self.karpenter.run_once(has_nodes)
        self._rounds += 1

    def _has_nodes(self) -> bool:
        """Only node groups count: neither controller runs on Karpenter's nodes."""
        eks = self.aws.eks
        with suppress(eks.exceptions.ResourceNotFoundException):
            for name in eks.list_nodegroups(clusterName=self.name)["nodegroups"]:
                group = eks.describe_nodegroup(clusterName=self.name, nodegroupName=name)
                if group["nodegroup"]["status"] == "ACTIVE":
                    return True
        return False
