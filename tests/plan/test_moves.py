"""An object whose address changed: `moved` blocks."""

import json

import pytest

from plan.hcl import (
    PREVENT_DESTROY,
    counted,
    counted_module,
    data,
    keyed,
    keyed_module,
    module,
    side_by_side,
    single,
)
from plan.project import words

AB = {"a": "alpha", "b": "beta"}

# Name -> the configuration before and after. Orders differ, so a match by position would be wrong.
MOVES = {
    "missing-index": (single("x", "beta"), counted("x", ["alpha", "beta"])),
    "missing-key": (single("x", "beta"), keyed("x", AB)),
    "needless-key": (keyed("x", {"b": "beta"}), single("x", "beta")),
    "count-to-for-each": (counted("x", ["beta", "alpha"]), keyed("x", AB)),
    "for-each-to-count": (keyed("x", AB), counted("x", ["beta", "alpha"])),
    "renamed-keys": (keyed("x", AB), keyed("x", {"y": "beta", "z": "alpha"})),
    "renamed-resource": (keyed("old", AB), keyed("new", AB)),
    "renamed-module": (keyed_module("old", AB), keyed_module("new", AB)),
    "module-count-to-for-each": (counted_module("m", ["beta", "alpha"]), keyed_module("m", AB)),
    "module-gains-count": (module("m", 'name = "beta"'), counted_module("m", ["alpha", "beta"])),
    "resource-for-each-to-module-for-each": (keyed("x", AB), keyed_module("m", AB)),
    "out-of-a-module": (module("m", 'name = "beta"'), single("x", "beta")),
}

AWKWARD_KEYS = [
    'say "hi"',
    "C:\\temp\\",
    "${not_a_reference}",
    "$${doubled}",
    "%{ if nothing }",
    "two\nlines\tand\r",
    "ünï 日本 😀",
    "it's `id` $(id)",
    "a.b[0]",
    "bell\a zero\u200b width",
    "",
]


def test_moved_blocks_keep_every_object(applied, toolchain):
    before, after = (side_by_side({case: MOVES[case][side] for case in MOVES}) for side in (0, 1))
    project = applied(before, toolchain)
    objects = project.objects()
    project.edit(after)

    report = project.explain()

    assert (report.status, report.kinds, report.commands) == ("found", {"moved"}, [])
    assert len(project.next_plan().moved) == len(objects)
    project.apply_without_destroying()
    assert objects.items() <= project.objects().items()


def test_an_index_beyond_the_end_is_moved_into_range(applied, toolchain):
    project = applied(counted("x", ["alpha", "beta"], PREVENT_DESTROY), toolchain)
    project.tf.run("state", "mv", "terraform_data.x[1]", "terraform_data.x[7]")

    report = project.explain()

    assert report.addresses("moved") == {"terraform_data.x[7]", "terraform_data.x[1]"}
    assert project.apply_without_destroying() == {}


def test_the_cured_plan_is_clean(applied, toolchain):
    project = applied(single("old", "alpha"), toolchain)
    project.edit(single("new", "alpha"))
    project.explain()

    assert project.unmoor("--json", "--engine", project.engine).expect(0).json["status"] == "clean"


def test_a_moved_block_with_a_wrong_target_is_continued(applied, toolchain):
    project = applied(single("old", "alpha"), toolchain)
    mistake = "moved {\n  from = terraform_data.old\n  to   = terraform_data.typo\n}\n"
    project.edit(single("new", "alpha") + mistake)

    assert project.explain().kinds == {"moved"}
    assert project.apply_without_destroying() == {}


def test_a_renamed_object_is_recognised_though_a_setting_changed_too(applied, toolchain):
    def queue(label: str, name: str, retention: int) -> str:
        return data(label, f'input = {{ name = "{name}", retention = {retention} }}')

    project = applied(queue("a", "orders", 7) + queue("b", "invoices", 30), toolchain)
    project.edit(queue("c", "invoices", 7) + queue("d", "orders", 30))

    report = project.explain()

    assert sorted(sorted(finding["addresses"]) for finding in report.findings) == [
        ["terraform_data.a", "terraform_data.d"],
        ["terraform_data.b", "terraform_data.c"],
    ]
    project.apply_without_destroying()


def test_a_different_object_is_not_taken_for_a_rename(applied):
    project = applied(single("old", "alpha"))
    project.edit(single("new", "beta"))

    report = project.explain()

    assert report.kinds == {"dropped"}
    assert not project.fix.exists()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (single("old", "same"), single("left", "same") + single("right", "same")),
        (single("left", "same") + single("right", "same"), single("old", "same")),
    ],
    ids=["two-targets", "two-sources"],
)
def test_a_tie_shows_both_candidates_and_writes_neither(applied, toolchain, before, after):
    project = applied(before + single("first", "other"), toolchain)
    project.edit(after + single("second", "other"))

    report = project.explain()

    assert report.kinds == {"ambiguous", "moved"}
    assert {"terraform_data.left", "terraform_data.right"} <= report.addresses("ambiguous")
    assert report.commands == []
    written = project.fix.read_text()
    assert written.count("moved {") == 1
    assert "terraform_data.second" in written
    assert "left" not in written
    assert "right" not in written


def test_the_reason_names_what_matched(applied):
    project = applied(single("old", "alpha"))
    project.edit(single("new", "alpha"))

    assert "alpha" in words(project.explain().finding("moved"))


def with_awkward_keys(applied, toolchain):
    def resource(name: str) -> str:
        lines = "for_each = toset(var.keys)", 'triggers_replace = "key ${each.key}"'
        return 'variable "keys" {}\n' + data(name, *lines)

    files = {"main.tf": resource("old"), "k.auto.tfvars.json": json.dumps({"keys": AWKWARD_KEYS})}
    project = applied(files, toolchain)
    project.edit(resource("new"))
    return project


def test_awkward_keys_are_escaped_in_hcl(applied, toolchain):
    project = with_awkward_keys(applied, toolchain)

    project.explain()

    assert project.fix.read_text().count("moved {") == len(AWKWARD_KEYS)
    assert project.apply_without_destroying() == {}


def test_a_version_without_moved_gets_commands_with_keys_quoted_for_the_shell(applied):
    project = with_awkward_keys(applied, None)

    report = project.explain("--terraform-version", "1.0.11")

    assert not project.fix.exists()
    project.shell(report.commands).expect(0)
    assert project.apply_without_destroying() == {}
