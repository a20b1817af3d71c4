"""Has one of each thing that a crash must not disturb, and is slow to connect.

Its set-up waits for as long as the file `depot.wait` is in its folder, so that a test
can act in the gap. As it connects, its gate passes through three false states.
"""

import asyncio
import ctypes
from decimal import Decimal
import os
from pathlib import Path
from types import SimpleNamespace

from aiohttp import web
from homeassistant.components import webhook, websocket_api
from homeassistant.components.http import HomeAssistantView
from homeassistant.core import SupportsResponse, callback
from homeassistant.helpers.dispatcher import (
    async_dispatcher_connect,
    async_dispatcher_send,
)
from homeassistant.helpers.event import async_track_state_change_event
from homeassistant.helpers.start import async_at_started
from homeassistant.helpers.storage import Store

PLATFORMS = ["binary_sensor", "button", "calendar", "event", "sensor", "todo"]
LIFE = os.urandom(4).hex()


async def async_setup(hass, config):
    async def do(call):
        """Each key is one thing to do, in this order."""
        [entry] = hass.config_entries.async_loaded_entries("depot")
        depot, data = entry.runtime_data, call.data
        if "note" in data:
            await depot.note(data["note"])
        if "later" in data:
            depot.kept["later"] = data["later"]
            depot.store.async_delay_save(lambda: depot.kept, 3600)
        if "price" in data:
            depot.total._attr_extra_state_attributes = {"price": Decimal(data["price"])}
        if "add" in data:
            depot.total.add(data["add"])
        if "ring" in data:
            depot.bell.ring()
        if "gate" in data:
            depot.gate.show(data["gate"])
        if "swing" in data:
            depot.kept["gate"] = not depot.kept["gate"]
            await depot.note(data["swing"])
            depot.gate.show(depot.kept["gate"])
        if "tell" in data:
            async_dispatcher_send(hass, "depot", data["tell"])
        if "token" in data:
            hass.config_entries.async_update_entry(entry, data={"token": data["token"]})
        if "wait" in data:
            await asyncio.sleep(data["wait"])
        if "crash" in data:
            ctypes.string_at(0)
        return depot.kept | {"life": LIFE, "heard": depot.heard, **entry.data}

    @websocket_api.websocket_command({"type": "depot/watch"})
    @callback
    def watch(hass, connection, msg):
        tell = callback(lambda text: connection.send_event(msg["id"], text))
        connection.subscriptions[msg["id"]] = async_dispatcher_connect(
            hass, "depot", tell
        )
        connection.send_result(msg["id"])

    hass.services.async_register(
        "depot", "do", do, supports_response=SupportsResponse.OPTIONAL
    )
    websocket_api.async_register_command(hass, watch)
    return True


async def async_setup_entry(hass, entry):
    store = Store(hass, 1, "depot")
    kept = await store.async_load() or {"notes": [], "items": [], "gate": True}

    async def note(text):
        kept["notes"].append(text)
        await store.async_save(kept)

    async def on_webhook(hass, webhook_id, request):
        await note(f"webhook {await request.text()}")
        return web.Response(text="noted")

    class View(HomeAssistantView):
        name, url = "api:depot", "/api/depot"

        async def get(self, request):
            return self.json(LIFE)

    @callback
    def hear(event):
        state = event.data.get("new_state")
        depot.heard.append(state.state if state else event.event_type)
        if state:
            hass.bus.async_fire("depot_heard", {"at": state.last_changed_timestamp})

    depot = SimpleNamespace(store=store, kept=kept, note=note, heard=[])
    entry.runtime_data = depot
    await hass.config_entries.async_forward_entry_setups(entry, PLATFORMS)
    hass.states.async_set("depot.bare", "unknown")
    for state in (None, "unavailable", not kept["gate"]):
        depot.gate.show(state)
    while await hass.async_add_executor_job(
        Path(hass.config.path("depot.wait")).exists
    ):
        await asyncio.sleep(0.02)
    depot.gate.show(kept["gate"])
    hass.states.async_set("depot.bare", "stocked")
    hass.http.register_view(View())

    async def register_late(_):
        await asyncio.sleep(0.1)
        webhook.async_register(hass, "depot", "Depot", "depot", on_webhook)

    entry.async_on_unload(async_at_started(hass, register_late))
    entry.async_on_unload(lambda: webhook.async_unregister(hass, "depot"))
    entry.async_on_unload(hass.bus.async_listen("delivery", hear))
    entry.async_on_unload(
        async_track_state_change_event(hass, "input_boolean.door", hear)
    )
    entry.async_on_unload(
        hass.bus.async_listen(
            "homeassistant_stop", callback(lambda _: depot.gate.show("unavailable"))
        )
    )
    return True


async def async_unload_entry(hass, entry):
    return await hass.config_entries.async_unload_platforms(entry, PLATFORMS)
