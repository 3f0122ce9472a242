"""The results, and how they are printed."""

import os
import platform
import re
from dataclasses import dataclass
from pathlib import Path

HEADING = "| Work | Delay | unmoor | Compared with | Ratio |\n| - | - | - | - | - |"


@dataclass(frozen=True)
class Line:
    work: str
    delay: float | None
    ours: str
    peer: str = ""
    ratio: float | None = None

    def __str__(self) -> str:
        delay = "" if self.delay is None else f"{self.delay * 1000:.0f} ms"
        ratio = "" if self.ratio is None else f"{self.ratio:.1f}"
        return f"| {self.work} | {delay} | {self.ours} | {self.peer} | {ratio} |"


def duration(seconds: float) -> str:
    if seconds < 0.1:
        return f"{seconds * 1000:.1f} ms"
    return f"{seconds:.2f} s" if seconds < 10 else f"{seconds:.1f} s"


def megabytes(size: int) -> str:
    return f"{size / 10**6:.1f} MB"


def machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    cores = len(os.sched_getaffinity(0))
    processor = model[1] if model else "an unnamed processor"
    return (
        f"Measured on Linux {platform.machine()}: {cores} cores of {processor}, {memory:.0f} GiB."
    )
