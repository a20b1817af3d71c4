"""Tells what it would draw from each source of chance, and what it has loaded."""

import gc
import random
import ssl
import sys
import uuid

from homeassistant.core import SupportsResponse
from homeassistant.util.ulid import ulid_now


async def async_setup(hass, config):
    async def roll(call):
        gc.unfreeze()
        generators = [each for each in gc.get_objects() if type(each) is random.Random]
        return {
            "rolls": [
                *(str(each.random()) for each in (random, *generators)),
                ssl.RAND_bytes(8).hex(),
                uuid.uuid4().hex,
                ulid_now()[10:],
            ],
            "custom": [name for name in sys.modules if "custom_components." in name],
        }

    hass.services.async_register(
        "dice", "roll", roll, supports_response=SupportsResponse.ONLY
    )
    return True
