"""Which grants follow from what an integration names, and from what its code does."""

from functools import partial
import json
from pathlib import Path
from random import Random
from types import MappingProxyType, SimpleNamespace

from homeassistant.config_entries import ConfigEntries, ConfigEntry
from homeassistant.core import HomeAssistant
from homeassistant.helpers import (
    area_registry as ar,
    device_registry as dr,
    entity_registry as er,
    event,
    floor_registry as fr,
    label_registry as lr,
    service,
)
from homeassistant.helpers.template import Template
import pytest

from sandbox_host.access.grants import scope
from sandbox_host.access.grants.asks import worth_asking
from sandbox_host.access.grants.kinds import Grant, usage
from sandbox_host.access.grants.store import DATA_GRANTS, Grants
from sandbox_host.access.network.landmarks import SensitivePlace
from sandbox_host.ha.tracking import async_tracked
from sandbox_host.model.file_names import BUILT_IN_FOLDER
from sandbox_host.model.limits import MAX_ASKS_SHOWN
from sandbox_host.placement.placer import Placer
from sandbox_host.supervision.needs.advice import advice_on, lacks_of
from sandbox_host.supervision.needs.names import Names, names_in_store, names_in_stores
from sandbox_host.supervision.needs.wanted import wanted
from sandbox_host.util.phrases import english
from sandbox_protocol.network import Zone
from sandbox_protocol.tables.findings import checked
from sandbox_protocol.tables.grants import Kind

DESK, DOOR, VALVE = "light.desk", "binary_sensor.door", "climate.valve"
ANYTHING = {"calls": ["*"]}


@pytest.fixture
async def hass(tmp_path):
    """A hall with a light, a door and a valve that has a setting on its device."""
    hass = HomeAssistant(str(tmp_path))
    hass.config_entries = ConfigEntries(hass, {})
    await hass.config_entries.async_initialize()
    dr.async_setup(hass)
    for each in (lr, fr, ar, dr, er):
        await each.async_load(hass)
    entry = ConfigEntry(
        **dict.fromkeys(("data", "options", "subentries_data"), MappingProxyType({})),
        **dict.fromkeys(("domain", "source", "title", "unique_id"), "hub"),
        discovery_keys=MappingProxyType({}),
        version=1,
        minor_version=1,
    )
    hass.config_entries._entries[entry.entry_id] = entry
    device = dr.async_get(hass).async_get_or_create(
        config_entry_id=entry.entry_id, identifiers={("hub", "valve")}
    )
    ar.async_get(hass).async_create("Hall")
    rows = er.async_get(hass)
    for entity_id in (DESK, DOOR, VALVE, "number.offset", "light.own"):
        domain, name = entity_id.split(".")
        owner = "acme" if name == "own" else "hub"
        on_device = device.id if domain in ("climate", "number") else None
        rows.async_get_or_create(
            domain, owner, name, suggested_object_id=name, device_id=on_device
        )
        if not on_device:
            rows.async_update_entity(entity_id, area_id="hall")
        hass.states.async_set(entity_id, "on")
    hass.states.async_set("group.lamps", "on", {"entity_id": [DESK]})
    hass.states.async_set("sensor.outside", "3")
    service.async_register_entity_service(
        hass, "light", "turn_on", entities={}, func="x", job_type=None, schema={}
    )
    for action in ("notify.phone", "mqtt.publish", "persistent_notification.create"):
        hass.services.async_register(*action.split("."), lambda call: None)
    hass.data[DATA_GRANTS] = Grants(hass, SimpleNamespace(rights=lambda *_: {}))
    yield hass
    await hass.async_stop(force=True)


def proposed(hass, data, findings):
    names = Names.of(data)
    grants = wanted(
        hass, "acme", names, None if findings is None else checked(findings)
    )
    return [" ".join(each) for each in worth_asking(hass, "acme", ["acme"], grants)]


