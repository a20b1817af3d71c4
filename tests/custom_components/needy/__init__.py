"""Needs a library that no index has: the test builds it."""

import needy_library


async def async_setup_entry(hass, entry):
    hass.states.async_set("needy.library", needy_library.GREETING)
    return True
