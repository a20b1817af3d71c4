"""Notices a process that nothing needs any more."""

from collections.abc import Callable, Collection

from homeassistant.config_entries import SOURCE_IGNORE

from ..features.hosted import HostedIntegration
from ..session.bridge import SandboxBridge

# In a group's `idle_seconds`.
_TICKS = 4


class IdleWatch:
    """Watches one process, from when it is made until it is stopped."""

    def __init__(
        self,
        bridge: SandboxBridge,
        members: Collection[HostedIntegration],
        seconds: int,
        on_idle: Callable[[], None],
    ) -> None:
        """Call `on_idle` whenever the process has been of no use for this long."""
        self._bridge = bridge
        self._members = members
        self._tick = seconds / _TICKS
        self._on_idle = on_idle
        self._idle_ticks = 0
        self._timer = bridge.hass.loop.call_later(self._tick, self._look)

    def stop(self) -> None:
        """Stop watching."""
        self._timer.cancel()

    def _look(self) -> None:
        bridge = self._bridge
        self._timer = bridge.hass.loop.call_later(self._tick, self._look)
        was_used, bridge.was_used = bridge.was_used, False
        self._idle_ticks = 0 if was_used or self._is_needed() else self._idle_ticks + 1
        if self._idle_ticks >= _TICKS:
            self._on_idle()

    def _is_needed(self) -> bool:
        bridge = self._bridge
        entries = bridge.hass.config_entries
        return (
            any(
                each.section
                or any(
                    entry.source != SOURCE_IGNORE and not entry.disabled_by
                    for entry in entries.async_entries(each.domain)
                )
                for each in self._members
            )
            or bridge.is_busy
        )
