"""Replacements: forced by an attribute, by a taint, or on request."""

import re

import pytest

from plan.hcl import block, data, keyed, module, single
from plan.project import words
from rig.terraform import changes

IMPORTED = block("import", "to = random_string.suffix", 'id = "abcdefgh"')


def suffix(*lines: str) -> str:
    return block('resource "random_string" "suffix"', "length = 8", *lines)


def advised(finding: dict, pattern: str) -> str:
    """The HCL in the advice that a person would paste."""
    found = re.search(pattern, "\n".join(finding["advice"]))
    assert found, finding
    return found[0]


@pytest.mark.parametrize("lines", [[], ["lifecycle { create_before_destroy = true }"]], ids=len)
def test_writing_the_advised_value_ends_the_replacement(applied, toolchain, lines):
    project = applied(single("x", "blue", *lines), toolchain)
    project.edit(single("x", "green", *lines))

    finding = project.explain().finding("forced-replacement")

    for fact in ("triggers_replace", '"blue"', '"green"'):
        assert fact in finding["why"]
    project.edit(data("x", advised(finding, r'triggers_replace = "\w+"'), *lines))
    assert project.apply_without_destroying() == {}


def test_the_advised_ignore_changes_ends_the_replacement(applied, toolchain):
    project = applied(single("x", "blue"), toolchain)
    project.edit(single("x", "green"))

    finding = project.explain().finding("forced-replacement")

    ignore = advised(finding, r"ignore_changes = \[.*?\]")
    project.edit(single("x", "green", f"lifecycle {{ {ignore} }}"))
    assert project.apply_without_destroying() == {}


def test_the_advised_value_is_escaped(applied):
    project = applied(data("x", r'triggers_replace = "say \"$${hi}\" %%{x}\\\n"'))
    project.edit(single("x", "plain"))

    finding = project.explain().finding("forced-replacement")

    project.edit(data("x", advised(finding, r'triggers_replace = "(\\.|[^"\\])*"')))
    assert project.apply_without_destroying() == {}


def test_an_import_that_would_be_replaced_gets_the_real_value(project_of, toolchain):
    project = project_of(suffix("special = false") + IMPORTED, toolchain)

    finding = project.explain().finding("forced-replacement")

    assert "import" in words(finding)
    project.edit(suffix(advised(finding, r"special = \w+")) + IMPORTED)
    project.apply_without_destroying()
    assert "abcdefgh" in project.state_file.read_text()


def test_a_value_that_is_not_yet_known_is_said_to_be_so(applied, toolchain):
    follower = data("follower", "triggers_replace = terraform_data.x.id")
    project = applied(single("x", "blue") + follower, toolchain)
    project.edit(single("x", "green") + follower)

    findings = project.explain().findings

    (finding,) = [f for f in findings if f["addresses"] == ["terraform_data.follower"]]
    assert "known" in finding["why"]
    assert "null" not in finding["why"]


def test_a_data_source_that_is_read_late_is_named_with_its_depends_on(applied):
    def release(number: int) -> str:
        store = module("store", "depends_on = [terraform_data.release]", source="./store")
        return data("release", f"input = {number}") + store

    account = block('data "null_data_source" "account"', 'inputs = { id = "123" }')
    bucket = data("bucket", "triggers_replace = data.null_data_source.account.outputs.id")
    project = applied({"main.tf": release(1), "store/main.tf": account + bucket})
    project.edit(release(2))

    said = words(project.explain().finding("forced-replacement"))

    assert "module.store.data.null_data_source.account" in said
    assert "module.store has depends_on = [terraform_data.release]" in said


def test_untaint_ends_the_replacement(applied, toolchain):
    project = applied(keyed("x", {"it's": "alpha", "b": "beta"}), toolchain)
    project.tf.run("taint", 'terraform_data.x["it\'s"]')

    report = project.explain()

    assert report.kinds == {"tainted"}
    project.shell(report.commands).expect(0)
    assert project.apply_without_destroying() == {}


def test_untaint_uses_the_address_in_state_when_the_plan_also_moves_it(applied, toolchain):
    project = applied(single("x", "alpha"), toolchain)
    project.tf.run("taint", "terraform_data.x")
    project.edit(single("x", "alpha", "count = 1"))

    project.shell(project.explain().commands).expect(0)

    assert project.apply_without_destroying() == {}


def test_a_requested_replacement_is_named_as_such(applied, toolchain):
    follower = single("follower", "f", "lifecycle { replace_triggered_by = [terraform_data.x] }")
    project = applied(single("x", "alpha") + follower, toolchain)

    report = project.explain("--", "-replace=terraform_data.x")

    why = {finding["addresses"][0]: words(finding) for finding in report.findings}
    assert "-replace" in why["terraform_data.x"]
    assert "replace_triggered_by" in why["terraform_data.follower"]
    assert report.kinds == {"requested"}
    assert not project.fix.exists()


def test_a_deposed_object_is_reported_and_never_moved(applied, toolchain):
    first = "lifecycle { create_before_destroy = true }"
    project = applied(single("x", "alpha", first), toolchain)
    project.edit(single("x", "beta", first, 'provisioner "local-exec" { command = "false" }'))
    project.tf.apply(check=False).expect(1)
    project.tf.run("untaint", "terraform_data.x")
    project.edit(single("x", "beta", first) + single("y", "alpha"))
    assert changes(project.tf.plan())["terraform_data.x"] == ["delete"]

    report = project.explain()

    assert "deposed" in words(report.finding("destroyed"))
    assert not project.fix.exists()
