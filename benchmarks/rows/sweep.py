"""A sweep of many load balancers, beside a serial script and beside AWS's rate limits."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from benchmarks import rate_limits
from benchmarks.harness import DELAY, PEERS, Bench, empty_account, require_same, side_by_side
from benchmarks.table import Line, duration
from rig.aws.calls import Call
from rig.leftovers import Leftovers
from rig.look_alikes import node_security_group

CLUSTER = "prod"
ENI_LINGERING = 5


@dataclass(frozen=True)
class Sweep:
    seconds: float
    calls: list[Call]


def dead_cluster(bench: Bench) -> Leftovers:
    aws, net = bench.aws, bench.aws.seed.network()
    aws.delays.eni_release = ENI_LINGERING
    return Leftovers(aws, CLUSTER, net.vpc, net.subnets, node_security_group(aws, CLUSTER, net.vpc))


def command(left: Leftovers) -> list[str]:
    return ["unmoor-eks", "sweep", "--cluster-name", CLUSTER, "--vpc-id", left.vpc, "--yes"]


def require_swept(left: Leftovers) -> None:
    remaining = filter(left.aws.exists, [*left.doomed, left.node_security_group])
    found = [*remaining, *left.aws.eni_ids(left.vpc)]
    require_same("what remains", found, [left.node_security_group])


def sweep(count: int, by_script: bool) -> Sweep:
    with empty_account(DELAY) as bench:
        left = dead_cluster(bench)
        for n in range(count):
            left.ingress(f"shop/web{n}")
        if by_script:
            run = bench.run(PEERS / "sweep.sh", CLUSTER, left.vpc)
        else:
            # A dry run first, so that the simulator has loaded every service before the clock runs.
            bench.run(*command(left)[:-1])
            bench.aws.calls.clear()
            run = bench.run(*command(left))
        require_swept(left)
        return Sweep(run.seconds, bench.aws.calls)


def measure(quick: bool) -> Iterator[Line]:
    count = 15 if quick else 50
    work = f"Sweep of {count} load balancers"
    # The script keeps one core busy, and unmoor mostly waits for its rate limits.
    ours, peer = side_by_side([partial(sweep, count, by_script) for by_script in (False, True)])
    by_script = f"serial script: {duration(peer.seconds)}"
    yield Line(work, DELAY, duration(ours.seconds), by_script, peer.seconds / ours.seconds)

    least, over = rate_limits.least_for_elb(ours.calls), len(rate_limits.throttled(ours.calls))
    yield Line(
        "The same sweep, beside the rate limits",
        DELAY,
        f"{duration(ours.seconds)}, {len(ours.calls)} calls, {over} over a rate limit",
        f"the least that ELB's limits allow: {duration(least)}",
        ours.seconds / least,
    )
