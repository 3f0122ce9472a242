"""What every row needs: an account, and a stopwatch for whole processes."""

import contextlib
import itertools
import multiprocessing
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from rig.aws import LocalAws
from rig.environment import hermetic_environment

T = TypeVar("T")

# About what a call to AWS takes from the same region.
DELAY = 0.03
PEERS = Path(__file__).parent / "peers"


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    ended: float
    stdout: str


@dataclass(frozen=True)
class Watched:
    code: int
    started: float
    ended: float
    # Each with the moment when it was printed.
    lines: list[tuple[float, str]]

    @property
    def seconds(self) -> float:
        return self.ended - self.started

    @property
    def output(self) -> str:
        return "".join(line for _, line in self.lines)

    @property
    def longest_silence(self) -> float:
        moments = [self.started, *(moment for moment, _ in self.lines), self.ended]
        return max(later - earlier for earlier, later in itertools.pairwise(moments))

    def moment_of(self, words: str) -> float | None:
        return next((moment for moment, line in self.lines if words in line), None)


@dataclass(frozen=True)
class Bench:
    aws: LocalAws
    env: dict[str, str]
    scratch: Path

    def run(self, *command: str | Path, code: int = 0, cwd: Path | None = None) -> Run:
        with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
            started = time.monotonic()
            child = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                env=self.env,
                cwd=cwd,
            )
            _, status, usage = os.wait4(child.pid, 0)
            ended = time.monotonic()
            child.returncode = os.waitstatus_to_exitcode(status)
            stdout.seek(0)
            stderr.seek(0)
            if child.returncode != code:
                output = stdout.read()[-2000:] + stderr.read()[-2000:]
                raise RuntimeError(f"{command} exited {child.returncode}, not {code}\n{output}")
            return Run(ended - started, usage.ru_utime + usage.ru_stime, ended, stdout.read())

    def watch(self, *command: str | Path, cwd: Path | None = None) -> Watched:
        """Notes when each line is printed. Any exit code is a result."""
        started = time.monotonic()
        with subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=self.env,
            cwd=cwd,
            text=True,
        ) as child:
            lines = [(time.monotonic(), line) for line in child.stdout or ()]
        return Watched(child.returncode, started, time.monotonic(), lines)

    def run_with_memory(self, *command: str | Path, code: int = 0) -> tuple[Run, int]:
        """Peak resident bytes, from GNU time: a child of Python would inherit Python's peak."""
        report = self.scratch / "memory"
        run = self.run("time", "--quiet", "--format=%M", f"--output={report}", *command, code=code)
        return run, int(report.read_text()) * 1024


@contextlib.contextmanager
def empty_account(delay: float = 0) -> Iterator[Bench]:
    with LocalAws() as aws, tempfile.TemporaryDirectory() as scratch:
        aws.latency = delay
        yield Bench(aws, hermetic_environment(Path(scratch, "home"), aws.url), Path(scratch))


def side_by_side(jobs: Sequence[Callable[[], T]]) -> list[T]:
    """For jobs that mostly sleep. Each gets a process, since that can hold only one account."""
    with ProcessPoolExecutor(len(jobs), multiprocessing.get_context("spawn")) as pool:
        return [future.result() for future in [pool.submit(job) for job in jobs]]


def median_seconds(runs: Sequence[Run]) -> float:
    return statistics.median(run.seconds for run in runs)


def require_same(what: str, found: object, expected: object) -> None:
    """A time counts only if the work was done."""
    if found != expected:
        raise RuntimeError(f"{what}: expected {expected}, found {found}")
