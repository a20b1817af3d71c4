"""Speech engines that take no time of their own."""


async def async_setup_entry(hass, entry):
    await hass.config_entries.async_forward_entry_setups(entry, ["stt", "tts"])
    return True
