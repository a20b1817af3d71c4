"""What the `run` action can do. Each takes the hub and the action's call."""

import asyncio
import ctypes
import itertools
import logging
import os
from pathlib import Path
import subprocess
import sys
import threading
import time

from homeassistant.config_entries import SOURCE_INTEGRATION_DISCOVERY, ConfigSubentry
from homeassistant.const import EVENT_HOMEASSISTANT_STOP
from homeassistant.exceptions import ServiceValidationError
from homeassistant.helpers import (
    area_registry as ar,
    device_registry as dr,
    entity_registry as er,
    issue_registry as ir,
    service,
)
from homeassistant.helpers.event import async_track_state_change_event
from homeassistant.helpers.storage import Store
from homeassistant.helpers.template import Template

from .hub import DOMAIN
from .sensor import Sensor

DEEDS = {}


def deed(function):
    DEEDS[function.__name__] = function
    return function


@deed
async def look(hub, call):
    hass, config = hub.hass, hub.hass.config
    device = dr.async_get(hass).async_get(hub.device.id)
    return {
        "entry": [hub.entry.entry_id, hub.entry.title, hub.entry.state.value],
        "device": [device.id, device.name_by_user],
        "area": ar.async_get(hass).async_get_area(device.area_id).name,
        "entity_ids": sorted(
            each.entity_id for each in hub.entities.values() if each.hass
        ),
        "config": [config.units.temperature_unit, config.time_zone, config.latitude],
        "state": hass.state.value,
        "notes": sorted(hub.notes),
        "saved": hub.saved,
    }


@deed
async def whoami(hub, call):
    user = await hub.hass.auth.async_get_user(call.context.user_id)
    return [user.name, user.is_admin]


@deed
async def fail(hub, call, how):
    raise {
        "translated": ServiceValidationError(
            translation_domain=DOMAIN,
            translation_key="too_hot",
            translation_placeholders={"by": "3"},
        ),
        "own class": type("HubError", (ValueError,), {})("The hub is confused"),
        "key": KeyError("missing"),
    }[how]


@deed
async def complain(hub, call):
    ir.async_create_issue(
        hub.hass,
        DOMAIN,
        "worn",
        is_fixable=True,
        severity=ir.IssueSeverity.WARNING,
        translation_key="worn",
    )


@deed
async def pulse(hub, call):
    motion = hub.entities["motion"]
    motion.async_set_context(call.context)
    for motion._attr_is_on in (True, False, True, False):
        motion.async_write_ha_state()
    hub.hass.bus.async_fire("gadget_pulsed", {"count": 2}, context=call.context)


@deed
async def change(hub, call, key, **attributes):
    entity = hub.entities[key]
    for name, value in attributes.items():
        setattr(entity, f"_attr_{name}", value)
    entity.async_write_ha_state()


@deed
async def append_in_place(hub, call):
    heat = hub.entities["heat"]
    heat.extra_state_attributes["log"].append("checked")
    await change(hub, call, "heat", native_value=heat.native_value + 1)


@deed
async def start_counting(hub, call):
    async def count():
        for number in itertools.count(1):
            await change(hub, call, "price", native_value=number)
            await asyncio.sleep(0.02)

    hub.notes.clear()
    hub.counting = asyncio.create_task(count())


@deed
async def note(hub, call, value):
    hub.notes.append(value)
    return value


@deed
async def stop_counting(hub, call):
    hub.counting.cancel()
    return {"last": hub.entities["price"].native_value, "notes": hub.notes}


@deed
async def clock(hub, call):
    return time.time()


@deed
async def add_sensor(hub, call, key):
    hub.adders["sensor"]([Sensor(hub, key, native_value=7)])


@deed
async def add_sensors(hub, call, keys):
    hub.adders["sensor"](Sensor(hub, key, native_value=7) for key in keys)


@deed
async def read_state(hub, call, entity_id):
    return hub.hass.states.get(entity_id).state


@deed
async def add_loose_action(hub, call):
    async def answer(call):
        return {"loose": True}

    hub.hass.services.async_register(DOMAIN, "loose", answer, supports_response=True)


@deed
async def remove_entity(hub, call, key, force=False):
    await hub.entities.pop(key).async_remove(force_remove=force)


@deed
async def update_row(hub, call, entity_id, **changes):
    er.async_get(hub.hass).async_update_entity(entity_id, **changes)


