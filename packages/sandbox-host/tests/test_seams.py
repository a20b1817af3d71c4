import ast
from pathlib import Path
from pkgutil import iter_modules, resolve_name

import pytest

import sandbox_host
from sandbox_host._seams.check import verify

SOURCE = Path(sandbox_host.__file__).parent
NEEDS = [
    name
    for module in iter_modules([SOURCE / "_seams"])
    for name in getattr(resolve_name(f"sandbox_host._seams.{module.name}"), "NEEDS", ())
]


def test_this_release_has_every_seam():
    assert verify() == []


@pytest.mark.parametrize(
    "name",
    [
        "homeassistant.config_entries:_async_get_flow_handler",
        "homeassistant.loader:Integration._import_platform",
    ],
)
def test_a_removed_name_is_reported(monkeypatch, name):
    monkeypatch.delattr(name.replace(":", "."))

    assert verify() == [name]


def test_the_needs_of_every_module_are_verified(monkeypatch):
    monkeypatch.setattr("sandbox_protocol.seams._exists", lambda name: False)

    assert sorted(verify()) == sorted(NEEDS)


def imported_names(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_only_the_seams_import_private_names():
    imports = {
        (path.name, name)
        for path in SOURCE.rglob("*.py")
        if path.parent.name != "_seams"
        for name in imported_names(path)
        if name.startswith("homeassistant.") and not name.endswith("__")
    }

    assert imports
    assert {each for each in imports if "._" in each[1]} == set()
