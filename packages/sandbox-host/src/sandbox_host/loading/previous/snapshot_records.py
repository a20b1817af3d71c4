"""What Home Assistant itself keeps for an integration, and a migration changes."""

from collections.abc import Mapping
from contextlib import suppress
from types import MappingProxyType
from typing import Any

from homeassistant.config_entries import (
    ConfigEntry,
    ConfigEntryDisabler,
    ConfigSubentry,
)
from homeassistant.core import HomeAssistant, callback
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import device_registry as dr, entity_registry as er

from ...ha.entries import update_entry

# The title and the preferences are the user's, so those stay as they are.
_RESTORED = ("data", "minor_version", "options", "unique_id", "version")


@callback
def async_records_of(hass: HomeAssistant, domain: str) -> dict[str, Any]:
    """Return the entries, and the ids by which the code finds its rows."""
    entries = hass.config_entries.async_entries(domain, include_ignore=False)
    rows, devices = er.async_get(hass).entities.values(), dr.async_get(hass)
    return {
        "entries": [each.as_dict() for each in entries],
        "entities": {row.id: row.unique_id for row in rows if row.platform == domain},
        "devices": {
            device.id: [each for each in device.identifiers if each[0] == domain]
            for entry in entries
            for device in dr.async_entries_for_config_entry(devices, entry.entry_id)
        },
    }


@callback
def async_put_back(hass: HomeAssistant, domain: str, kept: Mapping[str, Any]) -> None:
    """Make all as `async_records_of` found it. No entry is deleted."""
    # First, so that a row which goes with a newer subentry is found again.
    _put_back_ids(hass, domain, kept)
    entries = hass.config_entries
    for stored in kept["entries"]:
        fields = {name: stored[name] for name in _RESTORED}
        if entry := entries.async_get_entry(stored["entry_id"]):
            subentries = {
                each["subentry_id"]: ConfigSubentry(
                    **each | {"data": MappingProxyType(each["data"])}
                )
                for each in stored["subentries"]
            }
            update_entry(hass, entry, subentries=subentries, **fields)
        else:
            # A migration may have merged it into another. The task adds it at once,
            # and then waits for the sandbox.
            hass.async_create_task(entries.async_add(_entry(stored, fields)))
    known = {each["entry_id"] for each in kept["entries"]}
    # A disabled one may be the newer code's, from an earlier try.
    in_use = [each for each in kept["entries"] if not each["disabled_by"]]
    versions = [each["version"] for each in in_use or kept["entries"]]
    for entry in entries.async_entries(domain, include_ignore=False):
        # The previous code may be unable to read one that the newer code has made.
        if entry.entry_id not in known and entry.version not in versions:
            hass.async_create_task(
                entries.async_set_disabled_by(entry.entry_id, ConfigEntryDisabler.USER)
            )


def _put_back_ids(hass: HomeAssistant, domain: str, kept: Mapping[str, Any]) -> None:
    """Where a newer row has taken an id, the code will find that row."""
    rows, devices = er.async_get(hass), dr.async_get(hass)
    for row_id, unique_id in kept["entities"].items():
        if (row := rows.async_get(row_id)) and row.unique_id != unique_id:
            with suppress(ValueError):
                rows.async_update_entity(row.entity_id, new_unique_id=unique_id)
    for device_id, own in kept["devices"].items():
        if own and isinstance(device := devices.async_get(device_id), dr.DeviceEntry):
            others = {each for each in device.identifiers if each[0] != domain}
            if (identifiers := {*others, *map(tuple, own)}) != device.identifiers:
                with suppress(HomeAssistantError):
                    devices.async_update_device(device_id, new_identifiers=identifiers)


def _entry(stored: Mapping[str, Any], fields: Mapping[str, Any]) -> ConfigEntry:
    return ConfigEntry(
        disabled_by=stored["disabled_by"]
        and ConfigEntryDisabler(stored["disabled_by"]),
        discovery_keys=MappingProxyType({}),
        domain=stored["domain"],
        entry_id=stored["entry_id"],
        pref_disable_new_entities=stored["pref_disable_new_entities"],
        pref_disable_polling=stored["pref_disable_polling"],
        source=stored["source"],
        subentries_data=stored["subentries"],
        title=stored["title"],
        **fields,
    )
