from homeassistant.components.event import EventEntity


async def async_setup_entry(hass, entry, add):
    entry.runtime_data.bell = Bell()
    add([entry.runtime_data.bell])


class Bell(EventEntity):
    _attr_name = _attr_unique_id = "depot bell"
    _attr_event_types = ["ring"]

    def ring(self):
        self._trigger_event("ring")
        self.async_write_ha_state()
