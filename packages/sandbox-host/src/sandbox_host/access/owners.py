"""Whose an entity or a device is, from main's own records."""

from homeassistant.core import HomeAssistant
from homeassistant.helpers import device_registry as dr, entity_registry as er
from homeassistant.helpers.entity import entity_sources


def owner_of(hass: HomeAssistant, name: str) -> str | None:
    """Return the integration of an entity id, or of `device:ID`."""
    if name.startswith("device:"):
        device = dr.async_get(hass).async_get(name.removeprefix("device:"))
        entry = device and hass.config_entries.async_get_entry(device.config_entry_id)
        return entry.domain if entry else None
    if row := er.async_get(hass).entities.get(name):
        return row.platform
    source = entity_sources(hass).get(name)
    return source["domain"] if source else None
