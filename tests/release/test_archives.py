"""What scripts/release writes."""

import functools
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile

import pytest

from release.artifacts import (
    EXECUTABLE_ARCHIVE,
    MANIFEST,
    MODULE_ARCHIVE,
    MOST_ARCHIVE_BYTES,
    PACKAGE,
    REGISTRY_REPOSITORY,
    SCRIPT,
    TARGET,
    VERSION,
    static_bin_dir,
)
from rig import tools
from rig.manual import blocks

WINDOWS = "x86_64-pc-windows-msvc"
LINUX = {"x86_64-unknown-linux-gnu": "linux_amd64", "aarch64-unknown-linux-gnu": "linux_arm64"}
PLACEHOLDER = re.compile(
    rb"<[\w ]*URL>|://[A-Z]{4}|::URL|(?:OWNER|NAMESPACE)/[\w-]*unmoor|\bTODO\b"
)


@functools.cache
def members(archive):
    if archive.suffix == ".zip":
        with zipfile.ZipFile(archive) as opened:
            return opened.namelist()
    with tarfile.open(archive) as opened:
        return opened.getnames()


def every_platform(folder):
    """Executables for this machine, and marked files in place of those for the others."""
    for target in {*LINUX, WINDOWS, "aarch64-apple-darwin"}:
        (folder / target).mkdir(parents=True)
        for name in tools.HELPERS:
            file = folder / target / (f"{name}.exe" if target == WINDOWS else name)
            # As from a workflow's artifact, none has the run bit.
            real = (static_bin_dir() / name).read_bytes() if target == TARGET else None
            file.write_bytes(real or target.encode())
    return folder


@pytest.fixture
def built(tmp_path):
    return every_platform(tmp_path / "built")


@pytest.fixture
def pack(run, built, tmp_path):
    command = [sys.executable, SCRIPT, "--pack", built, "--out", tmp_path / "dist"]
    return lambda *options: run(*command, *options)


@pytest.fixture(scope="module")
def together(tmp_path_factory):
    """A folder with `built`, the `dist` packed from it with no --url, and the script's `stderr`."""
    folder = tmp_path_factory.mktemp("together")
    options = ["--pack", every_platform(folder / "built"), "--out", folder / "dist"]
    with (folder / "stderr").open("w") as stderr:
        subprocess.run([sys.executable, SCRIPT, *options], stderr=stderr, check=True)
    return folder


def test_the_module_archive_is_small(dist):
    assert (dist / MODULE_ARCHIVE).stat().st_size < MOST_ARCHIVE_BYTES


def test_no_released_text_holds_a_placeholder(dist, module, unpacked):
    trees = (dist / REGISTRY_REPOSITORY, module, unpacked)
    files = [file for tree in trees for file in tree.rglob("*") if file.is_file()]
    executables = [file for file in files if file.name in tools.HELPERS and file.stat().st_mode & 1]
    texts = set(files) - set(executables)
    assert len(executables) == 6
    found = {str(file): PLACEHOLDER.findall(file.read_bytes()) for file in texts}
    assert {file: words for file, words in found.items() if words} == {}
    # Machine code and the SDK's strings would match the wider pattern.
    assert [file for file in executables if b"repository URL>" in file.read_bytes()] == []


def test_the_sums_cover_both_archives(run, dist):
    checked = run("sha256sum", "--check", "--strict", "SHA256SUMS", cwd=dist).expect(0)
    names = MODULE_ARCHIVE, EXECUTABLE_ARCHIVE
    assert checked.stdout.splitlines() == [f"{name}: OK" for name in names]


def test_the_manuals_commands_install_the_executables(run, env, dist, tmp_path):
    (commands,) = blocks("docs/install.md", "sh", "sha256sum")
    run("sh", "-euc", commands, cwd=shutil.copytree(dist, tmp_path / "downloads")).expect(0)
    for name in tools.HELPERS:
        installed = f"{env['HOME']}/.local/bin/{name}"
        assert run(installed, "--version").expect(0).stdout == f"{name} {VERSION}\n"


def test_the_archive_holds_the_licence_and_every_completion(unpacked):
    assert (unpacked / "LICENSE").read_text() == (tools.ROOT / "LICENSE").read_text()
    for name in tools.HELPERS:
        registrations = {
            f"zsh/_{name}": f"#compdef {name}\n",
            f"fish/{name}.fish": f"complete -c {name} ",
            f"powershell/{name}.ps1": f"-CommandName '{name}'",
        }
        for file, line in registrations.items():
            assert line in (unpacked / "completions" / file).read_text()


def test_both_archives_hold_the_notices_of_what_is_linked(unpacked, module):
    notices = (unpacked / "THIRD-PARTY-NOTICES.md").read_text()
    assert (module / "THIRD-PARTY-NOTICES.md").read_text() == notices
    named = set(re.findall(r"^\|([\w-]+)\|\d", notices, re.M))
    linked = {name for name in MANIFEST["dependencies"] if not name.startswith("unmoor")}
    assert linked | {"ring", "hyper"} <= named
    assert named.isdisjoint({"unmoor-core", "insta", "cc", "windows-sys"})
    for words in ("Tokio Contributors", "Brian Smith", "Amazon.com", "GNU C Library"):
        assert words in notices


COMPLETE = """
source "$1"
COMP_WORDS=("${@:2}") COMP_CWORD=$(($# - 2))
function=$(complete -p "$2" | sed 's/.*-F \\([^ ]*\\).*/\\1/')
"$function" "$2" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
echo "${COMPREPLY[@]}"
"""


