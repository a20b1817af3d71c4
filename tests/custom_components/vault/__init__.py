"""Keeps one number in each of the ways in which an integration keeps things."""

from pathlib import Path

from homeassistant.core import SupportsResponse
from homeassistant.helpers.storage import Store


async def async_setup_entry(hass, entry):
    stores = {key: Store(hass, 1, key) for key in ("vault.codes", "strongbox")}
    file = Path(hass.config.path("vault.txt"))
    sensors = entry.runtime_data = []

    def read():
        return int(file.read_text()) if file.exists() else None

    async def keep(call):
        """Keep `number`, if there is one, and say what each place has."""
        if (number := call.data.get("number")) is not None:
            for store in stores.values():
                await store.async_save({"number": number})
            if call.data.get("in_file", True):
                await hass.async_add_executor_job(file.write_text, str(number))
            for sensor in sensors:
                sensor.show(number)
        kept = {key: (await each.async_load() or {}) for key, each in stores.items()}
        return {
            **{key: each.get("number") for key, each in kept.items()},
            **{each.entity_id: each.native_value for each in sensors},
            "file": await hass.async_add_executor_job(read),
        }

    await hass.config_entries.async_forward_entry_setups(entry, ["sensor"])
    hass.services.async_register(
        "vault", "keep", keep, supports_response=SupportsResponse.OPTIONAL
    )
    return True


async def async_unload_entry(hass, entry):
    hass.services.async_remove("vault", "keep")
    return await hass.config_entries.async_unload_platforms(entry, ["sensor"])
