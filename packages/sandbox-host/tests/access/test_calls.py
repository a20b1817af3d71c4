"""What a call needs, what no grant allows, and what others hear of it."""

import asyncio
from pathlib import Path
from random import Random
from types import SimpleNamespace

from homeassistant.config_entries import ConfigEntries
from homeassistant.core import HomeAssistant, Service
from homeassistant.helpers import (
    area_registry as ar,
    config_validation as cv,
    device_registry as dr,
    entity_registry as er,
    floor_registry as fr,
    label_registry as lr,
    service,
)
from homeassistant.helpers.group import GenericGroup, get_group_entities
import probatio
import pytest

from sandbox_host.access.grants.call_data import (
    UnsafeDataError,
    require_safe,
    require_unrendered,
)
from sandbox_host.access.grants.call_events import CallEventFilter
from sandbox_host.access.grants.calls import CallChecker
from sandbox_host.access.grants.kinds import Grant
from sandbox_host.access.grants.scope import Scope
from sandbox_host.features.actions import control
from sandbox_host.features.base import FeatureContext
from sandbox_host.model.errors import CallRefusedError, GrantError
from sandbox_host.model.limits import (
    ACTION_BURST,
    ACTIONS_PER_SECOND,
    MAX_ACTION_VALUES,
    MAX_ACTIONS_IN_FLIGHT,
)
from sandbox_protocol import allowance
from sandbox_protocol.messages.actions.control_pb2 import CallAction
from sandbox_protocol.tables.grants import Kind
from sandbox_protocol.values import ValueCodec

DESK, LOCK, OWN = "light.desk", "lock.front", "light.own"


@pytest.fixture
async def hass(tmp_path):
    """A hall with a light and a lock, and some actions of each sort."""
    hass = HomeAssistant(str(tmp_path))
    hass.config.internal_url = "http://home.invalid:8123"
    hass.config_entries = ConfigEntries(hass, {})
    await hass.config_entries.async_initialize()
    dr.async_setup(hass)
    for each in (lr, fr, ar, dr, er):
        await each.async_load(hass)
    ar.async_get(hass).async_create("Hall")
    rows = er.async_get(hass)
    for domain, name in (each.split(".") for each in (DESK, LOCK)):
        row = rows.async_get_or_create(domain, "acme", name, suggested_object_id=name)
        rows.async_update_entity(row.entity_id, area_id="hall")
    hass.states.async_set("group.hall", "on", {"entity_id": [DESK, LOCK]})
    hass.states.async_set("group.a", "on", {"entity_id": ["group.b"]})
    hass.states.async_set("group.b", "on", {"entity_id": ["group.a"]})
    hass.states.async_set("acme.thing", "on")
    for action in ("light.turn_on", "vacuum.start", "acme.blink", "acme.flash"):
        service.async_register_entity_service(
            hass,
            *action.split("."),
            admin_only=action == "acme.flash",
            entities={},
            func="run",
            job_type=None,
            schema=None,
        )
    for action in ("acme.sync", "recorder.purge_entities", "homeassistant.turn_on"):
        hass.services.async_register(*action.split("."), print)
    service.async_register_admin_service(hass, "acme", "wipe", print)
    yield hass
    await hass.async_stop(force=True)


def lacking(hass, action, data, control=(), actions=()):
    checker = CallChecker(hass, Scope(hass, control), actions, OWN.__eq__)
    return {value for _, value in checker.check(action, data).lacking}


