from homeassistant.helpers import device_registry as dr
from homeassistant.helpers.entity import Entity

DOMAIN = "gadget"


class Hub:
    def __init__(self, hass, entry, store, saved):
        self.hass, self.entry, self.store, self.saved = hass, entry, store, saved
        self.entities = {}
        self.adders = {}
        self.notes = []
        self.device = dr.async_get(hass).async_get_or_create(
            config_entry_id=entry.entry_id,
            identifiers={(DOMAIN, "hub")},
            name="Hub",
            suggested_area="Boiler room",
        )


class HubEntity(Entity):
    _attr_has_entity_name = True
    _attr_should_poll = False

    def __init__(self, hub, key, **attributes):
        hub.entities[key] = self
        self.hub = hub
        self._attr_unique_id = key
        self._attr_name = key.title()
        self._attr_device_info = dr.DeviceInfo(
            identifiers={(DOMAIN, "node")}, name="Node", via_device_id=hub.device.id
        )
        for name, value in attributes.items():
            setattr(self, f"_attr_{name}", value)
