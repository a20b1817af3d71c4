from homeassistant.components.sensor import SensorEntity
from homeassistant.core import callback
from homeassistant.helpers.device import async_entity_id_to_device
from homeassistant.helpers.event import (
    TrackTemplate,
    async_track_state_change_event,
    async_track_template_result,
)
from homeassistant.helpers.template import Template


async def async_setup_entry(hass, entry, add):
    add([Echo(hass, entry.data["source"])])


class Echo(SensorEntity):
    _attr_has_entity_name = True
    _attr_name = _attr_unique_id = "echo"
    _attr_should_poll = False

    def __init__(self, hass, source):
        self.source = source
        self.device_entry = async_entity_id_to_device(hass, source)
        state = hass.states.get(source)
        self._attr_native_value = state and state.state
        self._attr_extra_state_attributes = {"first": self._attr_native_value}

    async def async_added_to_hass(self):
        hass, source = self.hass, self.source
        template = Template(f"{{{{ state_attr('{source}', 'brightness') }}}}", hass)
        tracker = async_track_template_result(
            hass, [TrackTemplate(template, None)], self.on_result
        )
        self.async_on_remove(tracker.async_remove)
        self.async_on_remove(
            async_track_state_change_event(hass, source, self.on_state)
        )

    @callback
    def on_result(self, event, results):
        self._attr_extra_state_attributes["rendered"] = results[0].result
        self.async_write_ha_state()

    @callback
    def on_state(self, event):
        state = event.data["new_state"]
        self._attr_native_value = state and state.state
        self.async_set_context(event.context)
        self.async_write_ha_state()
