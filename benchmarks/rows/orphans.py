"""A scan for dead clusters, beside a script that only lists the same resources."""

import json
from collections.abc import Iterator

from benchmarks.harness import DELAY, PEERS, Bench, empty_account, median_seconds, require_same
from benchmarks.table import Line, duration, megabytes
from rig.beyond import Beyond, Zone, dns_name
from rig.leftovers import Leftovers

SCAN = ("unmoor", "orphans", "--json")


def add_dead_cluster(bench: Bench, name: str, zone: Zone) -> set[str]:
    aws, net = bench.aws, bench.aws.seed.network()
    left, beyond = Leftovers(aws, name, net.vpc, net.subnets), Beyond(aws, name)
    zone.alias(f"{name}.example.com", dns_name(aws, left.ingress(f"{name}/web")))
    zone.ownership(f"a-{name}.example.com")
    left.classic_service()
    left.karpenter_instance()
    left.cni_eni()
    left.cluster_group()
    others = beyond.launch_template(), beyond.instance_profile(), beyond.log_group()
    return {*left.doomed, *others, beyond.volume()}


def measure(quick: bool) -> Iterator[Line]:
    with empty_account(DELAY) as bench:
        zone, left = Zone.create(bench.aws, "example.com"), list[set[str]]()
        for count in (2,) if quick else (5, 50):
            left += [add_dead_cluster(bench, f"ci-{n}", zone) for n in range(len(left), count)]
            everything = set().union(*left)
            bench.aws.freeze()
            # These two runs have the simulator work out its answers to each side.
            bench.run(*SCAN, code=3)
            bench.run(PEERS / "list-leftovers.sh")

            peer = bench.run(PEERS / "list-leftovers.sh")
            bench.aws.calls.clear()
            runs = [bench.run_with_memory(*SCAN, code=3) for _ in range(5)]
            clusters = json.loads(runs[0][0].stdout)["clusters"]
            found = {item["id"] for cluster in clusters for item in cluster["leftovers"]}
            require_same(
                "clusters, and missed", (len(clusters), everything - found), (count, set())
            )
            require_same("not listed", {key for key in everything if key not in peer.stdout}, set())

            seconds, memory = median_seconds([run for run, _ in runs]), max(m for _, m in runs)
            calls = len(bench.aws.calls) // len(runs)
            yield Line(
                f"`unmoor orphans`, {count} dead clusters",
                DELAY,
                f"{duration(seconds)}, {calls} calls, {megabytes(memory)}",
                f"AWS CLI, only listing: {duration(peer.seconds)}",
                peer.seconds / seconds,
            )
