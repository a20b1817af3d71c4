"""Gives a child's Zeroconf what main's has heard.

The child hears each multicast itself. But it starts later than main, devices do not
repeat what main says that it knows, and a unicast reply reaches only one process.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from ipaddress import IPv6Address

from homeassistant.components.zeroconf import async_get_async_zeroconf
from zeroconf import (  # type: ignore[attr-defined]
    DNSAddress,
    DNSOutgoing,
    DNSRecord,
    NamePartTooLongException,
    RecordUpdate,
    RecordUpdateListener,
    Zeroconf,
    current_time_millis,
)

from sandbox_protocol.messages.connectivity import mdns_pb2 as pb
from sandbox_protocol.network import Zone

from ..base import Feature
from ..lifecycle.core import when_loaded

# The flags of an authoritative response.
_RESPONSE = 0x8400
# Zeroconf takes in some records that it refuses to write, such as an empty NSEC.
_UNWRITABLE = (NamePartTooLongException, ValueError)


class CacheFeed(Feature):
    """Sends nothing until an integration has asked for Zeroconf."""

    def register(self) -> None:
        """Wait for the child."""
        self._is_followed = False
        self.peer.on_call(pb.FollowCache, self._async_follow)

    async def _async_follow(self, _: pb.FollowCache) -> None:
        if self.authority.may_reach(Zone.HOME) and not self._is_followed:
            self._is_followed = True
            when_loaded(self, "zeroconf", self._begin)

    def _begin(self, _: object) -> None:
        zeroconf = async_get_async_zeroconf(self.hass).zeroconf
        cache, listener = zeroconf.cache, _Listener(self._send)
        self._send(e for name in cache.names() for e in cache.entries_with_name(name))
        zeroconf.async_add_listener(listener, None)
        self.subscriptions.append(partial(zeroconf.async_remove_listener, listener))

    def _send(self, records: Iterable[DNSRecord]) -> None:
        by_scope = defaultdict[int | None, list[DNSRecord]](list)
        for each in records:
            if not self.group.network.far:
                by_scope[getattr(each, "scope_id", None)].append(each)
            elif not _is_scoped(each):
                by_scope[None].append(each)
        for scope_id, alike in by_scope.items():
            self.peer.push(pb.Records(packets=packets_of(alike), scope_id=scope_id))


def _is_scoped(record: DNSRecord) -> bool:
    """Return whether a record means nothing without one of main's interfaces."""
    if not isinstance(record, DNSAddress) or len(record.address) != 16:
        return False
    return IPv6Address(record.address).is_link_local


def packets_of(records: list[DNSRecord]) -> list[bytes]:
    """Return a response with those that can be written.

    An error in a listener would keep a device's whole response from main's own cache.
    """
    try:
        return _written(records)
    except _UNWRITABLE:
        writable = []
        for each in records:
            with suppress(*_UNWRITABLE):
                _written([each])
                writable.append(each)
        return _written(writable)


def _written(records: list[DNSRecord]) -> list[bytes]:
    now, response = current_time_millis(), DNSOutgoing(_RESPONSE)
    for each in records:
        response.add_answer_at_time(each, now)
    return response.packets() if response.answers else []


class _Listener(RecordUpdateListener):
    def __init__(self, send: Callable[[Iterable[DNSRecord]], None]) -> None:
        self._send = send

    def async_update_records(
        self, zc: Zeroconf, now: float, records: list[RecordUpdate]
    ) -> None:
        # A response goes whole, since an address in it displaces those that are not.
        if any(each.old is None for each in records):
            self._send(each.new for each in records)
