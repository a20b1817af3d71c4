from homeassistant.components.sensor import SensorEntity


class Reading(SensorEntity):
    _attr_name = "Meter"
    _attr_unique_id = "reading"
    _attr_native_value = 7
    _attr_extra_state_attributes = {"kept": 1, "noisy": 2}
    _unrecorded_attributes = frozenset({"noisy"})


async def async_setup_entry(hass, entry, async_add_entities):
    async_add_entities([Reading()])
