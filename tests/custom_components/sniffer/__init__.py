"""Uses the functions of `bluetooth`, and bleak, as its action tells it to."""

from bleak import BleakScanner
from bleak_retry_connector import (
    BleakClientWithServiceCache,
    close_stale_connections_by_address,
    establish_connection,
)
from homeassistant.components import bluetooth
from homeassistant.core import SupportsResponse


def shown(info):
    return info and {
        **{key: getattr(info, key) for key in ("address", "name", "rssi", "source")},
        "connectable": info.connectable,
        "data": [[k, v.hex()] for k, v in info.manufacturer_data.items()],
        "details": info.device.details,
        "tx_power": info.tx_power,
    }


class Deeds:
    def __init__(self, hass):
        self.hass = hass
        self.told = {"news": [], "each": [], "gone": [], "bleak": [], "link": []}

    async def watch(self, address):
        hass, told = self.hass, self.told
        bluetooth.async_register_callback(
            hass,
            lambda info, _: told["news"].append([shown(info), info.raw.hex()]),
            {"address": address, "connectable": False},
            bluetooth.BluetoothScanningMode.ACTIVE,
        )
        bluetooth.async_register_advertisement_callback(
            hass, lambda info: told["each"].append(info.rssi), address
        )
        bluetooth.async_track_unavailable(
            hass, lambda info: told["gone"].append(info.address), address, False
        )
        self.scanner = BleakScanner(
            detection_callback=lambda device, _: told["bleak"].append(device.address)
        )
        await self.scanner.start()

    async def hear(self):
        return self.told

    async def addresses(self):
        found = bluetooth.async_discovered_service_info(self.hass, False)
        return sorted(each.address for each in found)

    async def look(self, address):
        hass = self.hass
        heard = bluetooth.async_scanner_devices_by_address(hass, address, False)
        return {
            "latest": shown(bluetooth.async_last_service_info(hass, address, False)),
            "by_scanner": {e.scanner.adapter: e.advertisement.rssi for e in heard},
            "scanners": sorted(
                [each.name, each.connectable, each.details.scanner_type.value]
                for each in bluetooth.async_current_scanners(hass)
            ),
        }

    async def rediscover(self, address):
        bluetooth.async_rediscover_address(self.hass, address)

    async def claim(self, address):
        [entry] = self.hass.config_entries.async_entries("sniffer")
        data = {**entry.data, address: address}
        self.hass.config_entries.async_update_entry(entry, data=data)

    async def connect(self, address):
        await close_stale_connections_by_address(address)
        self.client = await establish_connection(
            BleakClientWithServiceCache,
            bluetooth.async_ble_device_from_address(self.hass, address),
            "Device",
            lambda client: self.told["link"].append(client.is_connected),
            max_attempts=1,
        )
        return [
            [each.uuid, each.properties, [one.description for one in each.descriptors]]
            for each in self.client.services.characteristics.values()
        ]

    async def talk(self):
        client, notified = self.client, []
        await client.start_notify(
            3, lambda by, data: notified.append([by.handle, data])
        )
        await client.write_gatt_char(2, b"one", True)
        await client.stop_notify(3)
        await client.write_gatt_char(2, memoryview(b"two"), False)
        await client.write_gatt_descriptor(4, b"Replies")
        await client.pair()
        await client.set_connection_params(6, 9, 0, 800)
        read = await client.read_gatt_char(2), await client.read_gatt_descriptor(4)
        return repr([notified, read, client.mtu_size, await client.clear_cache()])

    async def use(self, method, arguments=()):
        await getattr(self.client, method)(*arguments)


async def async_setup_entry(hass, entry):
    deeds = Deeds(hass)

    async def run(call):
        try:
            return {
                "result": await getattr(deeds, call.data["deed"])(**call.data["with"])
            }
        except Exception as err:  # noqa: BLE001
            return {"result": f"{type(err).__name__}: {err}"}

    hass.services.async_register(
        "sniffer", "run", run, supports_response=SupportsResponse.ONLY
    )
    return True
