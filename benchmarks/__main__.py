"""Prints a Markdown table of unmoor's speed beside its peers'."""

import argparse
import os
import sys
import time
from collections.abc import Callable, Iterator

from benchmarks.rows import (
    build,
    crowded,
    large_account,
    large_plan,
    many_subnets,
    orphans,
    polling,
    reaction,
    scale,
    sweep,
    zone_lookup,
)
from benchmarks.table import Line, machine, markdown
from release.artifacts import static_bin_dir

Row = Callable[[bool], Iterator[Line]]

BY_DEFAULT: dict[str, Row] = {
    "zone": zone_lookup.measure,
    "reaction": reaction.measure,
    "sweep": sweep.measure,
    "orphans": orphans.measure,
    "plan": large_plan.measure,
    "size": build.size,
}
ROWS: dict[str, Row] = BY_DEFAULT | {
    "crowded": crowded.measure,
    "polling": polling.measure,
    "nodes": scale.many_nodes,
    "scale": scale.measure,
    "subnets": many_subnets.measure,
    "regions": large_account.many_regions,
    "zones": large_account.large_zones,
    "clusters": large_account.many_clusters,
    "records": large_account.records_deleted,
    "lock": large_account.region_lock,
    "slow": large_account.slow_page,
    "build": build.cold_build,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument(
        "rows", nargs="*", metavar="ROW", help=f"{', '.join(ROWS)} (default: up to size)"
    )
    parser.add_argument("--quick", action="store_true", help="small and few runs, to try a change")
    options = parser.parse_args()
    if unknown := set(options.rows) - ROWS.keys():
        parser.error(f"no such row: {', '.join(sorted(unknown))}")
    try:
        # The rig then runs these, and puts them on PATH for Terraform.
        os.environ["UNMOOR_BIN_DIR"] = str(static_bin_dir())
    except FileNotFoundError as error:
        sys.exit(f"bench: {error}")

    # The tests' shortcut to the AWS provider would flatter Terraform's times.
    os.environ["UNMOOR_TEST_DIRECT_PROVIDERS"] = "1"

    lines: list[Line] = []
    try:
        for name in options.rows or BY_DEFAULT:
            started = time.monotonic()
            lines.extend(ROWS[name](options.quick))
            print(f"bench: {name} took {time.monotonic() - started:.0f} s", file=sys.stderr)
    finally:
        # A row that fails does not cost the minutes spent on those before it.
        print(f"{machine()}\n\n{markdown(lines)}")


if __name__ == "__main__":
    main()
