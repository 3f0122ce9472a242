"""The public registry's rules, as far as files can meet them. docs/releasing.md has the rest."""

import re

import pytest
import yaml

from release.artifacts import REGISTRY_REPOSITORY, VERSION
from release.structure import EXAMPLES, NESTED, blocks, label
from rig.tools import ROOT


@pytest.fixture(params=["project", "registry repository"])
def top(request, dist):
    return ROOT if request.param == "project" else dist / REGISTRY_REPOSITORY


@pytest.mark.parametrize("folder", [ROOT, *NESTED], ids=label)
def test_a_module_has_the_standard_structure(top, folder):
    folder = top / label(folder)
    # The registry takes a nested module without a README for an internal one.
    for name in ("README.md", "main.tf", "variables.tf", "outputs.tf"):
        assert (folder / name).is_file(), name
    for kind, home in {"variable": "variables.tf", "output": "outputs.tf"}.items():
        assert blocks(folder, kind)
        for file, name, body in blocks(folder, kind):
            assert file == home, name
            assert re.search(r'^  description\s*= ("\S|<<)', body, re.M), name
    assert blocks(folder, "provider") == []


def test_the_root_calls_nested_modules_by_relative_path(top):
    calls = blocks(top, "module")
    assert calls
    for file, _, body in calls:
        assert file == "main.tf"
        assert ROOT / re.search(r'source\s*= "\./(.*)"', body)[1] in NESTED


def test_there_are_a_licence_and_described_examples(top):
    assert "Apache License" in (top / "LICENSE").read_text()
    assert EXAMPLES
    for example in EXAMPLES:
        assert (top / label(example) / "README.md").is_file()
        assert (top / label(example) / "main.tf").is_file()


def test_the_versions_tag_is_semantic_and_starts_a_release():
    assert re.fullmatch(r"\d+\.\d+\.\d+", VERSION)
    workflow = yaml.load((ROOT / ".github/workflows/release.yml").read_text(), yaml.BaseLoader)
    [pattern] = workflow["on"]["push"]["tags"]
    assert re.fullmatch(pattern.replace(".", r"\."), f"v{VERSION}")


def test_the_workflow_checks_the_tag_against_an_archive_that_is_written(dist):
    workflow = (ROOT / ".github/workflows/release.yml").read_text()
    name = re.search(r'run: ls "(.*)"', workflow)[1]
    assert (dist / name.replace("${GITHUB_REF_NAME#v}", VERSION)).is_file()
