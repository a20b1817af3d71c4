"""Holds a child's connections to Bluetooth devices, and main's through its proxies."""

import asyncio
from collections.abc import Callable
import sys
from typing import Any

from google.protobuf.message import Message

from sandbox_protocol import ProtocolError
from sandbox_protocol.bluetooth.gatt_links import GattLinks
from sandbox_protocol.bluetooth.gatt_server import GattServer
from sandbox_protocol.limits import MAX_GATT_CONNECT_SECONDS, MAX_GATT_REQUEST_BYTES
from sandbox_protocol.messages.bluetooth import gatt_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.grants import Kind
from sandbox_protocol.text import one_line

from ...ha.bluetooth import radio
from ...model.limits import PROXY_ANSWER_SECONDS
from ..base import Feature, require_size
from .advertisements import BluetoothBridge


class GattBridge(Feature):
    """Connects through main's scanners, to the devices that the child may use."""

    _bluetooth = needs(BluetoothBridge)

    def register(self) -> None:
        """Take the child's requests, and what it says of main's connections."""
        self._server = server = GattServer(self.peer.push, self._async_dial)
        self.peer.on_call(pb.Connect, server.async_connect)
        self.peer.on_call(pb.Operate, server.async_operate)
        self.peer.on_push(pb.Abandon, server.on_abandon)
        self.peer.on_call(pb.Reset, self._async_reset)
        self.links = GattLinks(self._async_call, self.peer.push)
        self.peer.on_push(pb.Notification, self._on_notification)
        self.peer.on_push(pb.Disconnected, self.links.on_disconnected)
        self._bluetooth.on_reach.append(
            lambda: server.end_where(lambda address: not self._may_connect(address))
        )

    async def async_close(self) -> None:
        """End the connections through the process, and free the slots that it held."""
        self.links.close()
        await self._server.async_close()

    async def _async_call(
        self, request: Message, result: type[pb.Outcome]
    ) -> pb.Outcome:
        """Give up in the end, since an integration on main may be waiting."""
        async with asyncio.timeout(MAX_GATT_CONNECT_SECONDS + PROXY_ANSWER_SECONDS):
            return await self.peer.call(request, result)

    def _on_notification(self, message: pb.Notification) -> None:
        require_size("A notification", len(message.data), MAX_GATT_REQUEST_BYTES)
        self.links.on_notification(message)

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
