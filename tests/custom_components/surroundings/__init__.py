"""On main, hands the real scanners what hardware and a network would.

The SSDP scanner is given each packet, so that no other home hears it.
"""

from async_upnp_client.ssdp import decode_ssdp_packet
from async_upnp_client.ssdp_listener import SsdpListener
from homeassistant.components import usb
from homeassistant.core import SupportsResponse
from homeassistant.helpers import config_validation as cv, discovery_flow
from homeassistant.helpers.service_info.hassio import HassioServiceInfo

CONFIG_SCHEMA = cv.empty_config_schema("surroundings")


async def async_setup(hass, config):
    ports = []
    # The machine's own ports are none of a test's business.
    usb.scan_serial_ports = lambda: ports
    # Nor is its Bluetooth, which a flow of `homekit_controller` would set up.
    flows, start_flow = hass.config_entries.flow, hass.config_entries.flow.async_init

    async def async_init(handler, **options):
        if handler != "homekit_controller":
            return await start_flow(handler, **options)
        return None

    flows.async_init = async_init
    scanner = hass.data["ssdp"]["scanner"]
    listener = SsdpListener(
        callback=scanner._ssdp_listener_callback, device_tracker=scanner._device_tracker
    )

    async def plug(call):
        ports[:] = [
            (usb.USBDevice if "vid" in port else usb.SerialDevice)(**port)
            for port in call.data["ports"]
        ]
        await hass.data["usb"]._async_scan()

    async def hear(call):
        lines = [f"{name}: {value}" for name, value in call.data["headers"].items()]
        packet = "\r\n".join(["NOTIFY * HTTP/1.1", *lines, "", ""]).encode()
        _, headers = decode_ssdp_packet(packet, None, ("127.0.0.1", 1900))
        # With its description known, the scanner does not call the device.
        cache = scanner._description_cache._cache_dict
        cache[headers["location"]] = call.data["description"]
        if headers["nts"] == "ssdp:byebye":
            listener._on_byebye(headers)
        elif call.data.get("start_no_flow"):
            scanner._device_tracker.see_advertisement(headers)
        else:
            listener._on_alive(headers)

    async def offer_app(call):
        key = discovery_flow.DiscoveryKey(domain="hassio", key="app", version=1)
        config = call.data.get("config", {"port": 81})
        info = HassioServiceInfo(config, "An app", "an_app", "app")
        discovery_flow.async_create_flow(
            hass, call.data["to"], {"source": "hassio"}, info, discovery_key=key
        )

    async def count(call):
        return {
            "ssdp": len(scanner._callbacks),
            "usb": len(hass.data["usb"]._port_event_callbacks),
        }

    for action in (plug, hear, offer_app):
        hass.services.async_register("surroundings", action.__name__, action)
    hass.services.async_register(
        "surroundings", "count", count, supports_response=SupportsResponse.ONLY
    )
    return True
