"""Tells what only its own process can see. It runs on main, or beside a fault."""

import asyncio
import os
import ssl
import threading
import time

from homeassistant.core import SupportsResponse, callback
from homeassistant.helpers.recorder import DATA_INSTANCE
from homeassistant.util import dt as dt_util


async def async_setup(hass, config):
    seen = {"busiest_turn": 0, "backlog": 0, "events": [], "states": []}
    this_turn = []

    async def watch():
        while True:
            await asyncio.sleep(0.01)
            if recorder := hass.data.get(DATA_INSTANCE):
                seen["backlog"] = max(seen["backlog"], recorder.backlog)

    def note(kind, value):
        """Keep a change, and count how many come before the loop does other work."""
        seen[kind].append(value)
        if not this_turn:
            hass.loop.call_soon(this_turn.clear)
        this_turn.append(value)
        seen["busiest_turn"] = max(seen["busiest_turn"], len(this_turn))

    @callback
    def on_state(event):
        if event.data["entity_id"] == "sensor.tally":
            note("states", event.data["new_state"].state)

    @callback
    def on_tick(event):
        note("events", event.data["number"])

    async def read(call):
        answer = dict(seen)
        seen.update(busiest_turn=0, backlog=0, events=[], states=[])
        return answer | {
            "verifies": ssl._create_default_https_context is ssl.create_default_context,
            "zones": [time.tzname[0], str(dt_util.get_default_time_zone())],
            "variable": os.environ.get("VANDAL"),
        }

    async def stall(call):
        threading.Event().wait(call.data["seconds"])

    hass.async_create_background_task(watch(), "stopwatch")
    hass.bus.async_listen("state_changed", on_state)
    hass.bus.async_listen("vandal_tick", on_tick)
    hass.services.async_register("stopwatch", "stall", stall)
    hass.services.async_register(
        "stopwatch", "read", read, supports_response=SupportsResponse.ONLY
    )
    return True
