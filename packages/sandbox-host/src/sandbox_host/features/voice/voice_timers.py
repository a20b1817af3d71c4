"""Tells a child's devices of the timers that are set by talking to them.

The timers run on main. One that ends while its process is replaced rings in the next.
"""

from contextlib import suppress
from dataclasses import fields
from functools import partial
from importlib import import_module
from time import monotonic_ns
from typing import Any

from homeassistant.core import callback

from sandbox_protocol.messages.voice import voice_timers_pb2 as pb

from ...model.errors import SandboxUnavailableError
from ..base import Feature
from ..hosted import HostedIntegration

_KIND = "voice_timers"


class VoiceTimerMirror(Feature):
    """Main's half of timer handlers."""

    def register(self) -> None:
        """Take the child's handlers."""
        self.peer.on_push(pb.HandleTimers, self._on_handler)

    def _on_handler(self, message: pb.HandleTimers) -> None:
        device_id = message.device_id
        key = (_KIND, device_id)
        if self.peer.has_left or "intent" not in self.hass.config.components:
            return
        if message.removed:
            for each in self.integrations.values():
                each.presence.drop(key)
            return
        self.authority.require_device(device_id)
        device = self.authority.own_device(device_id)
        entry = self.authority.require_entry((device and device.config_entry_id) or "")
        hosted = self.integrations[entry.domain]
        if not hosted.presence.take_over(self.peer, key, True):
            intent = import_module("homeassistant.components.intent")
            remove = intent.async_register_timer_handler(
                self.hass, device_id, partial(_on_timer, hosted, device_id)
            )
            hosted.presence.put(self.peer, key, True, remove)


@callback
def _on_timer(hosted: HostedIntegration, device_id: str, kind: str, timer: Any) -> None:
    # The timer goes on changing, so this copies it before any wait.
    values = {each.name: getattr(timer, each.name) for each in fields(timer)}
    values.pop("context", None)
    hosted.hass.async_create_background_task(
        _async_tell(hosted, pb.TimerEvent(device_id=device_id, type=kind), values),
        f"timer of {hosted.domain}",
    )


async def _async_tell(
    hosted: HostedIntegration, event: pb.TimerEvent, values: dict[str, Any]
) -> None:
    # A device that is offline misses its timers too.
    with suppress(SandboxUnavailableError):
        peer = await hosted.presence.async_peer_for((_KIND, event.device_id))
        event.fields = peer.values.encode(values)
        event.now = monotonic_ns()
        peer.push(event)