@pytest.mark.parametrize(
    ("line", "completion"),
    [
        ("unmoor doc", "doctor"),
        ("unmoor why --kubec", "--kubeconfig"),
        ("unmoor swe", "sweep"),
        ("unmoor sweep --prev", "--previous-cluster-name"),
        ("unmoor lb-drain --until del", "deleted"),
        ("unmoor-subnets --tier pri", "private"),
        ("unmoor-subnets placement --min", "--min-zones"),
        ("unmoor-eni-wait --delete", "--delete-leaked"),
        ("unmoor-lb-drain --until del", "deleted"),
        ("unmoor-eks pre", "pre-destroy"),
        ("unmoor-eks sweep --prev", "--previous-cluster-name"),
    ],
)
def test_bash_completes(run, unpacked, line, completion):
    script = unpacked / "completions/bash" / line.split()[0]
    offered = run("bash", "-c", COMPLETE, "bash", script, *line.split()).expect(0)
    assert offered.stdout.split() == [completion]


def test_the_module_archive_holds_no_rust_no_tests_and_no_local_state(dist):
    kinds = r".*\.(tf|tftpl|hcl|md)|LICENSE|bin/\w+/unmoor"
    names = members(dist / MODULE_ARCHIVE)
    assert [name for name in names if not re.fullmatch(kinds, name)] == []
    assert [name for name in names if name.startswith((".", "tests/", "src/"))] == []
    assert [name for name in names if "/tests/" in name] == []
    expected = {"main.tf", "LICENSE", "README.md", "CHANGELOG.md", "modules/helper-path.tftpl"}
    assert expected <= set(names)


def test_several_platforms_are_packed_together(together, dist, tmp_path):
    out = together / "dist"

    shutil.unpack_archive(out / MODULE_ARCHIVE, tmp_path / "module")
    bundle = tmp_path / "module/bin"
    assert {str(file.relative_to(bundle)) for file in bundle.glob("*/*")} == {
        "linux_amd64/unmoor",
        "linux_arm64/unmoor",
        "windows_amd64/unmoor.exe",
    }
    assert "macOS executables are bundled only as a pair" in (together / "stderr").read_text()
    assert (bundle / "windows_amd64/unmoor.exe").read_text() == WINDOWS
    for target, platform in LINUX.items():
        source = together / "built" / target / "unmoor"
        assert (bundle / platform / "unmoor").read_bytes() == source.read_bytes()
        assert (bundle / platform / "unmoor").stat().st_mode & 0o777 == 0o755

    assert len((out / "SHA256SUMS").read_text().splitlines()) == 5
    same_files = [(folder / EXECUTABLE_ARCHIVE).read_bytes() for folder in (out, dist)]
    assert len(set(same_files)) == 1, "packing is not repeatable"


def test_the_registry_repository_is_written_only_when_the_url_is_known(together):
    known = "repository" in PACKAGE
    assert (together / "dist" / REGISTRY_REPOSITORY).exists() == known
    assert ("needs the project's URL" in (together / "stderr").read_text()) != known


def test_the_binstall_metadata_names_real_files(together):
    general = PACKAGE["metadata"]["binstall"]
    alpine = [target.replace("gnu", "musl") for target in LINUX]
    for target in [*LINUX, *alpine, WINDOWS, "aarch64-apple-darwin"]:
        settings = general | general["overrides"].get(target, {})
        for name in tools.HELPERS:
            values = {"repo": "REPO", "name": "unmoor", "version": VERSION, "target": target}
            values |= {"bin": name, "binary-ext": ".exe" if target == WINDOWS else ""}
            url, inner = (
                settings[key].replace("{ ", "{").replace(" }", "}").format_map(values)
                for key in ("pkg-url", "bin-dir")
            )
            archive = url.removeprefix(f"REPO/releases/download/v{VERSION}/")
            assert archive.endswith({"tgz": ".tar.gz", "zip": ".zip"}[settings["pkg-fmt"]])
            assert inner in members(together / "dist" / archive)


def test_a_missing_executable_is_refused(pack, built, tmp_path):
    (built / WINDOWS / "unmoor-eks.exe").unlink()
    assert "unmoor-eks.exe" in pack().expect(1).stderr
    assert not (tmp_path / "dist").exists()


def test_an_executable_of_another_version_is_refused(pack, built):
    (built / TARGET / "unmoor-eks").write_text("#!/bin/sh\necho unmoor-eks 0.0.1\n")
    assert f"expected unmoor-eks {VERSION}" in pack().expect(1).stderr


def test_a_folder_of_an_unknown_target_is_refused(pack, built):
    (built / "linux").mkdir()
    assert TARGET in pack().expect(1).stderr


@pytest.mark.parametrize(
    "url",
    [
        "",
        "<repository URL>",
        "forge.test/moorings/unmoor",
        "git@forge.test:moorings/unmoor.git",
        "https://forge.test/unmoor",
        "https://token@forge.test/moorings/unmoor",
        "https://forge.test/moorings/unmoor?tab=readme",
    ],
)
def test_a_url_that_cannot_lead_to_a_release_is_refused(run, tmp_path, url):
    options = ["--pack", tmp_path, "--out", tmp_path / "dist", "--url", url]
    assert "is not a project's page" in run(sys.executable, SCRIPT, *options).expect(1).stderr
    assert not (tmp_path / "dist").exists()
