"""Is discovered in every way, and uses the scanners."""

from dataclasses import fields

from homeassistant.components import ssdp, usb, zeroconf
from homeassistant.core import SupportsResponse, callback
import serial


def describe(info):
    """Return what was discovered as text, which shows the types too."""
    found = {field.name: getattr(info, field.name) for field in fields(info)}
    if headers := found.pop("ssdp_headers", None):
        found["headers"] = [type(headers).__name__, headers["x-ROOM"], headers["_host"]]
    if address := found.pop("ip_address", None):
        found["address"] = [address.is_loopback, info.host, info.addresses]
        del found["ip_addresses"]
    return {"class": type(info).__name__} | {k: repr(v) for k, v in found.items()}


async def async_setup_entry(hass, entry):
    deeds = Deeds(hass)

    async def run(call):
        arguments = dict(call.data)
        return {"result": await getattr(deeds, arguments.pop("deed"))(**arguments)}

    hass.services.async_register(
        "neighbour", "run", run, supports_response=SupportsResponse.ONLY
    )


class Deeds:
    def __init__(self, hass):
        self.hass = hass
        self.heard = []
        self.cancels = []

    @callback
    def on_ssdp(self, info, change):
        is_alive = change is ssdp.SsdpChange.ALIVE
        self.heard.append([is_alive, change.name, describe(info)])

    def on_ports(self, *changes):
        self.heard.append([sorted(map(repr, each)) for each in changes])

    async def listen(self, times=1):
        hass, note = self.hass, self.heard.append
        match = {"NT": "urn:neighbour:1"}
        for _ in range(times):
            cancel = await ssdp.async_register_callback(hass, self.on_ssdp, match)
            self.cancels.append(cancel)
        self.cancels += (
            usb.async_register_port_event_callback(hass, self.on_ports),
            usb.async_register_scan_request_callback(hass, lambda: note("scan")),
            usb.async_register_initial_scan_callback(hass, lambda: note("first")),
        )

    async def stop(self):
        while self.cancels:
            self.cancels.pop()()

    async def drain(self):
        taken, self.heard[:] = self.heard[:], []
        return taken

    async def look_up(self, udn, st):
        one = await ssdp.async_get_discovery_info_by_udn_st(self.hass, udn, st)
        found = [
            [one] if one else [],
            await ssdp.async_get_discovery_info_by_st(self.hass, st),
            await ssdp.async_get_discovery_info_by_udn(self.hass, udn),
        ]
        return [list(map(describe, each)) for each in found]

    async def ports(self, was_at):
        found = await usb.async_scan_serial_ports(self.hass)
        await usb.async_request_scan(self.hass)
        moved = usb.async_find_moved_serial_port(self.hass, was_at)
        return [list(map(repr, found)), moved]

    async def open_twice(self, port):
        def attempt():
            with serial.Serial(port), serial.Serial(port):
                pass

        try:
            await self.hass.async_add_executor_job(attempt)
        except serial.SerialException:
            return "in use"

    async def resolve(self, kind, name):
        instance = await zeroconf.async_get_async_instance(self.hass)
        info = await instance.async_get_service_info(kind, name, timeout=20000)
        return info.port

    async def offer_ports(self):
        port = usb.SerialDevice(
            device="acme://1", serial_number=None, manufacturer=None, description=None
        )
        usb.async_register_serial_port_scanner(self.hass, lambda _: [port])
