"""Prints a Markdown table of unmoor's speed beside its peers'."""

import argparse
import os
import sys
import time
from collections.abc import Callable, Iterator

from benchmarks.rows import (
    hook,
    large_account,
    large_plan,
    orphans,
    reaction,
    size,
    sweep,
    zone_lookup,
)
from benchmarks.table import HEADING, Line, machine
from release.artifacts import static_bin_dir

Row = Callable[[bool], Iterator[Line]]

ROWS: dict[str, Row] = {
    "hook": hook.measure,
    "sweep": sweep.measure,
    "reaction": reaction.measure,
    "zone": zone_lookup.measure,
    "plan": large_plan.measure,
    "orphans": orphans.measure,
    "regions": large_account.many_regions,
    "zones": large_account.large_zones,
    "clusters": large_account.many_clusters,
    "records": large_account.records_deleted,
    "lock": large_account.region_lock,
    "slow": large_account.slow_page,
    "size": size.measure,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"{', '.join(ROWS)} (default: all)")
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

    print(f"{machine()}\n\n{HEADING}", flush=True)
    for name in options.rows or ROWS:
        started = time.monotonic()
        for line in ROWS[name](options.quick):
            print(line, flush=True)
        print(f"bench: {name} took {time.monotonic() - started:.0f} s", file=sys.stderr)


if __name__ == "__main__":
    main()
