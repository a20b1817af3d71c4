"""Keeps a child's last Bluetooth readings where main keeps those of its own entries.

They are in one store of Home Assistant's, by entry. So they outlast a crash, and need
no moving when an integration comes into a sandbox or leaves it.
"""

from dataclasses import dataclass, field
import sys
from typing import Any

from homeassistant.core import HomeAssistant
from homeassistant.util.hass_dict import HassKey
from homeassistant.util.json import json_loads_object

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.bluetooth import readings_pb2 as pb
from sandbox_protocol.messages.channel_pb2 import Value

from ...model.limits import MAX_READINGS_BYTES, MAX_READINGS_TOTAL_BYTES
from ..base import Feature, require_size, require_storable
from ..hosted import DATA_HOSTED

_PROCESSORS = "homeassistant.components.bluetooth.passive_update_processor"
_KEPT: HassKey[dict[str, _Kept]] = HassKey("sandbox.bluetooth_readings")


@dataclass(eq=False)
class _Kept:
    """As much of a passive coordinator as the store's writer uses."""

    hass: HomeAssistant
    entry_id: str
    restore_data: dict[str, Any] = field(default_factory=dict)
    size: int = 0

    @property
    def restore_key(self) -> str | None:
        """Return the entry's id, unless the entry has gone or runs on main now."""
        entry = self.hass.config_entries.async_get_entry(self.entry_id)
        is_kept = entry and entry.domain in self.hass.data[DATA_HOSTED]
        return self.entry_id if is_kept else None

    def async_get_restore_data(self) -> dict[str, Any]:
        """Return the dictionary itself. At a stop, the child writes to it later."""
        return self.restore_data


class ReadingStore(Feature):
    """Main's half of the passive coordinators' stored data."""

    def register(self) -> None:
        """Take the child's requests."""
        self.peer.on_call(pb.LoadReadings, self._async_load)
        self.peer.on_push(pb.KeepReadings, self._on_keep)

    def _kept(self, entry_id: str) -> _Kept | None:
        """Return an entry's readings, if main runs Bluetooth."""
        hass, processors = self.hass, sys.modules.get(_PROCESSORS)
        if not (processors and processors.PASSIVE_UPDATE_PROCESSOR in hass.data):
            return None
        kept = hass.data.setdefault(_KEPT, {})
        if entry_id not in kept:
            kept[entry_id] = _Kept(hass, entry_id)
            processors.async_register_coordinator_for_restore(hass, kept[entry_id])
        return kept[entry_id]

    async def _async_load(self, request: pb.LoadReadings) -> Value:
        entries = self.hass.config_entries.async_entries(request.integration)
        found = (self._kept(each.entry_id) for each in entries)
        return self.answer({each.entry_id: each.restore_data for each in found if each})

    def _on_keep(self, message: pb.KeepReadings) -> None:
        size = len(message.readings)
        require_size("An entry's Bluetooth readings", size, MAX_READINGS_BYTES)
        if (kept := self._kept(message.entry_id)) is None:
            return
        if size > kept.size:
            self._require_room(size - kept.size)
        try:
            readings = json_loads_object(message.readings)
        except ValueError as err:
            raise ProtocolError("Bluetooth readings must be a JSON object") from err
        # The store nests them, and Home Assistant's writer takes only so many levels.
        require_storable({"readings": {"data": {kept.entry_id: readings}}})
        kept.size = size
        kept.restore_data.clear()
        kept.restore_data.update(readings)

    def _require_room(self, more: int) -> None:
        total = more
        for each in self.hass.data[_KEPT].values():
            if each.restore_key is None and each.size:
                each.size = 0
                each.restore_data.clear()
            elif self.authority.own_entry(each.entry_id):
                total += each.size
        require_size("A sandbox's Bluetooth readings", total, MAX_READINGS_TOTAL_BYTES)
