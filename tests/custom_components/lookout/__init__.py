"""Cameras of each kind, an image and artwork, whose pictures are at `data["url"]`."""

PLATFORMS = ["camera", "image", "media_player"]


async def async_setup_entry(hass, entry):
    await hass.config_entries.async_forward_entry_setups(entry, PLATFORMS)
    return True
