"""A VPC for the cluster `prod`, and the commands aimed at it."""

from rig.aws import LocalAws
from rig.helpers import Helpers, Process, Result
from rig.leftovers import Leftovers
from rig.look_alikes import node_security_group
from rig.waiting import eventually

CLUSTER = "prod"
# For runs that should end by themselves: only a failing test waits this long.
PATIENCE = "100s"
ONE_LOOK = "0"
# For a run that must retry until its deadline, even on a busy machine.
A_FEW_LOOKS = "8s"


class Stage:
    def __init__(self, aws: LocalAws, run: Helpers, cluster: str = CLUSTER) -> None:
        self.aws, self.run, self.cluster = aws, run, cluster
        network = aws.seed.network()
        self.vpc, self.subnets, self.subnet = network.vpc, network.subnets, network.subnets[0]
        self.node_security_group = node_security_group(aws, cluster, self.vpc)
        self.left = Leftovers(aws, cluster, self.vpc, self.subnets, self.node_security_group)

    def start_cluster(self, **shown) -> None:
        self.aws.seed.cluster(self.cluster, self.subnets, **shown)

    def command(self, job: str, *flags, yes=True, json=True, timeout=PATIENCE) -> list[str]:
        switches = [flag for flag, on in (("--yes", yes), ("--json", json)) if on]
        target = ["--cluster-name", self.cluster, "--vpc-id", self.vpc]
        return ["unmoor-eks", job, *target, "--timeout", timeout, *switches, *map(str, flags)]

    def sweep(self, *flags, env=None, **options) -> Result:
        return self.run(*self.command("sweep", *flags, **options), env=env)

    def pre_destroy(self, *flags, env=None, **options) -> Result:
        return self.run(*self.command("pre-destroy", *flags, **options), env=env)

    def cleanup(self, *flags, env=None, **options) -> Result:
        return self.run(*self.command("cleanup", *flags, **options), env=env)

    def start_cleanup(self, *flags, env=None, **options) -> Process:
        return self.run.start(*self.command("cleanup", *flags, **options), env=env)

    def delete_cluster(self) -> None:
        self.aws.eks.delete_cluster(name=self.cluster)
        self.aws.settle()

    def await_more_looks(self, count: int = 3) -> None:
        """Returns when a running cleanup has listed the VPC's interfaces this many more times."""
        listings = "ec2:DescribeNetworkInterfaces"
        wanted = len(self.aws.helper_calls(listings)) + count
        eventually(lambda: len(self.aws.helper_calls(listings)) >= wanted, f"{count} more looks")

    def await_looks(self, count: int) -> None:
        """Returns when a running helper has begun this many looks at the VPC."""
        listings = "ec2:DescribeSecurityGroups"
        eventually(lambda: len(self.aws.helper_calls(listings)) >= count, f"{count} looks")

    def surviving(self, resources) -> set[str]:
        return set(filter(self.aws.exists, resources))

    def address_of(self, eni: str) -> str:
        found = self.aws.ec2.describe_network_interfaces(NetworkInterfaceIds=[eni])
        return found["NetworkInterfaces"][0]["PrivateIpAddress"]


def listed(result: Result, section: str) -> dict[str, dict]:
    """One section of a JSON report, by ID."""
    return {item["id"]: item for item in result.json[section]}


def notes(result: Result) -> str:
    return "\n".join(result.json["notes"])


def last_line(result: Result) -> str:
    return result.stdout.splitlines()[-1]
