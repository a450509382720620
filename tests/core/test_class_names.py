"""A class's name means one thing, so that a search for it finds one class."""

import ast
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
ONE_IN_EACH_PACKAGE = {"Connection", "Login", "Settings", "Sheet", "State"}
"""Each adapter, or each game, has its own."""
IN_PAGES_TOO = {"Card", "Game", "Scene"}
"""Public names of `nightref.pages`, which a rename would take from authors."""


def classes(*folders):
    """The files that define each name, whether or not it is private there."""
    found = defaultdict(list)
    for path in (path for folder in folders for path in sorted((ROOT / folder).rglob("*.py"))):
        for node in ast.parse(path.read_text("utf-8")).body:
            # A game's `_Check` is the core's `Check`, made whole.
            if isinstance(node, ast.ClassDef) and node.name.lstrip("_") not in bases(node):
                found[node.name.lstrip("_")].append(path.relative_to(ROOT).as_posix())
    return found


def bases(node):
    return [ast.unparse(base) for base in node.bases]


def twice(found):
    return {name: paths for name, paths in found.items() if len(paths) > 1 + (name in IN_PAGES_TOO)}


def test_no_name_is_defined_twice_in_the_core():
    assert twice(classes("core")) == {}


@pytest.mark.thorough
def test_no_name_means_two_things_across_the_project():
    shared = twice(classes("core", "adapters", "plugins"))
    assert {name: shared[name] for name in shared.keys() - ONE_IN_EACH_PACKAGE} == {}
    for paths in shared.values():
        assert len({path.split("/")[1] for path in paths}) == len(paths)
