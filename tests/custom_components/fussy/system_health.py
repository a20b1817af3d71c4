import asyncio
from datetime import UTC, datetime


def async_register(hass, register):
    register.async_register_info(_async_info, "/config/fussy")


async def _async_info(hass):
    return {
        "boxes": 1,
        "since": datetime(2020, 1, 2, tzinfo=UTC),
        "reachable": asyncio.sleep(0.05, "ok"),
    }
