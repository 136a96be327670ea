"""Holds the directions in which the packages may depend on one another."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "streamer"
# A package may import only from the layers above its own.
LAYERS = [
    {"court", "errors", "names"},
    {"messages"},
    {"contracts", "inference"},
    {"secrets"},
    {"vision", "forecast", "motion", "steering"},
    {"sources", "simulation", "bus"},
    {"storage"},
    {"files"},
    {"web", "coaching"},
    {"runtime"},
    {"demo", "doctor"},
    {"cli"},
    {"__main__"},
]
DEPTH = {name: depth for depth, layer in enumerate(LAYERS) for name in layer}
# The config gathers every part's settings, and is read by those that join parts together.
DEPTH["config"] = DEPTH["vision"]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("part", sorted(DEPTH))
def test_data_flows_one_way(part):
    paths = [*PACKAGE.glob(f"{part}/**/*.py"), *PACKAGE.glob(f"{part}.py")]
    assert paths
    for path in paths:
        for name in imports(path):
            top, other, *rest = *name.split("."), ""
            assert top not in ("trainers", "tools", "tests", "torch", "pickle"), (path, name)
            if (
                top == "streamer"
                and other != part
                and not (part == "config" and "settings" in rest)
            ):
                assert DEPTH[other] < DEPTH[part], f"{path} imports {name}"


def test_every_package_has_a_layer():
    found = {
        path.relative_to(PACKAGE).parts[0].removesuffix(".py") for path in PACKAGE.rglob("*.py")
    }
    assert found - {"__init__"} == set(DEPTH)


def test_the_example_clients_import_nothing_of_ours():
    clients = list(PACKAGE.parent.glob("tools/clients/*.py"))
    assert clients
    assert not [name for path in clients for name in imports(path) if name.startswith("streamer")]
