"""The text of the generated registry repository. test_module_sources.py runs it."""

import hashlib
import re
import shutil
import subprocess
import sys

import pytest

from release.artifacts import (
    MODULE_ARCHIVE,
    REGISTRY_REPOSITORY,
    SCRIPT,
    TARGET,
    VERSION,
    git,
)
from release.hosting import MODULE
from release.structure import NESTED, blocks, label
from rig import tools


@pytest.fixture
def repository(dist):
    return dist / REGISTRY_REPOSITORY


@pytest.mark.parametrize("real", NESTED, ids=label)
def test_a_module_forwards_every_input_and_output(repository, dist, servers, real):
    forwarding = repository / label(real)
    assert blocks(forwarding, "variable") == blocks(real, "variable")

    [(_, _, call)] = blocks(forwarding, "module")
    checksum = hashlib.sha256((dist / MODULE_ARCHIVE).read_bytes()).hexdigest()
    assert dict(re.findall(r"^  (\w+) += (.*)", call, re.M)) == {
        "source": f'"{servers.archive_url}//{label(real)}?checksum=sha256:{checksum}"',
        **{name: f"var.{name}" for _, name, _ in blocks(real, "variable")},
    }

    outputs = {name: " ".join(body.split()) for _, name, body in blocks(forwarding, "output")}
    assert list(outputs) == [name for _, name, _ in blocks(real, "output")]
    for _, name, body in blocks(real, "output"):
        description = re.search(r"description *= (.*)", body)[1]
        assert outputs[name] == f"description = {description} value = module.impl.{name} }}"


def test_it_is_small_and_formatted(run, repository):
    assert sum(file.stat().st_size for file in repository.rglob("*") if file.is_file()) < 300_000
    run("terraform", "fmt", "-check", "-diff", "-recursive", repository).expect(0)


def test_its_pages_name_the_registry_and_link_to_files_of_the_project(repository, servers):
    front = (repository / "README.md").read_text()
    assert re.search(rf'source  = "{MODULE}//modules/[\w-]+"\n  version = "{VERSION}"', front)
    for page in repository.rglob("README.md"):
        assert not re.search(r'source += "\.[./\w]*/modules/', page.read_text()), page
        for link in re.findall(r"\]\(([^)#]+)", page.read_text()):
            path = link.removeprefix(f"{servers.project_url}/blob/v{VERSION}/")
            assert link.startswith("http"), (page, link)
            assert path == link or (tools.ROOT / path).exists(), (page, link)


def test_it_can_be_written_into_a_clone_of_the_last_release(repository, servers, tmp_path):
    """The URL is given as it is copied for cloning."""
    clone = shutil.copytree(repository, tmp_path / "dist" / REGISTRY_REPOSITORY)
    shutil.copytree(clone / "modules/subnets", clone / "modules/withdrawn")
    git("init", "--quiet", clone)
    # Scripts in place of the executables, which take seconds to pack.
    (tmp_path / "built" / TARGET).mkdir(parents=True)
    for name in tools.HELPERS:
        (tmp_path / "built" / TARGET / name).write_text(f"#!/bin/sh\necho {name} {VERSION}\n")

    options = ["--pack", tmp_path / "built", "--out", tmp_path / "dist"]
    # With the user's own environment, in which Cargo finds the crates' licences.
    command = [sys.executable, SCRIPT, *options, "--url", f"{servers.project_url}.git"]
    subprocess.run(command, check=True)

    assert (clone / ".git/HEAD").exists()
    assert not (clone / "modules/withdrawn").exists()
    checksum = hashlib.sha256((tmp_path / "dist" / MODULE_ARCHIVE).read_bytes()).hexdigest()
    source = f"{servers.archive_url}//modules/subnets?checksum=sha256:{checksum}"
    assert source in (clone / "modules/subnets/main.tf").read_text()
