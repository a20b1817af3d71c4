"""Has entities whose actions depend on the moment, and tells what each is asked."""

from homeassistant.helpers.entity import Entity

PLATFORMS = ["device_tracker", "light", "lock", "media_player", "switch", "vacuum"]


class Part(Entity):
    def __init__(self, entry, name):
        self._attr_name = self._attr_unique_id = name
        self.hub = entry.runtime_data

    def tell(self, what):
        self.hass.bus.async_fire("workshop_told", {"what": f"{what} {self.name}"})


async def async_setup_entry(hass, entry):
    async def change(call):
        """Change the hub behind the entities' backs."""
        entry.runtime_data.update(call.data)

    entry.runtime_data = {"connected": True, "opens": False}
    hass.services.async_register("workshop", "set", change)
    await hass.config_entries.async_forward_entry_setups(entry, PLATFORMS)
    return True
