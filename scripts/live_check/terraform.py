"""Terraform, on a copy of the stack in the run's folder."""

import json
import os
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

from live_check.run import RUN_TAG, Failure, Run, say

STACK = Path(__file__).with_name("stack")
MODULES = Path(__file__).resolve().parents[2] / "modules"
_WORKING_FILES = shutil.ignore_patterns(".terraform*", "terraform.tfstate*")
# The Terraform of a killed run may still be finishing, and holding the state.
_UNATTENDED = ("-auto-approve", "-input=false", "-no-color", "-lock-timeout=20m")


class Terraform:
    def __init__(self, run: Run, program: str) -> None:
        self._run = run
        self._program = program
        self._folder = run.folder / "stack"
        self.log = run.folder / "terraform.log"

    def prepare(self) -> None:
        run = self._run
        shutil.copytree(STACK, self._folder, ignore=_WORKING_FILES)
        shutil.copytree(MODULES, self._folder / "unmoor/modules", ignore=_WORKING_FILES)
        variables = {
            "account_id": run.account_id,
            "region": run.region,
            "name": run.name,
            "tags": {RUN_TAG: run.name},
            "fargate": run.fargate,
            "auto_mode": run.auto_mode,
        }
        (self._folder / "terraform.tfvars.json").write_text(json.dumps(variables))
        self._logged("init", "-input=false", "-no-color")

    def apply(self) -> dict[str, Any]:
        """Returns the outputs."""
        self._logged("apply", *_UNATTENDED)
        return {name: output["value"] for name, output in self._state()["outputs"].items()}

    def destroy(self) -> None:
        self._logged("destroy", *_UNATTENDED, UNMOOR_LOG=str(self._run.folder / "calls.log"))

    def destroy_without_the_hook(self) -> None:
        self._logged("destroy", *_UNATTENDED, UNMOOR_SKIP="1")

    def addresses(self) -> list[str]:
        """The resources that the state still holds."""
        return [
            ".".join(filter(None, [each.get("module"), each["type"], each["name"]]))
            for each in self._state().get("resources", [])
            if each["mode"] == "managed" and each["instances"]
        ]

    def _state(self) -> Any:
        file = self._folder / "terraform.tfstate"
        return json.loads(file.read_text() or "{}") if file.exists() else {}

    def _logged(self, *args: str, **variables: str) -> None:
        say(f"Running {self._program} {args[0]}. Its output goes to {self.log}")
        with self.log.open("a") as log:
            # In a session of its own, so that it gets one interrupt and never two: at the second
            # it would leave without recording what it has made.
            child = subprocess.Popen(
                [self._program, *args],
                cwd=self._folder,
                env=os.environ | variables,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        try:
            child.wait()
        except KeyboardInterrupt:
            child.send_signal(signal.SIGINT)
            # Until it has ended, the state lacks what it is making, and a clean-up would miss that.
            while child.poll() is None:
                with suppress(KeyboardInterrupt):
                    say(f"Waiting for {self._program} (process {child.pid}) to save its state")
                    child.wait()
            raise
        if child.returncode != 0:
            raise Failure(f"{self._program} {args[0]} failed; see {self.log}")
