"""No two modules of the Rust code import each other, directly or through others."""

import graphlib
import re
from collections import defaultdict

import pytest

from rig.tools import ROOT

CRATES = ["src", "crates/unmoor-core/src", "crates/unmoor-plan/src"]


def paths_in(tree):
    """`a::{b, c::d}` as [a, b] and [a, c, d]."""
    while group := re.search(r"([\w:]*::)\{([^{}]*)\}", tree):
        members = [group[1] + name.strip() for name in group[2].split(",") if name.strip()]
        tree = tree[: group.start()] + ", ".join(members) + tree[group.end() :]
    return [path.strip().split("::") for path in tree.split(",")]


def imports_between_siblings(sources):
    """An import counts between the two modules at which the paths part."""
    imports = defaultdict(set)
    for module, text in sources.items():
        for tree in re.findall(r"^use ((?:crate|super)::.*?);", text, re.M | re.S):
            for root, *rest in paths_in(tree):
                target = (*(() if root == "crate" else module[:-1]), *rest)
                for depth, (own, other) in enumerate(zip(module, target, strict=False), 1):
                    if own != other:
                        if target[:depth] in sources:
                            imports[module[:depth]].add(target[:depth])
                        break
    return imports


def check(sources):
    graphlib.TopologicalSorter(imports_between_siblings(sources)).prepare()


@pytest.mark.parametrize("crate", CRATES)
def test_no_import_cycle(crate):
    sources = {}
    for file in (ROOT / crate).rglob("*.rs"):
        parts = file.relative_to(ROOT / crate).with_suffix("").parts
        if not {"tests", "scenes", "whole_runs"} & set(parts):
            sources[tuple(part for part in parts if part != "mod")] = file.read_text()

    assert imports_between_siblings(sources)
    check(sources)


def test_a_cycle_is_found():
    sources = {("a",): "use crate::{b::{c::X, Y}};", ("b",): "", ("b", "c"): "use crate::a::Z;"}

    with pytest.raises(graphlib.CycleError):
        check(sources)
