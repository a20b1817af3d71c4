"""Who has the rights of built-in integrations, and who is offered a move."""

import json

import pytest

from sandbox_host.model.const import PLACEMENTS_FILE
from sandbox_host.model.settings import Settings
from sandbox_host.placement.lists import RIGHTS, TYPED_RIGHTS
from sandbox_host.placement.placer import Placer
from sandbox_host.placement.rules import Placement, Reason
from sandbox_host.placement.typed_rights import typed_rights

OWN = Placement("built-in.influxdb", Reason.OWN_RIGHTS)


@pytest.fixture
def home(config):
    Placer(config.path).keep({})
    return config


def reasons(placer):
    assert {each.group for each in placer.placed.values()} == {"main"}
    return {domain: each.reason for domain, each in placer.placed.items()}


def test_custom_code_of_the_same_name_has_none(home):
    before = Placer(home.path)
    assert before.rights("influxdb", ()) == {"read": ["*"]}

    home.add_custom("influxdb")
    before.place_folder(before.find("influxdb"))

    assert before.rights("influxdb", ()) == {}
    assert Placer(home.path).rights("influxdb", ()) == {}


def test_none_hold_beside_custom_code(home):
    home.add_custom("guest")
    placer = Placer(home.path)
    assert placer.rights("influxdb", ["guest"]) == {}

    placer.keep({"influxdb": OWN, "guest": Placement(OWN.group, Reason.ASSIGNED)})

    assert placer.rights("influxdb", ()) == {}


def test_none_hold_in_the_sandbox_that_most_share(home):
    placer = Placer(home.path)
    placer.keep({"influxdb": Placement("built-in", Reason.BUILT_IN)})

    assert placer.rights("influxdb", ()) == {}


def test_a_manifest_does_not_lead_into_the_sandbox(home):
    Placer(home.path).keep({"influxdb": OWN})
    home.add_custom("guest", dependencies=["influxdb"])

    assert Placer(home.path).place_all(["guest"])["guest"].group == "custom.guest"


def test_the_sandbox_follows_the_options_of_the_shared_one():
    settings = Settings({"groups": {"built-in": {"internet": False}}})

    assert not settings.of(OWN.group).internet
    assert settings.of("custom.guest").internet


@pytest.mark.parametrize(
    ("domain", "fields", "expected"),
    [
        ("mysensors", {"topic_in_prefix": " a/b/ "}, [("mqtt_subscribe", "a/b/#")]),
        ("mysensors", {"topic_out_prefix": "a/#"}, [("mqtt_publish", "a/#")]),
        ("mysensors", {"topic_in_prefix": "#", "topic_out_prefix": 5}, []),
        ("mysensors", {"topic_in_prefix": "a+b", "device": "a"}, []),
        ("waze_travel_time", {"origin": "sensor.car"}, [("read", "sensor.car")]),
        ("waze_travel_time", {"origin": "Dam 1, Amsterdam"}, []),
        ("season", {"origin": "sensor.car"}, []),
    ],
)
def test_what_is_typed(domain, fields, expected):
    assert list(typed_rights(domain, fields)) == expected
    assert TYPED_RIGHTS.keys() <= RIGHTS.keys()


def test_the_first_release_kept_some_on_main_for_what_now_crosses(config):
    old = {
        each: {"group": "main", "reason": "preexisting", "detail": ""}
        for each in ("tasmota", "season", "systemmonitor", "ping")
    }
    config.add_custom("ping")
    config.set_entries(*old)
    stored = {"version": 1, "key": "sandbox.placements", "data": {"domains": old}}
    (config.path / PLACEMENTS_FILE).write_text(json.dumps(stored))

    Placer(config.path).keep_what_is_on_main()

    assert reasons(Placer(config.path)) == {
        "tasmota": "can_move",
        "season": "preexisting",
        "systemmonitor": "does_not_cross",
        "ping": "preexisting",
    }


def test_only_what_did_not_cross_is_offered_later(config, monkeypatch):
    config.set_entries("tasmota", "season")
    with monkeypatch.context() as patch:
        patch.setattr("sandbox_host.placement.rules.REACHES_INTO_MAIN", {"season": "x"})
        Placer(config.path).keep_what_is_on_main()

    Placer(config.path).keep_what_is_on_main()

    expected = {"tasmota": "preexisting", "season": "can_move"}
    assert reasons(Placer(config.path)) == expected
