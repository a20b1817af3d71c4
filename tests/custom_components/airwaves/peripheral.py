"""A device with the GATT service of a SwitchBot. It acknowledges every command."""

from bleak.backends.characteristic import BleakGATTCharacteristic
from bleak.backends.client import BaseBleakClient
from bleak.backends.descriptor import BleakGATTDescriptor
from bleak.backends.service import BleakGATTService, BleakGATTServiceCollection
from bleak.exc import BleakGATTProtocolError

UUID = "cba20{}-224d-11e6-9fb8-0002a5d5c51b".format
DESCRIPTION = "00002901-0000-1000-8000-00805f9b34fb"


class Peripheral(BaseBleakClient):
    mtu_size = 247

    def __init__(self, device, *, links, written, **options):
        super().__init__(device, **options)
        self._links, self._written, self._notify = links, written, None
        self._values = {2: b"", 4: b"Answers"}

    @property
    def is_connected(self):
        return self._links.get(self.address) is self

    async def connect(self, pair, **options):
        if self.address in self._links:
            raise TimeoutError("It takes one connection")
        self.services = services = BleakGATTServiceCollection()
        services.add_service(service := BleakGATTService(None, 1, UUID("d00")))
        for handle, properties in ((2, ["read", "write"]), (3, ["notify"])):
            services.add_characteristic(
                last := BleakGATTCharacteristic(
                    None, handle, UUID(f"00{handle}"), properties, lambda: 244, service
                )
            )
        services.add_descriptor(BleakGATTDescriptor(None, 4, DESCRIPTION, last))
        self._links[self.address] = self

    def hang_up(self):
        if self.is_connected:
            del self._links[self.address]
            if self._disconnected_callback:
                self._disconnected_callback()

    async def disconnect(self):
        self.hang_up()

    async def read_gatt_char(self, attribute, **options):
        if attribute.handle not in self._values:
            raise BleakGATTProtocolError(2)
        return bytearray(self._values[attribute.handle])

    async def write_gatt_char(self, characteristic, data, response):
        self._values[characteristic.handle] = bytes(data)
        self._written.append([bytes(data).hex(), response])
        if self._notify:
            self._notify(bytearray([1, 100, 45, 100, *[0] * 9]))

    async def write_gatt_descriptor(self, descriptor, data):
        self._values[descriptor.handle] = bytes(data)

    read_gatt_descriptor = read_gatt_char

    async def start_notify(self, characteristic, callback, **options):
        self._notify = callback

    async def stop_notify(self, characteristic):
        self._notify = None

    async def pair(self, *args, **options):
        self._written.append("paired")

    async def unpair(self):
        raise NotImplementedError("It cannot forget")

    async def clear_cache(self):
        return True

    async def set_connection_params(self, *parameters):
        self._written.append(list(parameters))
