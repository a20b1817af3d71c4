"""Custom integrations leave the group that they have shared by default."""

import errno
from itertools import count
import json
import os
import re
import shutil

import pytest

from sandbox_host.model.folders import GroupFolders
from sandbox_host.model.settings import Settings
from sandbox_host.placement.fallback.handover import Handover
from sandbox_host.placement.fallback.restore import RestoreFile
from sandbox_host.placement.moving import splitting
from sandbox_host.placement.moving.at_start import complete_moves
from sandbox_host.placement.moving.journal import Journal
from sandbox_host.placement.placer import Placer
from sandbox_host.placement.rules import Placement, Reason
from sandbox_host.placement.store import save_placements
from sandbox_host.util.unwritten import BACKLOG

SHARED = Placement("custom", Reason.CUSTOM)
SPLIT = {"custom.lamp": ["lamp"], "custom.bolt": ["addition", "bolt"]}
UNCLAIMED = {"token", "login", "sensor.rowless", "hub.py"}
OWN = {"lamp": {"lamp.db", "lamp.hub", "light.lamp"}, "bolt": {"bolt.codes"}}


@pytest.fixture
def home(config, tmp_path, monkeypatch):
    # Reading the built-in integrations would take most of each step's time.
    (none := tmp_path / "components").mkdir()
    for module in ("placement.placer", "model.file_names"):
        monkeypatch.setattr(f"sandbox_host.{module}.BUILT_IN_FOLDER", none)
    config.add_custom("lamp")
    config.add_custom("bolt")
    config.add_custom("addition", dependencies=["bolt"])
    placed = {"lamp": SHARED, "addition": SHARED}
    save_placements(
        config.path, placed | {"bolt": Placement("custom", Reason.TOGETHER)}
    )
    rows = {"entities": [{"id": "a", "entity_id": "light.lamp", "platform": "lamp"}]}
    config.write(".storage/core.entity_registry", json.dumps({"data": rows}))
    states = [
        {
            "state": {"entity_id": entity_id, "state": "on", "attributes": {}},
            "last_seen": "2026-01-01T00:00:00+00:00",
            "entity_registry_id": row,
        }
        for entity_id, row in (("light.lamp", "a"), ("sensor.rowless", None))
    ]
    stored = json.dumps({"version": 1, "data": states})
    config.write(".storage/sandbox/custom/core.restore_state", stored)
    for name in ("lamp.hub", "bolt.codes", "login"):
        config.write(f".storage/sandbox/custom/{name}", name)
    for name in ("lamp.db", "token"):
        config.write(f"sandbox/custom/{name}", name)
    config.write(GroupFolders(config.path, "custom").requirements / "hub.py", "hub.py")
    return config


def start(config_dir, **yaml):
    settings = Settings(yaml)
    return complete_moves(config_dir, lambda: Placer(config_dir, settings=settings))


def held(config_dir, group):
    """Return the names of a group's whole files, and its entities with a state."""
    folders = GroupFolders(config_dir, group)
    restore = RestoreFile(config_dir, group)
    return {
        each.name
        for folder in (folders.private, folders.requirements, restore.path.parent)
        for each in folder.rglob("*")
        if each.is_file() and each.read_text() == each.name
    }.union(
        re.findall(r'"entity_id": "(.*?)"', restore.path.read_text())
        if restore.path.exists()
        else ()
    )


def require_whole(config_dir):
    for domain, own in OWN.items():
        group = Placer(config_dir).placed[domain].group
        assert held(config_dir, group) >= own | UNCLAIMED


def require_split(config_dir):
    assert Placer(config_dir).groups() == SPLIT
    for domain, own in OWN.items():
        assert held(config_dir, f"custom.{domain}") == own | UNCLAIMED


def test_each_takes_its_own_and_a_copy_of_the_rest(home):
    assert not start(home.path).unsplit

    require_split(home.path)
    assert held(home.path, "custom") == set()
    before = home.files()
    start(home.path)
    assert home.files() == before


