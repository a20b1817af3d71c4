"""A camera that uses `stream` as built-in ones do. Its video is at `data["url"]`."""


async def async_setup_entry(hass, entry):
    await hass.config_entries.async_forward_entry_setups(entry, ["camera"])
    return True
