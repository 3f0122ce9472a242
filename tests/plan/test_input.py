"""What `unmoor plan` reads, and how it refuses the rest."""

import codecs
import json
from functools import partial

import pytest

from plan.hcl import counted, keyed, single
from plan.project import applied_project
from rig import tools
from rig.terraform import TOFU

LIMIT = 256 * 1024 * 1024

ENCODINGS = {
    "utf-8-bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "utf-16-le-bom": lambda text: codecs.BOM_UTF16_LE + text.encode("utf-16-le"),
    "utf-16-be-bom": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "indented-crlf": lambda text: (
        json.dumps(json.loads(text), indent=2).replace("\n", "\r\n").encode()
    ),
    "sorted-keys": lambda text: json.dumps(json.loads(text), sort_keys=True).encode(),
}
# The command, and what unmoor calls its output.
OTHER_OUTPUT = {
    "cat terraform.tfstate": "state",
    "{engine} show -json": "state",
    "{engine} plan -json": "event",
    "{engine} plan -no-color": "text",
    "{engine} plan": "text",
    "head -c 700 plan.json": "cut off",
    "true": "empty",
}


def with_a_move(applied, toolchain=None):
    project = applied(counted("x", ["ünï 😀"]), toolchain)
    project.edit(keyed("x", {"日本 😀": "ünï 😀"}))
    project.save_plan()
    return project


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return with_a_move(partial(applied_project, tmp_path_factory.mktemp("input")))


def test_every_way_to_give_a_plan_reads_the_same(applied, toolchain):
    project = with_a_move(applied, toolchain)
    engine = "--engine", project.engine
    expected = project.unmoor("plan.json", "--json").expect(3).json
    assert expected["findings"][0]["kind"] == "moved"

    assert (
        project.unmoor("-", "--json", stdin=(project.dir / "plan.json").read_text()).json
        == expected
    )
    assert project.unmoor("tfplan", "--json", *engine).json == expected
    checked = expected | {"checked": True}
    assert project.unmoor("--json", *engine).json == checked
    assert project.unmoor("--json", "--engine", project.tf.command).json == checked


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_json_saved_by_other_tools_reads_the_same(project, encoding):
    saved = ENCODINGS[encoding]((project.dir / "plan.json").read_text())
    (project.dir / "saved.json").write_bytes(saved)
    expected = project.unmoor("plan.json").expect(3).stdout

    assert project.unmoor("saved.json").expect(3).stdout == expected
    assert project.unmoor("-", stdin=saved).expect(3).stdout == expected


def test_text_that_is_not_valid_in_its_encoding_is_refused(project):
    text = (project.dir / "plan.json").read_text()
    cut_off = text.encode().replace("日".encode(), "日".encode()[:2])
    unpaired = text.replace("日", "\ud800").encode("utf-16", "surrogatepass")

    for given in (cut_off, unpaired):
        assert "not valid UTF" in project.unmoor("-", stdin=given).expect(2).stderr


def test_opentofu_runs_the_plan_where_there_is_no_terraform(applied):
    project = with_a_move(applied, TOFU)
    path = {"PATH": f"{project.engine_dir}:{tools.bin_dir()}"}

    assert project.unmoor("--json", env=path).expect(3).json["findings"][0]["kind"] == "moved"


def test_a_plan_saved_by_opentofu_is_read_where_both_are_installed(applied):
    project = with_a_move(applied, TOFU)

    project.unmoor("tfplan", env={"PATH": project.tf.env["PATH"]}).expect(3)


def test_json_needs_no_engine_and_no_argument_needs_one(project):
    path = {"PATH": str(tools.bin_dir())}

    project.unmoor("plan.json", env=path).expect(3)
    refusal = project.unmoor(env=path).expect(1).stderr
    assert "terraform" in refusal
    assert "tofu" in refusal


def test_opentofu_is_recognised_from_its_json_alone(applied):
    project = applied(single("x", "alpha"), TOFU)
    project.tf.run("taint", "terraform_data.x")
    project.save_plan()

    (finding,) = project.unmoor("plan.json", "--json").expect(3).json["findings"]

    assert finding["commands"][0].startswith("tofu ")


def test_other_output_of_terraform_is_refused_with_the_right_command(applied, toolchain):
    project = with_a_move(applied, toolchain)

    for command, called in OTHER_OUTPUT.items():
        project.shell([command.format(engine=project.engine) + " > given"]).expect(0)

        result = project.unmoor("given").expect(2)

        assert result.stdout == "", command
        assert called in result.stderr, command
        assert "show -json" in result.stderr, command


@pytest.mark.parametrize(
    "given",
    [
        b"{}",
        b"[]",
        b"null",
        b'{"format_version":"1.2"}',
        b"\xff\xfe{",
        b"\x00\x9f" * 50,
        b"[" * 10**5,
    ],
    ids=lambda given: repr(given[:24]),
)
def test_what_is_not_a_plan_is_never_clean(desk, given):
    result = desk.unmoor("-", stdin=given).expect(2)

    assert result.stdout == ""
    assert result.stderr.startswith("error: ")


def test_a_second_plan_in_the_same_file_is_not_ignored(project):
    clean = json.loads((project.dir / "plan.json").read_text()) | {"resource_changes": []}
    del clean["prior_state"]

    project.unmoor("-", stdin=json.dumps(clean) + (project.dir / "plan.json").read_text()).expect(2)


def test_a_later_major_format_is_refused(project):
    plan = json.loads((project.dir / "plan.json").read_text()) | {"format_version": "2.0"}

    assert "2.0" in project.unmoor("-", stdin=plan).expect(2).stderr


def test_a_missing_file_is_named(desk):
    assert "nowhere.json" in desk.unmoor("nowhere.json").expect(2).stderr


def test_a_file_past_the_limit_is_refused(desk):
    with (desk.dir / "huge.json").open("wb") as huge:
        huge.write(b"{")
        huge.truncate(LIMIT + 1)

    assert "256 MiB" in desk.unmoor("huge.json").expect(2).stderr


def test_an_endless_stream_is_refused_at_the_limit(desk):
    assert "256 MiB" in desk.run("/bin/sh", "-c", "yes '{' | unmoor plan -").expect(2).stderr


def test_plans_without_a_destroy_are_clean(project_of, toolchain):
    project = project_of("", toolchain)
    clean = {"status": "clean", "checked": True, "findings": [], "dangers": []}
    assert project.explain(code=0).result.json == clean

    project.edit(single("x", "alpha", "input = 1"))
    assert project.explain(code=0).result.json == clean

    project.tf.apply()
    project.edit(single("x", "alpha", "input = 2"))
    assert project.explain(code=0).result.json == clean
    assert not project.fix.exists()


def test_opentofus_opening_of_an_ephemeral_resource_is_no_change(applied):
    project = applied('ephemeral "random_password" "x" { length = 8 }', TOFU)
    project.save_plan()
    assert '"open"' in (project.dir / "plan.json").read_text()

    assert project.unmoor("plan.json", "--json").expect(0).json["status"] == "clean"
