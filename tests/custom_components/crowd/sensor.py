from enum import Enum

from homeassistant.components.sensor import SensorDeviceClass, SensorEntity
from homeassistant.const import EntityCategory
from homeassistant.helpers.device_registry import DeviceInfo


class Tier(Enum):
    LOW = "low"


async def async_setup_entry(hass, entry, add):
    oddities = {
        3: {"name": "Member 2"},
        5: {"unique_id": "4", "name": "Double"},
        7: {"entity_registry_enabled_default": False},
        8: {"entity_registry_visible_default": False},
        9: {"entity_category": EntityCategory.DIAGNOSTIC},
        10: {"entity_category": "odd"},
        12: {"force_update": True},
        13: {"unique_id": None},
        15: {"device_info": DeviceInfo(identifiers={("crowd", "a")}, name="Stand")},
        17: {"device_class": SensorDeviceClass.POWER, "unit": "W"},
    }
    entry.runtime_data += (Member(n, **oddities.get(n, {})) for n in range(40))
    entry.runtime_data += (Tiered(40), Curious(41))
    add(entry.runtime_data)


class Member(SensorEntity):
    _attr_should_poll = False
    _attr_native_value = 9
    added_as = None

    def __init__(self, number, unit=None, **attributes):
        self._attr_unique_id, self._attr_name = str(number), f"Member {number}"
        self._attr_native_unit_of_measurement = unit
        for name, value in attributes.items():
            setattr(self, f"_attr_{name}", value)

    async def async_added_to_hass(self):
        self.added_as = self.entity_id

    def set(self, value):
        self._attr_native_value = value
        self.async_write_ha_state()


class Tiered(Member):
    @property
    def capability_attributes(self):
        return {"tier": Tier.LOW}


class Curious(Member):
    @property
    def available(self):
        return self.registry_entry.original_name == self.name
