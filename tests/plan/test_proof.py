"""Planning again with the cure, and leaving nothing behind however that ends."""

import os
import re
import shlex
import signal
from pathlib import Path

import pytest

from plan.hcl import block, data, follower, moved, removed, single
from plan.project import FIX, Project, Report
from rig import tools
from rig.marks import thorough
from rig.terraform import changes
from rig.waiting import eventually

UNCHECKED = re.compile(r"(?i)unchecked|not (been )?checked")


class Scene:
    """A renamed object, an engine that can misbehave, and a temporary folder of its own."""

    def __init__(self, project: Project, folder: Path) -> None:
        self.project = project
        self.folder = folder
        self.scratch = folder / "scratch"
        self.scratch.mkdir()
        self.pid_file = folder / "pid"
        self.stall = f"echo $$ > {self.pid_file}; exec sleep 600"

    def on_nth(self, name: str, nth: int, action: str) -> str:
        """Shell code that counts its own runs."""
        count = self.folder / f"{name}.count"
        return f"echo >> {count}; if [ $(wc -l < {count}) -ge {nth} ]; then {action}; fi"

    def engine(self, command: str, nth: int, action: str) -> Path:
        """Terraform, which also does `action` once it has finished its nth `command`."""
        script = self.folder / "terraform"
        real = shlex.quote(str(self.project.tf.command))
        hook = f'if [ "$1" = {command} ]; then {self.on_nth(command, nth, action)}; fi'
        script.write_text(f'#!/bin/sh\n{real} "$@"\ncode=$?\n{hook}\nexit $code\n')
        script.chmod(0o755)
        return script

    def start(self, *args: object):
        self.before = self.project.files(), self.project.state_bytes()
        options = {"cwd": self.project.dir, "env": {"TMPDIR": str(self.scratch)}}
        return self.project.run.start("unmoor", "plan", "--write", FIX, *args, **options)

    def stalled(self, process) -> int:
        def pid() -> str:
            return self.pid_file.read_text() if self.pid_file.exists() else ""

        eventually(lambda: pid() or not process.running, "the engine to stall")
        assert pid(), process.wait()
        return int(pid())

    def assert_nothing_is_left(self) -> None:
        assert list(self.scratch.iterdir()) == []
        assert (self.project.files(), self.project.state_bytes()) == self.before


@pytest.fixture
def scene(applied, tmp_path):
    project = applied(single("old", "alpha"))
    project.edit(single("new", "alpha"))
    yield Scene(project, tmp_path)
    project.run.close()


