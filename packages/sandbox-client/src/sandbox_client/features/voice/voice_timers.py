"""Offers main the devices that ring the timers which are set by talking to them."""

from collections.abc import Callable
from importlib import import_module
from time import monotonic_ns
from typing import Any, NoReturn

from homeassistant.core import CALLBACK_TYPE

from sandbox_protocol.messages.voice import voice_timers_pb2 as pb
from sandbox_protocol.ordering import needs

from ...ha.releases import get_device
from ...ha.voice.assist import TIMER_MANAGER
from ..base import Feature
from ..reporting.gaps import GapReporter
from ..watched_dict import WatchedDict

type _Handler = Callable[[Any, Any], None]

# A timer works out from these how long it has left.
_MOMENTS = ("created_at", "updated_at")


class VoiceTimerMirror(Feature):
    """The child's half of timer handlers."""

    gaps = needs(GapReporter)

    def register(self) -> None:
        """Stand where `async_register_timer_handler` looks."""
        self._handlers = WatchedDict[str, _Handler](self._on_handler)
        self.hass.data[TIMER_MANAGER] = _TimerManager(self._handlers, self.gaps)
        self.channel.on_push(pb.TimerEvent, self._on_event)

    def _on_handler(self, device_id: str, handler: _Handler | None) -> None:
        if handler and not self._is_own(device_id):
            self.gaps.report("using the timers of", "intents")
        else:
            self.channel.push(pb.HandleTimers(device_id=device_id, removed=not handler))

    def _is_own(self, device_id: str) -> bool:
        device = get_device(self.hass, device_id)
        entries = self.hass.config_entries
        entry = device and entries.async_get_entry(device.config_entry_id or "")
        return bool(entry and entry.domain in self.context.hosted)

    def _on_event(self, event: pb.TimerEvent) -> None:
        if handler := self._handlers.get(event.device_id):
            intent = import_module("homeassistant.components.intent")
            fields = self.values.decode(event.fields)
            if self.context.start.is_elsewhere:
                offset = monotonic_ns() - event.now
                fields |= {name: fields[name] + offset for name in _MOMENTS}
            timer = intent.TimerInfo(**fields)
            # Its constructor takes it for a new one.
            vars(timer).update(fields)
            handler(intent.TimerEventType(event.type), timer)


class _TimerManager:
    """Takes handlers. The timers stay on main, so any other use is a gap."""

    def __init__(self, handlers: WatchedDict[str, _Handler], gaps: GapReporter) -> None:
        self.handlers = handlers
        self._gaps = gaps

    def register_handler(self, device_id: str, handler: _Handler) -> CALLBACK_TYPE:
        self.handlers[device_id] = handler
        return lambda: self.handlers.__delitem__(device_id)

    def is_timer_device(self, device_id: str) -> bool:
        return device_id in self.handlers

    def __getattr__(self, name: str) -> NoReturn:
        if not name.startswith("_"):
            self._gaps.report("using", f"{TIMER_MANAGER}.{name}", self._gaps.blame())
        raise AttributeError(f"The timers have no {name!r} in a sandbox")
