"""Follows every Bluetooth device at every scanner, as one that locates them does."""

from datetime import timedelta

from homeassistant.components import bluetooth
from homeassistant.core import SupportsResponse, callback
from homeassistant.helpers.event import async_track_time_interval


async def async_setup(hass, config):
    signals = {}

    def on_news(info, _):
        signals[info.address, info.source] = info.rssi

    @callback
    def look(_):
        for scanner in bluetooth.async_current_scanners(hass):
            heard = scanner.discovered_devices_and_advertisement_data
            for address, (_, advertisement) in heard.items():
                signals[address, scanner.source] = advertisement.rssi

    async def listen(call):
        mode = bluetooth.BluetoothScanningMode.PASSIVE
        bluetooth.async_register_callback(hass, on_news, {"connectable": False}, mode)
        async_track_time_interval(hass, look, timedelta(seconds=1))

    async def count(call):
        return {"signals": len(signals)}

    hass.services.async_register("ear", "listen", listen)
    hass.services.async_register(
        "ear", "count", count, supports_response=SupportsResponse.ONLY
    )
    return True