def is_running(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_only_a_cure_that_was_planned_again_is_called_checked(scene):
    project = scene.project
    project.save_plan()

    for given, checked in ([], True), (["plan.json"], False), (["tfplan"], False):
        assert project.unmoor("--json", *given).expect(3).json["checked"] is checked
        for name in ("text", "markdown"):
            shown = project.unmoor("--format", name, *given).expect(3).stdout
            assert bool(UNCHECKED.search(shown)) != checked, shown


def test_every_trial_gets_the_plans_arguments(applied):
    def pair(leader: str) -> str:
        named = data(leader, "triggers_replace = var.name")
        return 'variable "name" {}\n' + named + follower(f"{leader}_link", leader)

    project = applied(pair("old").replace("{}", '{ default = "alpha" }', 1))
    project.edit(pair("new"))

    assert project.explain("--", "-var", "name=alpha").checked

    assert changes(project.tf.plan("-var", "name=alpha")) == {}


def test_a_block_that_terraform_rejects_does_not_spoil_the_others(applied):
    project = applied(single("a", "alpha") + single("b", "beta"))
    # Terraform allows one source for each target.
    taken = moved("terraform_data.ancient", "terraform_data.c")
    project.edit(single("c", "alpha") + single("d", "beta") + taken)

    report = project.explain()

    fates = project.next_plan()
    assert fates.moved["terraform_data.b"] == "terraform_data.d"
    assert fates.forgotten == set()
    assert any("terraform_data.a" in found["addresses"] for found in report.findings)


def test_a_replacement_that_only_shows_after_the_move_is_reported(applied):
    project = applied(block('resource "null_resource" "job"', 'triggers = { run = "1" }'))
    # The plan's JSON shows a map as it does the object that the move makes, but they differ.
    project.edit(data("job", 'triggers_replace = tomap({ run = "1" })'))

    report = project.explain()

    fates = project.next_plan()
    assert (fates.destroyed, fates.forgotten) == ({"null_resource.job"}, set())
    assert report.kinds - {"moved"}, report.result


def test_nothing_is_written_or_left_when_the_trial_fails(scene):
    engine = scene.engine("plan", 2, "rm -f $TMPDIR/*/*; echo 'Error: no backend' >&2; exit 1")

    result = scene.start("--engine", engine).wait()

    assert result.code in (1, 3), result
    assert "no backend" in result.output
    scene.assert_nothing_is_left()


@pytest.mark.parametrize(
    ("given", "command", "nth", "sent"),
    [
        ([], "plan", 1, signal.SIGTERM),
        ([], "plan", 2, signal.SIGTERM),
        ([], "plan", 2, signal.SIGINT),
        ([], "show", 2, signal.SIGHUP),
        (["tfplan"], "show", 1, signal.SIGTERM),
    ],
    ids=lambda value: getattr(value, "name", str(value)),
)
def test_a_signal_leaves_no_trial_file_and_no_saved_plan(scene, given, command, nth, sent):
    if given:
        scene.project.save_plan()
    process = scene.start("--engine", scene.engine(command, nth, scene.stall), *given)
    engine = scene.stalled(process)

    os.kill(process.pid, sent)

    try:
        assert process.wait(60).code not in (0, 3)
        scene.assert_nothing_is_left()
        eventually(lambda: not is_running(engine), "the engine to end", timeout=10)
    finally:
        if is_running(engine):
            os.kill(engine, signal.SIGKILL)


def test_the_trial_file_of_a_killed_run_is_not_taken_for_configuration(scene):
    process = scene.start("--engine", scene.engine("plan", 2, scene.stall))
    engine = scene.stalled(process)
    process.kill()
    if is_running(engine):
        os.kill(engine, signal.SIGKILL)
    (trial,) = scene.project.files() - scene.before[0]

    result = scene.project.unmoor()

    assert result.code in (1, 2), result
    assert trial.name in result.stderr


def test_a_second_run_in_the_folder_is_refused_before_there_is_a_trial_file(scene):
    process = scene.start("--engine", scene.engine("plan", 1, scene.stall))
    scene.stalled(process)

    second = scene.project.unmoor()

    os.kill(process.pid, signal.SIGTERM)
    process.wait(60)
    assert "another unmoor plan" in second.expect(2).stderr
    scene.project.unmoor().expect(3)


@pytest.mark.parametrize("ctrl_c", [False, thorough(True)], ids=["sigterm", "ctrl-c"])
def test_an_interrupted_terraform_gets_to_release_its_lock(scene, ctrl_c):
    script = scene.folder / "slow.sh"
    script.write_text(scene.on_nth("read", 2, scene.stall) + "; echo {}")
    slow = block('data "external" "slow"', f'program = ["/bin/sh", "{script}"]')
    scene.project.edit(single("new", "alpha") + slow)
    scene.project.tf.init()
    process = scene.start()
    scene.stalled(process)
    assert (scene.project.dir / ".terraform.tfstate.lock.info").exists()

    if ctrl_c:
        os.killpg(process.pid, signal.SIGINT)
    else:
        os.kill(process.pid, signal.SIGTERM)

    assert process.wait(60).code not in (0, 3)
    scene.assert_nothing_is_left()


def test_terragrunt_runs_the_plans_and_the_commands(desk):
    def write(name: str, text: str) -> None:
        (desk.dir / name).parent.mkdir(exist_ok=True)
        (desk.dir / name).write_text(text)

    def run(*command: str):
        return desk.run(*command, cwd=desk.dir / "unit", env=env, timeout=600)

    def app(name: str, order: str) -> str:
        listed = data("list", "count = 2", f'triggers_replace = split("", "{order}")[count.index]')
        return backend + single(name, "alpha") + follower(f"{name}_link", name) + listed

    env = {
        "PATH": f"{tools.bin_dir()}:{tools.CURRENT}/bin:/usr/bin:/bin",
        "TG_TF_PATH": "terraform",
    }
    backend = block("terraform", block('backend "local"', f'path = "{desk.dir}/state.json"'))
    write("unit/terragrunt.hcl", block("terraform", 'source = "../app"'))
    write("app/main.tf", app("old", "ab") + single("unwanted", "gamma"))
    run("terragrunt", "apply", "-auto-approve").expect(0)
    write("app/main.tf", app("new", "ba") + removed("terraform_data.unwanted", destroy=True))

    result = run("unmoor", "plan", "--engine", "terragrunt", "--write", FIX, "--json")

    report = Report(result.expect(3))
    assert {file.name for file in desk.dir.rglob("*.tf")} == {"main.tf", FIX}
    run("/bin/sh", "-ec", "\n".join(report.commands)).expect(0)
    run("terragrunt", "plan", f"-out={desk.dir}/next").expect(0)
    planned = changes(run("terragrunt", "show", "-json", f"{desk.dir}/next").expect(0).json)
    assert planned == {"terraform_data.unwanted": ["delete"]}