@deed
async def set_options(hub, call, entity_id, **options):
    registry = er.async_get(hub.hass)
    for domain, own in options.items():
        registry.async_update_entity_options(entity_id, domain, own)


@deed
async def row(hub, call, entity_id):
    row = er.async_get(hub.hass).async_get(entity_id)
    return {"name": row.name, "options": row.options, "at": row.modified_at.timestamp()}


@deed
async def remove_row(hub, call, entity_id):
    er.async_get(hub.hass).async_remove(entity_id)


@deed
async def update_device(hub, call, **changes):
    for name, value in changes.items():
        dr.async_get(hub.hass).async_update_device(hub.device.id, **{name: value})


@deed
async def update_entry(hub, call, **changes):
    hub.hass.config_entries.async_update_entry(hub.entry, **changes)


@deed
async def add_meter(hub, call, name):
    meter = ConfigSubentry(
        data={}, subentry_id=name, subentry_type="meter", title=name, unique_id=None
    )
    hub.hass.config_entries.async_add_subentry(hub.entry, meter)


@deed
async def reload(hub, call):
    return await hub.hass.config_entries.async_reload(hub.entry.entry_id)


@deed
async def discover(hub, call, serial):
    found = type("Found", (), {"serial": serial})()
    result = await hub.hass.config_entries.flow.async_init(
        DOMAIN, context={"source": SOURCE_INTEGRATION_DISCOVERY}, data=found
    )
    return [result["type"], result.get("step_id") or result["reason"]]


@deed
async def set_state(hub, call, entity_id, state):
    hub.hass.states.async_set(entity_id, state, {"by": "hand"})


@deed
async def add_action(hub, call):
    hub.hass.services.async_register(DOMAIN, "late", lambda call: None)
    service.async_set_service_schema(hub.hass, DOMAIN, "late", {"name": "Added late"})


@deed
async def remove_action(hub, call):
    hub.hass.services.async_remove(DOMAIN, "late")


@deed
async def save(hub, call, delay=None, **values):
    hub.saved |= values
    if delay:
        hub.store.async_delay_save(lambda: hub.saved, delay)
    else:
        await hub.store.async_save(hub.saved)


@deed
async def save_as(hub, call, key):
    await Store(hub.hass, 1, key).async_save({})


@deed
async def may_open(hub, call, path):
    return await hub.hass.async_add_executor_job(hub.hass.config.is_allowed_path, path)


@deed
async def write_file(hub, call, name, times=1):
    path = Path(hub.hass.config.path(name))
    await hub.hass.async_add_executor_job(path.write_text, "kept" * times)


@deed
async def delete_file(hub, call, name):
    await hub.hass.async_add_executor_job(Path(hub.hass.config.path(name)).unlink)


@deed
async def log(hub, call, level, message, logger=__name__):
    logging.getLogger(logger).log(level, "%s", message)


@deed
async def send_unfit(hub, call, what):
    value = object() if what == "object" else "x" * (17 << 20)
    hub.hass.bus.async_fire("gadget_unfit", {"value": value})


@deed
async def store_unfit(hub, call):
    hub.hass.config_entries.async_update_entry(hub.entry, options={"key": b"raw"})


@deed
async def overreach(hub, call, entity_id, domain, heard, fired):
    hass = hub.hass
    hass.states.get(entity_id)
    Template("{{ states('sun.sun') }}", hass).async_render()
    async_track_state_change_event(hass, ["person.me", "number.node_level"], print)
    hass.states.async_all(domain)
    hass.bus.async_listen(heard, print)
    hass.bus.async_listen("gadget_pulsed", print)
    hass.states.async_set("input_boolean.door", "on")
    hass.states.async_set("sensor.taken", "mine")
    hass.bus.async_fire(fired, {})
    hass.services.async_register("input_boolean", "turn_on", lambda call: None)


@deed
async def make_noise(hub, call):
    print("noise " * 50_000, flush=True)
    os.write(1, b"\xff" * 4096)
    return await hub.hass.async_add_executor_job(sys.stdin.read)


@deed
async def spawn(hub, call):
    threading.Thread(target=time.sleep, args=(120,)).start()
    await hub.hass.async_add_executor_job(subprocess.Popen, ["sleep", "120"])


@deed
async def linger(hub, call):
    async def never_done(event):
        await asyncio.Event().wait()

    hub.hass.bus.async_listen(EVENT_HOMEASSISTANT_STOP, never_done)


@deed
async def crash(hub, call, how):
    if how == "exit":
        os._exit(0)
    ctypes.string_at(0)
