"""The Sandbox integration, which runs other integrations in processes of their own.

Home Assistant imports this package at the very start of booting, and needs it to offer
the way out when the rest is broken. So it keeps to the rules of `fallback`, and imports
the rest only when that is needed.

The names in `__all__` are public. All else here is private.
"""

from typing import TYPE_CHECKING, Any

from .model.const import DOMAIN, IS_VENDORED, PLATFORMS, UNINSTALLER_KEY
from .util import bundle  # noqa: F401

if TYPE_CHECKING:
    from homeassistant.config_entries import ConfigEntry
    from homeassistant.core import HomeAssistant
    from homeassistant.helpers.typing import ConfigType

    from .model.git_sources import GitSource, async_register_sandbox_source_resolver

__all__ = ["GitSource", "async_register_sandbox_source_resolver"]

# Only a custom integration may say so with True, and on older releases it must.
_DONE = None if IS_VENDORED else True


def __getattr__(name: str) -> Any:
    """Import the public names and the schema on first use."""
    if name in __all__:
        from .model import git_sources  # noqa: PLC0415

        return getattr(git_sources, name)
    if name == "CONFIG_SCHEMA":
        try:
            from .model.settings import CONFIG_SCHEMA  # noqa: PLC0415
        except Exception as err:
            # The set-up meets the same error, and reports it.
            raise AttributeError(name) from err
        return CONFIG_SCHEMA
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


async def async_setup(hass: HomeAssistant, config: ConfigType) -> bool:
    """Get ready to start sandboxes. They run with or without the entry."""
    from .placement.fallback.holding import held_back_of  # noqa: PLC0415

    if not (holding := held_back_of(hass)).fault:
        try:
            await (await _async_import(hass, "admin.startup")).async_setup(hass, config)
        except Exception as err:  # noqa: BLE001
            holding.fail(err)
    return True


async def async_setup_entry(hass: HomeAssistant, entry: ConfigEntry) -> Any:
    """Show each sandbox as a device."""
    from .placement.fallback.holding import held_back_of  # noqa: PLC0415

    if held_back_of(hass).fault:
        return False
    module = await _async_import(hass, "admin.coordinator")
    entry.runtime_data = module.SandboxCoordinator(hass, entry)
    await entry.runtime_data.async_config_entry_first_refresh()
    await hass.config_entries.async_forward_entry_setups(entry, PLATFORMS)
    return _DONE


async def async_unload_entry(hass: HomeAssistant, entry: ConfigEntry) -> Any:
    """Stop showing the sandboxes."""
    is_unloaded = await hass.config_entries.async_unload_platforms(entry, PLATFORMS)
    return _DONE if is_unloaded else False


async def async_remove_entry(hass: HomeAssistant, entry: ConfigEntry) -> None:
    """Offer to bring the sandboxed integrations home."""
    if uninstaller := hass.data.get(UNINSTALLER_KEY):
        uninstaller.async_entry_removed()


async def _async_import(hass: HomeAssistant, name: str) -> Any:
    from .util.early_imports import async_result, import_job  # noqa: PLC0415

    # On a slow board, the one thread for imports has a long queue at the start.
    async with hass.timeout.async_freeze(DOMAIN):
        return await async_result(hass, import_job, f"{__name__}.{name}")
