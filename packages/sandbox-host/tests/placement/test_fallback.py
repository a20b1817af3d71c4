"""What is left for a start without Sandbox, and what is taken back after one."""

import ast
from itertools import count
import json
import os
from pathlib import Path
import shutil
import sys

import pytest
from tests.support.way_out import FOR_THE_WAY_OUT

import sandbox_host
from sandbox_host.placement.fallback.handover import Handover
from sandbox_host.placement.fallback.places import read_groups, save_released
from sandbox_host.placement.placer import Placer
from sandbox_host.placement.rules import Placement, Reason
from sandbox_host.placement.store import save_placements

HOST = Path(sandbox_host.__file__).parent
RESTORE = "core.restore_state"

# All of Home Assistant that the way out rests on. Each name is years old.
OLDEST = {
    "homeassistant",
    "homeassistant.components.repairs.RepairsFlow",
    "homeassistant.core.callback",
    "homeassistant.helpers.issue_registry",
    "homeassistant.helpers.start.async_at_start",
    "homeassistant.setup.async_setup_component",
}


def test_the_way_out_imports_only_the_standard_library_and_the_oldest_names():
    own = FOR_THE_WAY_OUT
    files = {*HOST.glob("*/fallback/*.py"), *(HOST / f"{each}.py" for each in own)}
    # Without this one, fewer files are linked.
    files.remove(HOST / "placement/fallback/includes.py")
    outside = set()
    for path in files:
        for node in ast.parse(path.read_bytes()).body:
            if isinstance(node, ast.Import):
                outside.update(each.name for each in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                outside.update(f"{node.module}.{each.name}" for each in node.names)
            elif isinstance(node, ast.ImportFrom):
                named = path.parents[node.level - 1].joinpath(
                    *(node.module or "").split(".")
                )
                parts = (
                    [named / e.name for e in node.names] if named.is_dir() else [named]
                )
                assert {each.with_suffix(".py") for each in parts} <= files

    stdlib = sys.stdlib_module_names
    assert {each for each in outside if each.split(".")[0] not in stdlib} == OLDEST


def store(data):
    return json.dumps({"version": 1, "key": "", "data": data})


def state(entity_id, value, row=None):
    return {
        "state": {"entity_id": entity_id, "state": value, "attributes": {}},
        "extra_data": None,
        "last_seen": "2026-01-01T00:00:00+00:00",
        "entity_registry_id": row,
    }


def states(config, folder=".storage"):
    path = config.path / folder / RESTORE
    data = json.loads(path.read_bytes())["data"] if path.exists() else []
    return {each["state"]["entity_id"]: each["state"]["state"] for each in data}


def links(config):
    found = (*config.path.glob("*"), *config.path.glob(".storage/*"))
    return {str(e.relative_to(config.path)) for e in found if e.is_symlink()}


def save_on_main(config, name, content):
    """Replace a file, as Home Assistant does."""
    (config.path / name).unlink(missing_ok=True)
    os.utime(config.write(name, content), (1, 1))


@pytest.fixture
def home(config):
    """A home in which `lamp` runs in `sky`, and `lamp_post` on main."""
    config.add_custom("lamp")
    config.add_custom("lamp_post")
    config.set_entries("lamp", "lamp_post")
    placed = {"lamp": "sky", "lamp_post": "main"}
    save_placements(
        config.path, {k: Placement(v, Reason.ASSIGNED) for k, v in placed.items()}
    )
    rows = [
        {"id": "a", "entity_id": "light.lamp", "platform": "lamp"},
        {"id": "b", "entity_id": "lock.door", "platform": "lamp_post"},
    ]
    config.write(".storage/core.entity_registry", store({"entities": rows}))
    config.write(f".storage/{RESTORE}", store([state("lock.door", "locked", "b")]))
    own = [state("light.lamp", "on", "a"), state("sensor.loose", "7")]
    config.write(f".storage/sandbox/sky/{RESTORE}", store(own))
    config.write(".storage/sandbox/sky/lamp.hub", store("hub"))
    config.write(".storage/sandbox/sky/odd", store("odd"))
    config.write("sandbox/sky/lamp/map", "map")
    return config


def test_main_finds_all_and_a_start_with_sandbox_undoes_that(home):
    before = home.files()
    Handover(home.path).hand_over()

    assert links(home) == {".storage/lamp.hub", ".storage/odd", "lamp"}
    assert (home.path / ".storage/lamp.hub").read_text() == store("hub")
    assert (home.path / "lamp/map").read_text() == "map"
    assert states(home) == {
        "lock.door": "locked",
        "light.lamp": "on",
        "sensor.loose": "7",
    }

    Handover(home.path).take_back()
    assert links(home) == set()
    assert states(home) == {"lock.door": "locked"}
    assert home.files() | {f".storage/{RESTORE}": b""} == before | {
        f".storage/{RESTORE}": b""
    }
    Handover(home.path).link_stores()
    assert links(home) == {".storage/lamp.hub"}


def test_the_links_outlast_a_move_of_the_config_folder(home, tmp_path):
    Handover(home.path).hand_over()

    moved = home.path.rename(tmp_path / "elsewhere")

    assert (moved / ".storage/lamp.hub").read_text() == store("hub")


def run_on_main(home):
    save_on_main(home, ".storage/lamp.hub", store("newer"))
    save_on_main(home, ".storage/lamp.fresh", store("fresh"))
    save_on_main(home, "lamp.db", "rows")
    save_on_main(home, ".storage/lamp_post.hub", store("theirs"))
    newer = [state("light.lamp", "off", "a"), state("lock.door", "open", "b")]
    save_on_main(home, f".storage/{RESTORE}", store(newer))


def assert_taken_back(home):
    files = home.files()
    assert files[".storage/sandbox/sky/lamp.hub"].decode() == store("newer")
    assert files[".storage/sandbox/sky/lamp.fresh"].decode() == store("fresh")
    assert files["sandbox/sky/lamp.db"] == b"rows"
    assert files["sandbox/sky/lamp/map"] == b"map"
    assert ".storage/lamp_post.hub" in files
    assert states(home, ".storage/sandbox/sky") == {
        "light.lamp": "off",
        "sensor.loose": "7",
    }
    assert links(home) == set()


def test_what_main_has_written_wins_whatever_the_clock_says(home):
    home.write("lamp.notes", "the user's")
    Handover(home.path).hand_over()
    run_on_main(home)
    # Every stop hands over again, and must keep main's newer state.
    Handover(home.path).hand_over()

    Handover(home.path).take_back()

    assert_taken_back(home)
    assert states(home) == {"lock.door": "open"}
    assert (home.path / "lamp.notes").read_text() == "the user's"


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_killed_at_any_step_of_taking_back_nothing_is_lost(home, tmp_path, was_killed):
    Handover(home.path).hand_over()
    run_on_main(home)
    pristine = shutil.copytree(home.path, tmp_path / "pristine", symlinks=True)

    for step in count():
        shutil.rmtree(home.path)
        shutil.copytree(pristine, home.path, symlinks=True)
        if not was_killed(step, lambda: Handover(home.path).take_back()):
            break
        Handover(home.path).take_back()
        assert_taken_back(home)

    assert step > 8


def test_a_file_of_mains_own_is_neither_replaced_nor_taken(home):
    home.write(".storage/lamp.hub", store("left by a start on empty data"))
    Handover(home.path).hand_over()
    home.write("lamp.yaml", "added while the home is stopped")

    Handover(home.path).take_back()

    files = home.files()
    assert files[".storage/sandbox/sky/lamp.hub"].decode() == store("hub")
    assert {".storage/lamp.hub", "lamp.yaml"} <= files.keys()


@pytest.mark.parametrize(
    "name",
    [
        ".storage/sandbox/sky/auth",
        ".storage/sandbox/sky/core.config",
        ".storage/sandbox/sky/lamp_post.hub",
        ".storage/sandbox/sky/person",
        "sandbox/sky/secrets.yaml",
        "sandbox/sky/appdaemon/apps/x.txt",
        "sandbox/sky/.profile",
        "sandbox/sky/lamp.py",
        "sandbox/sky/lamp.toml",
        "sandbox/sky/lamp_tools/__init__.py",
        "sandbox/sky/lamp_packages/shell.yaml",
        "sandbox/sky/lamp_more/inner/shell.yaml",
    ],
)
def test_a_child_cannot_plant_what_main_would_take_for_its_own(home, name):
    includes = (
        "a: !include_dir_named lamp_packages\nb: !include_dir_list lamp_more/inner"
    )
    home.write("configuration.yaml", includes)
    home.write(name, store("planted"))

    Handover(home.path).hand_over()

    assert links(home) == {".storage/lamp.hub", ".storage/odd", "lamp"}


def test_with_invalid_yaml_only_stores_are_linked_unless_the_user_trusts_it(home):
    home.write("configuration.yaml", "a: [")
    Handover(home.path).hand_over()
    assert links(home) == {".storage/lamp.hub", ".storage/odd"}

    save_released(home.path, ["lamp"])
    Handover(home.path).hand_over()
    assert "lamp" in links(home)


@pytest.mark.parametrize(
    "item",
    [
        state("lock.door", "open", "b"),
        state("lock.door", "open"),
        state("light.lamp", "on", "a") | {"last_seen": "never"},
        state("light.lamp", "on", "a") | {"extra_data": {"x": float("nan")}},
        state("light.lamp", "on", "a") | {"state": {"entity_id": "light.lamp"}},
        state("light.lamp", "\ud800", "a"),
        {"state": 3},
        [],
    ],
    ids=range(8),
)
def test_a_childs_restore_state_cannot_harm_mains(home, item):
    home.write(f".storage/sandbox/sky/{RESTORE}", store([item]))
    before = (home.path / ".storage" / RESTORE).read_bytes()

    Handover(home.path).hand_over()

    assert (home.path / ".storage" / RESTORE).read_bytes() == before


def test_links_whose_record_is_lost_are_found_again(home):
    Handover(home.path).hand_over()
    home.write(".storage/sandbox.handover", "{")

    Handover(home.path).hand_over()
    Handover(home.path).take_back()

    assert links(home) == set()


@pytest.mark.parametrize("content", [None, "", "{", '{"version": 1, "data": []}'])
def test_lost_placements_come_back_from_the_spare_copy(home, content):
    whole = home.placements.read_bytes()
    home.placements.unlink() if content is None else home.placements.write_text(content)

    assert read_groups(home.path) == {"lamp": "sky", "lamp_post": "main"}
    placer = Placer(home.path)
    assert placer.was_lost
    placer.keep({})
    assert home.placements.read_bytes() == whole
    assert not Placer(home.path).was_lost


@pytest.mark.parametrize(
    "left",
    [
        ".storage/sandbox/sky/lamp.hub",
        f".storage/sandbox/sky/{RESTORE}",
        "sandbox/sky/lamp",
    ],
)
def test_without_a_spare_copy_an_integration_is_where_its_data_is(home, left):
    home.placements.unlink()
    for path in (
        *home.path.glob(".storage/sandbox/sky/*"),
        *home.path.glob("sandbox/*/*"),
    ):
        if path != home.path / left:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    (home.path / ".storage/sandbox/.placements").unlink()
    home.write(".storage/lamp_post.hub", store("in use on main"))
    home.write(".storage/sandbox/sky/lamp_post.hub", store("planted"))

    placer = Placer(home.path)

    assert placer.was_lost
    assert placer.placed == {
        "lamp": Placement("sky", Reason.FOUND),
        "lamp_post": Placement("main", Reason.PREEXISTING),
    }
