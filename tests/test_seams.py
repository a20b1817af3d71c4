"""Each side's use of what Home Assistant keeps private."""

import ast
from pathlib import Path
from pkgutil import iter_modules, resolve_name

import pytest

from sandbox_client import _seams as client
from sandbox_host import _seams as host
from sandbox_host._seams import check

# The client's remembers its answer.
VERIFY = {client: client.verify.__wrapped__, host: check.verify}

on_each_side = pytest.mark.parametrize("side", VERIFY, ids=["client", "host"])


@on_each_side
def test_this_release_has_every_seam(side):
    assert VERIFY[side]() == []


@pytest.mark.parametrize(
    ("side", "name"),
    [
        (client, "homeassistant.components.repairs.issue_handler:async_setup"),
        (client, "homeassistant.data_entry_flow:FlowManager._async_configure"),
        (host, "homeassistant.config_entries:_async_get_flow_handler"),
        (host, "homeassistant.loader:Integration._import_platform"),
    ],
)
def test_a_removed_name_is_reported(monkeypatch, side, name):
    monkeypatch.delattr(name.replace(":", "."))

    assert VERIFY[side]() == [name]


@on_each_side
def test_the_needs_of_every_module_are_verified(monkeypatch, side):
    needs = [
        name
        for module in iter_modules(side.__path__)
        for name in getattr(resolve_name(f"{side.__name__}.{module.name}"), "NEEDS", ())
    ]
    monkeypatch.setattr("sandbox_protocol.seams._exists", lambda name: False)

    assert sorted(VERIFY[side]()) == sorted(needs)


def imported_names(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@on_each_side
def test_only_the_seams_import_private_names(side):
    imports = {
        (path.name, name)
        for path in Path(side.__file__).parents[1].rglob("*.py")
        if path.parent.name != "_seams"
        for name in imported_names(path)
        if name.startswith("homeassistant.") and not name.endswith("__")
    }

    assert imports
    assert {each for each in imports if "._" in each[1]} == set()
