"""Applies what main's Bluetooth manager has done to the child's."""

from functools import partial
from typing import Any

from bluetooth_data_tools import monotonic_time_coarse
from habluetooth import BluetoothServiceInfoBleak

from sandbox_protocol.bluetooth.gatt_client import GattClient
from sandbox_protocol.bluetooth.rebuilding import rebuild_advertisement
from sandbox_protocol.messages.bluetooth import advertisements_pb2 as pb
from sandbox_protocol.tables.grants import Kind

from ..base import Feature
from ..lifecycle.grants import GrantAsker
from ..reporting.gaps import GapReporter
from .child_manager import ChildManager
from .gatt import GattCaller
from .scanner_copies import ScannerCopies

_HISTORIES = ((pb.Sighting.ROLE_CONNECTABLE, True), (pb.Sighting.ROLE_LATEST, False))


class Replica:
    """The part of main's Bluetooth that the child may know."""

    def __init__(
        self, feature: Feature, asker: GrantAsker, gaps: GapReporter, gatt: GattCaller
    ) -> None:
        """Put a manager in place, which has heard nothing yet."""

        def seek(value: str) -> None:
            asker.ask(gaps.blame(), Kind.BLUETOOTH_SCAN, value, is_search=True)

        self._values = feature.values
        self.manager = manager = ChildManager(feature.hass, feature.channel, seek, gaps)
        start = feature.context.start
        self._has_own_clock = start.is_external or start.is_elsewhere
        self.clock_offset = 0.0
        """How far this machine's monotonic clock is ahead of main's."""
        client: Any = partial(GattClient, links=gatt.links, integration=gaps.blame)
        if feature.context.owns_process:
            manager.take_over_libraries(gatt.async_reset)
        self._scanners = ScannerCopies(manager, client)
        feature.channel.on_push(pb.Scanners, self._on_scanners)
        feature.channel.on_push(pb.Sightings, self._on_sightings)

    def rebuild(self, message: pb.Advertisement) -> BluetoothServiceInfoBleak:
        """Return one of main's advertisements."""
        return rebuild_advertisement(message, self.clock_offset)

    def _compare_clocks(self, mains: float) -> None:
        """Do this each time: two machines drift apart by seconds a day."""
        if self._has_own_clock:
            self.clock_offset = monotonic_time_coarse() - mains

    def _on_scanners(self, message: pb.Scanners) -> None:
        self._compare_clocks(message.now)
        self.manager.adapters.clear()
        self.manager.adapters.update(self._values.decode_dict(message.adapters))
        self._scanners.update(message.scanners, self.clock_offset)

    def _on_sightings(self, message: pb.Sightings) -> None:
        self._compare_clocks(message.now)
        for sighting in message.sightings:
            if sighting.roles & pb.Sighting.ROLE_LOST:
                self._on_lost(sighting.roles, sighting.advertisement)
            else:
                self._on_heard(sighting)

    def _on_heard(self, sighting: pb.Sighting) -> None:
        manager, roles = self.manager, sighting.roles
        info = self.rebuild(sighting.advertisement)
        address = info.address
        for role, connectable in _HISTORIES:
            if roles & role:
                manager.history(connectable=connectable)[address] = info
        if roles & pb.Sighting.ROLE_SCANNER:
            self._scanners.heard_by(info.source)[address] = info
        if sighting.HasField("interval"):
            manager.intervals[address] = sighting.interval
        if roles & pb.Sighting.ROLE_EACH:
            manager.tell_of_each(info)
        if roles & pb.Sighting.ROLE_NEWS:
            manager.announce(info)

    def _on_lost(self, roles: int, device: pb.Advertisement) -> None:
        if roles & pb.Sighting.ROLE_SCANNER:
            self._scanners.heard_by(device.source).pop(device.address, None)
        for role, connectable in _HISTORIES:
            if roles & role:
                self.manager.lose(
                    device.address,
                    connectable=connectable,
                    is_news=bool(roles & pb.Sighting.ROLE_NEWS),
                )
