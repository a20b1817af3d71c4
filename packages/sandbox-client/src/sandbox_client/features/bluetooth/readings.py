"""Keeps on main what passive Bluetooth coordinators restore their entities from."""

import asyncio
from collections.abc import Callable
import sys
from typing import Any

from homeassistant.const import EVENT_HOMEASSISTANT_FINAL_WRITE
from homeassistant.core import callback
from homeassistant.helpers.json import json_bytes

from sandbox_protocol.messages.bluetooth import readings_pb2 as pb

from ..base import Feature

_PROCESSORS = "homeassistant.components.bluetooth.passive_update_processor"
# A device's readings go at once, and then no more often than this. Only a crash loses
# what waits, and the next process gets each device's latest advertisement again.
_REST_SECONDS = 10


class ReadingKeeper(Feature):
    """Takes the place of the store of `passive_update_processor`."""

    def open(self, on_news: list[Callable[[str], None]]) -> None:
        """Begin, now that Bluetooth is imported. The list gets each changed address."""
        processors = sys.modules[_PROCESSORS]
        self._data = processors.PassiveBluetoothProcessorData(set(), {})
        self._resting: set[str] = set()
        self._changed: set[str] = set()
        self._timer: asyncio.TimerHandle | None = None
        self.hass.data[processors.PASSIVE_UPDATE_PROCESSOR] = self._data
        self.hass.bus.async_listen_once(EVENT_HOMEASSISTANT_FINAL_WRITE, self._send_all)
        on_news.append(self._on_news)

    async def async_load(self, domain: str) -> None:
        """Fetch what an integration's entries have kept."""
        kept = await self.async_ask(pb.LoadReadings(integration=domain))
        self._data.all_restore_data.update(kept)

    def _on_news(self, address: str) -> None:
        if not self._data.coordinators:
            return
        if address in self._resting:
            self._changed.add(address)
            return
        self._resting.add(address)
        self.hass.loop.call_soon(self._send_for, {address})
        if self._timer is None:
            self._timer = self.hass.loop.call_later(_REST_SECONDS, self._end_rest)

    def _end_rest(self) -> None:
        self._resting, self._changed, self._timer = self._changed, set(), None
        if self._resting:
            self._timer = self.hass.loop.call_later(_REST_SECONDS, self._end_rest)
            self._send_for(self._resting)

    def _send_for(self, addresses: set[str]) -> None:
        for each in self._data.coordinators:
            if each.address in addresses:
                self._send(each.restore_key, each.async_get_restore_data())

    @callback
    def _send_all(self, _: object) -> None:
        if self._timer:
            self._timer.cancel()
        running = {
            each.restore_key: each.async_get_restore_data()
            for each in self._data.coordinators
        }
        for entry_id, readings in (self._data.all_restore_data | running).items():
            self._send(entry_id, readings)

    def _send(self, entry_id: str | None, readings: dict[str, Any]) -> None:
        if entry_id and readings and self.hass.config_entries.async_get_entry(entry_id):
            self.channel.push(
                pb.KeepReadings(entry_id=entry_id, readings=json_bytes(readings))
            )
