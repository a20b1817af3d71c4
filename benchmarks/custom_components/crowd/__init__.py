"""Stays on main, as two Bluetooth scanners and the hundred devices that they hear."""

import asyncio
from itertools import count
from time import process_time

from homeassistant.components import bluetooth
from homeassistant.core import SupportsResponse

_DEVICES, _SENSORS = 100, 20
# Ten advertisements each 10 ms. Each scanner hears each device five times a second.
_TICK_SECONDS, _IN_TICK = 0.01, 10


class _Scanner(bluetooth.BaseHaRemoteScanner):
    def hear(self, *advertisement):
        self._async_on_raw_advertisement(*advertisement)


def _advertisement(device, value):
    """Return a BTHome thermometer's, or that of a device that nothing is set up for."""
    number = (value % 256).to_bytes(1)
    if device < _SENSORS:
        return b"\x09\x16\xd2\xfc\x40\x00%b\x02%b\x09" % (number, number)
    return b"\x0b\xff\xf0\x0f%b" % (number * 8)


async def async_setup(hass, config):
    scanners = [
        _Scanner(f"00:00:00:00:00:0{n}", f"proxy{n}", None, True) for n in (1, 2)
    ]
    for each in scanners:
        bluetooth.async_register_scanner(hass, each)
    addresses = [f"A4:C1:38:00:00:{n:02X}" for n in range(_DEVICES)]
    sent, values = count(), [0] * _DEVICES

    async def advertise(call):
        """Each device changes its data after `repeats` rounds."""
        devices, repeats = call.data["devices"], call.data["repeats"]
        began, used = hass.loop.time(), process_time()
        for tick in range(round(call.data["seconds"] / _TICK_SECONDS)):
            now = bluetooth.MONOTONIC_TIME()
            for _ in range(_IN_TICK):
                pair, far = divmod(next(sent), 2)
                turn, device = divmod(pair, devices)
                values[device] += not (far or (turn + device) % repeats)
                raw = _advertisement(device, values[device])
                scanners[far].hear(
                    addresses[device], -50 - 30 * far - turn % 3, raw, {}, now
                )
            await asyncio.sleep(began + (tick + 1) * _TICK_SECONDS - hass.loop.time())
        return {"cpu": process_time() - used}

    hass.services.async_register(
        "crowd", "advertise", advertise, supports_response=SupportsResponse.ONLY
    )
    return True
