"""A backend for bleak that reaches a device through the other side of a channel."""

from collections.abc import Buffer, Callable
import logging
from typing import Any

from bleak.backends.characteristic import BleakGATTCharacteristic
from bleak.backends.client import BaseBleakClient, NotifyCallback
from bleak.backends.descriptor import BleakGATTDescriptor
from bleak.backends.device import BLEDevice
from bleak.exc import BleakError

from ..limits import MAX_GATT_ERROR_CHARS, MAX_GATT_OUTCOME_BYTES
from ..messages.bluetooth import gatt_pb2 as pb
from ..text import one_line
from .gatt_links import GattLinks
from .rebuilding import rebuild_failure, rebuild_services

_LOGGER = logging.getLogger(__name__)

# A packet has three bytes besides what is written, and room for at least 20.
_HEADER_BYTES, _LEAST_WRITE_BYTES = 3, 20


class GattClient(BaseBleakClient):
    """Give a connector `partial(GattClient, links=...)` as its client."""

    def __init__(
        self,
        device: BLEDevice,
        *,
        links: GattLinks,
        integration: Callable[[], str | None] = str,
        services: set[str] | None = None,
        **kwargs: Any,
    ) -> None:
        """Take what bleak gives a backend. `integration` says who is connecting."""
        super().__init__(device, **kwargs)
        self._device = device
        self._links = links
        self._integration = integration
        self._wanted = services
        self._number = 0
        self._is_connected = False
        self._listeners: dict[int, NotifyCallback] = {}

    @property
    def name(self) -> str:
        """Return the device's name."""
        return self._device.name or self.address

    @property
    def is_connected(self) -> bool:
        """Return whether the device is connected, as far as this side knows."""
        return self._is_connected

    @property
    def mtu_size(self) -> int:
        """Return the size of a packet. BlueZ tells it only by the characteristics."""
        characteristics = self.services.characteristics if self.services else {}
        sizes = (e.max_write_without_response_size for e in characteristics.values())
        return max(sizes, default=_LEAST_WRITE_BYTES) + _HEADER_BYTES

    async def connect(self, pair: bool, **kwargs: Any) -> None:
        """Connect, and discover the services."""
        request = pb.Connect(
            address=self.address,
            source=self._device.details.get("source"),
            address_type=self._device.details.get("address_type"),
            integration=self._integration() or "",
            timeout=kwargs.get("timeout", self._timeout),
            pair=pair,
            use_cache=bool(kwargs.get("dangerous_use_bleak_cache")),
            services=self._wanted,
        )
        request.number = self._number = number = self._links.add(self)
        try:
            self.services = rebuild_services((await self._async_call(request)).services)
        except BaseException:
            self._links.abandon(number)
            raise
        if self._number != number:
            raise BleakError("Disconnected")
        self._is_connected = True

    async def disconnect(self) -> None:
        """Disconnect, if that has not happened."""
        if self._is_connected:
            number = self._number
            try:
                await self._async_operate(pb.Operate.OPERATION_DISCONNECT)
            finally:
                self._links.end(number)

    async def pair(self, *args: Any, **kwargs: Any) -> None:
        """Pair with the device."""
        await self._async_operate(pb.Operate.OPERATION_PAIR)

    async def unpair(self) -> None:
        """Forget the pairing."""
        await self._async_operate(pb.Operate.OPERATION_UNPAIR)

    async def clear_cache(self) -> bool:
        """Have the services discovered again at the next connection."""
        if not self._is_connected:
            return False
        return (await self._async_operate(pb.Operate.OPERATION_CLEAR_CACHE)).is_cleared

    async def set_connection_params(self, *parameters: int) -> None:
        """Set the intervals, the latency and the timeout."""
        operation = pb.Operate.OPERATION_SET_PARAMETERS
        await self._async_operate(operation, parameters=parameters)

    async def read_gatt_char(
        self,
        characteristic: BleakGATTCharacteristic,
        *,
        use_cached: bool = False,
        **kwargs: Any,
    ) -> bytearray:
        """Return a characteristic's value."""
        outcome = await self._async_operate(
            pb.Operate.OPERATION_READ, characteristic.handle, option=use_cached
        )
        return bytearray(outcome.data)

    async def read_gatt_descriptor(
        self,
        descriptor: BleakGATTDescriptor,
        *,
        use_cached: bool = False,
        **kwargs: Any,
    ) -> bytearray:
        """Return a descriptor's value."""
        outcome = await self._async_operate(
            pb.Operate.OPERATION_READ_DESCRIPTOR, descriptor.handle, option=use_cached
        )
        return bytearray(outcome.data)

    async def write_gatt_char(
        self, characteristic: BleakGATTCharacteristic, data: Buffer, response: bool
    ) -> None:
        """Write to a characteristic."""
        await self._async_operate(
            pb.Operate.OPERATION_WRITE,
            characteristic.handle,
            data=bytes(data),
            option=bool(response),
        )

    async def write_gatt_descriptor(
        self, descriptor: BleakGATTDescriptor, data: Buffer
    ) -> None:
        """Write to a descriptor."""
        await self._async_operate(
            pb.Operate.OPERATION_WRITE_DESCRIPTOR, descriptor.handle, data=bytes(data)
        )

    async def start_notify(
        self,
        characteristic: BleakGATTCharacteristic,
        callback: NotifyCallback,
        **kwargs: Any,
    ) -> None:
        """Call back with each new value. The first may come before this returns."""
        handle = characteristic.handle
        before = self._listeners.get(handle)
        self._listeners[handle] = callback
        option = kwargs.get("bluez", {}).get("use_start_notify")
        try:
            await self._async_operate(
                pb.Operate.OPERATION_START_NOTIFY, handle, option=option
            )
        except BaseException:
            self._listeners.pop(handle, None)
            if before:
                self._listeners[handle] = before
            raise

    async def stop_notify(self, characteristic: BleakGATTCharacteristic) -> None:
        """Stop calling back."""
        handle = characteristic.handle
        await self._async_operate(pb.Operate.OPERATION_STOP_NOTIFY, handle)
        self._listeners.pop(handle, None)

    def on_notification(self, handle: int, data: bytes) -> None:
        """Take a characteristic's new value."""
        if listener := self._listeners.get(handle):
            self._tell(listener, bytearray(data))

    def on_disconnected(self) -> None:
        """Note that the connection has ended."""
        was_connected, self._is_connected, self._number = self._is_connected, False, 0
        self._listeners.clear()
        if was_connected and self._disconnected_callback:
            self._tell(self._disconnected_callback)

    def _tell(self, callback: Callable[..., object], *arguments: object) -> None:
        """Keep a callback's error from counting as a fault of the peer's message."""
        try:
            callback(*arguments)
        except Exception:
            _LOGGER.exception("Error in a callback for %s", self.address)

    async def _async_operate(
        self, operation: pb.Operate.Operation.ValueType, handle: int = 0, **fields: Any
    ) -> pb.Outcome:
        if not self._is_connected:
            raise BleakError("Not connected")
        return await self._async_call(
            pb.Operate(
                number=self._number, operation=operation, handle=handle, **fields
            )
        )

    async def _async_call(self, request: pb.Connect | pb.Operate) -> pb.Outcome:
        try:
            outcome = await self._links.call(request, pb.Outcome)
        except Exception as err:
            # Integrations expect no other class when the way to a device fails.
            raise BleakError(one_line(str(err), MAX_GATT_ERROR_CHARS)) from err
        if outcome.ByteSize() > MAX_GATT_OUTCOME_BYTES:
            raise BleakError(f"An answer is over {MAX_GATT_OUTCOME_BYTES} bytes")
        if outcome.HasField("failure"):
            raise rebuild_failure(outcome.failure)
        return outcome
