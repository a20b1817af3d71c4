"""Puts values that JSON lacks, and large ones, wherever a value can go."""

from collections import namedtuple
from decimal import Decimal
from enum import Enum
import re

from homeassistant.core import SupportsResponse
from homeassistant.helpers.json import json_fragment
from homeassistant.helpers.storage import Store

MIB = 1024 * 1024
ODD = {
    "decimal": Decimal("0.25"),
    "half": "cut \ud83d",
    "key": {"\ud83d": 1},
    "pattern": re.compile("a+"),
    "fragment": json_fragment(b"[1]"),
    "huge": 2**70,
    "bytes": b"a",
    "point": namedtuple("Point", "x y")(1, 2),
    "member": Enum("Bin", {"PAPER": 2}).PAPER,
}


async def async_setup_entry(hass, entry):
    async def show(call):
        kind = call.data["kind"]
        data = {"plain": 1, "odd": ODD.get(kind) or "x" * 5 * MIB}
        entry.runtime_data.show(f"{kind} \ud83d", data)
        hass.states.async_set("oddity.bare", f"{kind} \ud83d", data)
        hass.bus.async_fire("oddity_shown", data)
        return data if kind in ODD else {}

    async def store(call):
        await Store(hass, 1, "oddity").async_save("abc" * (call.data["mib"] * MIB // 3))
        loaded = await Store(hass, 1, "oddity").async_load()
        return {"mib": round(loaded.count("abc") * 3 / MIB)}

    for each in (show, store):
        hass.services.async_register(
            "oddity", each.__name__, each, supports_response=SupportsResponse.ONLY
        )
    await hass.config_entries.async_forward_entry_setups(entry, ["sensor", "todo"])
    return True
