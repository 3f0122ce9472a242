"""What a release is made from, and what its parts are called."""

import os
import platform
import subprocess
import tomllib
from pathlib import Path

from rig import tools

MANIFEST = tomllib.loads((tools.ROOT / "Cargo.toml").read_text())
PACKAGE = MANIFEST["package"]
VERSION = MANIFEST["workspace"]["package"]["version"]
TARGET = f"{platform.machine()}-unknown-linux-gnu"
SCRIPT = tools.ROOT / "scripts/release"

EXECUTABLE_ARCHIVE = f"unmoor-{VERSION}-{TARGET}.tar.gz"
MODULE_ARCHIVE = f"terraform-aws-unmoor-{VERSION}.tar.xz"
REGISTRY_REPOSITORY = "terraform-aws-unmoor"

# Of the module archive, with the executable for one Linux platform.
MOST_ARCHIVE_BYTES = 10 * 10**6


def _built(kind: str) -> Path:
    folder = Path(os.environ.get(f"UNMOOR_{kind.upper()}_BIN_DIR") or tools.TESTED / kind)
    if not (folder / "unmoor").exists():
        raise FileNotFoundError(f"unmoor is not in {folder}: run scripts/tools/build {kind}")
    return folder.resolve()


def static_bin_dir() -> Path:
    return _built("release")


def arm_bin_dir() -> Path:
    return _built("arm")


def git(*args: object, cwd: Path = tools.ROOT) -> str:
    identity = ["-c", "user.name=test", "-c", "user.email=test@unmoor.test"]
    # No settings are inherited: they could sign commits, run hooks or name another index.
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.check_output(["git", *identity, *map(str, args)], env=env, cwd=cwd, text=True)


def tagged_repository(folder: Path, tree: Path = tools.ROOT) -> str:
    """Commits a tree as it is now to a new repository, and returns that one's URL."""
    git("init", "--quiet", "--bare", folder)
    snapshot = ["--git-dir", folder, "--work-tree", tree]
    git(*snapshot, "add", "--all", cwd=tree)
    git(*snapshot, "commit", "--quiet", "--message", "Release", cwd=tree)
    git(*snapshot, "tag", f"v{VERSION}", cwd=tree)
    return folder.as_uri()
