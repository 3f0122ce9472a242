"""The stacks of tests/fixtures/state, and the changelog's upgrade of them."""

import re

from modules.support import hook_output
from rig import tools
from rig.leftovers import Leftovers
from rig.manual import blocks

FIXTURES = tools.ROOT / "tests/fixtures/state"
RELEASES = sorted(file.parent.name for file in FIXTURES.glob("*/state.json"))
# Each block that sweeps, and a cluster in its VPC. The fixtures number the VPCs in this order.
CLUSTERS = {"sweep": "prod", "root": "staging", "cleanup": "dev", "bare": "ours"}


def upgrade_steps():
    """Each diff of the changelog, as the text before it and the text after it."""
    steps = []
    for diff in blocks("CHANGELOG.md", "diff"):
        lines = diff.replace("./unmoor", "../..").splitlines()
        before = "".join(f"{line[1:]}\n" for line in lines if not line.startswith("+"))
        after = "".join(f"{line[1:]}\n" for line in lines if not line.startswith("-"))
        steps.append((before, after))
    return steps


class OldStack:
    """A release's stack in the local account, with a leaked ENI for each block that sweeps."""

    def __init__(self, aws, release):
        self._aws = aws
        self._main = (FIXTURES / release / "main.tf").read_text()
        self._state = (FIXTURES / release / "state.json").read_text()
        self.hooks = set(re.findall(r'^module "(\w+)"', self._main, re.M)) - {"vpc", "eks"}
        self.networks, self.leaked = {}, {}
        for number, (hook, cluster) in enumerate(CLUSTERS.items(), start=1):
            if hook in self.hooks:
                network = self.networks[hook] = aws.seed.network()
                self._swap(f"vpc-{number:017}", network.vpc)
                self._swap(f"subnet-{number:017}", network.subnets[0])
                self.leaked[hook] = Leftovers(aws, cluster, network.vpc, network.subnets).cni_eni()

    def upgraded(self, without=()):
        """The files after every step, except those whose old text holds a word of `without`."""
        main = self._main
        for before, after in upgrade_steps():
            if not any(word in before for word in without):
                main = main.replace(before, after)
        return {
            "main.tf": main,
            "terraform.tfstate": self._state,
            "vpc/main.tf": (FIXTURES / "stand_ins/vpc/main.tf").read_text(),
            "eks/main.tf": (FIXTURES / "stand_ins/eks/main.tf").read_text(),
        }

    def assert_every_hook_ran(self, destroyed):
        for hook in self.hooks:
            assert len(hook_output(destroyed, hook).splitlines()) > 1, destroyed
            assert "error:" not in hook_output(destroyed, hook)
        assert not any(map(self._aws.exists, self.leaked.values()))

    def _swap(self, placeholder, real):
        self._main = self._main.replace(placeholder, real)
        self._state = self._state.replace(placeholder, real)
