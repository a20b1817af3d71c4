"""Stays on main, as two Bluetooth scanners and all the devices around them."""

from functools import partial

from habluetooth import get_manager
from homeassistant.components import bluetooth
from homeassistant.core import SupportsResponse

from .peripheral import Peripheral


class Proxy(bluetooth.BaseHaRemoteScanner):
    pass


class Adapter(bluetooth.BaseHaScanner):
    """A scanner that is not remote, with as much as the tests need of one."""

    @property
    def discovered_addresses(self):
        return self._previous_service_info

    def get_discovered_device_advertisement_data(self, address):
        info = self._previous_service_info.get(address)
        return info and (info.device, info.advertisement)


async def async_setup(hass, config):
    links, written, scanners = {}, [], {}
    for number, (name, kind) in enumerate((("hall", Proxy), ("shed", Adapter))):
        source = f"00:00:00:00:00:0{number + 1}"
        client = partial(Peripheral, links=links, written=written)
        connector = bluetooth.HaBluetoothConnector(client, source, lambda: True)
        scanners[name] = kind(source, name, connector, name == "hall")
        bluetooth.async_register_scanner(hass, scanners[name])

    def advertise(address, raw, rssi=-60, scanner="hall"):
        details, now = {"address_type": 1}, bluetooth.MONOTONIC_TIME()
        hear = scanners[scanner]._async_on_raw_advertisement
        hear(address, rssi, bytes.fromhex(raw), details, now)

    def vanish(address):
        """Let an hour pass for one device."""
        for scanner in scanners.values():
            scanner._previous_service_info.pop(address, None)
        bluetooth.async_last_service_info(hass, address, False).time -= 3600
        get_manager()._async_check_unavailable()

    def look():
        manager = get_manager()
        return {
            "connected": sorted(links),
            "written": written,
            "scanned": sorted(manager._auto_scheduler._requests_by_address),
        }

    def hang_up(address):
        links[address].hang_up()

    for deed in (advertise, vanish, look, hang_up):

        async def run(call, deed=deed):
            return deed(**call.data) or {}

        hass.services.async_register(
            "airwaves", deed.__name__, run, supports_response=SupportsResponse.OPTIONAL
        )
    return True
