"""examples/eks-cleanup, with everything that Kubernetes leaves."""

from modules.support import EXAMPLES, give_up_sooner, leak_on_nodes
from rig.account import inventory
from rig.leftovers import Leftovers
from rig.terraform import CURRENT, Terraform


class Cleanup:
    """One copy of the example, with or without its cleanup block."""

    def __init__(self, aws, env, work_dir, name, toolchain=CURRENT, unmoor=True):
        self.aws, self.name = aws, name
        self.tf = Terraform(
            EXAMPLES / "eks-cleanup", work_dir / name, env, toolchain, {"name": name}, init=False
        )
        if not unmoor:
            (self.tf.dir / "unmoor.tf").unlink()
            give_up_sooner(self.tf.dir, "aws_security_group.apps")
            held = "aws_subnet.private", "aws_subnet.public", "aws_internet_gateway.this"
            give_up_sooner(self.tf.dir / "network", *held)

    def apply(self):
        self.tf.init()
        result = self.tf.apply()
        made = self.tf.outputs()
        self.vpc = made["vpc_id"]
        group = made["node_security_group_id"]

        # Terraform knows nothing of what follows.
        self.leftovers = Leftovers(self.aws, self.name, self.vpc, made["private_subnet_ids"], group)
        self.leftovers.everything()
        self.leftovers.doomed |= leak_on_nodes(self.aws, self.name)
        self.public = Leftovers(self.aws, self.name, self.vpc, made["public_subnet_ids"], group)
        self.public.classic_service("shop/legacy", public=True)
        return result

    def remains(self):
        """What is left of the VPC and of what Kubernetes made, volumes apart."""
        made = {self.vpc} | self.leftovers.doomed | self.public.doomed
        return sorted(filter(self.aws.exists, made))

    def close(self):
        self.tf.close()


class Neighbour:
    """A live cluster in the same account, whose resources no teardown may touch."""

    def __init__(self, aws, name):
        self.aws, self.name = aws, name
        network = aws.seed.network("10.1.0.0/16")
        self.vpc = network.vpc
        aws.seed.cluster(name, network.subnets)
        Leftovers(aws, name, network.vpc, network.subnets).everything()
        self._before = inventory(aws, self.vpc)

    def untouched(self):
        return inventory(self.aws, self.vpc) == self._before
