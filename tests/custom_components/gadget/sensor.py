from datetime import UTC, datetime, timedelta
from decimal import Decimal

from homeassistant.components.sensor import SensorEntity
from homeassistant.helpers import device_registry as dr
from homeassistant.helpers.entity import Entity

from .hub import DOMAIN, HubEntity

SCAN_INTERVAL = timedelta(seconds=0.2)


async def async_setup_entry(hass, entry, add):
    hub = entry.runtime_data
    hub.adders["sensor"] = add
    # Before 2026.10 there are no child devices.
    link = "parent_device_id" if hasattr(dr, "ChildDeviceInfo") else "via_device_id"
    outlet = getattr(dr, "ChildDeviceInfo", dr.DeviceInfo)(
        identifiers={(DOMAIN, "outlet")}, name="Outlet", **{link: hub.device.id}
    )
    add(
        [
            Sensor(
                hub,
                "heat",
                device_class="temperature",
                native_unit_of_measurement="°C",
                native_value=20,
                extra_state_attributes={
                    "whole": 2.0,
                    "since": datetime(2020, 1, 2, tzinfo=UTC),
                    "log": [],
                },
            ),
            Sensor(hub, "price", native_value=Decimal("0.10"), device_info=outlet),
            Sensor(hub, "spare", native_value=1, entity_registry_enabled_default=False),
            Counter(hub, "updates"),
            OldStyle(),
        ]
    )
    for subentry in entry.subentries.values():
        meter = Sensor(hub, subentry.title, native_value=5, device_info=None)
        add([meter], config_subentry_id=subentry.subentry_id)
    if entry.options.get("poll"):
        add([Counter(hub, "polls", should_poll=True)], update_before_add=True)


class Sensor(HubEntity, SensorEntity):
    pass


class Counter(Sensor):
    _attr_native_value = 0

    def update(self):
        self._attr_native_value += 1


class OldStyle(Entity):
    """No unique id, no sensor class, and a state and attributes of its own."""

    name = "Old style"
    should_poll = False
    state = "fine"
    state_attributes = {"era": 2017}
