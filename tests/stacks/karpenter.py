"""A simulated Karpenter, which gives each NodePool one node."""

from rig.aws import LocalAws
from rig.kube import objects
from rig.kube.api import Api
from rig.kube.kinds import id_of
from rig.kube.objects import NODE_CLASS_FINALIZER, NODE_FINALIZER
from rig.leftovers import Leftovers, Stack
from stacks.controller import Controller, Network, finalizers, is_terminating, uid


class Karpenter(Controller):
    name = "karpenter"

    def __init__(self, api: Api, aws: LocalAws, cluster: str, network: Network) -> None:
        super().__init__(api, aws, cluster, network)
        self.made = Leftovers(
            aws, cluster, network.vpc_id, network.private_subnets, network.node_security_group_id
        )
        self._served_pools: set[str] = set()

    def reconcile(self) -> None:
        for pool in self.api.list("NodePool"):
            if uid(pool) not in self._served_pools and self.reaches_aws():
                self._launch(pool)

        # The garbage collector deletes the claims of a deleted pool.
        claims = self.api.list("NodeClaim")
        for claim in filter(is_terminating, claims):
            if self.may_finish(claim):
                self._terminate(claim)

        in_use = {claim["spec"]["nodeClassRef"]["name"] for claim in claims}
        for node_class in self.api.list("EC2NodeClass"):
            if is_terminating(node_class):
                if id_of(node_class) not in in_use and self.reaches_aws():
                    self.release("EC2NodeClass", node_class, NODE_CLASS_FINALIZER)
            elif NODE_CLASS_FINALIZER not in finalizers(node_class):
                self.hold("EC2NodeClass", node_class, NODE_CLASS_FINALIZER)

    def _launch(self, pool: dict) -> None:
        self._served_pools.add(uid(pool))
        pool_name = id_of(pool)
        node_class = pool["spec"]["template"]["spec"]["nodeClassRef"]["name"]
        name = f"{pool_name}-{uid(pool)[:5]}"
        tags = {"karpenter.sh/nodeclaim": name, "karpenter.k8s.aws/ec2nodeclass": node_class}
        instance = self.made.karpenter_instance(pool_name, tags)
        self.made.cni_eni(instance, attached=True)

        provider_id = self.made.provider_id(instance)
        claim = self.api.create(
            objects.node_claim(
                name, pool_name, provider_id, node_class, finalizers=[NODE_FINALIZER], owner=pool
            )
        )
        self.api.create(objects.karpenter_node(name, pool_name, provider_id, owner=claim))

    def _terminate(self, claim: dict) -> None:
        instance = claim["status"]["providerID"].rpartition("/")[2]
        if not self.made.try_to_remove(Stack(instances=(instance,))):
            return
        if node := self.api.get("Node", id_of(claim)):
            self.api.delete("Node", id_of(node))
            self.release("Node", node, NODE_FINALIZER)
        self.release("NodeClaim", claim, NODE_FINALIZER)
