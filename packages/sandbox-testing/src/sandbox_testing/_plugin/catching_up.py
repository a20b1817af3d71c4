"""Tells the host of what tests change behind Home Assistant's back.

`add_to_hass`, `mock_registry` and assignments to `hass.config` fire no event. So this
looks for them before each message goes down.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from homeassistant.helpers import (
    area_registry as ar,
    device_registry as dr,
    entity_registry as er,
    restore_state,
)

from sandbox_host.features.lifecycle.core import CoreConfigSender
from sandbox_host.features.lifecycle.entries import EntryMirror
from sandbox_host.features.registries.devices import DeviceMirror
from sandbox_host.features.registries.rows import RowMirror
from sandbox_host.features.shared_home.others import RecordFeed
from sandbox_host.session.bridge import SandboxBridge
from sandbox_protocol.tables.fields import CORE_CONFIG

_REGISTRIES = (ar.DATA_REGISTRY, dr.DATA_REGISTRY, er.DATA_REGISTRY)
_CONFIG = (*CORE_CONFIG, "api", "config_dir", "time_zone", "units")


class CatchUp:
    """Has the host's own features send what they have missed."""

    def __init__(self, bridge: SandboxBridge, on_change: Callable[[], None]) -> None:
        """Start from the home as the child has been told it."""
        self.sent = 0
        """How many messages have gone down."""
        self._bridge = bridge
        self._hass = bridge.hass
        self._on_change = on_change
        self._is_running = False
        self._entries = set(self._hass.config_entries.async_entry_ids())
        self._registries = self._current_registries()
        self._surroundings = self._current_surroundings()
        outbox = bridge.channel._outbox
        for add in (outbox.add, outbox.add_line):
            vars(outbox)[add.__name__] = partial(self._send_in_order, add)

    def _send_in_order(self, add: Callable[..., None], *args: Any) -> None:
        self.run()
        self.sent += 1
        add(*args)

    def _current_registries(self) -> list[object]:
        return [self._hass.data.get(each) for each in _REGISTRIES]

    def _current_surroundings(self) -> list[object]:
        hass, config = self._hass, self._hass.config
        return [
            *(getattr(config, name) for name in _CONFIG),
            set(config.allowlist_external_dirs),
            hass.state,
            hass.is_running,
            hass.data.get(restore_state.DATA_RESTORE_STATE),
        ]

    def run(self) -> None:
        """Send whatever has changed."""
        if not self._is_running:
            self._is_running = True
            try:
                self._run()
            finally:
                self._is_running = False

    def _run(self) -> None:
        bridge, entries = self._bridge, self._hass.config_entries
        if (surroundings := self._current_surroundings()) != self._surroundings:
            self._surroundings = surroundings
            bridge.channel.push(bridge.feature(CoreConfigSender)._config())
            self._on_change()
        for entry in entries.async_entries():
            if entry.entry_id not in self._entries:
                self._entries.add(entry.entry_id)
                if entry.domain in bridge.hosted:
                    bridge.feature(EntryMirror)._send(entry)
        if (registries := self._current_registries()) != self._registries:
            self._registries = registries
            bridge.feature(RecordFeed).grants_changed()
            for stand_in in bridge.hosted.values():
                bridge.feature(DeviceMirror).attach(stand_in)
                bridge.feature(RowMirror).attach(stand_in)
