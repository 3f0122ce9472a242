"""`cargo install --locked`, from each kind of source.

To compile no dependency again, every build has the release's settings and its target folder.
"""

import os
import shutil
import tarfile
import time

import pytest

from release.artifacts import TARGET, VERSION, git, tagged_repository
from rig import tools
from rig.helpers import Helpers
from rig.manual import blocks

LIBRARIES = ("unmoor-core", "unmoor-plan")
# Unoptimised, for speed. Cargo names a build by its settings and not by its folder, and never finds
# a git source newer. So the number of units is new on each run, or it would reuse another build.
UNITS = 256 + int(time.time()) % 100_000
A_BUILD_OF_ITS_OWN = [
    f"--config=profile.release.package.{package}.{setting}"
    for package in ("unmoor", *LIBRARIES)
    for setting in ("opt-level=0", f"codegen-units={UNITS}")
]


@pytest.fixture
def repository():
    # Always the same URL, so that Cargo keeps one clone of it.
    folder = tools.TARGET_DIR / "tmp/unmoor.git"
    shutil.rmtree(folder, ignore_errors=True)
    return tagged_repository(folder)


@pytest.fixture
def as_the_user(tmp_path):
    """With the user's own environment, which says where the toolchain and the crates are."""
    settings = {"CARGO_TERM_COLOR": "never", "CARGO_INSTALL_ROOT": str(tmp_path / "cargo")}
    with Helpers(os.environ | settings) as programs:
        yield lambda *args, **options: programs(*args, **options, timeout=1400).expect(0)


@pytest.fixture
def use_what_was_installed(aws, run, tmp_path):
    def use():
        folder = tmp_path / "cargo/bin"
        assert {file.name for file in folder.iterdir()} == set(tools.HELPERS)
        for name in tools.HELPERS:
            assert run(folder / name, "--version").expect(0).stdout == f"{name} {VERSION}\n"
        net = aws.seed.network()
        found = run(folder / "unmoor-subnets", "--vpc-id", net.vpc).expect(0).json
        assert list(found.values()) == net.subnets

    return use


@pytest.fixture
def install(as_the_user, tmp_path):
    def outside_the_checkout(*source):
        cargo = tools.ROOT / "scripts/tools/cargo-release"
        shared = ["--target-dir", tools.TARGET_DIR, *A_BUILD_OF_ITS_OWN]
        installed = as_the_user(cargo, "install", "--locked", *source, *shared, cwd=tmp_path)
        for package in ("unmoor", *LIBRARIES):
            assert f"Compiling {package} v{VERSION}" in installed.stderr

    return outside_the_checkout


def test_the_manuals_command(as_the_user, use_what_was_installed):
    (command,) = blocks("docs/install.md", "sh", "cargo install")
    # The settings of scripts/release, so that its build serves.
    settings = {"CARGO_BUILD_TARGET": TARGET, "RUSTFLAGS": "-C target-feature=+crt-static"}
    as_the_user("sh", "-euc", command, cwd=tools.ROOT, env=settings)
    use_what_was_installed()


@pytest.mark.thorough
def test_from_a_git_url(install, repository, use_what_was_installed):
    install("--git", repository)
    use_what_was_installed()


def test_from_the_packages(install, as_the_user, repository, use_what_was_installed, tmp_path):
    git("clone", "--quiet", repository, tmp_path / "clone")
    packaging = ["package", "--workspace", "--locked", "--no-verify"]
    as_the_user("cargo", *packaging, "--target-dir", tmp_path / "target", cwd=tmp_path / "clone")

    # One inside the other, so that Cargo gives the inner one's build the same name on every run.
    source = tmp_path / f"unmoor-{VERSION}"
    for package, folder in (("unmoor", tmp_path), *((name, source) for name in LIBRARIES)):
        with tarfile.open(tmp_path / f"target/package/{package}-{VERSION}.crate") as crate:
            crate.extractall(folder, filter="data")
    assert (source / "Cargo.lock").is_file()
    # A package's files are dated 2006, which would make the last run's build look newer.
    for file in source.rglob("*"):
        file.touch()

    # The packaged unmoor asks the crate registry for its libraries.
    folders = {name: source / f"{name}-{VERSION}" for name in LIBRARIES}
    patches = [f'--config=patch.crates-io.{name}.path="{path}"' for name, path in folders.items()]
    install("--path", source, *patches)
    use_what_was_installed()
