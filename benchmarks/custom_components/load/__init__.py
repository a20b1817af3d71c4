"""As many lights and sensors as an entry asks for, with no device behind them.

The domain is the folder's name, so that copies are integrations of their own.
"""

import asyncio

DOMAIN = __name__.rpartition(".")[2]
PLATFORMS = ("light", "sensor")


async def async_setup_entry(hass, entry):
    thermometers = entry.runtime_data = []

    async def tick(call):
        for _ in range(call.data["times"]):
            for each in thermometers:
                each.warm_up()
            await asyncio.sleep(0)

    hass.services.async_register(DOMAIN, "tick", tick)
    await hass.config_entries.async_forward_entry_setups(entry, PLATFORMS)
    return True


async def async_unload_entry(hass, entry):
    hass.services.async_remove(DOMAIN, "tick")
    return await hass.config_entries.async_unload_platforms(entry, PLATFORMS)
