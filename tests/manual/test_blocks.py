"""Every command and HCL block of the README and the manual is run, here or by the test named."""

import pytest

from eks.stage import CLUSTER, Stage
from rig import manual
from rig.tools import ROOT

# Page, language and first words, for blocks that need a setting of their own.
RUN_ELSEWHERE = {
    ("README.md", "hcl", ""): "tests/eks/test_manual.py",
    ("docs/benchmarks.md", "sh", "scripts/bench"): "tests/release/test_benchmarks.py",
    ("docs/ci.md", "yaml", ""): "tests/release/test_recipes.py",
    ("docs/cleanup.md", "hcl", ""): "tests/eks/test_manual.py",
    ("docs/cleanup.md", "sh", ""): "tests/eks/test_manual.py",
    ("docs/forecast.md", "sh", ""): "tests/why/test_forecast.py",
    ("docs/install.md", "sh", "cargo install"): "tests/release/test_cargo_install.py",
    ("docs/install.md", "sh", "sha256sum"): "tests/release/test_archives.py",
    ("docs/live.md", "sh", ""): "tests/live/test_live.py",
    ("docs/plan.md", "sh", ""): "tests/plan/test_kms.py",
    ("docs/plan.md", "hcl", ""): "tests/plan/test_kms.py",
    ("docs/pre-destroy.md", "sh", ""): "tests/eks/test_manual.py",
    ("docs/pre-destroy.md", "hcl", ""): "tests/eks/test_manual.py",
    ("docs/terragrunt.md", "hcl", ""): "tests/modules/test_terragrunt.py",
    ("docs/terragrunt.md", "sh", ""): "tests/modules/test_terragrunt.py",
    ("modules/subnets/README.md", "hcl", ""): "tests/modules/test_subnets_same_state.py",
}
# These run the tests, or are run by them.
SCRIPTS = {
    "scripts/test": ".ci/run",
    "scripts/demo": "tests/stacks/test_demo.py",
    "scripts/release": "scripts/tools/build",
}
# tests/modules/test_readmes.py holds each `terraform` block to an example, and those are applied.
NOT_RUN_HERE = {"text", "json", "terraform"}


def blocks_to_run():
    for page in manual.pages():
        for language, code in manual.all_blocks(page):
            elsewhere = any(
                (page, language) == key[:2] and code.startswith(key[2]) for key in RUN_ELSEWHERE
            )
            if not elsewhere and language not in NOT_RUN_HERE:
                yield pytest.param(language, code, id=f"{page}: {code.splitlines()[0][:40]}")


@pytest.mark.parametrize(("language", "code"), list(blocks_to_run()))
def test_a_block_runs(aws, run, tmp_path, language, code):
    if language == "python":
        defined = {}
        exec(code, defined)
        (example,) = [value for name, value in defined.items() if name.startswith("test_")]
        example(aws, run)
        return
    assert language == "sh", "no test runs this block"

    stage = Stage(aws, run)
    stage.left.ingress()
    variables = {"CLUSTER": CLUSTER, "VPC": stage.vpc, "SUBNET": stage.subnet}
    for line in code.splitlines():
        if (script := line.split()[0]) in SCRIPTS:
            assert script in (ROOT / SCRIPTS[script]).read_text()
            continue
        if line.startswith("cargo "):
            assert [f"{line}\n"] == manual.blocks("docs/install.md", "sh", "cargo install")
            continue
        result = run("sh", "-euc", line, env=variables, cwd=tmp_path)
        assert result.code in (0, 3), result
    assert aws.helper_changes() == [], "the manual's first steps must be safe to paste"


@pytest.mark.parametrize(("block", "test"), RUN_ELSEWHERE.items(), ids=str)
def test_a_block_that_is_run_elsewhere_exists_and_is_read_there(block, test):
    assert manual.blocks(*block)
    assert f'blocks("{block[0]}", "{block[1]}"' in (ROOT / test).read_text()
