"""Each side's use of what Home Assistant keeps private."""

import ast
from functools import cache
from importlib import import_module
import json
from pathlib import Path
from pkgutil import walk_packages
import re
import subprocess
import sys

from homeassistant.const import __version__
import pytest

from sandbox_protocol.seams import missing
from sandbox_protocol.tables.capabilities import CAPABILITIES, OF_FEATURE

on_each_side = pytest.mark.parametrize("side", ["client", "host"])
# The essential features ask these, so they stay, with nothing to show.
ALWAYS_REGISTERED = {"shared_home.others", "shared_home.reading"}
OF_FILE = {k.rpartition(".")[2]: v for k, v in OF_FEATURE.items()}


def part(side, name):
    return import_module(f"sandbox_{side}.{name}")


def names_in(needs):
    """Return the names that this release is held to."""
    found = []
    for need in needs:
        if isinstance(need, str):
            found.append(need)
        else:
            found += need.before if missing(need.names, __version__) else need.names
    return found


def listed_words(side):
    table = part(side, "ha.required_names")
    return {
        re.split("[:~.]", name)[-1]
        for needs in (table.ESSENTIAL, *table.OPTIONAL.values())
        for need in needs
        for name in ([need] if isinstance(need, str) else need.names + need.before)
    }


def load(side, changes):
    """Return what becomes of a side with each change."""
    done = subprocess.run(
        [sys.executable, "-m", "tests.support.changed_release", side],
        input=json.dumps(changes),
        cwd=Path(__file__).parents[2],
        stdout=subprocess.PIPE,
        check=True,
        text=True,
    )
    return json.loads(done.stdout)


@cache
def whole(side):
    return load(side, [None])[0]


def without(side, capabilities):
    """Return the outcome in which these are off, and all the rest is in place."""
    off = set(capabilities)
    for _ in CAPABILITIES:
        off |= {k for k, row in CAPABILITIES.items() if off & {*row.builds_on}}
    optional = OF_FEATURE.keys() - ALWAYS_REGISTERED
    return {
        "off": sorted(off),
        "features": [
            each
            for each in whole(side)["features"]
            if feature_of(each) not in optional
            or OF_FEATURE[feature_of(each)] not in off
        ],
        "handlers": [
            each
            for each in whole(side)["handlers"]
            if OF_FILE.get(each.split(".")[1]) not in off
        ],
    }


def feature_of(class_name):
    return class_name.partition(":")[0].partition(".features.")[2]


@on_each_side
def test_this_release_has_every_seam(side):
    assert whole(side)["off"] == []
    assert len(whole(side)["features"]) > 50


@on_each_side
def test_each_name_is_taken_away_in_turn(side):
    table = part(side, "ha.required_names")
    essential = names_in(table.ESSENTIAL)
    optional = {k: names_in(v) for k, v in table.OPTIONAL.items()}
    names = sorted({*essential, *(name for v in optional.values() for name in v)})

    outcomes = load(side, [["take_name", each] for each in names])

    assert [each["error"] for each in outcomes if "error" in each] == []
    for name, outcome in zip(names, outcomes, strict=True):
        if name in essential:
            assert name in outcome.get("refused", ""), outcome
        else:
            needing = [k for k, v in optional.items() if name in v]
            assert outcome == without(side, needing), name


@pytest.mark.parametrize(("side", "other"), [("client", "host"), ("host", "client")])
def test_what_one_side_can_do_without_does_not_stop_the_other(side, other):
    ours, theirs = (part(each, "ha.required_names") for each in (side, other))
    names = {name for needs in theirs.OPTIONAL.values() for name in names_in(needs)}
    for needs in (ours.ESSENTIAL, *ours.OPTIONAL.values()):
        names -= set(names_in(needs))

    outcomes = load(side, [["take_name", each] for each in names if ":" in each])

    assert outcomes
    assert [each for each in outcomes if "off" not in each] == []


@on_each_side
def test_each_optional_module_fails_in_turn(side):
    if side == "host":
        listed = part(side, "features.optional").MODULES
        modules = {f"features.{k}": v for k, v in listed.items()}
    else:
        modules = dict(part(side, "runtime.optional").MODULES)
    for each in ALWAYS_REGISTERED:
        del modules[f"features.{each}"]
    changes = [
        *((["break_import", f"sandbox_{side}.{k}"], v) for k, v in modules.items()),
        *(
            (["break_registration", each], OF_FEATURE[feature_of(each)])
            for each in without(side, [])["features"]
            if each not in without(side, CAPABILITIES)["features"]
        ),
    ]

    outcomes = load(side, [change for change, _ in changes])

    for (change, capability), outcome in zip(changes, outcomes, strict=True):
        assert outcome == without(side, [capability]), (change, outcome.get("error"))


@on_each_side
def test_a_public_name_that_is_only_used_later_is_missed_at_once(side):
    name = "homeassistant.components.persistent_notification:async_dismiss"

    assert load(side, [["take_name", name]]) == [without(side, ["notifications"])]


@on_each_side
def test_every_private_name_in_the_seams_is_listed(side):
    trees = [
        ast.parse(path.read_bytes())
        for path in Path(part(side, "ha").__file__).parent.rglob("*.py")
        # The second uses nothing of Home Assistant's.
        if path.name not in ("required_names.py", "lookahead.py")
    ]
    used, own = set(), set()
    for node in (node for tree in trees for node in ast.walk(tree)):
        match node:
            case ast.Attribute(value=ast.Name(id="self"), ctx=ast.Store()):
                own.add(node.attr)
            case ast.Attribute(attr=name) | ast.Constant(value=str(name)):
                used.add(name)
    private = {each for each in used - own if re.fullmatch(r"_[a-zA-Z]\w+", each)}

    assert private
    # Only an older release has the first, so nothing is taken from its absence.
    # The second is Python's own, and documented.
    assert private - listed_words(side) <= {"_row", "_getframe"}


@on_each_side
def test_every_private_method_that_is_overridden_is_listed(side):
    package = import_module(f"sandbox_{side}")
    classes = {
        each
        for module in walk_packages(package.__path__, f"{package.__name__}.")
        if re.search(r"\.(ha|features)\.", module.name)
        for each in vars(import_module(module.name)).values()
        if isinstance(each, type) and each.__module__ == module.name
    }
    overridden = {
        name
        for cls in classes
        for name, member in vars(cls).items()
        if callable(member) and re.match("_[a-z]", name)
        for base in cls.__mro__
        if base.__module__.startswith("homeassistant") and name in vars(base)
    }

    assert overridden
    assert overridden - listed_words(side) == set()


@on_each_side
def test_the_tables_name_only_capabilities(side):
    assert part(side, "ha.required_names").OPTIONAL.keys() <= CAPABILITIES.keys()


def test_every_function_to_disable_exists():
    for row in CAPABILITIES.values():
        for name in (*row.raising, *row.muted):
            # Not by import: an older release's environment lacks some requirements.
            module, _, path = name.partition(":")
            assert missing([f"{module}~{path.split('.')[-1]}"], __version__) == []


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
        for path in Path(part(side, "ha").__file__).parents[1].rglob("*.py")
        if "ha" not in path.parts[-3:-1]
        for name in imported_names(path)
        if name.startswith("homeassistant.") and not name.endswith("__")
    }

    assert imports
    assert {each for each in imports if "._" in each[1]} == set()
