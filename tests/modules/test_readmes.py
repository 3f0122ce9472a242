"""The README of each module is held to the code."""

import re

import pytest

from modules.support import EXAMPLES, MODULES


@pytest.mark.parametrize("module", sorted(p.parent.name for p in MODULES.glob("*/main.tf")))
def test_readme_lists_every_input_and_output_and_quotes_a_tested_example(module):
    readme = (MODULES / module / "README.md").read_text()
    code = "".join(file.read_text() for file in (MODULES / module).glob("*.tf"))
    examples = "".join(file.read_text() for file in EXAMPLES.glob("*/*.tf"))
    inputs, outputs = readme.split("## Inputs")[1].split("## Outputs")

    for name in re.findall(r'^variable "(\w+)"', code, re.M):
        assert f"`{name}`" in inputs
    for name, default in re.findall(r"^\|`(\w+)`\|(.*?)\|", inputs, re.M):
        block = re.search(rf'^variable "{name}" .*?^}}', code, re.M | re.S)[0]
        declared = re.search(r"^  default += (.*)", block, re.M)
        assert default == (f"`{declared[1]}`" if declared else "required"), name
    assert re.findall(r"^\|`(\w+)`", outputs, re.M) == re.findall(r'^output "(\w+)"', code, re.M)
    (excerpt,) = re.findall(r"```terraform\n(.*?)```", readme, re.S)
    # No example needs pre-destroy, so test_teardown.py adds its block to one.
    assert excerpt in examples or module == "eks-pre-destroy"