CASES = [
    ({"a": [{"b": DESK}], DOOR: 1}, ANYTHING, [f"control {DESK}", DOOR, DESK]),
    ({"a": f" {DESK.upper()} ,\r\n{DOOR}"}, {}, [DOOR, DESK]),
    ({"a": DESK}, None, [f"control {DESK}", DESK]),
    ({"a": DESK}, {"calls": ["climate.*"]}, [DESK]),
    ({"a": DESK}, {"calls": ["homeassistant.toggle"]}, [f"control {DESK}", DESK]),
    ({"conditions": [{"entity_id": DESK}]}, ANYTHING, [DESK]),
    ({"message": f"{{{{ states('{DESK}') }}}}", "title": DOOR}, ANYTHING, [DESK]),
    (["light.own", "light.absent", "example.com", f"http://a/{DESK}"], ANYTHING, []),
    (
        ["group.lamps"],
        ANYTHING,
        ["control group.lamps", f"control {DESK}", "group.lamps"],
    ),
    (
        {"action": "light.turn_on", "target": {"area_id": "hall"}},
        ANYTHING,
        [f"control {DESK}"],
    ),
    ({"service": "notify.phone"}, ANYTHING, ["actions notify.phone"]),
    ({"service": "notify.phone"}, {}, []),
    ({"notifier": "phone"}, {"calls": ["notify.*"]}, ["actions notify.phone"]),
    ({}, {"calls": ["notify.*"]}, ["actions notify.*"]),
    (["mqtt.publish", "persistent_notification.create"], ANYTHING, []),
    ({}, {"calls": ["light.turn_on"], "targets": ["light.*"]}, ["control light.*"]),
    (
        [DESK],
        {"calls": ["light.turn_on"], "targets": ["light.*"]},
        [f"control {DESK}", DESK],
    ),
    ({}, {"reads": ["sensor.*", "fan.*", "temperature", DOOR]}, [DOOR, "sensor.*"]),
    ({}, {"reads": ["*", "sensor.*"]}, ["*"]),
    (
        ["sensor.outside", DOOR],
        {"uses": ["history"]},
        [DOOR, "sensor.outside", "history sensor.outside"],
    ),
    (
        {},
        {"fires": ["acme_rang", "rang", "state_changed"], "listens": ["call_service"]},
        ["fire rang"],
    ),
    ({}, {"subscribes": ["acme/#"]}, []),
]


async def test_only_what_it_could_use_is_proposed(hass):
    for data, findings, expected in CASES:
        in_full = [each if " " in each else f"read {each}" for each in expected]
        assert proposed(hass, data, findings) == in_full, (data, findings)


async def test_rows_and_devices_are_found_by_their_ids(hass):
    row = er.async_get(hass).async_get(VALVE)
    device = f"device:{row.device_id}"
    findings = {"calls": ["climate.*", "number.*"], "uses": ["devices"]}

    assert proposed(hass, [row.id, row.device_id], {}) == [
        f"read {VALVE}",
        f"read {device}",
    ]
    assert f"control {device}" in proposed(hass, [VALVE], findings)
    assert f"control {device}" not in proposed(hass, [VALVE], findings | {"uses": []})


async def test_what_is_held_or_declined_is_not_proposed(hass):
    book = hass.data[DATA_GRANTS].book
    book.change("acme", add=[Grant(Kind.READ, "area:hall")])
    book.decline("acme", [Grant(Kind.CONTROL, DESK)])

    assert proposed(hass, [DESK, DOOR], ANYTHING) == []
    assert len(proposed(hass, [VALVE], ANYTHING)) == 2


async def test_very_many_of_a_domain_are_one_proposal_unless_that_is_declined(hass):
    many = [f"sensor.s{n}" for n in range(MAX_ASKS_SHOWN + 1)]
    for each in many:
        hass.states.async_set(each, "1")

    assert proposed(hass, many, {}) == ["read sensor.*"]
    hass.data[DATA_GRANTS].book.decline("acme", [Grant(Kind.READ, "sensor.*")])
    assert len(proposed(hass, many, {})) == len(many)


async def test_no_store_can_break_the_search_or_propose_a_wildcard(hass):
    random = Random(0)
    keys = ["service", "action", "target", "data", "entity_id", "area_id", "notify"]
    leaves = [None, 1, "", "*", "light.*", "area:hall", "{{", "light.turn_on", DESK]

    def anything(depth):
        if not depth or random.random() < 0.2:
            return random.choice(leaves)
        items = {random.choice(keys): anything(depth - 1) for _ in range(4)}
        return items if random.random() < 0.8 else [*items.values()]

    seen = set()
    for _ in range(200):
        content = json.dumps({"data": anything(3)}).encode()
        assert names_in_store(content[: random.randrange(len(content))]) == Names()
        grants = wanted(hass, "acme", names_in_store(content), checked({}))
        seen.update(grants)
        wanted(hass, "acme", names_in_store(content), None)

    assert seen == {Grant(Kind.READ, DESK)}
    assert names_in_store(b"[" * 100_000) == Names()


