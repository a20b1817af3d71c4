"""What a child has asked main's manager to do about some devices."""

from functools import partial
import logging
import math

from homeassistant.core import CALLBACK_TYPE

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.bluetooth import advertisements_pb2 as pb

from ...access.bluetooth.reach import BluetoothReach
from ...ha.bluetooth.radio import Manager
from ...model.limits import MAX_BLUETOOTH_WISHES, MAX_NAME_CHARS
from ..base import require_size
from .sightings import Sightings

_LOGGER = logging.getLogger(__name__)


class Wishes:
    """Holds each wish, and fulfils it while the device is in the child's reach."""

    def __init__(self, out: Sightings) -> None:
        """Start with none. They may come before main runs Bluetooth."""
        self._out = out
        self._wishes: dict[int, pb.Wish] = {}
        self._fulfilled: dict[tuple[object, ...], CALLBACK_TYPE] = {}

    def add(self, wish: pb.Wish) -> None:
        """Keep a wish, or raise."""
        require_size("A Bluetooth address", len(wish.address), MAX_NAME_CHARS)
        if len(self._wishes) >= MAX_BLUETOOTH_WISHES:
            raise ProtocolError(
                f"A sandbox may have {MAX_BLUETOOTH_WISHES} Bluetooth callbacks"
            )
        if wish.kind != pb.Wish.KIND_ACTIVE_SCAN:
            wish.scan_interval = wish.scan_duration = 0
        if not math.isfinite(wish.scan_interval + wish.scan_duration):
            raise ProtocolError("A scan's interval and duration must be finite")
        wish.DiscardUnknownFields()
        self._wishes[wish.number] = wish

    def remove(self, number: int) -> None:
        """Drop a wish."""
        self._wishes.pop(number, None)

    def fulfil(self, manager: Manager, reach: BluetoothReach) -> None:
        """Bring the manager in line. Wishes that are alike are fulfilled once."""
        wanted = {
            (each.kind, each.address, each.scan_interval, each.scan_duration): each
            for each in self._wishes.values()
            if _is_allowed(each, reach)
        }
        for key in self._fulfilled.keys() - wanted.keys():
            self._fulfilled.pop(key)()
        for key in wanted.keys() - self._fulfilled.keys():
            try:
                self._fulfilled[key] = self._start(manager, wanted[key])
            except (AttributeError, ValueError) as err:
                # An older release lacks two kinds, and no child of its sends them.
                self.remove(wanted[key].number)
                _LOGGER.debug("A sandbox's Bluetooth callback is refused: %s", err)

    def close(self) -> None:
        """Leave nothing in main's manager."""
        self._wishes.clear()
        while self._fulfilled:
            self._fulfilled.popitem()[1]()

    def _start(self, manager: Manager, wish: pb.Wish) -> CALLBACK_TYPE:
        if wish.kind == pb.Wish.KIND_EVENT_DRIVEN:
            return manager.async_register_event_driven(wish.address)
        if wish.kind == pb.Wish.KIND_EACH_ADVERTISEMENT:
            send = partial(self._out.add, pb.Sighting.ROLE_EACH)
            return manager.async_register_advertisement_callback(send, wish.address)
        return manager.async_register_active_scan(
            wish.address, wish.scan_interval or None, wish.scan_duration or None
        )


def _is_allowed(wish: pb.Wish, reach: BluetoothReach) -> bool:
    """Being event-driven changes what every integration hears of a device."""
    if wish.kind == pb.Wish.KIND_EVENT_DRIVEN:
        return reach.may_amend(wish.address)
    return reach.hears(wish.address)