@pytest.mark.parametrize(
    ("action", "data", "control", "actions", "expected"),
    [
        ("light.turn_on", {"entity_id": OWN}, [], [], []),
        ("light.turn_on", {"entity_id": DESK}, [], ["light.*"], [DESK]),
        ("light.turn_on", {"area_id": "hall"}, [DESK], [], []),
        ("light.turn_on", {"area_id": ["hall", "no"]}, [DESK], [], ["area:no"]),
        ("light.turn_on", {"area_id": "no"}, ["light.*"], [], []),
        ("light.turn_on", {"entity_id": "ALL"}, [DESK], [], ["light.*"]),
        ("light.turn_on", {"entity_id": "all"}, ["light.*"], [], []),
        ("light.turn_on", {"entity_id": "group.hall"}, ["group.*", DESK], [], [LOCK]),
        ("light.turn_on", {"entity_id": "group.a"}, ["group.*"], [], ["*"]),
        ("homeassistant.turn_on", {"area_id": "hall"}, [DESK], [], [LOCK]),
        ("acme.blink", {"entity_id": DESK}, [DESK], [], []),
        ("acme.blink", {"entity_id": OWN}, [], [], ["acme.blink"]),
        ("vacuum.start", {"entity_id": OWN}, [], [], ["vacuum.start"]),
        ("acme.sync", {"entity_id": DESK}, ["*"], [], ["acme.sync"]),
        ("acme.sync", {"entity_id": "all"}, ["light.*"], ["acme.*"], ["*"]),
        ("acme.sync", {"version": "1.5", "message": LOCK}, [], ["acme.*"], []),
        ("acme.sync", {"a": {"area_id": "hall"}}, [DESK], ["acme.*"], [LOCK]),
        ("acme.sync", {"a": "acme.thing"}, [], ["acme.*"], ["acme.thing"]),
        ("acme.sync", {"a": "acme.absent"}, [], ["acme.*"], ["acme.absent"]),
        ("acme.sync", {"a": "example.org", "zone": "all"}, [], ["acme.*"], []),
        ("acme.sync", {"a": {"entity_id": "all"}}, [DESK], ["acme.*"], ["*"]),
        (
            "acme.blink",
            {"entity_id": DESK, "media_player_entity_id": "ALL"},
            [DESK],
            [],
            ["media_player.*"],
        ),
        ("acme.sync", {"media_player": "all"}, ["media_player.*"], ["acme.*"], []),
        ("acme.wipe", {}, ["*"], ["acme.*"], ["acme.wipe"]),
        ("acme.wipe", {}, [], ["acme.wipe"], []),
        ("acme.sync", {}, [], ["*"], []),
        ("acme.wipe", {}, ["*"], ["*"], ["acme.wipe"]),
        ("sandbox.assign", {}, ["*"], ["*"], ["sandbox.assign"]),
        ("acme.flash", {"entity_id": DESK}, ["*"], ["acme.*"], ["acme.flash"]),
        (
            "recorder.purge_entities",
            {"entity_id": DESK, "domains": "lock"},
            ["*"],
            ["recorder.*"],
            ["recorder.purge_entities"],
        ),
    ],
)
def test_what_a_call_lacks(hass, action, data, control, actions, expected):
    assert lacking(hass, action, data, control, actions) == set(expected)


def test_a_group_in_an_area_counts_with_its_members(hass):
    group = SimpleNamespace()
    group.group = GenericGroup(group, ["light.far"])
    get_group_entities(hass)[DESK] = group

    for target in ({"entity_id": DESK}, {"area_id": "hall"}):
        assert lacking(hass, "light.turn_on", target, ["area:hall"]) == {"light.far"}


def test_an_entity_is_found_wherever_and_however_it_is_named(hass):
    rng = Random(0)
    spellings = [
        LOCK,
        LOCK.upper(),
        f" {LOCK}\n",
        f"{DESK}, {LOCK}",
        LOCK.encode(),
        er.async_get(hass).async_get(LOCK).id,
        "group.hall",
        f"media-source://camera/{LOCK}?a=b",
        "media-source://camera/lock%2Efront",
    ]
    wrappers = [lambda v: [1, v], lambda v: (v, None), lambda v: {"message": v}]
    for _ in range(300):
        value = rng.choice(spellings)
        value = rng.choice([value, {value: "on"}, {value}])
        for wrap in rng.choices(wrappers, k=rng.randrange(4)):
            value = wrap(value)
        data = {"entity_id": DESK, "extra": value}
        assert lacking(hass, "light.turn_on", data, [DESK, "group.*"]) == {LOCK}, data


def check(hass, data, has_network=True):
    require_safe(hass, data, own_sources=["own"], has_network=has_network)


@pytest.mark.parametrize(
    "data",
    [
        {"filename": "snapshot.jpg"},
        {"filename": "http://a/../../www/b"},
        {"data": {"photo": [{"file": "www/a.jpg"}]}},
        {"data": {"images": ["www/a.jpg"]}},
        {"anything": " /etc/passwd"},
        {"anything": Path("a")},
        {"anything": "FILE:///etc/passwd"},
        {"anything": "/local/%2e%2e/secrets.yaml"},
        {"media_content_id": "/api/states"},
        {"media_content_id": "http://home.invalid:8123/api/states"},
        {"media_content_id": "media-source://media_source/local/a.mp3"},
        {"data": {"url": "/api/states"}},
        {"data": {"message": "{{ 1 }}"}},
        {"data": {"{% if 1 %}": 1}},
        {"anything": b"{{ 1 }}"},
        {"anything": list(range(MAX_ACTION_VALUES))},
        {"entity_id": "a," * MAX_ACTION_VALUES},
    ],
)
def test_data_that_no_grant_allows(hass, data):
    with pytest.raises(UnsafeDataError):
        check(hass, data)


