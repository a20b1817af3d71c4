import asyncio
from datetime import timedelta

from homeassistant.components.switch import SwitchEntity
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.entity_platform import async_get_current_platform

from . import Part

SCAN_INTERVAL = timedelta(hours=1)


async def async_setup_entry(hass, entry, add):
    async_get_current_platform().async_register_entity_service("wipe", None, "wipe")
    add([Tool(entry, "drill"), Tool(entry, "saw")])


class Tool(Part, SwitchEntity):
    async def async_turn_on(self):
        await asyncio.sleep(0.1 if self.name == "saw" else 0)
        self.tell("start")

    async def async_turn_off(self):
        if self.name == "saw":
            raise HomeAssistantError("The saw is stuck")

    async def async_update(self):
        # Polls come in no fixed order, so they go without a name.
        self.hass.bus.async_fire("workshop_told", {"what": "poll"})

    async def wipe(self):
        self.tell("wipe")
