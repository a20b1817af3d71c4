"""On main, is as much of Z-Wave, Zeroconf, Improv and hassio as ESPHome meets."""

from ipaddress import ip_address

from homeassistant.components import improv_ble
from homeassistant.helpers import config_validation as cv
from homeassistant.helpers.service_info.hassio import HassioServiceInfo
from homeassistant.helpers.service_info.zeroconf import ZeroconfServiceInfo

CONFIG_SCHEMA = cv.empty_config_schema("zwave_js")


async def async_setup(hass, config):
    async def offer_builder(call):
        info = HassioServiceInfo(dict(call.data), "Builder", "a_builder", "builder")
        await hass.config_entries.flow.async_init(
            "esphome", context={"source": "hassio"}, data=info
        )

    async def announce(call):
        address, kind = ip_address("127.0.0.1"), "_esphomelib._tcp.local."
        info = ZeroconfServiceInfo(
            ip_address=address,
            ip_addresses=[address],
            port=call.data["port"],
            hostname="porch.local.",
            type=kind,
            name=f"porch.{kind}",
            properties={"mac": "1122334455aa"},
        )
        led_on = hass.loop.create_future()
        improv_ble.async_get_provisioning_futures(hass)["11:22:33:44:55:ac"] = led_on
        await hass.config_entries.flow.async_init(
            "esphome", context={"source": "zeroconf"}, data=info
        )
        hass.states.async_set("improv_ble.next", led_on.done() and led_on.result())

    for action in (announce, offer_builder):
        hass.services.async_register("zwave_js", action.__name__, action)
    return True
