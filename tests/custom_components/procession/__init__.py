"""Adds its entities in several lists, and shows the order in which they came."""

import asyncio

from homeassistant.helpers import device_registry as dr
from homeassistant.helpers.entity import Entity


class Walker(Entity):
    _attr_should_poll = False

    def __init__(self, entry, name, *, waits_for=None):
        self._attr_name = self._attr_unique_id = name
        # `via_device` is deprecated, and raises unless an integration is to blame.
        self._attr_device_info = {
            "identifiers": {("procession", name)},
            "via_device": ("procession", "leader"),
        }
        self._order = entry.runtime_data
        self._waits_for = waits_for
        self.is_added = asyncio.Event()

    async def async_added_to_hass(self):
        if self._waits_for:
            await self._waits_for.is_added.wait()
        self._order.append(self.unique_id)
        self.is_added.set()


async def async_setup_entry(hass, entry):
    entry.runtime_data = order = []
    dr.async_get(hass).async_get_or_create(
        config_entry_id=entry.entry_id, identifiers={("procession", "leader")}
    )
    await hass.config_entries.async_forward_entry_setups(entry, ["sensor"])
    hass.states.async_set("procession.order", len(order), {"order": order})
    return True