def test_only_its_own_stores_are_searched(config):
    config.add_custom("acme")
    config.add_custom("acme_two")
    keys = ("acme.plan", "acme/deep", "acme_two", "plan", "core.restore_state")
    for folder in (".storage", ".storage/sandbox/own"):
        for key in keys:
            config.write(f"{folder}/{key}", json.dumps({"data": [DESK]}))
    placer = Placer(config.path)

    assert {*names_in_stores(placer, "acme", "main")} == {*keys[:2]}
    assert {*names_in_stores(placer, "acme", "own")} == {*keys[:4]}


@pytest.mark.parametrize(
    ("findings", "advice", "lacks"),
    [
        ({"uses": ["installing", "entities"]}, "installer", ["installing"]),
        ({"patches": ["a.b"]}, "patcher", ["patches"]),
        ({"patches": ["a.b"], "uses": ["entities"]}, None, ["patches"]),
        ({"actions": ["a.b"], "commands": ["c"]}, None, ["actions", "commands"]),
        ({"actions": ["*", "a.b"]}, None, ["any_action"]),
        ({"reaches": [f"hass.data[k{n}]" for n in range(10)]}, "patcher", []),
        ({"reaches": ["hass.data[zha]", "hass.data[light]"]}, None, ["dependency"]),
        ({"uses": ["modbus_hub"]}, None, ["dependency"]),
        ({"imports": ["modbus", "mqtt", "sensor"]}, None, []),
    ],
)
def test_a_move_is_advised_against_by_kind(config, findings, advice, lacks):
    config.add_custom("acme")
    placer, findings = Placer(config.path), checked(findings)
    folder = placer.find("acme")

    phrase, phrases = advice_on(folder, findings), lacks_of(placer, folder, findings)

    assert (phrase and phrase.key) == (advice and f"advice.{advice}")
    assert [each.key for each in phrases] == [f"lacks.{each}" for each in lacks]
    assert all(each.in_english() for each in filter(None, (phrase, *phrases)))
    assert advice_on(BUILT_IN_FOLDER / "template", None).key == "advice.helper"
    assert advice_on(BUILT_IN_FOLDER / "hue", findings) is None
    assert advice_on(Path("custom_components/template"), None) is None


async def test_listeners_on_main_are_told_apart_by_their_module(hass):
    module = {"__name__": "custom_components.acme.sensor"}
    exec("def hear(*_): ...\nclass Entity:\n  def hear(*_): ...", module)  # noqa: S102
    event.async_track_state_change_event(hass, DESK, partial(module["hear"], 1))
    event.async_track_state_change_event(hass, DOOR, module["Entity"]().hear)
    event.async_track_state_change_event(hass, "light.other", print)
    template = event.TrackTemplate(Template(f"{{{{ states('{VALVE}') }}}}", hass), None)
    event.async_track_template_result(hass, [template], module["hear"])

    assert async_tracked(hass) == {"acme": {DESK, DOOR, VALVE}}


async def test_every_permission_has_words_and_the_sweeping_ones_a_warning(hass):
    def words(kind, value):
        grant = Grant(Kind(kind), value)
        phrases = filter(None, (grant.phrase(hass), grant.warning(hass)))
        return [each.in_english() for each in phrases]

    assert words("read", "sensor.*") == ["Read all sensors"]
    assert words("actions", "notify.*") == ["Send notifications"]
    assert words("control", "light.*")[0] == "Control your lights"
    scopes = ["*", DESK, "acme.*", *(f"{each}.*" for each in scope.EVERYDAY_DOMAINS)]
    for kind in ("read", "control", "history", "tokens"):
        assert all(words(kind, each) for each in scopes)
    for each in (
        *("read *", "read person.*", "history *", "control *", "control light.*"),
        *("control lock.a", "tokens camera.a", "actions homeassistant.restart"),
        *("mqtt_publish homeassistant/a/config", "sentences *"),
    ):
        assert len(words(*each.split())) == 2, each
    assert all(map(usage, Kind))
    places = {"anywhere", *(each.name.lower() for each in (*SensitivePlace, *Zone))}
    places.add("its_machine")
    connect = english()["config_panel"]["permission"]["connect"]
    assert connect["value"].keys() == connect["every_port"].keys() == places


def test_a_name_alone_is_no_lack(config):
    config.add_custom("acme")
    placer = Placer(config.path)
    folder = placer.find("acme")
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["dependencies"] = ["counter", "template"]
    (folder / "manifest.json").write_text(json.dumps(manifest))
    for name in ("hardware.py", "image_processing.py"):
        (folder / name).touch()
    findings = checked({"platforms": ["image_processing"], "imports": ["counter"]})

    lacks = lacks_of(Placer(config.path), folder, findings)

    assert [each.placeholders["name"] for each in lacks] == [
        "image_processing",
        "counter",
    ]
