"""Fixtures shared by every end-to-end test. docs/testing.md describes the rig behind them."""

import itertools

import pytest

from rig.aws import LocalAws
from rig.environment import hermetic_environment
from rig.helpers import Helpers
from rig.kube.fixtures import kube, kube_server  # noqa: F401
from rig.terraform import CURRENT, Terraform


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Spreads the whole stacks evenly among the other tests.

    Each worker gets one stretch of the list. A stack mostly sleeps, for minutes, so together they
    would keep one worker going long after the others, with the processors idle.
    """
    stacks = [item for item in items if item.path.parent.name == "stacks"]
    others = [item for item in items if item.path.parent.name != "stacks"]
    for number, item in reversed(list(enumerate(stacks))):
        others.insert(number * (len(items) - len(stacks)) // len(stacks), item)
    items[:] = others


@pytest.fixture
def aws():
    with LocalAws() as local:
        yield local


@pytest.fixture
def env(aws, tmp_path):
    return hermetic_environment(tmp_path / "home", aws.url)


@pytest.fixture
def run(env):
    with Helpers(env) as helpers:
        yield helpers


@pytest.fixture
def terraform(env, tmp_path):
    """Makes an initialised copy of a configuration: a folder, HCL text, or file names and texts."""
    made = []
    numbers = itertools.count()

    def make(source, toolchain=CURRENT, variables=None, init=True):
        work_dir = tmp_path / f"terraform{next(numbers)}"
        made.append(Terraform(source, work_dir, env, toolchain, variables, init))
        return made[-1]

    yield make
    for driver in made:
        driver.close()
