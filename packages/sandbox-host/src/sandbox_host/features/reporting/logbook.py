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
from typing import Any

from homeassistant.core import HomeAssistant
from homeassistant.helpers.json import json_bytes_sorted
from lru import LRU

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.reporting import logbook_pb2 as pb

from ...model.errors import SandboxUnavailableError
from ...model.limits import (
    LOGBOOK_SECONDS,
    MAX_AUTOMATION_KEYS,
    MAX_LIVE_DESCRIPTIONS,
    MAX_NOTICE_BYTES,
)
from ..base import Feature, require_size, require_storable
from ..hosted import HostedIntegration

_LOGGER = logging.getLogger(__name__)

# An entry may say nothing of who acted or when. Main knows that.
_KEYS = frozenset({"context_id", "entity_id", "icon", "message", "name", "source"})

type _Entry = dict[str, Any]


def logbook_members(hosted: HostedIntegration) -> dict[str, Any]:
    """Return the functions of the platform."""

    def describe(event: Any) -> _Entry:
        peer = hosted.group_peer
        entry = (
            peer.feature(LogbookBridge).describe(hosted.domain, event) if peer else None
        )
        return dict(entry or {"name": hosted.domain, "message": event.event_type})

    async def async_ask() -> None:
        try:
            peer = await hosted.async_serving_peer()
            await peer.feature(LogbookBridge).async_list(hosted)
        except SandboxUnavailableError:
            _LOGGER.debug("The logbook will ask the next process of %s", hosted.domain)
        except Exception as err:  # noqa: BLE001
            _LOGGER.warning("The logbook cannot ask %s: %s", hosted.domain, err)

    def async_describe_events(
        hass: HomeAssistant, register: Callable[..., None]
    ) -> None:
        hosted.add_to_logbook = lambda each: register(hosted.domain, each, describe)
        hass.async_create_task(async_ask())

    return {"async_describe_events": async_describe_events}


class LogbookBridge(Feature):
    """Main's half of the `logbook` platform."""

    def register(self) -> None:
        """Take the descriptions of live events."""
        self._live: LRU[tuple[str, bytes], _Entry] = LRU(MAX_LIVE_DESCRIPTIONS)
        self._is_behind = threading.Event()
        self.peer.on_push(pb.Description, self._on_description)

    def attach(self, hosted: HostedIntegration) -> None:
        """Have a new process describe its events, if the logbook has asked."""
        if hosted.add_to_logbook:
            self.hass.async_create_background_task(
                self._async_list_again(hosted), "sandbox logbook", eager_start=False
            )

    async def _async_list_again(self, hosted: HostedIntegration) -> None:
        # What keeps the integration from loading is reported by its set-up.
        with suppress(Exception):
            await self.async_list(hosted)

    async def async_list(self, hosted: HostedIntegration) -> None:
        """Tell the logbook what an integration describes, of the events that it may."""
        assert hosted.add_to_logbook
        listed = await self.peer.async_ask(pb.ListDescribed(domain=hosted.domain))
        if len(listed) > MAX_AUTOMATION_KEYS:
            raise ProtocolError(f"It describes over {MAX_AUTOMATION_KEYS} events")
        for each in listed:
            # To describe another's event is to read it.
            if self.authority.is_event_of(hosted.domain, each):
                hosted.add_to_logbook(each)
            else:
                hosted.gaps.async_add("describing the event", each)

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
            self.peer.call(request, pb.Description), hass.loop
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
            not isinstance(about, str) or self.authority.is_foreign_entity(about)
        ):
            # The logbook would show the entry as that entity's.
            del entry["entity_id"]
        return entry

    def _on_description(self, message: pb.Description) -> None:
        require_size("A logbook entry", message.ByteSize(), MAX_NOTICE_BYTES)
        event = message.event
        if self.authority.is_event_of(event.domain, event.event_type):
            key = _key(event.event_type, self.values.shown.decode_dict(event.data))
            self._live[key] = self._entry(message)


def _key(event_type: str, data: Any) -> tuple[str, bytes]:
    return event_type, json_bytes_sorted(data)
