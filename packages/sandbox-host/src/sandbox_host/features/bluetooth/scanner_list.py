"""Shows a child main's scanners."""

from collections.abc import Callable, Container
from typing import TYPE_CHECKING, Any

from homeassistant.core import CALLBACK_TYPE

from sandbox_protocol.messages.bluetooth import advertisements_pb2 as pb
from sandbox_protocol.values import ValueCodec

from ...ha.bluetooth.radio import Manager

if TYPE_CHECKING:
    from habluetooth import BaseHaScanner


def follow_scanners(
    manager: Manager, send: Callable[[Any], None]
) -> list[CALLBACK_TYPE]:
    """Call back when a scanner comes, goes, or changes its mode or its slots."""
    return [
        manager.async_register_scanner_registration_callback(send, None),
        manager.async_register_scanner_mode_change_callback(send, None),
        manager.async_register_allocation_callback(send),
    ]


def describe_scanners(
    bluetooth: Any, manager: Manager, values: ValueCodec, heard: Container[str]
) -> pb.Scanners:
    """Return them all, with no address in them but those that the child hears."""
    now = bluetooth.MONOTONIC_TIME()

    def describe(scanner: BaseHaScanner) -> pb.Scanner:
        requested, current = scanner.requested_mode, scanner.current_mode
        message = pb.Scanner(
            source=scanner.source,
            adapter=scanner.adapter,
            name=scanner.name,
            connectable=scanner.connectable,
            is_remote=isinstance(scanner, bluetooth.BaseHaRemoteScanner),
            scanning=scanner.scanning,
            requested_mode=requested.value if requested else None,
            current_mode=current.value if current else None,
            last_detection=now - scanner.time_since_last_detection(),
        )
        for each in manager.async_current_allocations(scanner.source) or ():
            message.slots, message.free = max(each.slots, 0), max(each.free, 0)
            message.allocated.extend(one for one in each.allocated if one in heard)
        return message

    return pb.Scanners(
        scanners=map(describe, manager.async_current_scanners()),
        adapters=values.encode(manager.get_cached_bluetooth_adapters(), lenient=True),
        now=now,
    )
