"""Tells what it would draw from each source of chance, and what it has loaded."""

import random
import ssl
import sys
import uuid

from homeassistant.core import SupportsResponse
from homeassistant.util.ulid import ulid_now


async def async_setup(hass, config):
    async def roll(call):
        generators = {
            each
            for module in list(sys.modules.values())
            for each in getattr(module, "__dict__", {}).values()
            if type(each) is random.Random
        }
        return {
            "rolls": [
                *(str(each.random()) for each in (random, *generators)),
                ssl.RAND_bytes(8).hex(),
                uuid.uuid4().hex,
                ulid_now()[10:],
            ],
            "custom": [name for name in sys.modules if "custom_components." in name],
            "modules": list(sys.modules),
        }

    hass.services.async_register(
        "dice", "roll", roll, supports_response=SupportsResponse.ONLY
    )
    return True
