"""The files that an integration goes back with."""

from itertools import count
import json
import os
from pathlib import Path
import shutil

import pytest

from sandbox_host.access.grants.paths import Selection
from sandbox_host.loading.previous import record as records
from sandbox_host.loading.previous.record import Code, Health, Previous, Record
from sandbox_host.loading.previous.snapshot_files import Snapshot
from sandbox_host.model.const import VERSIONS_FOLDER
from sandbox_host.model.errors import NewerFormatError, PlacementError
from sandbox_host.model.folders import GroupFolders
from sandbox_host.placement.placer import Placer
from sandbox_host.placement.rules import Placement, Reason
from sandbox_host.supervision import kept_requirements

BEFORE = dict.fromkeys(
    ("tide", "tide.d/a", "tide_gone", "tide_pool", "nobodys", "core.restore_state"),
    "old",
)
AFTER = dict.fromkeys(
    ("tide", "tide.d", "tide_new", "tide_pool", "nobodys", "core.restore_state"), "new"
)
OWN = {"tide": "old", "tide.d/a": "old", "tide_gone": "old"}


def fill(root, files):
    shutil.rmtree(root, ignore_errors=True)
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def content(root):
    files = filter(Path.is_file, root.rglob("*"))
    return {str(each.relative_to(root)): each.read_text() for each in files}


def updated(config_dir, *members):
    """Return a snapshot of `BEFORE`, and the stores, which are as `AFTER`."""
    config_dir.mkdir(exist_ok=True)
    placer, stores = Placer(config_dir), config_dir / ".storage/sandbox/shore"
    placer.keep(dict.fromkeys(members, Placement("shore", Reason.ASSIGNED)))
    snapshot = Snapshot(records.folder_of(config_dir, "tide") / "one", placer, "shore")
    fill(stores, BEFORE)
    snapshot.write({"entries": []})
    fill(stores, AFTER)
    return snapshot, stores


def test_alone_all_stores_go_back_but_the_restore_state(tmp_path):
    snapshot, stores = updated(tmp_path, "tide")
    assert snapshot.put_back() == {"entries": []}
    assert content(stores) == BEFORE | {"core.restore_state": "new"}


def test_beside_a_neighbour_its_own_go_back_wherever_that_is_cut_short(
    tmp_path, monkeypatch
):
    others = dict.fromkeys(("tide_pool", "nobodys", "core.restore_state"), "new")
    for cut in count():
        snapshot, stores = updated(tmp_path / str(cut), "tide", "tide_pool")
        steps = count()

        def mortal(function, steps=steps, cut=cut):
            def call(*args, **kwargs):
                if next(steps) >= cut:
                    raise KeyboardInterrupt
                return function(*args, **kwargs)

            return call

        with monkeypatch.context() as patch:
            for name in ("rename", "unlink", "rmdir"):
                patch.setattr(os, name, mortal(getattr(os, name)))
            try:
                snapshot.put_back()
            except KeyboardInterrupt:
                pass
            else:
                break
        snapshot.put_back()
        assert content(stores) == OWN | others
    assert cut > len(OWN)

    # What it stores afterwards is not lost to a start that repeats the last steps.
    fill(stores, AFTER)
    snapshot.put_back()
    assert content(stores) == AFTER


def test_a_snapshot_that_lacks_a_store_is_refused(tmp_path):
    snapshot, _ = updated(tmp_path, "tide")
    snapshot.check()
    (records.folder_of(tmp_path, "tide") / "one/stores/tide").unlink()
    with pytest.raises(PlacementError, match="stores/tide is missing"):
        snapshot.check()


@pytest.mark.parametrize("value", [".storage", "**", f"{VERSIONS_FOLDER}/tide/record"])
def test_no_permission_reaches_a_snapshot(value):
    assert not Selection.of([value]) / ".storage" / Path(VERSIONS_FOLDER).name


def test_a_neighbours_install_is_not_undone(tmp_path):
    folders = GroupFolders(tmp_path, "shore")
    for installing, expected in (("tide", "old"), ("tide_pool", "new")):
        fill(folders.requirements, {"library": "old"})
        kept_requirements.keep(folders, "tide")
        kept_requirements.drop_others(folders, installing)
        folders.own_requirements()
        (folders.requirements / "library").write_text("new")
        kept_requirements.put_back(folders, "tide")
        assert content(folders.requirements) == {"library": expected}


def test_the_first_format_opens(tmp_path, caplog):
    data = {
        "running": {"version": "2", "stamp": "b", "digest": "bb"},
        "health": {"": 0, "entry": 2},
        "previous": {
            "code": {"version": "1", "stamp": "a", "digest": "aa"},
            "snapshot": "previous-1",
            "until": "2026-12-31T00:00:00+00:00",
            "health": {"entry": 1},
        },
        "is_on_trial": True,
        "declined": None,
        "aside": "aside-1",
        "restoring": None,
    }

    def load(version=1, **changes):
        stored = json.dumps({"version": version, "data": data | changes})
        fill(records.folder_of(tmp_path, "tide"), {"record": stored})
        return records.load_record(tmp_path, "tide")

    until = data["previous"]["until"]
    assert load() == Record(
        Code("2", "b", "bb"),
        {"": Health.WORKS, "entry": Health.FAILS},
        Previous(Code("1", "a", "aa"), "previous-1", until, {"entry": Health.WAITS}),
        is_on_trial=True,
        aside="aside-1",
    )
    assert load(restoring="../elsewhere") is None
    assert "names no file" in caplog.text
    with pytest.raises(NewerFormatError):
        load(version=2)
