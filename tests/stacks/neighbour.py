"""Another team's cluster, in the same account."""

from rig.account import inventory
from rig.aws import LocalAws
from rig.leftovers import Leftovers


class Neighbour:
    """Its objects have the names of a stack's own, and its cluster's name starts like one."""

    def __init__(self, aws: LocalAws, name: str = "prod-2") -> None:
        network = aws.seed.network("10.1.0.0/16")
        self.name = aws.seed.cluster(name, network.subnets)
        made = Leftovers(aws, name, network.vpc, network.subnets)
        for ingress in ("default/web", "default/by-hand", "shop/store"):
            made.ingress(ingress)
        made.service("default/api")
        made.karpenter_instance("general")
        made.cni_eni()
        self._aws, self._vpc = aws, network.vpc
        self._before = inventory(aws, self._vpc)

    def is_untouched(self) -> bool:
        return inventory(self._aws, self._vpc) == self._before
