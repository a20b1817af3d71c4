"""Each platform notes which entities of the earlier ones are there as it starts."""

from homeassistant.helpers import discovery

PLATFORMS = ["binary_sensor", "sensor", "switch"]


async def async_setup(hass, config):
    hass.data["relay_race"] = {"discovered": [], "entry": []}
    for each in PLATFORMS:
        await discovery.async_load_platform(hass, each, "relay_race", {}, config)
    return True


async def async_setup_entry(hass, entry):
    await hass.config_entries.async_forward_entry_setups(entry, PLATFORMS)
    return True


def set_ups(base):
    """Return both ways to set up a platform of two entities."""

    class Runner(base):
        def __init__(self, team, number, arrived):
            self._attr_name = self._attr_unique_id = f"{team} {number}"
            self._attr_extra_state_attributes = {"after": [*arrived]}
            self._arrived = arrived

        async def async_added_to_hass(self):
            self._arrived.append(self.entity_id)

    def runners(hass, team):
        return [Runner(team, each, hass.data["relay_race"][team]) for each in (1, 2)]

    async def async_setup_platform(hass, config, add, discovery_info):
        add(runners(hass, "discovered"))

    async def async_setup_entry(hass, entry, add):
        add(runners(hass, "entry"))

    return async_setup_platform, async_setup_entry
