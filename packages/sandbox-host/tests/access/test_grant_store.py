"""Grants as they are loaded, and as the home changes around them."""

import json
from types import SimpleNamespace

from homeassistant.config_entries import (
    SIGNAL_CONFIG_ENTRY_CHANGED,
    ConfigEntries,
    ConfigEntryChange,
)
from homeassistant.core import HomeAssistant
from homeassistant.exceptions import UnsupportedStorageVersionError
from homeassistant.helpers import (
    area_registry as ar,
    device_registry as dr,
    entity_registry as er,
    floor_registry as fr,
    label_registry as lr,
)
from homeassistant.helpers.dispatcher import async_dispatcher_send
import pytest

from sandbox_host.access.grants.book import KEY, VERSION
from sandbox_host.access.grants.kinds import Grant, as_lists
from sandbox_host.access.grants.scope import is_for_safety
from sandbox_host.access.grants.store import Grants
from sandbox_host.features.web.resource_book import book_of
from sandbox_host.placement.placer import Placer
from sandbox_protocol.tables.grants import Kind


@pytest.fixture
async def hass(tmp_path):
    hass = HomeAssistant(str(tmp_path))
    hass.config_entries = ConfigEntries(hass, {})
    await hass.config_entries.async_initialize()
    dr.async_setup(hass)
    for each in (lr, fr, ar, dr, er):
        await each.async_load(hass)
    yield hass
    await hass.async_stop(force=True)


@pytest.fixture
def load(hass, tmp_path):
    async def load(data, version=VERSION):
        (tmp_path / ".storage").mkdir(exist_ok=True)
        stored = {"version": version, "key": KEY, "data": data}
        (tmp_path / ".storage" / KEY).write_text(json.dumps(stored))
        grants = Grants(hass, Placer(tmp_path))
        await grants.async_load()
        return grants

    return load


def of_moon(**lists):
    return {"integrations": {"moon": lists}}


async def test_an_invalid_grant_is_dropped_alone(load, caplog):
    grants = await load(of_moon(read=["sun.sun", "kitchen"], files=["secrets.yaml"]))

    assert grants.book == {"moon": {("read", "sun.sun")}}
    assert "grant of moon is dropped: 'secrets.yaml'" in caplog.text


@pytest.mark.parametrize(
    "data", [{"a": 1}, {"integrations": []}, of_moon(read="*"), of_moon(read=[1])]
)
async def test_a_damaged_store_grants_nothing(load, caplog, data):
    assert (await load(data)).book == {}
    assert f"{KEY} is damaged" in caplog.text


async def test_a_newer_store_is_refused(load):
    with pytest.raises(UnsupportedStorageVersionError, match=KEY):
        await load(of_moon(read=["*"]), VERSION + 1)


async def test_every_kind_of_scope_follows_a_rename(hass, load):
    rows, kinds = er.async_get(hass), ("control", "history", "read", "tokens")
    old = rows.async_get_or_create("light", "acme", "1").entity_id
    grants = await load(of_moon(**{each: [old] for each in kinds}, listen=[old]))

    rows.async_update_entity(old, new_entity_id="light.new")

    renamed = {each: ["light.new"] for each in kinds}
    assert as_lists(grants.book.of("moon")) == renamed | {"listen": [old]}


async def test_an_integration_cannot_steer_its_grant_by_a_rename(hass, load):
    rows = er.async_get(hass)
    old = rows.async_get_or_create("lock", "moon", "1").entity_id
    grants = await load(of_moon(control=[old]))

    rows.async_update_entity(old, new_entity_id="lock.front_door")

    assert grants.book == {}


@pytest.mark.parametrize(("source", "stays"), [("user", False), ("ignore", True)])
async def test_grants_end_with_a_real_entry_only(hass, load, source, stays):
    grants = await load(of_moon(mqtt_subscribe=["moon/#"]))
    entry = SimpleNamespace(domain="moon", source=source)

    async_dispatcher_send(
        hass, SIGNAL_CONFIG_ENTRY_CHANGED, ConfigEntryChange.REMOVED, entry
    )

    assert bool(grants.book) is stays


async def test_control_of_an_area_with_a_lock_comes_with_the_warning(hass):
    rows = er.async_get(hass)
    for domain, name in (("lock", "Hall"), ("light", "Study")):
        row = rows.async_get_or_create(domain, "acme", name)
        area = ar.async_get(hass).async_create(name)
        rows.async_update_entity(row.entity_id, area_id=area.id)

    assert Grant(Kind.CONTROL, "area:hall").warning(hass).key == "warning.unlocks"
    assert Grant(Kind.CONTROL, "area:study").warning(hass) is None
    assert is_for_safety(hass, "siren.*")
    assert not is_for_safety(hass, "light.*")


@pytest.mark.parametrize("stored", [{}, {"version": 99, "data": {}}])
async def test_an_unreadable_book_of_resources_does_not_stop_the_start(
    hass, tmp_path, stored
):
    (tmp_path / ".storage").mkdir(exist_ok=True)
    (tmp_path / ".storage/sandbox.resources").write_text(json.dumps(stored | {"a": 1}))
    await book_of(hass).async_start()
    assert book_of(hass).added == {}
