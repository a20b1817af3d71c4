"""Turns messages into the objects of bleak and habluetooth."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, Final, cast

from bleak import exc
from bleak.backends.characteristic import BleakGATTCharacteristic
from bleak.backends.descriptor import BleakGATTDescriptor
from bleak.backends.device import BLEDevice
from bleak.backends.service import BleakGATTService, BleakGATTServiceCollection
from habluetooth import BluetoothServiceInfoBleak

from ..limits import MAX_GATT_ERROR_CHARS
from ..messages.bluetooth import gatt_pb2 as gatt
from ..messages.bluetooth.advertisements_pb2 import Advertisement
from ..text import one_line

# The classes that bleak-retry-connector and integrations tell apart. Each is made from
# an error's text, subject and code.
_ERRORS: Final[dict[str, Callable[[str, str, int], Exception]]] = {
    "AttributeError": lambda text, *_: AttributeError(text),
    "BleakCharacteristicNotFoundError": (
        lambda _, subject, __: exc.BleakCharacteristicNotFoundError(subject)
    ),
    "BleakDBusError": lambda text, subject, _: exc.BleakDBusError(subject, [text]),
    "BleakDeviceNotFoundError": (
        lambda text, subject, _: exc.BleakDeviceNotFoundError(subject, text)
    ),
    "BleakGATTProtocolError": lambda _, __, code: exc.BleakGATTProtocolError(code),
    "BrokenPipeError": lambda text, *_: BrokenPipeError(text),
    "EOFError": lambda text, *_: EOFError(text),
    "KeyError": lambda text, *_: KeyError(text),
    "NotImplementedError": lambda text, *_: NotImplementedError(text),
    "TimeoutError": lambda text, *_: TimeoutError(text),
    "ValueError": lambda text, *_: ValueError(text),
}


def rebuild_advertisement(
    message: Advertisement, clock_offset: float = 0
) -> BluetoothServiceInfoBleak:
    """Return an advertisement. Its device is reached by its scanner's connector."""
    has = message.HasField
    details: dict[str, Any] = {"source": message.source}
    if has("address_type"):
        details["address_type"] = message.address_type
    device_name = message.device_name if has("device_name") else None
    return BluetoothServiceInfoBleak(
        message.name,
        message.address,
        message.rssi,
        dict(zip(message.manufacturer_ids, message.manufacturer_data, strict=True)),
        dict(zip(message.service_data_uuids, message.service_data, strict=True)),
        list(message.service_uuids),
        message.source,
        BLEDevice(message.address, device_name, details),
        None,
        message.connectable,
        message.time + clock_offset,
        message.tx_power if has("tx_power") else None,
        message.raw if has("raw") else None,
    )


def rebuild_services(messages: Iterable[gatt.Service]) -> BleakGATTServiceCollection:
    """Return what a connected device offers."""
    services = BleakGATTServiceCollection()
    for message in messages:
        service = BleakGATTService(None, message.handle, message.uuid)
        services.add_service(service)
        for each in message.characteristics:
            characteristic = BleakGATTCharacteristic(
                None,
                each.handle,
                each.uuid,
                cast(Any, list(each.properties)),
                partial(int, each.max_write_size),
                service,
            )
            services.add_characteristic(characteristic)
            for one in each.descriptors:
                services.add_descriptor(
                    BleakGATTDescriptor(None, one.handle, one.uuid, characteristic)
                )
    return services


def rebuild_failure(failure: gatt.Failure) -> Exception:
    """Return an error of the nearest class that is known, or else a `BleakError`."""
    text = one_line(failure.text, MAX_GATT_ERROR_CHARS)
    for name in failure.classes:
        if make := _ERRORS.get(name):
            return make(text, one_line(failure.subject), failure.code)
    return exc.BleakError(text)
