"""The manager behind the functions of `bluetooth` in a child.

Reading is inherited, and works on what `Replica` has put there. Whatever would change
the radio or the manager's decisions goes to main.
"""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from itertools import count
import logging
from typing import Any, Protocol

from bleak.backends.device import BLEDevice
from bleak.backends.scanner import AdvertisementDataCallback
from bluetooth_data_tools import monotonic_time_coarse
from habluetooth import BaseHaScanner, BluetoothScanningMode, BluetoothServiceInfoBleak
from homeassistant.core import CALLBACK_TYPE, HomeAssistant

from sandbox_protocol import Channel
from sandbox_protocol.messages.bluetooth import advertisements_pb2 as pb
from sandbox_protocol.tables.grants import EVERYTHING

from ...ha.bluetooth.manager import IdleManager
from ...ha.releases import async_noop
from ..reporting.gaps import GapReporter

_LOGGER = logging.getLogger(__name__)

type _Listener = Callable[[BluetoothServiceInfoBleak], None]


class _Listeners[K](dict[K, dict[object, _Listener]]):
    """Callbacks by what they are for."""

    def add(self, key: K, listener: _Listener) -> CALLBACK_TYPE:
        def remove() -> None:
            if self.get(key, {}).pop(remove, None) and not self[key]:
                del self[key]

        self.setdefault(key, {})[remove] = listener
        return remove

    def tell(self, key: K, info: BluetoothServiceInfoBleak) -> None:
        for listener in list(self.get(key, {}).values()):
            try:
                listener(info)
            except Exception:
                _LOGGER.exception("Error in bluetooth callback")


class Offers(Protocol):
    """Takes the scanners of the child's own integrations to main."""

    def add(
        self,
        scanner: BaseHaScanner,
        entry_id: str | None,
        device_id: str | None,
        model: str | None,
    ) -> CALLBACK_TYPE:
        """Offer a scanner, and return what takes it back."""

    def forget(self, source: str) -> None:
        """Have all that is kept of a scanner removed."""

    def on_heard(self, info: BluetoothServiceInfoBleak) -> None:
        """Send an advertisement."""