def test_a_split_that_is_killed_at_any_step_is_finished(home, tmp_path, was_killed):
    for step in count():
        folder = shutil.copytree(home.path, tmp_path / str(step))
        if not was_killed(step, start, folder):
            break
        require_whole(folder)
        start(folder)
        require_split(folder)
    assert step > 30


def test_a_disk_that_fills_at_any_step_leaves_each_whole(home, tmp_path, monkeypatch):
    for step in count():
        folder = shutil.copytree(home.path, tmp_path / str(step))
        room = iter(range(step))

        def fchmod(*arguments, room=room, real=os.fchmod):
            if next(room, None) is None:
                raise OSError(errno.ENOSPC, "No space left on device")
            real(*arguments)

        with monkeypatch.context() as full:
            full.setattr(os, "fchmod", fchmod)
            unsplit = start(folder).unsplit
        require_whole(folder)
        if not unsplit and Placer(folder).groups() == SPLIT:
            break
        start(folder)
        require_split(folder)
    assert step > 10
    assert BACKLOG.retry()


def test_what_the_user_has_arranged_stays(home):
    start(home.path, groups={"custom": {"external": True}})
    Placer(home.path).keep({"season": Placement("custom", Reason.ASSIGNED)})

    assert not start(home.path).unsplit
    assert [*Placer(home.path).groups()] == ["custom"]


def test_the_files_of_one_that_is_uninstalled_go_to_no_other(home):
    shutil.rmtree(home.path / "custom_components/lamp")

    start(home.path)

    assert held(home.path, "custom.bolt") == OWN["bolt"] | UNCLAIMED
    assert held(home.path, "custom") == OWN["lamp"] | UNCLAIMED


def test_a_file_that_the_user_has_named_goes_to_its_owner_alone(home):
    journal = Journal(home.path)
    journal.named = {"lamp": ["token"]}
    journal.save()

    start(home.path)

    assert "token" in held(home.path, "custom.lamp") - held(home.path, "custom.bolt")


def test_those_that_cannot_leave_are_named(home, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(splitting, "MAX_SPLIT_BYTES", 10)
        domains, cause = start(home.path).unsplit["custom"]
    assert domains == ["addition", "bolt", "lamp"]
    assert "too large to copy" in cause

    data = {"key": str(home.path / "sandbox/custom/token")}
    entries = [{"domain": "bolt", "source": "user", "data": data}]
    home.write(
        ".storage/core.config_entries", json.dumps({"data": {"entries": entries}})
    )
    domains, cause = start(home.path).unsplit["custom"]
    assert domains == ["addition", "bolt"]
    assert "full path" in cause
    require_whole(home.path)


def test_one_that_replaces_a_built_in_leaves_the_others(config):
    built_in = Placement("built-in", Reason.BUILT_IN)
    save_placements(config.path, dict.fromkeys(("season", "uptime"), built_in))
    for name in ("season.db", "uptime.db"):
        config.write(f"sandbox/built-in/{name}", name)
    config.add_custom("season", after_dependencies=["uptime"])

    start(config.path, groups={"built-in": {"internet": False}})

    placer = Placer(config.path)
    assert placer.groups() == {"built-in": ["uptime"], "custom.season": ["season"]}
    assert held(config.path, "custom.season") == {"season.db"}
    stored = json.loads((config.path / ".storage/sandbox.settings").read_text())
    assert stored["data"]["groups"] == {"custom.season": {"internet": False}}


def test_an_installer_changes_no_other_groups_requirements(home):
    start(home.path)
    folders = GroupFolders(home.path, "custom.lamp")

    folders.own_requirements()

    assert "hub.py" in held(home.path, "custom.lamp")
    (folders.requirements / "hub.py").write_text("changed")
    assert "hub.py" in held(home.path, "custom.bolt")


@pytest.mark.parametrize("group", SPLIT)
def test_main_gets_the_copy_that_was_written_last(home, group):
    start(home.path)
    home.write(f".storage/sandbox/{group}/login", "newer")

    Handover(home.path).hand_over()
    assert (home.path / ".storage/login").read_text() == "newer"

    Handover(home.path).take_back()
    Handover(home.path).bring_unclaimed_home([*SPLIT])
    assert (home.path / ".storage/login").read_text() == "newer"
