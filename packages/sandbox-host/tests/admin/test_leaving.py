from hashlib import sha256
import json

import pytest

from sandbox_host.model.errors import PlacementError
from sandbox_host.model.git_sources import GitSource
from sandbox_host.placement.moving.journal import Journal
from sandbox_host.placement.moving.leaving import leave, rescue, sandboxed
from sandbox_host.placement.pins import save_pins
from sandbox_host.placement.placer import Placer
from sandbox_host.placement.rules import Placement, Reason
from sandbox_host.placement.store import save_placements

SANDBOXED = Placement("sky", Reason.ASSIGNED)


def test_one_clash_stops_leaving_and_not_the_rescue_of_the_others(config):
    save_placements(config.path, {"moon": SANDBOXED, "season": SANDBOXED})
    config.write("sandbox/sky/moon.txt", "new")
    config.write("moon.txt", "old")
    config.write("sandbox/sky/season.txt", "winter")
    before = config.files()

    with pytest.raises(PlacementError, match=r"moon\.txt"):
        leave(config.path, Journal(config.path))
    assert config.files() == before

    rescue(config.path, Journal(config.path))
    assert sandboxed(Placer(config.path)) == {"moon": "sky"}
    assert (config.path / "season.txt").read_text() == "winter"
    assert (config.path / "sandbox/sky/moon.txt").read_text() == "new"


def test_code_that_only_a_sandbox_has_is_not_left_behind(config):
    save_placements(config.path, {"lamp": SANDBOXED})
    save_pins(config.path, {"lamp": GitSource("https://example.invalid/a/b", "0" * 40)})

    with pytest.raises(PlacementError, match="lamp comes from a git source"):
        leave(config.path, Journal(config.path))


def test_what_a_move_leaves_comes_home_unless_that_would_do_harm(config):
    config.add_custom("lamp", "table.json")
    config.add_custom("sandbox_pal")
    groups = {"lamp": SANDBOXED, "deleted": Placement("sea", Reason.ASSIGNED)}
    config.write(
        "configuration.yaml", "homeassistant:\n  packages: !include_dir_named p"
    )
    config.write("p/own.yaml", "")
    config.write("taken.txt", "main's")
    config.write(".storage/sandbox_pal", "another's")
    before = config.files()

    save_placements(config.path, groups)
    beside = "custom_components/lamp"
    shipped = {
        name: (0, sha256(before[f"{beside}/{name}"]).hexdigest())
        for name in ("__init__.py", "table.json")
    }
    config.write(f"sandbox/sky/{beside}/.shipped", json.dumps({"files": shipped}))
    config.write(f"sandbox/sky/{beside}/__init__.py", before[f"{beside}/__init__.py"])
    coming = ("cache/a/b", "www/lamp/a.png", f"{beside}/token", f"{beside}/table.json")
    staying = [
        *(f"sky/{e}" for e in ("taken.txt", "secrets.yaml", "p/new.yaml", "os.py")),
        *(f"sky/{beside}/sensor.py", "sky/custom_components/other/a", "sea/notes.txt"),
    ]
    for name in (*(f"sky/{each}" for each in coming), *staying):
        config.write(f"sandbox/{name}", "its own")

    leave(config.path, Journal(config.path))
    own = (*coming, *(f"sandbox/{each}" for each in staying))
    assert config.files() == before | dict.fromkeys(own, b"its own")


def test_half_restored_data_does_not_come_home(config):
    save_placements(config.path, {"moon": SANDBOXED})
    record = {"data": {"restoring": "previous-1"}}
    config.write(".storage/sandbox.versions/moon/record", json.dumps(record))

    with pytest.raises(PlacementError, match="moon is going back"):
        leave(config.path, Journal(config.path))
