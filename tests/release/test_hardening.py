"""The executables hold administrators' credentials, and their crashes must be traceable."""

import json
import re
from pathlib import Path

import pytest

from release.elf import assert_static_pie_with_symbols
from rig import tools
from rig.waiting import eventually


@pytest.mark.parametrize("name", tools.HELPERS)
def test_an_executable_is_a_static_pie_with_symbols(run, unpacked, name):
    assert_static_pie_with_symbols(run, unpacked / name)


def test_the_code_is_at_another_address_on_each_run(aws, run, unpacked):
    aws.faults.hang("ec2:*")
    lookup = [unpacked / "unmoor", "subnets", "--vpc-id", aws.seed.network().vpc]
    processes = [run.start(*lookup) for _ in range(2)]
    eventually(lambda: len(aws.helper_calls("ec2:*")) >= 2, "the lookups")

    maps = [Path(f"/proc/{process.pid}/maps").read_text() for process in processes]
    starts = {re.search(r"^(\w+)-\w+ r-xp .*/unmoor$", each, re.M)[1] for each in maps}
    assert len(starts) == 2


def test_a_crash_prints_a_backtrace_with_names(run, unpacked, tmp_path):
    """Running out of memory is the one crash that a test can cause.

    The limit has room for the job's stack, to read this plan and to load the symbols, but not to
    copy the plan's long string.
    """
    plan = {"format_version": "1.2", "terraform_version": "1" * 50_000_000, "planned_values": {}}
    (tmp_path / "plan.json").write_text(json.dumps(plan))
    limited = ["sh", "-c", 'ulimit -c 0 && ulimit -d 118000 && exec "$0" plan plan.json']

    crashed = run(*limited, unpacked / "unmoor", cwd=tmp_path, env={"RUST_BACKTRACE": "1"})

    assert "stack backtrace:" in crashed.stderr, crashed
    assert len(re.findall(r"^ +\d+: <?unmoor(?:_core)?::", crashed.stderr, re.M)) > 1, crashed
