"""Holds a child's connections to Bluetooth devices."""

from collections.abc import Callable
import sys
from typing import Any

from sandbox_protocol import ProtocolError
from sandbox_protocol.bluetooth.gatt_server import GattServer
from sandbox_protocol.messages.bluetooth import gatt_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.grants import Kind
from sandbox_protocol.text import one_line

from ...ha.bluetooth import radio
from ..base import Feature
from .advertisements import BluetoothBridge


class GattBridge(Feature):
    """Connects through main's scanners, to the devices that the child may use."""

    _bluetooth = needs(BluetoothBridge)

    def register(self) -> None:
        """Take the child's requests."""
        self._server = server = GattServer(self.peer.push, self._async_dial)
        self.peer.on_call(pb.Connect, server.async_connect)
        self.peer.on_call(pb.Operate, server.async_operate)
        self.peer.on_push(pb.Abandon, server.on_abandon)
        self.peer.on_call(pb.Reset, self._async_reset)
        self._bluetooth.on_reach.append(
            lambda: server.end_where(lambda address: not self._may_connect(address))
        )

    async def async_close(self) -> None:
        """Free the slots that the process held."""
        await self._server.async_close()

    def _may_connect(self, address: str) -> bool:
        if (station := self._bluetooth.station) is None:
            return False
        # A device that takes turns with its data may fit a matcher only by now.
        if info := station.manager.async_last_service_info(address, False):
            station.reach.notice(info)
        return station.reach.may_connect(address)

    async def _async_dial(
        self, request: pb.Connect, on_disconnected: Callable[[Any], None]
    ) -> Any:
        if (station := self._bluetooth.station) is None:
            raise ProtocolError("Bluetooth is not set up")
        if not self._may_connect(address := request.address):
            if request.integration and station.reach.hears(address):
                self.authority.ask(request.integration, Kind.BLUETOOTH_CONNECT, address)
            raise ProtocolError(
                f"Connecting to {one_line(address)} needs a permission. See Settings >"
                " System > Repairs"
            )
        return await radio.async_connect(station.manager, request, on_disconnected)

    async def _async_reset(self, request: pb.Reset) -> pb.Outcome:
        outcome = pb.Outcome()
        if self._may_connect(request.address):
            connector = sys.modules["bleak_retry_connector"]
            if request.services:
                outcome.is_cleared = await connector.clear_cache(request.address)
            else:
                await connector.close_stale_connections_by_address(request.address)
        return outcome
