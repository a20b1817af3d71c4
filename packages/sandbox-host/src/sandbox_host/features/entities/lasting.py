"""The part of a proxy that outlasts its process: what it shows in the meantime."""

import asyncio
from collections.abc import Hashable
from typing import Any, NamedTuple, Protocol

from homeassistant.const import (
    ATTR_DEVICE_CLASS,
    ATTR_FRIENDLY_NAME,
    ATTR_ICON,
    ATTR_SUPPORTED_FEATURES,
    ATTR_UNIT_OF_MEASUREMENT,
    STATE_UNAVAILABLE,
)
from homeassistant.core import Context, callback

from sandbox_protocol.dict_patches import PatchReader

from ...ha.entities import PublishingEntity
from .settling import Settling

# What an unavailable entity keeps, besides its capabilities.
_KEPT_ATTRIBUTES = (
    ATTR_DEVICE_CLASS,
    ATTR_FRIENDLY_NAME,
    ATTR_ICON,
    ATTR_SUPPORTED_FEATURES,
    ATTR_UNIT_OF_MEASUREMENT,
)


class _Values(Protocol):
    @property
    def value(self) -> dict[str, Any]: ...


class FrozenValues(NamedTuple):
    """Values that stay as they are while the child's change."""

    value: dict[str, Any]


class ShownState(NamedTuple):
    """A state with all that goes with it."""

    state: str
    attributes: dict[str, Any]
    properties: dict[str, Any]
    context: Context | None


class LastingEntity(PublishingEntity):
    """Stays as it is without a process, and hides how the next one starts."""

    identity: Hashable
    """What the entity is known by in the next process."""
    property_reader: PatchReader
    attribute_reader: PatchReader
    mirrored: _Values
    attributes: _Values
    """These two are what main shows. They lag while a new process settles."""
    published_state: str | None
    is_orphan: bool
    _settling: Settling[ShownState] | None
    _calls_resume: asyncio.Event | None
    """Exists while calls cannot be forwarded. It is set when they need not wait."""
    _unwritten: tuple[bool, Context | None] | None
    """Of a state that is yet to be written: whether it is forced, and its context."""

    @callback
    def async_orphan(self) -> None:
        """Stay as it is, without a process."""
        self.is_orphan, self._settling = True, None
        self.mirrored = FrozenValues(self.mirrored.value)
        self.attributes = FrozenValues(self.attributes.value)
        self._calls_resume = self._calls_resume or asyncio.Event()

    @callback
    def async_reconnected(self) -> None:
        """Ask a new process for what the last one was asked for."""

    @callback
    def async_release(self) -> None:
        """Show what has really changed during the set-up."""
        if self._settling:
            self._show(self._settling.release())

    @callback
    def async_settle(self) -> None:
        """Show the entity as the process has it, from now on."""
        if settling := self._settling:
            self._show(settling.end())
        self._settling = None
        self.mirrored, self.attributes = self.property_reader, self.attribute_reader
        self._let_calls_through()

    @callback
    def async_show_unavailable(self) -> None:
        """Give up waiting for a process."""
        row, shown = self.registry_entry, self.attributes.value
        kept = (*_KEPT_ATTRIBUTES, *((row and row.capabilities) or ()))
        attributes = {name: shown[name] for name in shown if name in kept}
        self.async_stop_waiting()
        properties = self.mirrored.value | {"available": False}
        self._show([ShownState(STATE_UNAVAILABLE, attributes, properties, None)])

    @callback
    def async_stop_waiting(self) -> None:
        """Let the calls that wait go on, or fail if there is no process."""
        if self._calls_resume:
            self._calls_resume.set()

    @callback
    def async_note_action(self) -> None:
        """Show the entity's next states, since what follows from an action is real."""
        if self._settling:
            self.async_settle()

    @property
    def is_down(self) -> bool:
        """Return whether main has given up waiting for a process."""
        return self._calls_resume is not None and self._calls_resume.is_set()

    def _show(self, writes: list[ShownState]) -> None:
        for state, attributes, properties, context in writes:
            self.attributes, self.mirrored = (
                FrozenValues(attributes),
                FrozenValues(properties),
            )
            # Not forced, or a state that has not changed would count as a change.
            self.published_state, self._unwritten = state, (False, context)
            self.async_write_in_loop()
        if writes and (settling := self._settling):
            if settling.is_over:
                self._settling = None
                self.async_settle()
            self._let_calls_through()

    def _let_calls_through(self) -> None:
        if back := self._calls_resume:
            self._calls_resume = None
            back.set()
            self.async_reconnected()
