"""One entity of every domain, with every feature, which reports each call it gets.

The platforms have no files. Their modules are made here, from `entities.py`.
"""

import sys
from types import ModuleType

from homeassistant.loader import async_get_loaded_integration

from .entities import ENTITIES


def _platform(domain):
    async def async_setup_entry(hass, entry, add):
        add(kind() for kind in ENTITIES[domain])

    module = ModuleType(f"{__name__}.{domain}")
    module.async_setup_entry = async_setup_entry
    return module


sys.modules.update({f"{__name__}.{domain}": _platform(domain) for domain in ENTITIES})


async def async_setup_entry(hass, entry):
    async_get_loaded_integration(hass, entry.domain)._top_level_files.update(ENTITIES)
    await hass.config_entries.async_forward_entry_setups(entry, ENTITIES)
    return True
