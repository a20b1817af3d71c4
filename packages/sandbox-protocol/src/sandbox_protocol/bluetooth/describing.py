"""Turns the objects of bleak and habluetooth into messages."""

from typing import TYPE_CHECKING, Any

from ..limits import MAX_GATT_ERROR_CHARS
from ..messages.bluetooth import gatt_pb2 as gatt
from ..messages.bluetooth.advertisements_pb2 import Advertisement
from ..text import one_line

if TYPE_CHECKING:
    from bleak.backends.service import BleakGATTServiceCollection
    from habluetooth import BluetoothServiceInfoBleak


def describe_advertisement(
    info: BluetoothServiceInfoBleak, message: Advertisement
) -> Advertisement:
    """Fill in an empty message, and return it. That is faster than copying one."""
    device = info.device
    message.address = info.address
    message.source = info.source
    message.name = info.name
    message.rssi = info.rssi or 0
    message.connectable = info.connectable
    message.time = info.time
    if device.name is not None:
        message.device_name = device.name
    if info.tx_power is not None:
        message.tx_power = info.tx_power
    if data := info.manufacturer_data:
        message.manufacturer_ids.extend(data)
        message.manufacturer_data.extend(map(bytes, data.values()))
    if by_uuid := info.service_data:
        message.service_data_uuids.extend(by_uuid)
        message.service_data.extend(map(bytes, by_uuid.values()))
    if info.service_uuids:
        message.service_uuids.extend(info.service_uuids)
    if info.raw is not None:
        message.raw = info.raw
    # The other details of a local adapter's device are of use only with D-Bus.
    if type(device.details) is dict:
        address_type = device.details.get("address_type")
        if isinstance(address_type, int):
            message.address_type = address_type
    return message


def describe_services(services: BleakGATTServiceCollection) -> list[gatt.Service]:
    """Return what a connected device offers."""
    return [
        gatt.Service(
            handle=service.handle,
            uuid=service.uuid,
            characteristics=[
                gatt.Characteristic(
                    handle=each.handle,
                    uuid=each.uuid,
                    properties=each.properties,
                    max_write_size=each.max_write_without_response_size,
                    descriptors=[
                        gatt.Descriptor(handle=one.handle, uuid=one.uuid)
                        for one in each.descriptors
                    ],
                )
                for each in service.characteristics
            ],
        )
        for service in services
    ]


def describe_failure(error: Exception) -> gatt.Outcome:
    """Return the outcome of an operation that has raised."""
    classes = [each.__name__ for each in type(error).__mro__[:-3]]
    known: Any = error
    text, subject, code = str(error), "", 0
    if "BleakDBusError" in classes:
        subject, text = known.dbus_error, "".join(map(str, error.args[1:2]))
    elif "BleakDeviceNotFoundError" in classes:
        subject = known.identifier
    elif "BleakCharacteristicNotFoundError" in classes:
        subject = known.char_specifier
    elif "BleakGATTProtocolError" in classes:
        code = known.code
    return gatt.Outcome(
        failure=gatt.Failure(
            classes=classes,
            text=one_line(text, MAX_GATT_ERROR_CHARS),
            subject=str(subject),
            code=code,
        )
    )
