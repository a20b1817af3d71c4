"""Limits follow an integration that moves, or the move says what becomes of them."""

import json

import pytest

from sandbox_host.admin.cli import assign
from sandbox_host.admin.cli.home import placer_of
from sandbox_host.model.errors import PlacementError
from sandbox_host.model.settings import GroupSettings, save_chosen
from sandbox_host.placement.moving.at_start import complete_moves
from sandbox_host.placement.moving.journal import Journal
from sandbox_host.placement.rules import Placement, Reason
from sandbox_host.placement.store import save_placements


@pytest.fixture
def home(config):
    config.write("custom_components/sandbox/boot.py", "")
    config.add_custom("lamp")
    config.add_custom("gong")
    placed = {
        "lamp": Placement("custom.lamp", Reason.CUSTOM),
        "gong": Placement("hall", Reason.ASSIGNED),
    }
    save_placements(config.path, placed)
    return config


def configure(home, **yaml):
    home.write("configuration.yaml", json.dumps({"sandbox": yaml}))


def options(home, group):
    return placer_of(home.path).settings.of(group)


def test_a_new_group_takes_the_limits_and_the_access_that_was_its_alone(home):
    configure(home, groups={"custom": {"network": False, "devices": ["serial"]}})
    own = {"memory": 1024, "read_paths": ["www"]}
    save_chosen(home.path, {"groups": {"custom.lamp": own}})

    assert "lamp no longer has serial of devices." in assign(home.path, "lamp", "attic")

    configure(home, defaults={"memory": 2000})
    assert options(home, "attic") == GroupSettings(
        1024, network=False, read_paths=["www"]
    )


def test_a_move_that_waited_for_the_start_takes_them_too(home):
    configure(home, groups={"hall": {"internet": False}})
    journal = Journal(home.path)
    journal.requests["gong"] = {"group": "attic", "files": []}
    journal.save()

    complete_moves(home.path, lambda: placer_of(home.path))

    assert not options(home, "attic").internet


def test_what_an_empty_group_has_left_over_loosens_nothing(home):
    groups = {
        "hall": {"network": False, "memory": 200, "files": 900},
        "attic": {"network": True, "memory": 300, "files": 100},
    }
    save_chosen(home.path, {"groups": groups})

    said = assign(home.path, "gong", "attic")

    assert options(home, "attic") == GroupSettings(200, 100, network=False)
    assert "The limit for files is 100 there, and was 900." in said


@pytest.mark.parametrize("switch", ["network", "internet", "home_network"])
@pytest.mark.parametrize("group", ["hall", "built-in", "custom", "far", "open"])
def test_no_move_opens_a_network(home, switch, group):
    groups = {"far": {"external": True}, "open": {switch: True}}
    configure(home, groups=groups | {"custom.lamp": {switch: False}})
    before = home.files()

    with pytest.raises(PlacementError, match=f"lamp has {switch} off in custom.lamp"):
        assign(home.path, "lamp", group)

    assert home.files() == before


def test_neighbours_are_given_nothing_and_lose_nothing(home):
    own = {"memory": 200, "internet": True, "write_paths": ["www"]}
    chosen = {"defaults": {"internet": False}, "groups": {"custom.lamp": own}}
    save_chosen(home.path, chosen)

    assert assign(home.path, "lamp", "hall").splitlines()[1:] == [
        "The limit for memory is 1024 there, and was 200.",
        "lamp no longer has www of write_paths.",
        "It shares passwords and permissions with gong.",
    ]
    assert options(home, "hall") == GroupSettings(internet=False)


def test_leaving_an_external_group_opens_nothing(home):
    hall = {"external": True, "network": True}
    configure(home, defaults={"network": False}, groups={"hall": hall})

    assign(home.path, "gong", "attic")

    assert not options(home, "attic").network


def test_a_move_to_main_names_the_limits_that_end(home):
    configure(home, groups={"hall": {"network": False, "memory": 200}})

    assert "gong has no limit for memory, network." in assign(home.path, "gong", "main")


def test_options_that_cannot_be_read_stop_a_move(home):
    configure(home, groups={"hall": {"network": False, "memory": "much"}})

    with pytest.raises(PlacementError, match="no telling which limits hold"):
        assign(home.path, "gong", "attic")
