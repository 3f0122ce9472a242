"""The licences of the crates that are built into the executables."""

import json
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from releasing.files import File, Files

NAME = "THIRD-PARTY-NOTICES.md"
_LICENCE_FILE = re.compile(r"licen[cs]e|copying|copyright|notice|unlicense", re.I)
_INTRODUCTION = """\
# Third-party notices

unmoor's executables are built with the crates below, and with Rust's standard library, which is
under MIT OR Apache-2.0. Those for Linux also hold the GNU C Library, which is under the GNU LGPL,
version 2.1 or later. You may relink them with another C library: unmoor's source builds them.

The crates' own licence files follow the table. A crate that ships none is under the standard text
of the licence that the table names, and its copyright is its authors'.
"""


@dataclass(frozen=True, order=True)
class Crate:
    name: str
    version: str
    licence: str
    authors: str
    folder: Path

    def texts(self) -> list[str]:
        # Not only at the top: ring, for one, keeps the licences of its borrowed code beside that.
        files = [file for file in self.folder.rglob("*") if _LICENCE_FILE.match(file.name)]
        wanted = sorted(file for file in files if file.is_file() and file.suffix != ".rs")
        return [file.read_text(encoding="utf-8", errors="replace").strip() for file in wanted]


def crates(root: Path, target: str) -> set[Crate]:
    """Leaves out unmoor's own, and those that only tests or build scripts use."""
    command = ["cargo", "metadata", "--locked", "--format-version=1", "--filter-platform", target]
    metadata = json.loads(subprocess.check_output(command, cwd=root))
    dependencies = {node["id"]: node["deps"] for node in metadata["resolve"]["nodes"]}
    reached: set[str] = set()
    pending = [metadata["resolve"]["root"]]
    while pending:
        for dependency in dependencies[pending.pop()]:
            is_normal = any(use["kind"] is None for use in dependency["dep_kinds"])
            if is_normal and dependency["pkg"] not in reached:
                reached.add(dependency["pkg"])
                pending.append(dependency["pkg"])
    return {
        Crate(
            package["name"],
            package["version"],
            package["license"] or "see its text",
            ", ".join(author.partition(" <")[0] for author in package["authors"]),
            Path(package["manifest_path"]).parent,
        )
        for package in metadata["packages"]
        if package["id"] in reached and package["id"] not in metadata["workspace_members"]
    }


def file(used: Iterable[Crate]) -> Files:
    rows = ["|Crate|Version|Licence|Authors|", "|-|-|-|-|"]
    # Most crates ship the same few texts, so each is printed once.
    users: defaultdict[str, list[str]] = defaultdict(list)
    for crate in sorted(set(used)):
        rows.append(f"|{crate.name}|{crate.version}|{crate.licence}|{crate.authors}|")
        for text in dict.fromkeys(crate.texts()):
            users[text].append(f"{crate.name} {crate.version}")
    sections = [
        f"## {', '.join(names)}\n\n````text\n{text}\n````\n" for text, names in users.items()
    ]
    return {NAME: File("\n".join([_INTRODUCTION, *rows, "", *sections]).encode())}
