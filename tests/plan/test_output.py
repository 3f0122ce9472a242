"""The three formats, and --write."""

import pytest

from plan.hcl import counted, keyed, single
from plan.project import applied_project

BEFORE = (
    counted("queue", ["orders"])
    + counted("zone", ["a", "b"])
    + single("disk", "small")
    + single("server", "web")
    + single("twin", "same")
    + keyed("bucket", {"logs": "logs", "site": "site"})
)
AFTER = (
    keyed("queue", {"orders": "orders"})
    + counted("zone", ["b", "a"])
    + single("disk", "large")
    + single("server", "web")
    + counted("twins", ["same", "same"])
    + keyed("bucket", {"site": "site"})
)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """A saved plan with one finding of each common kind."""
    project = applied_project(tmp_path_factory.mktemp("output"), BEFORE)
    project.tf.run("taint", "terraform_data.server")
    project.edit(AFTER)
    project.save_plan()
    return project


@pytest.fixture
def project(shared):
    state = shared.state_bytes()
    yield shared
    shared.state_file.write_bytes(state)
    shared.fix.unlink(missing_ok=True)


@pytest.mark.parametrize("name", ["text", "markdown"])
def test_what_a_person_reads(project, snapshot, name):
    result = project.unmoor("plan.json", "--format", name, "--protect", "terraform_data.bucket")

    assert result.expect(3).stdout == snapshot


def test_what_is_written(project, snapshot):
    report = project.explain("plan.json", "--forget", "terraform_data.bucket")

    written = project.fix.read_text()
    assert written == snapshot
    blocks = [finding["hcl"] for finding in report.findings if finding["hcl"]]
    assert len(blocks) == 2
    assert all(text.strip() in written for text in blocks)


def test_all_the_cures_together_leave_only_what_needs_a_decision(project):
    project.shell(project.explain("plan.json", "--forget", "*").commands).expect(0)

    remaining = project.unmoor("--json").expect(3).json["findings"]

    assert sorted(finding["kind"] for finding in remaining) == ["ambiguous", "forced-replacement"]


def test_write_never_overwrites(project):
    project.fix.write_text("# mine\n")

    assert "fix.tf" in project.unmoor("plan.json", "--write", "fix.tf").expect(2).stderr

    assert project.fix.read_text() == "# mine\n"


def test_write_does_not_follow_a_dangling_link(project):
    project.fix.symlink_to("elsewhere.tf")

    project.unmoor("plan.json", "--write", "fix.tf").expect(2)

    assert not (project.dir / "elsewhere.tf").exists()


def test_a_missing_folder_is_found_before_any_plan(desk):
    refusal = desk.unmoor("--write", "nowhere/fix.tf").expect(2).stderr

    assert "nowhere" in refusal
    assert "running a plan" not in refusal


def test_a_write_that_fails_leaves_no_file(project):
    full_disk = "trap '' XFSZ; ulimit -f 0; unmoor plan plan.json --write fix.tf"

    result = project.shell([f"({full_disk}) 2>&1 | cat"])

    assert "cannot write fix.tf" in result.stdout
    assert not project.fix.exists()


def test_nothing_is_written_unasked(project):
    files = set(project.dir.iterdir())

    assert "moved {" in project.unmoor("plan.json").expect(3).stdout

    assert set(project.dir.iterdir()) == files


def test_a_value_cannot_send_escape_codes_to_the_terminal(applied):
    project = applied(single("x", "\x1b[2Jold"))
    project.edit(single("x", "new"))

    shown = project.unmoor().expect(3).stdout

    assert "old" in shown
    assert "\x1b" not in shown


def test_a_reader_that_stops_early_causes_no_panic(project):
    closed_pipe = project.shell(["{ sleep 1; unmoor plan plan.json; } | true"])

    assert "panic" not in closed_pipe.stderr
