"""Lets the logbook describe a child's events.

The logbook asks without awaiting. For the past it does so in a thread, which can
wait for the child. For live events it does so in the loop, so the child sends those
descriptions unasked.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
import logging
import threading
from typing import TYPE_CHECKING, Any

from homeassistant.core import HomeAssistant
from homeassistant.helpers.json import json_bytes_sorted
from lru import LRU

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages import logbook_pb2 as pb

from ..limits import (
    LOGBOOK_SECONDS,
    MAX_AUTOMATION_KEYS,
    MAX_LIVE_DESCRIPTIONS,
    MAX_NOTICE_BYTES,
)
from .base import Feature, is_foreign, require_size, require_storable

if TYPE_CHECKING:
    from ..stand_in import StandIn

_LOGGER = logging.getLogger(__name__)

# An entry may say nothing of who acted or when. Main knows that.
_KEYS = frozenset({"context_id", "entity_id", "icon", "message", "name", "source"})

type _Entry = dict[str, Any]


def logbook_members(stand_in: StandIn) -> dict[str, Any]:
    """Return the functions of the platform."""

    def describe(event: Any) -> _Entry:
        bridge = stand_in.supervisor.bridge
        entry = bridge.logbook.describe(stand_in.domain, event) if bridge else None
        return dict(entry or {"name": stand_in.domain, "message": event.event_type})

    async def async_register(register: Callable[..., None]) -> None:
        try:
            bridge = await stand_in.async_serving_bridge()
            for event_type in await bridge.logbook.async_list(stand_in):
                register(stand_in.domain, event_type, describe)
        except Exception as err:  # noqa: BLE001
            _LOGGER.warning("The logbook cannot ask %s: %s", stand_in.domain, err)

    def async_describe_events(
        hass: HomeAssistant, register: Callable[..., None]
    ) -> None:
        stand_in.in_logbook = True
        hass.async_create_task(async_register(register))

    return {"async_describe_events": async_describe_events}


class LogbookBridge(Feature):
    """Main's half of the `logbook` platform."""

    def register(self) -> None:
        """Take the descriptions of live events."""
        self._live: LRU[tuple[str, bytes], _Entry] = LRU(MAX_LIVE_DESCRIPTIONS)
        self._is_behind = threading.Event()
        self.channel.on_push(pb.Description, self._on_description)

    def attach(self, stand_in: StandIn) -> None:
        """Have a new process describe live events, if the last one did."""
        if stand_in.in_logbook:
            self.hass.async_create_background_task(
                self._async_list_again(stand_in), "sandbox logbook", eager_start=False
            )

    async def _async_list_again(self, stand_in: StandIn) -> None:
        # What keeps the integration from loading is reported by its set-up.
        with suppress(Exception):
            await self.async_list(stand_in)

    async def async_list(self, stand_in: StandIn) -> list[str]:
        """Return the events that an integration describes, of those that it may."""
        own = []
        listed = await self.bridge.async_ask(pb.ListDescribed(domain=stand_in.domain))
        if len(listed) > MAX_AUTOMATION_KEYS:
            raise ProtocolError(f"It describes over {MAX_AUTOMATION_KEYS} events")
        for each in listed:
            # To describe another's event is to read it.
            if self.bridge.events.is_own(each, stand_in):
                own.append(each)
            else:
                stand_in.gaps.async_add("describing the event", each)
        return own

    def describe(self, domain: str, event: Any) -> _Entry | None:
        """Return an event's entry, if it can be had. This runs in any thread."""
        if entry := self._live.get(_key(event.event_type, event.data)):
            return entry
        hass = self.hass
        if threading.get_ident() == hass.loop_thread_id or self._is_behind.is_set():
            return None
        request = pb.DescribeEvent(
            domain=domain,
            event_type=event.event_type,
            data=self.values.encode(event.data, lenient=True),
            context_id=event.context_id,
        )
        asking = asyncio.run_coroutine_threadsafe(
            self.bridge.call(request, pb.Description), hass.loop
        )
        try:
            return self._entry(asking.result(LOGBOOK_SECONDS))
        except TimeoutError:
            # Or each further row would hold a thread of the recorder's as long.
            self._is_behind.set()
            asking.add_done_callback(lambda _: self._is_behind.clear())
            return None

    def _entry(self, message: pb.Description) -> _Entry:
        given = self.values.shown.decode_dict(message.entry)
        entry = {key: value for key, value in given.items() if key in _KEYS}
        require_storable(entry)
        about = entry.get("entity_id")
        if about is not None and (
            not isinstance(about, str) or is_foreign(self.bridge, about)
        ):
            # The logbook would show the entry as that entity's.
            del entry["entity_id"]
        return entry

    def _on_description(self, message: pb.Description) -> None:
        require_size("A logbook entry", message.ByteSize(), MAX_NOTICE_BYTES)
        event = message.event
        if self.bridge.events.is_own(
            event.event_type, self.bridge.own_integration(event.domain)
        ):
            key = _key(event.event_type, self.values.shown.decode_dict(event.data))
            self._live[key] = self._entry(message)


def _key(event_type: str, data: Any) -> tuple[str, bytes]:
    return event_type, json_bytes_sorted(data)
