"""Gathers what Bluetooth has heard into few messages."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING

from google.protobuf.message import Message

from sandbox_protocol.bluetooth.describing import describe_advertisement
from sandbox_protocol.messages.bluetooth import advertisements_pb2 as pb

from ...model.limits import BLUETOOTH_BATCH_SECONDS, MAX_SIGHTINGS_IN_BATCH

if TYPE_CHECKING:
    from habluetooth import BluetoothServiceInfoBleak


class Sightings:
    """After a quiet moment one goes at once, so a button's press does not wait."""

    def __init__(self, push: Callable[[Message], None]) -> None:
        """Start empty."""
        self._push = push
        self._loop = asyncio.get_running_loop()
        self._batch = pb.Sightings()
        self._waiting = self._batch.sightings
        self._timer: asyncio.Handle | None = None
        self._sent_at = 0.0

    def add(
        self, roles: int, info: BluetoothServiceInfoBleak, interval: float | None = None
    ) -> None:
        """Send an advertisement."""
        sighting = self._next(roles)
        describe_advertisement(info, sighting.advertisement)
        if interval is not None:
            sighting.interval = interval

    def add_loss(self, roles: int, address: str, source: str = "") -> None:
        """Send that a device has lost some roles."""
        device = self._next(roles | pb.Sighting.ROLE_LOST).advertisement
        device.address, device.source = address, source

    def flush(self) -> None:
        """Send all that waits, ahead of any later message."""
        if self._timer:
            self._timer.cancel()
            self._timer = None
        if self._waiting:
            batch, self._batch = self._batch, pb.Sightings()
            self._waiting, self._sent_at = self._batch.sightings, self._loop.time()
            batch.now = self._sent_at
            self._push(batch)

    def _next(self, roles: int) -> pb.Sighting:
        if len(self._waiting) >= MAX_SIGHTINGS_IN_BATCH:
            self.flush()
        if self._timer is None:
            due = self._sent_at + BLUETOOTH_BATCH_SECONDS
            self._timer = self._loop.call_at(due, self.flush)
        sighting = self._waiting.add()
        sighting.roles = roles
        return sighting
