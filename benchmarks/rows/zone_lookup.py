"""One lookup as a whole process, beside the AWS CLI with jq."""

import json
from collections.abc import Iterator

from benchmarks.harness import PEERS, Run, empty_account, median_seconds, require_same
from benchmarks.table import Line, duration, megabytes

OURS_PER_ROUND = 5
# The module archive carries the first, and `cargo install` gives both.
LOOKUPS = ("unmoor subnets", "unmoor-subnets")


def measure(quick: bool) -> Iterator[Line]:
    with empty_account() as bench:
        vpc = bench.aws.seed.vpc()
        expected = {
            bench.aws.region + zone: bench.aws.seed.subnet(vpc, f"10.0.{n}.0/24", zone)
            for n, zone in enumerate("abc")
        }
        commands = {name: [*name.split(), "--vpc-id", vpc] for name in LOOKUPS}
        commands["peer"] = [str(PEERS / "zone-lookup.sh"), vpc]
        bench.aws.freeze()
        # These runs also warm the file cache and the server.
        memory = {name: bench.run_with_memory(*each)[1] for name, each in commands.items()}

        runs: dict[str, list[Run]] = {name: [] for name in commands}
        for _ in range(2 if quick else 9):
            for name in [*LOOKUPS * OURS_PER_ROUND, "peer"]:
                runs[name].append(bench.run(*commands[name]))
                require_same("subnets", json.loads(runs[name][-1].stdout), expected)

    def cost(name: str) -> str:
        return f"{duration(median_seconds(runs[name]))}, {megabytes(memory[name])}"

    for name in LOOKUPS:
        ratio = median_seconds(runs["peer"]) / median_seconds(runs[name])
        yield Line(
            f"Zone lookup, `{name}`",
            0,
            cost(name),
            f"AWS CLI and jq: {cost('peer')}",
            ratio,
        )
