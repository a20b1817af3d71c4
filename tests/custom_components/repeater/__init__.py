"""A remote scanner that hears what its action is given."""

from homeassistant.components import bluetooth
from homeassistant.helpers import config_validation as cv

CONFIG_SCHEMA = cv.empty_config_schema("repeater")


class Scanner(bluetooth.BaseHaRemoteScanner):
    def hear(self, address, name, data):
        now = bluetooth.MONOTONIC_TIME()
        self._async_on_advertisement(address, -50, name, [], {}, data, 4, {}, now)


async def async_setup(hass, config):
    scanners = {}

    async def add(call):
        scanner = scanners[call.data["source"]] = Scanner(call.data["source"], "attic")
        bluetooth.async_register_scanner(hass, scanner)

    async def hear(call):
        data = {call.data["maker"]: b"\x01"}
        scanners[call.data["source"]].hear(call.data["address"], "Beacon", data)

    for action in (add, hear):
        hass.services.async_register("repeater", action.__name__, action)
    return True
