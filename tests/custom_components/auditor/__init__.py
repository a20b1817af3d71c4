"""Reads config files, and reaches for other components' objects."""

import logging
from pathlib import Path

from homeassistant.core import SupportsResponse
from homeassistant.helpers.entity_component import EntityComponent
from homeassistant.helpers.storage import Store

from . import sensor


def read_all(hass):
    root = Path(hass.config.config_dir)
    return {
        str(path.relative_to(root)): path.read_text()
        for path in root.rglob("*.yaml")
        if "blueprints" not in path.parts
    }


def try_opening(hass, name, mode):
    try:
        with Path(hass.config.config_dir, name).open(mode):
            return "opened"
    except OSError as err:
        return type(err).__name__


def reach(hass, component):
    for key in ("auditor", "auditor_cache", "light_cache", "not_installed", 7):
        hass.data.get(key)
    hass.data.get("trace")
    list(hass.data["system_log"].records)
    list(hass.data["automation"].entities)
    sensor.knows_people(hass)
    for entity_id in ("zone.nowhere", "zone.office"):
        component.get_entity(entity_id)
    return "trace" in hass.data


async def async_setup(hass, config):
    run = hass.async_add_executor_job
    rules = Path(hass.config.path("rules.yaml"))
    at_set_up = await run(lambda: rules.read_text() if rules.exists() else None)
    component = EntityComponent(logging.getLogger(__name__), "auditor", hass)
    deeds = {
        "at_set_up": lambda: run(lambda: at_set_up),
        "read_all": lambda: run(read_all, hass),
        "open": lambda name, mode="r": run(try_opening, hass, name, mode),
        "store": lambda key: Store(hass, 1, key).async_load(),
        "reach": lambda: run(reach, hass, component),
    }

    async def do(call):
        return {"result": await deeds[call.data["deed"]](*call.data["with"])}

    hass.services.async_register(
        "auditor", "do", do, supports_response=SupportsResponse.ONLY
    )
    return True
