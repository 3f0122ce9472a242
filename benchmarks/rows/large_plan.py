"""`unmoor plan` on a generated plan, and on one with ten times the changes."""

import json
import sys
from collections.abc import Iterator

from benchmarks.harness import Bench, empty_account, median_seconds, require_same
from benchmarks.table import Line, duration, megabytes
from plan import large


def explain(bench: Bench, changes: int, repeats: int) -> tuple[float, int, int]:
    file = bench.scratch / "plan.json"
    bench.run(sys.executable, large.__file__, file, str(changes))
    runs = [bench.run_with_memory("unmoor", "plan", file, "--json", code=3) for _ in range(repeats)]
    findings = json.loads(runs[0][0].stdout)["findings"]
    moved = sum(len(found["addresses"]) for found in findings if found["kind"] == "moved")
    require_same("addresses in moves", moved, changes // 2)
    seconds = median_seconds([run for run, _ in runs])
    return seconds, max(memory for _, memory in runs), file.stat().st_size


def measure(quick: bool) -> Iterator[Line]:
    changes, repeats = (2_000, 1) if quick else (20_000, 5)
    with empty_account() as bench:
        small_seconds, small_memory, _ = explain(bench, changes // 10, repeats)
        seconds, memory, size = explain(bench, changes, repeats)
    yield Line(
        f"`unmoor plan`, {changes:,} changes in {megabytes(size)}",
        None,
        f"{duration(seconds)}, {megabytes(memory)}",
        f"with {changes // 10:,}: {duration(small_seconds)}, {megabytes(small_memory)}",
        seconds / small_seconds,
    )
