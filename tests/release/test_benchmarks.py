"""The benchmark still runs. No speed is asserted."""

from release.artifacts import static_bin_dir
from rig import tools
from rig.manual import blocks


def test_the_short_rows_print_a_table(run):
    variables = {"UNMOOR_RELEASE_BIN_DIR": str(static_bin_dir())}
    (command,) = blocks("docs/benchmarks.md", "sh")
    bench = ["sh", "-c", f"{command.strip()} --quick zone plan clusters lock size"]
    table = run(*bench, env=variables, cwd=tools.ROOT, timeout=600).expect(0).stdout
    for work in ("`unmoor subnets`", "2,000 changes", "100 dead clusters", "one region", "Size of"):
        assert work in table
