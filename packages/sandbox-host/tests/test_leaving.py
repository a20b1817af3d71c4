import pytest

from sandbox_host.errors import PlacementError
from sandbox_host.leaving import leave, rescue, sandboxed
from sandbox_host.moving.journal import Journal
from sandbox_host.placement import Placement, Placer, Reason
from sandbox_host.placement.pins import save_pins
from sandbox_host.placement.store import save_placements
from sandbox_host.sources import GitSource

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
