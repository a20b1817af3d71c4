"""The connections that one side of a channel holds for the other."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from google.protobuf.message import Message

from ..errors import ProtocolError
from ..limits import (
    GATT_CLOSE_SECONDS,
    MAX_GATT_CONNECT_SECONDS,
    MAX_GATT_CONNECTIONS,
    MAX_GATT_REQUEST_BYTES,
)
from ..messages.bluetooth import gatt_pb2 as pb
from .describing import describe_failure, describe_services

type Dial = Callable[[pb.Connect, Callable[[Any], None]], Awaitable[Any]]
"""Returns a connected `BleakClient` that has this disconnected callback, or raises."""


@dataclass(slots=True)
class _Connection:
    address: str
    client: Any = None
    """There once it is connected."""


class GattServer:
    """Answers a `GattClient`. Register the three methods that handle its messages."""

    def __init__(self, push: Callable[[Message], None], dial: Dial) -> None:
        """Take the way to send to the client, and the way to reach a device."""
        self._push = push
        self._dial = dial
        self._connections: dict[int, _Connection] = {}
        self._closing: set[asyncio.Task[None]] = set()

    async def async_connect(self, request: pb.Connect) -> pb.Outcome:
        """Handle the call."""
        _require_small(request)
        if (number := request.number) in self._connections:
            raise ProtocolError(f"Bluetooth connection {number} exists")
        if len(self._connections) + len(self._closing) >= MAX_GATT_CONNECTIONS:
            raise ProtocolError(
                f"No connection slot is free: a sandbox has {MAX_GATT_CONNECTIONS}"
            )
        if not 0 < request.timeout <= MAX_GATT_CONNECT_SECONDS:
            request.timeout = MAX_GATT_CONNECT_SECONDS
        connection = self._connections[number] = _Connection(request.address)
        client = None
        try:
            client = await self._dial(request, partial(self._on_lost, number))
            if self._connections.get(number) is not connection:
                raise ConnectionError("The connection is no longer wanted")
            if not client.is_connected:
                raise ConnectionError("Disconnected")
            outcome = pb.Outcome(services=describe_services(client.services))
            connection.client = client
        except Exception as err:  # noqa: BLE001
            outcome = describe_failure(err)
        finally:
            if connection.client is None:
                if self._connections.get(number) is connection:
                    del self._connections[number]
                self._disconnect(client)
        return outcome

    async def async_operate(self, request: pb.Operate) -> pb.Outcome:
        """Handle the call."""
        _require_small(request)
        connection = self._connections.get(request.number)
        if connection is None or connection.client is None:
            return describe_failure(ConnectionError("Not connected"))
        try:
            return await self._async_perform(connection.client, request)
        except Exception as err:  # noqa: BLE001
            return describe_failure(err)

    def on_abandon(self, message: pb.Abandon) -> None:
        """Handle the push."""
        self._end(message.number)

    def end_where(self, is_ended: Callable[[str], bool]) -> None:
        """Disconnect from the devices whose addresses pass a test."""
        for number, connection in list(self._connections.items()):
            if is_ended(connection.address):
                self._end(number)

    async def async_close(self) -> None:
        """Free every slot, since the client has gone. A slow device is not awaited."""
        self.end_where(lambda _: True)
        if self._closing:
            await asyncio.wait(self._closing, timeout=GATT_CLOSE_SECONDS)

    async def _async_perform(self, client: Any, request: pb.Operate) -> pb.Outcome:
        handle, option, outcome = request.handle, request.option, pb.Outcome()
        match request.operation:
            case pb.Operate.OPERATION_READ:
                data = await client.read_gatt_char(handle, use_cached=option)
                outcome.data = bytes(data)
            case pb.Operate.OPERATION_WRITE:
                await client.write_gatt_char(handle, request.data, option)
            case pb.Operate.OPERATION_READ_DESCRIPTOR:
                data = await client.read_gatt_descriptor(handle, use_cached=option)
                outcome.data = bytes(data)
            case pb.Operate.OPERATION_WRITE_DESCRIPTOR:
                await client.write_gatt_descriptor(handle, request.data)
            case pb.Operate.OPERATION_START_NOTIFY:
                notify = partial(self._on_notification, request.number)
                how = {"use_start_notify": option} if request.HasField("option") else {}
                await client.start_notify(handle, notify, bluez=how)
            case pb.Operate.OPERATION_STOP_NOTIFY:
                await client.stop_notify(handle)
            case pb.Operate.OPERATION_PAIR:
                await client.pair()
            case pb.Operate.OPERATION_UNPAIR:
                await client.unpair()
            case pb.Operate.OPERATION_CLEAR_CACHE:
                outcome.is_cleared = await client.clear_cache()
            case pb.Operate.OPERATION_SET_PARAMETERS:
                await client.set_connection_params(*request.parameters)
            case pb.Operate.OPERATION_DISCONNECT:
                if closing := self._end(request.number, is_awaited=True):
                    await asyncio.shield(closing)
            case _:
                raise NotImplementedError(f"No operation is number {request.operation}")
        return outcome

    def _on_notification(self, number: int, characteristic: Any, data: bytes) -> None:
        if number in self._connections:
            handle = characteristic.handle
            self._push(pb.Notification(number=number, handle=handle, data=bytes(data)))

    def _on_lost(self, number: int, _: object) -> None:
        """Some backends also call this between their attempts to connect."""
        connection = self._connections.get(number)
        if connection and connection.client and not connection.client.is_connected:
            del self._connections[number]
            self._push(pb.Disconnected(number=number))

    def _end(
        self, number: int, *, is_awaited: bool = False
    ) -> asyncio.Task[None] | None:
        """Start to disconnect. A client that waits for that needs no other word."""
        if (connection := self._connections.pop(number, None)) is None:
            return None
        if not is_awaited:
            self._push(pb.Disconnected(number=number))
        return self._disconnect(connection.client)

    def _disconnect(self, client: Any) -> asyncio.Task[None] | None:
        async def disconnect() -> None:
            with suppress(Exception):
                async with asyncio.timeout(MAX_GATT_CONNECT_SECONDS):
                    await client.disconnect()

        if client is None:
            return None
        self._closing.add(task := asyncio.create_task(disconnect()))
        task.add_done_callback(self._closing.discard)
        return task


def _require_small(request: Message) -> None:
    if request.ByteSize() > MAX_GATT_REQUEST_BYTES:
        raise ProtocolError(f"A GATT request is over {MAX_GATT_REQUEST_BYTES} bytes")
