"""The time from the last blocker's going to the waiter's exit."""

import random
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from benchmarks.harness import DELAY, Bench, empty_account
from benchmarks.table import Line, duration
from rig.aws.calls import Call
from rig.terraform import Terraform

# Two whole periods of the CLI's waiter.
WINDOW = 30
# Starts are spread out, so that processes do not compete for a core.
START_GAP = 0.25

ENI_WAIT, LB_DRAIN = "unmoor-eni-wait", "unmoor-lb-drain"
CLI, PROVIDER = "`aws elbv2 wait`", "provider's retries"

SUBNETS = """
variable "vpc_id" {}
variable "trials" {}

resource "aws_subnet" "blocked" {
  count      = var.trials
  vpc_id     = var.vpc_id
  cidr_block = "10.0.${count.index}.0/24"
}

output "ids" {
  value = aws_subnet.blocked[*].id
}
"""


@dataclass
class Blocker:
    """Goes `offset` seconds after the first call about `subject`."""

    subject: str
    offset: float
    remove: Callable[[], object]
    gone: float | None = None

    def start_clock_at_first_call(self, bench: Bench, action: str = "*") -> None:
        timer = threading.Timer(self.offset, self._go)
        first = threading.Lock()

        def notice(call: Call) -> None:
            if self.subject in str(call.params) and first.acquire(blocking=False):
                timer.start()

        bench.aws.faults.after(notice, action, everyone=True)

    def _go(self) -> None:
        # Noted first, so that the time of the removal itself counts against the waiter.
        self.gone = time.monotonic()
        self.remove()

    def lag(self, ended: float) -> float:
        if self.gone is None or ended < self.gone:
            raise RuntimeError(f"the wait for {self.subject} ended while it was still blocked")
        return ended - self.gone


def offsets(trials: int) -> list[float]:
    """One at random from each equal slice of the window, so that a few trials cover it evenly."""
    drawn = [(n + random.random()) * WINDOW / trials for n in range(trials)]
    random.shuffle(drawn)
    return drawn


def interface_in(bench: Bench, subnet: str, offset: float) -> Blocker:
    eni = bench.aws.seed.eni(subnet, "held by a service", attached=True)
    return Blocker(subnet, offset, partial(bench.aws.seed.release, eni))


def load_balancers(bench: Bench, name: str, times: list[float]) -> list[Blocker]:
    subnets = bench.aws.seed.network().subnets
    arns = [bench.aws.seed.load_balancer(f"{name}-{n}", subnets) for n in range(len(times))]
    return [
        Blocker(arn, offset, partial(bench.aws.elbv2.delete_load_balancer, LoadBalancerArn=arn))
        for arn, offset in zip(arns, times, strict=True)
    ]


def lags(bench: Bench, command: list[str], blockers: list[Blocker]) -> list[float]:
    with ThreadPoolExecutor(len(blockers)) as pool:
        running = []
        for blocker in blockers:
            blocker.start_clock_at_first_call(bench)
            running.append((blocker, pool.submit(bench.run, *command, blocker.subject)))
            time.sleep(START_GAP)
        return [blocker.lag(run.result().ended) for blocker, run in running]


def of_provider(bench: Bench, times: list[float]) -> list[float]:
    """Timed to its first DeleteSubnet that succeeds, so Terraform's exit is not counted."""
    variables = {"vpc_id": bench.aws.seed.vpc(), "trials": len(times)}
    project = Terraform(SUBNETS, bench.scratch / "provider", bench.env, variables=variables)
    at_once = f"-parallelism={len(times)}"
    project.apply(at_once)
    subnets = project.outputs()["ids"]
    blockers = [interface_in(bench, *pair) for pair in zip(subnets, times, strict=True)]
    for blocker in blockers:
        blocker.start_clock_at_first_call(bench, "ec2:DeleteSubnet")
    project.destroy(at_once)
    deletions = [c for c in bench.aws.calls if c.operation == "DeleteSubnet" and not c.error]
    deleted = {call.params["SubnetId"]: call.time + bench.aws.latency for call in deletions}
    return [blocker.lag(deleted[blocker.subject]) for blocker in blockers]


def all_lags(times: list[float]) -> dict[str, list[float]]:
    with empty_account(DELAY) as bench, ThreadPoolExecutor(2) as pool:
        # A load balancer's ENIs are blockers too, and the clock starts when the last has gone.
        bench.aws.delays.eni_release = 0
        vpc = bench.aws.seed.vpc()
        subnets = [bench.aws.seed.subnet(vpc, f"10.0.{n}.0/24") for n in range(len(times))]
        interfaces = [interface_in(bench, *pair) for pair in zip(subnets, times, strict=True)]
        ours, theirs = (load_balancers(bench, name, times) for name in ("ours", "theirs"))
        until_deleted = [LB_DRAIN, "--until", "deleted", "--load-balancer-arn"]
        cli = ["aws", "elbv2", "wait", "load-balancers-deleted", "--load-balancer-arns"]

        # The CLI and the provider are slow to start, so they wait until the helpers are done.
        first = {
            ENI_WAIT: pool.submit(lags, bench, [ENI_WAIT, "--subnet-id"], interfaces),
            LB_DRAIN: pool.submit(lags, bench, until_deleted, ours),
        }
        found = {name: job.result() for name, job in first.items()}
        second = {
            CLI: pool.submit(lags, bench, cli, theirs),
            PROVIDER: pool.submit(of_provider, bench, times),
        }
        return found | {name: job.result() for name, job in second.items()}


def summary(lags: list[float]) -> str:
    return f"median {duration(statistics.median(lags))}, worst {duration(max(lags))}"


def measure(quick: bool) -> Iterator[Line]:
    found = all_lags(offsets(3 if quick else 20))
    median = {name: statistics.median(lags) for name, lags in found.items()}
    for helper, peer in ((LB_DRAIN, CLI), (ENI_WAIT, PROVIDER)):
        yield Line(
            f"Blocker gone to exit, `{helper}`",
            DELAY,
            summary(found[helper]),
            f"{peer}: {summary(found[peer])}",
            median[peer] / median[helper],
        )
