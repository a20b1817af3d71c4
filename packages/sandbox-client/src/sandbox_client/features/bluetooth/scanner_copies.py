"""Main's scanners as the child sees them. Each holds only what the child may hear."""

from collections.abc import Iterable
from typing import Any

from bleak.backends.client import BaseBleakClient
from bleak.backends.device import BLEDevice
from bleak.backends.scanner import AdvertisementData
from bleak_retry_connector.bluez import Allocations
from habluetooth import (
    BaseHaRemoteScanner,
    BaseHaScanner,
    BluetoothScanningMode,
    HaBluetoothConnector,
)
from homeassistant.core import CALLBACK_TYPE

from sandbox_protocol.messages.bluetooth import advertisements_pb2 as pb

from ...ha.bluetooth import manager as seam


class AdapterCopy(BaseHaScanner):
    """One of main's own adapters."""

    allocations: Allocations | None = None

    def get_allocations(self) -> Allocations | None:
        """Return the use of its connection slots."""
        return self.allocations

    @property
    def discovered_addresses(self) -> Iterable[str]:
        """Return the addresses that it has heard."""
        return seam.heard_by(self)

    @property
    def discovered_devices(self) -> list[BLEDevice]:
        """Return the devices that it has heard."""
        return [each.device for each in seam.heard_by(self).values()]

    @property
    def discovered_devices_and_advertisement_data(
        self,
    ) -> dict[str, tuple[BLEDevice, AdvertisementData]]:
        """Return what it has last heard of each device."""
        return {k: (v.device, v.advertisement) for k, v in seam.heard_by(self).items()}

    def get_discovered_device_advertisement_data(
        self, address: str
    ) -> tuple[BLEDevice, AdvertisementData] | None:
        """Return what it has last heard of one device."""
        info = seam.heard_by(self).get(address)
        return (info.device, info.advertisement) if info else None


class ProxyCopy(BaseHaRemoteScanner):
    """One of main's remote scanners. Integrations tell the two apart by class."""

    allocations: Allocations | None = None

    def get_allocations(self) -> Allocations | None:
        """Return the use of its connection slots."""
        return self.allocations


class ScannerCopies:
    """Keeps the child's scanners like main's."""

    def __init__(
        self, manager: seam.IdleManager, client: type[BaseBleakClient]
    ) -> None:
        """Take the backend through which each connects."""
        self._manager = manager
        self._client = client
        self._copies: dict[str, tuple[AdapterCopy | ProxyCopy, CALLBACK_TYPE]] = {}

    def heard_by(self, source: str) -> seam.History:
        """Return what a scanner holds. One that has gone holds nothing for long."""
        return seam.heard_by(self._copies[source][0]) if source in self._copies else {}

    def update(self, scanners: Iterable[pb.Scanner], clock_offset: float) -> None:
        """Take all of main's scanners."""
        by_source = {each.source: each for each in scanners}
        for source in self._copies.keys() - by_source.keys():
            self._copies.pop(source)[1]()
        for source, message in by_source.items():
            if source not in self._copies:
                self._add(message)
            self._follow(self._copies[source][0], message, clock_offset)

    def _add(self, message: pb.Scanner) -> None:
        # Main chooses the scanner for each connection, and knows which has a slot.
        connector = HaBluetoothConnector(self._client, message.source, lambda: True)
        scanner = (ProxyCopy if message.is_remote else AdapterCopy)(
            message.source,
            message.adapter,
            connector if message.connectable else None,
            message.connectable,
            _mode(message.requested_mode),
            _mode(message.current_mode),
        )
        scanner.name = message.name
        self._copies[message.source] = (scanner, self._manager.add_scanner(scanner))

    def _follow(
        self, scanner: AdapterCopy | ProxyCopy, message: pb.Scanner, clock_offset: float
    ) -> None:
        scanner.scanning = message.scanning
        seam.set_last_detection(scanner, message.last_detection + clock_offset)
        scanner.set_requested_mode(_mode(message.requested_mode))
        scanner.set_current_mode(_mode(message.current_mode))
        slots = Allocations(
            scanner.adapter, message.slots, message.free, list(message.allocated)
        )
        if slots != scanner.allocations and (message.slots or scanner.allocations):
            scanner.allocations = slots
            self._manager.async_on_allocation_changed(slots)


def _mode(value: str) -> Any:
    return BluetoothScanningMode(value) if value else None
