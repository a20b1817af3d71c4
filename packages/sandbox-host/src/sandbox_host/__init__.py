"""The Sandbox integration, which runs other integrations in processes of their own.

Home Assistant imports this package at the very start of booting, and the command
line imports it too. So it imports the rest only when that is needed.
"""

from homeassistant.core import HomeAssistant
from homeassistant.helpers.importlib import async_import_module
from homeassistant.helpers.typing import ConfigType

from ._seams.releases import vol
from .const import DOMAIN
from .settings import SCHEMA, Settings
from .sources import GitSource, async_register_sandbox_source_resolver

__all__ = ["GitSource", "async_register_sandbox_source_resolver"]

CONFIG_SCHEMA = vol.Schema({DOMAIN: SCHEMA}, extra=vol.ALLOW_EXTRA)


async def async_setup(hass: HomeAssistant, config: ConfigType) -> bool:
    """Get ready to start sandboxes. None starts until an integration needs it."""
    startup = await async_import_module(hass, f"{__name__}.startup")
    settings = Settings.from_config(config.get(DOMAIN, {}))
    return bool(await startup.async_setup(hass, settings, config))
