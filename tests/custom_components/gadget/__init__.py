"""A hub whose `run` action does whatever a test names, from inside the integration."""

import logging

from homeassistant.config_entries import SOURCE_IMPORT
from homeassistant.const import EVENT_HOMEASSISTANT_STARTED, EVENT_HOMEASSISTANT_STOP
from homeassistant.core import SupportsResponse, callback
from homeassistant.exceptions import (
    ConfigEntryAuthFailed,
    ConfigEntryError,
    ConfigEntryNotReady,
)
from homeassistant.helpers import config_validation as cv, service
from homeassistant.helpers.start import async_at_started
from homeassistant.helpers.storage import Store
import voluptuous as vol

from .deeds import DEEDS
from .hub import DOMAIN, Hub

_LOGGER = logging.getLogger(__name__)

PLATFORMS = ["binary_sensor", "light", "number", "sensor"]
CONFIG_SCHEMA = vol.Schema(
    {DOMAIN: {vol.Required("host"): cv.string}}, extra=vol.ALLOW_EXTRA
)


async def async_setup(hass, config):
    async def run(call):
        entries = hass.config_entries.async_loaded_entries(DOMAIN)
        hub = entries[0].runtime_data
        return {
            "result": await DEEDS[call.data["deed"]](hub, call, **call.data["with"])
        }

    async def targets(call):
        return {"entities": sorted(await service.async_extract_entity_ids(call))}

    schema = vol.Schema(
        {
            vol.Required("deed"): vol.In(list(DEEDS)),
            vol.Optional("with", default=dict): dict,
        }
    )
    hass.services.async_register(DOMAIN, "run", run, schema, SupportsResponse.OPTIONAL)
    hass.services.async_register(
        DOMAIN,
        "targets",
        targets,
        cv.make_entity_service_schema({}),
        SupportsResponse.ONLY,
    )
    service.async_register_admin_service(
        hass, DOMAIN, "reset", callback(lambda call: None)
    )
    service.async_register_platform_entity_service(
        hass,
        DOMAIN,
        "blink",
        entity_domain="light",
        func="async_blink",
        schema={vol.Optional("times", default=1): cv.positive_int},
        supports_response=SupportsResponse.OPTIONAL,
    )
    hass.bus.async_listen_once(
        EVENT_HOMEASSISTANT_STARTED, lambda _: _LOGGER.warning("Heard the start")
    )
    if DOMAIN in config:
        hass.async_create_task(
            hass.config_entries.flow.async_init(
                DOMAIN, context={"source": SOURCE_IMPORT}, data=config[DOMAIN]
            )
        )
    return True


async def async_setup_entry(hass, entry):
    match entry.data["host"]:
        case "offline":
            raise ConfigEntryNotReady("No answer")
        case "broken":
            raise ConfigEntryError(translation_domain=DOMAIN, translation_key="broken")
        case "locked":
            raise ConfigEntryAuthFailed("Wrong key")
        case "buggy":
            raise KeyError("firmware")
    store = Store(hass, 1, f"{DOMAIN}.{entry.data['host']}")
    hub = entry.runtime_data = Hub(hass, entry, store, await store.async_load() or {})
    await hass.config_entries.async_forward_entry_setups(entry, PLATFORMS)

    @callback
    def on_stop(event):
        store.async_delay_save(lambda: hub.saved | {"stopped": True}, 3600)

    entry.async_on_unload(hass.bus.async_listen(EVENT_HOMEASSISTANT_STOP, on_stop))
    entry.async_on_unload(
        async_at_started(hass, callback(lambda _: hub.notes.append("started")))
    )
    return True


async def async_unload_entry(hass, entry):
    if entry.data["host"] == "stuck":
        return False
    return await hass.config_entries.async_unload_platforms(entry, PLATFORMS)


async def async_remove_entry(hass, entry):
    await Store(hass, 1, f"{DOMAIN}.{entry.data['host']}").async_remove()
    hass.bus.async_fire(f"{DOMAIN}_removed", {"title": entry.title})


async def async_migrate_entry(hass, entry):
    hass.config_entries.async_update_entry(
        entry, data={"host": entry.data["ip"]}, version=2
    )
    return True


async def async_remove_config_entry_device(hass, entry, device):
    return device.name != "Hub"
