"""Objects that left the configuration. They are destroyed, unless --forget names them."""

import pytest

from plan.hcl import (
    counted,
    counted_module,
    data,
    keyed,
    keyed_module,
    module,
    side_by_side,
    single,
)
from plan.project import FIX, words
from rig.terraform import CURRENT, OLDEST, TOFU

FORGET_ALL = "--forget", "*"
KEPT = single("other", "kept")
AB = {"a": "alpha", "b": "beta"}


def many(*names: str) -> str:
    listed = ", ".join(f'"{name}"' for name in names)
    return module("m", f"names = [{listed}]", source="./many")


# Name -> the configuration before and after, and the objects that stay in state.
DROPS = {
    "resource": (keyed("x", AB), "", []),
    "module": (keyed_module("m", AB), "", []),
    "last-index": (counted("x", ["alpha", "beta"]), counted("x", ["alpha"]), ["alpha"]),
    "count-zero": (counted("x", ["alpha", "beta"]), data("x", "count = 0"), []),
    "look-alike-keys": (
        keyed("x", {"a": "alpha", "b.c": "beta", "b-c": "gamma", "b c": "delta", "b_c": "omega"}),
        keyed("x", {"a": "alpha"}),
        ["alpha"],
    ),
    "instance-in-a-module": (many("alpha", "beta"), many("alpha"), ["alpha"]),
    "module-key": (keyed_module("m", AB), keyed_module("m", {"a": "alpha"}), ["alpha"]),
    "module-index": (
        counted_module("m", ["alpha", "beta"]),
        counted_module("m", ["alpha"]),
        ["alpha"],
    ),
}


def follow(project, report, toolchain) -> None:
    """Terraform 1.5 has no `removed`, so it must get commands, and the others blocks."""
    if toolchain == OLDEST:
        assert not project.fix.exists()
        assert "state pull" in report.commands[0]
        project.shell(report.commands).expect(0)
    else:
        assert report.commands == []
        assert "destroy = false" in project.fix.read_text()


def test_only_what_forget_names_outlives_the_apply(applied):
    project = applied(keyed("x", AB) + single("old", "gamma"))
    project.edit(single("new", "gamma"))

    unasked = project.explain()

    assert "--forget terraform_data.x" in words(unasked.finding("dropped"))
    fates = project.next_plan()
    assert (len(fates.moved), len(fates.destroyed), fates.forgotten) == (1, 2, set())

    project.fix.unlink()
    mistyped = project.unmoor("--write", FIX, "--forget", "terraform_data.y").expect(2)
    assert "terraform_data.y" in mistyped.stderr
    assert not project.fix.exists()

    project.explain("--forget", 'terraform_data.x["a"]')
    fates = project.next_plan()
    assert fates.forgotten == {'terraform_data.x["a"]'}
    assert fates.destroyed == {'terraform_data.x["b"]'}


def test_dropped_objects_are_forgotten_and_the_rest_stay(applied, toolchain):
    before, after = (side_by_side({case: DROPS[case][side] for case in DROPS}) for side in (0, 1))
    staying = [f"{case}-{name}" for case, (_, _, names) in DROPS.items() for name in names]
    project = applied(before + KEPT, toolchain)
    kept = {key: name for key, name in project.objects().items() if name in [*staying, "kept"]}
    project.edit(after + KEPT)

    report = project.explain(*FORGET_ALL)

    assert report.kinds == {"dropped"}
    follow(project, report, toolchain)
    project.apply_without_destroying()
    assert project.objects() == kept


def test_an_instance_without_an_index_is_forgotten_without_its_siblings(applied, toolchain):
    project = applied(counted("x", ["alpha", "beta"]), toolchain)
    project.tf.run("state", "mv", "terraform_data.x[1]", "terraform_data.x")
    project.edit(counted("x", ["alpha"]))

    follow(project, project.explain(*FORGET_ALL), toolchain)

    project.apply_without_destroying()
    assert project.tf.state() == ["terraform_data.x[0]"]
    assert list(project.objects().values()) == ["alpha"]


def test_a_rename_that_also_drops_an_instance_keeps_the_other(applied, toolchain):
    project = applied(keyed("old", AB), toolchain)
    kept = {key: name for key, name in project.objects().items() if name == "alpha"}
    project.edit(single("new", "alpha"))

    report = project.explain(*FORGET_ALL)

    assert report.kinds == {"moved", "dropped"}
    if toolchain == OLDEST:
        project.shell(report.commands).expect(0)
    project.apply_without_destroying()
    assert project.objects() == kept


@pytest.mark.parametrize(
    ("toolchain", "version", "written"),
    [(CURRENT, "1.6.6", None), (TOFU, "1.6.2", None), (TOFU, "1.9.1", "removed {")],
    ids=str,
)
def test_older_versions_get_the_form_that_they_have(applied, toolchain, version, written):
    project = applied(single("x", "alpha") + KEPT, toolchain)
    project.edit(KEPT)

    report = project.explain(*FORGET_ALL, "--terraform-version", version)

    if written:
        assert written in project.fix.read_text()
        assert "lifecycle" not in project.fix.read_text()
    else:
        assert not project.fix.exists()
        project.shell(report.commands).expect(0)
    project.apply_without_destroying()
    assert project.tf.state() == ["terraform_data.other"]


def test_a_plan_that_only_forgets_is_clean(applied):
    project = applied(single("x", "alpha") + KEPT)
    project.edit(KEPT)
    project.explain(*FORGET_ALL)

    assert project.unmoor("--json").expect(0).json["status"] == "clean"


def test_a_destroy_plan_is_reported_and_gets_no_cure(applied, toolchain):
    project = applied(keyed("x", AB), toolchain)

    report = project.explain("--", "-destroy")

    assert report.addresses("destroyed") == {'terraform_data.x["a"]', 'terraform_data.x["b"]'}
    assert (report.status, report.kinds, report.commands) == ("found", {"destroyed"}, [])
    assert not project.fix.exists()
