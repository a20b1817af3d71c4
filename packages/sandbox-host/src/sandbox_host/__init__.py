"""The Sandbox integration, which runs other integrations in processes of their own.

Home Assistant imports this package at the very start of booting, and the command
line imports it too. So it imports the rest only when that is needed.

The names in `__all__` are public. All else here is private.
"""

from typing import Any

from homeassistant.config_entries import ConfigEntry
from homeassistant.core import HomeAssistant
from homeassistant.helpers.importlib import async_import_module
from homeassistant.helpers.typing import ConfigType

from . import bundle  # noqa: F401
from ._seams.releases import ENTRY_STEP_DONE, vol
from .const import DOMAIN, PLATFORMS
from .settings import SCHEMA
from .sources import GitSource, async_register_sandbox_source_resolver

__all__ = ["GitSource", "async_register_sandbox_source_resolver"]

CONFIG_SCHEMA = vol.Schema({DOMAIN: SCHEMA}, extra=vol.ALLOW_EXTRA)


async def async_setup(hass: HomeAssistant, config: ConfigType) -> bool:
    """Get ready to start sandboxes. They run with or without the entry."""
    startup = await async_import_module(hass, f"{__name__}.startup")
    return bool(await startup.async_setup(hass, config))


async def async_setup_entry(hass: HomeAssistant, entry: ConfigEntry) -> Any:
    """Show each sandbox as a device."""
    module = await async_import_module(hass, f"{__name__}.coordinator")
    entry.runtime_data = module.SandboxCoordinator(hass, entry)
    await entry.runtime_data.async_config_entry_first_refresh()
    await hass.config_entries.async_forward_entry_setups(entry, PLATFORMS)
    return ENTRY_STEP_DONE


async def async_unload_entry(hass: HomeAssistant, entry: ConfigEntry) -> Any:
    """Stop showing the sandboxes."""
    is_unloaded = await hass.config_entries.async_unload_platforms(entry, PLATFORMS)
    return ENTRY_STEP_DONE if is_unloaded else False


async def async_remove_entry(hass: HomeAssistant, entry: ConfigEntry) -> None:
    """Offer to bring the sandboxed integrations home."""
    leaving = await async_import_module(hass, f"{__name__}.leaving")
    if departure := hass.data.get(leaving.DATA_DEPARTURE):
        departure.async_entry_removed()