@pytest.mark.parametrize(
    "data",
    [
        {"message": "/config/a.yaml has {{ braces }}", "title": "../a"},
        {"profile": "relax", "rgb_color": (1, 2, 3), "filename": ""},
        {"data": {"url": "/lovelace/garden", "image": "/local/a.jpg"}},
        {"data": {"image": "https://example.invalid/a.jpg"}},
        {"media_content_id": "media-source://tts/tts.voice?message=a"},
        {"media_content_id": "media-source://own/a"},
    ],
)
def test_data_that_is_harmless(hass, data):
    check(hass, data)


def test_main_fetches_nothing_for_a_sandbox_without_network(hass):
    check(hass, {"message": "https://example.invalid"}, has_network=False)
    with pytest.raises(UnsafeDataError, match="no network"):
        check(hass, {"url": "https://example.invalid"}, has_network=False)


async def test_braces_pass_only_where_a_schema_takes_them_as_text(hass):
    def call(schema):
        require_unrendered(Service(print, schema, "a", "b"), {"message": "{{ 1 }}"})

    call(probatio.Schema({"message": cv.string}))
    for schema in (None, probatio.Schema({"message": cv.template})):
        with pytest.raises(UnsafeDataError, match="message holds a template"):
            call(schema)


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        (Kind.ACTIONS, "*.*"),
        (Kind.ACTIONS, "notify"),
        (Kind.ACTIONS, "Sandbox.*"),
        (Kind.LISTEN, "*"),
        (Kind.LISTEN, "state_changed"),
        (Kind.FIRE, "call_service"),
        (Kind.FIRE, "homeassistant_stop"),
        (Kind.FIRE, "sandbox_action"),
    ],
)
def test_what_cannot_be_granted(kind, value):
    with pytest.raises(GrantError):
        Grant.checked(kind, value)


def test_a_call_is_heard_without_secrets_and_unreadable_entities(hass):
    def heard(service, data, *, listens=True, everything=False):
        def may(entity_id):
            return everything or entity_id == DESK

        return CallEventFilter(hass, listens, everything, may, may).visible_data(
            "light", service, data
        )

    data = {"entity_id": [DESK, "light.other"], "level": 1, "with": LOCK, "code": "12"}
    assert heard("turn_on", data) == {"entity_id": [DESK], "level": 1}
    assert heard("turn_on", data, listens=False) == {"entity_id": [DESK], "level": 1}
    assert heard("blink", data, listens=False, everything=True) is None
    assert heard("blink", data, everything=True).keys() == data.keys() - {"code"}
    secrets = dict.fromkeys(("Authorization", "wifi_psk", "pwd", "otp", "passwd"), "a")
    assert heard("blink", secrets | {"bypass": 1}, everything=True) == {"bypass": 1}
    assert heard("turn_on", {"entity_id": "light.other"}) is None
    assert heard("turn_on", {"area_id": "hall", "exclude": {"entity_id": DESK}}) is None


async def test_calls_are_paced_and_those_in_flight_are_bounded(hass, monkeypatch):
    waits, done = [], asyncio.Event()

    async def sleep(seconds):
        waits.append(seconds)

    async def run(*_):
        await done.wait()

    handlers = {}
    peer = SimpleNamespace(on_call=handlers.__setitem__, values=ValueCodec())
    monkeypatch.setattr(allowance, "monotonic", lambda: 0)
    caller = control.ActionCaller(FeatureContext(hass, peer, None, None, {}))
    caller.register()
    monkeypatch.setattr(allowance, "asyncio", SimpleNamespace(sleep=sleep))
    monkeypatch.setattr(caller, "_likeliest_caller", str)
    monkeypatch.setattr(caller, "_async_run", run)

    def call():
        return handlers[CallAction](CallAction(domain="a", service="b"))

    running = [hass.async_create_task(call()) for _ in range(MAX_ACTIONS_IN_FLIGHT)]
    with pytest.raises(CallRefusedError, match="under way"):
        await call()
    done.set()
    await asyncio.gather(*running)
    for _ in range(ACTION_BURST + ACTIONS_PER_SECOND - MAX_ACTIONS_IN_FLIGHT):
        await call()
    assert waits[-1] == pytest.approx(1)
    assert len(waits) == pytest.approx(ACTIONS_PER_SECOND, abs=1)
