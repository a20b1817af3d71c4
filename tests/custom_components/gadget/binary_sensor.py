from homeassistant.components.binary_sensor import BinarySensorEntity

from .hub import HubEntity


async def async_setup_entry(hass, entry, add):
    add([Motion(entry.runtime_data, "motion", is_on=False)])


class Motion(HubEntity, BinarySensorEntity):
    pass
