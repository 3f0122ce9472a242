"""One run of the check: its settings, and the folder that lets a later command clean up."""

import contextlib
import fcntl
import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

# Everything that a run makes has this tag from its creation on, with the run's name as the value.
RUN_TAG = "unmoor/live-check"
_RECORD = "run.json"


class Refusal(Exception):
    """The check does not start, and nothing has changed."""


class Failure(Exception):
    """A step did not finish."""


def say(text: str) -> None:
    # A closed terminal must not stop the clean-up.
    with contextlib.suppress(OSError):
        print(text, flush=True)


@dataclass
class Run:
    folder: Path
    # Random, so that no other run's resources, and none of the account's own, have it.
    id: str
    account_id: str
    region: str
    endpoint_url: str | None
    fargate: bool
    auto_mode: bool
    # Kept because target groups outlive their VPC.
    vpc_id: str | None = None

    @property
    def name(self) -> str:
        """Also the cluster's name."""
        return f"unmoor-live-{self.id}"

    def lock(self) -> None:
        """Until this process ends. Beside a run, a clean-up would miss what is made after it."""
        try:
            fcntl.flock(os.open(self.folder, os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise Refusal(f"the run of {self.folder} is still going; stop it first") from error
        except OSError:
            # Some network file systems have no such locks.
            pass

    def save(self) -> None:
        record = {key: value for key, value in asdict(self).items() if key != "folder"}
        (self.folder / _RECORD).write_text(json.dumps(record, indent=2))

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            return cls(folder=folder, **json.loads((folder / _RECORD).read_text()))
        except (OSError, ValueError, TypeError) as error:
            raise Refusal(f"{folder} is not the folder of a run: {error}") from error
