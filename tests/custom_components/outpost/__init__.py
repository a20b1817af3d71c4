"""Tells what its machine looks like, and runs a camera's helper on its loopback."""

import asyncio
from datetime import timedelta
from io import BytesIO
import time

from homeassistant.components import bluetooth, intent, network, usb
from homeassistant.components.http import HomeAssistantView
from homeassistant.components.http.auth import async_sign_path
from homeassistant.core import SupportsResponse
from homeassistant.helpers import device_registry as dr
from homeassistant.helpers.network import get_url

DOMAIN = "outpost"
HELPER_PORT = 8554


class Door(HomeAssistantView):
    url = "/api/outpost/door"
    name = "api:outpost:door"

    async def get(self, request):
        return "open"


async def async_setup_entry(hass, entry):
    changes, timers = [], []

    async def look(call):
        adapters = await network.async_get_adapters(hass)
        heard = bluetooth.async_discovered_service_info(hass, connectable=False)
        return {
            "ports": [each.device for each in await usb.async_scan_serial_ports(hass)],
            "changes": changes,
            "adapters": [each["name"] for each in adapters if each["enabled"]],
            "source": await network.async_get_source_ip(hass),
            "url": get_url(hass),
            "time": time.time(),
            "timers": timers,
            "ages": [bluetooth.MONOTONIC_TIME() - each.time for each in heard],
        }

    async def sign(call):
        life = timedelta(seconds=call.data["seconds"])
        return {"path": async_sign_path(hass, Door.url, life)}

    async def serve(call):
        async def play(reader, writer):
            await reader.readuntil(b"\r\n\r\n")
            writer.write(b"HTTP/1.0 200 OK\r\n\r\n")
            film = BytesIO(bytes.fromhex(call.data["film"]))
            while not writer.is_closing() and (data := film.read(4096)):
                writer.write(data)
                await asyncio.sleep(0.1)
            writer.close()

        server = await asyncio.start_server(play, "0.0.0.0", HELPER_PORT)
        entry.async_on_unload(server.close)
        return {}

    def on_ports(added, removed):
        changes.append([[each.device for each in some] for some in (added, removed)])

    for each in (look, sign, serve):
        hass.services.async_register(
            DOMAIN, each.__name__, each, supports_response=SupportsResponse.ONLY
        )
    device = dr.async_get(hass).async_get_or_create(
        config_entry_id=entry.entry_id, identifiers={(DOMAIN, "1")}, name="Outpost"
    )
    intent.async_register_timer_handler(
        hass, device.id, lambda _, timer: timers.append(timer.seconds_left)
    )
    hass.http.register_view(Door)
    entry.async_on_unload(usb.async_register_port_event_callback(hass, on_ports))
    await hass.config_entries.async_forward_entry_setups(entry, ["camera"])
    return True
