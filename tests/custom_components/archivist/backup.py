"""Takes longer to get ready for a backup than Sandbox does."""

import asyncio


async def async_pre_backup(hass):
    await asyncio.sleep(1)
    await hass.services.async_call("archivist", "do", {"note": "ready"}, blocking=True)


async def async_post_backup(hass):
    pass