class ChildManager(IdleManager):
    """Has the methods of Home Assistant's manager, for the devices that it may hear."""

    def __init__(
        self,
        hass: HomeAssistant,
        channel: Channel,
        seek: Callable[[str], None],
        gaps: GapReporter,
    ) -> None:
        """`seek` gets each address that is missing, or `*` for a search."""
        super().__init__(hass)
        self.intervals: dict[str, float] = {}
        """Those that main has learned."""
        self.on_news: list[Callable[[str], None]] = []
        """Each is told the address of a device that callbacks are about to hear of."""
        self.own_scanners: Offers | None = None
        self._channel = channel
        self._seek = seek
        self._gaps = gaps
        self._numbers = count(1)
        self._since = monotonic_time_coarse()
        self._on_each = _Listeners[str]()
        self._on_unavailable = _Listeners[tuple[str, bool]]()

    def announce(self, info: BluetoothServiceInfoBleak) -> None:
        """Call the callbacks that match an advertisement."""
        self._note_news(info.address)
        super().announce(info)

    def _note_news(self, address: str) -> None:
        for listener in self.on_news:
            listener(address)

    def tell_of_each(self, info: BluetoothServiceInfoBleak) -> None:
        """Call the callbacks that get every advertisement of a device."""
        self._on_each.tell(info.address, info)

    def lose(self, address: str, *, connectable: bool, is_news: bool) -> None:
        """Forget a device. It is news if the device has become unavailable."""
        if not connectable:
            self.intervals.pop(address, None)
        info = self.history(connectable=connectable).pop(address, None)
        if info and is_news:
            self._on_unavailable.tell((address, connectable), info)

    # Looking for devices. Main decides whether to ask the user for what is missing.

    def async_discovered_service_info(
        self, connectable: bool
    ) -> Iterable[BluetoothServiceInfoBleak]:
        """Return the latest advertisement of each device."""
        self._seek(EVERYTHING)
        return super().async_discovered_service_info(connectable)

    def async_discovered_devices(self, connectable: bool) -> list[BLEDevice]:
        """Return the devices."""
        return [each.device for each in self.async_discovered_service_info(connectable)]

    def async_last_service_info(
        self, address: str, connectable: bool
    ) -> BluetoothServiceInfoBleak | None:
        """Return the latest advertisement of a device."""
        if address not in self.history(connectable=False):
            self._seek(address)
        return super().async_last_service_info(address, connectable)

    def async_ble_device_from_address(
        self, address: str, connectable: bool
    ) -> BLEDevice | None:
        """Return a device."""
        info = self.async_last_service_info(address, connectable)
        return info.device if info else None

    def async_address_present(self, address: str, connectable: bool) -> bool:
        """Return whether a device is in range."""
        return self.async_last_service_info(address, connectable) is not None

    def async_get_learned_advertising_interval(self, address: str) -> float | None:
        """Return how often a device advertises."""
        return self.intervals.get(address)

    def async_advertisement_restored(
        self, service_info: BluetoothServiceInfoBleak
    ) -> bool:
        """Return whether it is older than this process, lest a press count twice."""
        return service_info.time < self._since

    # Callbacks

    def async_register_callback(
        self, callback: Any, matcher: Any, *args: Any, **kwargs: Any
    ) -> CALLBACK_TYPE:
        """Call back when an advertisement that matches has changed."""
        if (address := (matcher or {}).get("address")) is None:
            self._seek(EVERYTHING)
        elif address not in self.history(connectable=False):
            self._seek(address)
        else:
            self._note_news(address)
        return super().async_register_callback(callback, matcher, *args, **kwargs)

    def async_register_bleak_callback(
        self, callback: AdvertisementDataCallback, filters: dict[str, set[str]]
    ) -> CALLBACK_TYPE:
        """Do the same for a `BleakScanner`."""

        def on_news(info: BluetoothServiceInfoBleak, _: object) -> None:
            uuids = filters.get("UUIDs")
            if uuids is None or not uuids.isdisjoint(info.service_uuids):
                callback(info.device, info.advertisement)

        return self.async_register_callback(
            on_news, None, BluetoothScanningMode.PASSIVE
        )

    def async_register_advertisement_callback(
        self, callback: _Listener, address: str
    ) -> CALLBACK_TYPE:
        """Call back with every advertisement of a device, from every scanner."""
        undo = ExitStack()
        undo.callback(self._on_each.add(address, callback))
        undo.callback(self._wish(pb.Wish.KIND_EACH_ADVERTISEMENT, address))
        return undo.close

    def async_track_unavailable(
        self, callback: _Listener, address: str, connectable: bool
    ) -> CALLBACK_TYPE:
        """Call back when a device has gone."""
        return self._on_unavailable.add((address, bool(connectable)), callback)

    # What main does for the child

    def async_register_active_scan(
        self,
        address: str,
        scan_interval: float | None = None,
        scan_duration: float | None = None,
    ) -> CALLBACK_TYPE:
        """Have a device scanned actively from time to time."""
        return self._wish(
            pb.Wish.KIND_ACTIVE_SCAN,
            address,
            scan_interval=scan_interval,
            scan_duration=scan_duration,
        )

    def async_register_event_driven(self, address: str) -> CALLBACK_TYPE:
        """Have a device's events taken from whichever scanner hears them first."""
        return self._wish(pb.Wish.KIND_EVENT_DRIVEN, address)

    async def async_request_active_scan(self, duration: float | None = None) -> None:
        """Scan actively, now."""
        await self._channel.call(pb.ScanActively(duration=duration))

    def async_rediscover_address(self, address: str) -> None:
        """Offer a device to the user again."""
        self._amend(pb.Amend.KIND_REDISCOVER, address)

    def async_clear_address_from_match_history(self, address: str) -> None:
        """Let a device's next advertisement start a discovery."""
        self._amend(pb.Amend.KIND_CLEAR_MATCHES, address)

    def async_clear_advertisement_history(self, address: str) -> None:
        """Let a device's next advertisement count as news."""
        super().async_clear_advertisement_history(address)
        self._amend(pb.Amend.KIND_CLEAR_ADVERTISEMENTS, address)

    def async_set_fallback_availability_interval(
        self, address: str, interval: float
    ) -> None:
        """Say how long a device may be silent, until its interval is learned."""
        super().async_set_fallback_availability_interval(address, interval)
        self._amend(pb.Amend.KIND_SET_FALLBACK_INTERVAL, address, interval)

    def async_register_hass_scanner(
        self,
        scanner: BaseHaScanner,
        connection_slots: int | None = None,
        source_domain: str | None = None,
        source_model: str | None = None,
        source_config_entry_id: str | None = None,
        source_device_id: str | None = None,
    ) -> CALLBACK_TYPE:
        """Offer main a scanner. Only an adapter's slots are the manager's to count."""
        if self.own_scanners is None:
            self._gaps.report("offering", "a Bluetooth scanner")
            return async_noop
        entry_id = source_config_entry_id if source_domain else None
        return self.own_scanners.add(scanner, entry_id, source_device_id, source_model)

    def async_register_scanner(
        self, scanner: BaseHaScanner, connection_slots: int | None = None
    ) -> CALLBACK_TYPE:
        """Do the same for a library that goes to the manager itself."""
        return self.async_register_hass_scanner(scanner)

    def async_remove_scanner(self, source: str) -> None:
        """Have main forget a scanner."""
        if self.own_scanners:
            self.own_scanners.forget(source)

    def scanner_adv_received(self, service_info: BluetoothServiceInfoBleak) -> None:
        """Take an advertisement that an integration has put together itself."""
        if self.own_scanners:
            self.own_scanners.on_heard(service_info)

    def _wish(
        self, kind: pb.Wish.Kind.ValueType, address: str, **fields: Any
    ) -> CALLBACK_TYPE:
        number = next(self._numbers)
        self._channel.push(pb.Wish(number=number, kind=kind, address=address, **fields))
        return lambda: self._channel.push(pb.EndWish(number=number))

    def _amend(
        self, kind: pb.Amend.Kind.ValueType, address: str, interval: float = 0
    ) -> None:
        self._channel.push(pb.Amend(kind=kind, address=address, interval=interval))
