"""What Home Assistant remembers of an integration's files.

It reads them once, since it cannot load code again. A sandbox can.
"""

from collections.abc import Mapping
from types import ModuleType
from typing import Any

from homeassistant import loader
from homeassistant.core import HomeAssistant
from homeassistant.helpers import (
    condition,
    device_registry as dr,
    entity_registry as er,
    icon,
    integration_platform,
    service,
    translation,
    trigger,
)
from homeassistant.loader import Integration


async def async_replace_integration(hass: HomeAssistant, new: Integration) -> None:
    """Have a custom integration's manifest, platforms and data files read anew."""
    domain = new.domain
    (await loader.async_get_custom_components(hass))[domain] = new
    hass.data[loader.DATA_INTEGRATIONS][domain] = new

    missing = hass.data[loader.DATA_MISSING_PLATFORMS]
    loaded = hass.data[loader.DATA_COMPONENTS]
    for name in [each for each in (*missing, *loaded) if each.startswith(f"{domain}.")]:
        missing.pop(name, None)
        if not new.platforms_exists((name.partition(".")[2],)):
            loaded.pop(name, None)

    descriptions = hass.data.get(service.SERVICE_DESCRIPTION_CACHE, {})
    for key in [each for each in descriptions if each[0] == domain]:
        del descriptions[key]
    hass.data.pop(service.ALL_SERVICE_DESCRIPTIONS_CACHE, None)
    hass.data.pop(icon.ICON_CACHE, None)
    for cache in (
        trigger.TRIGGER_DESCRIPTION_CACHE,
        condition.CONDITION_DESCRIPTION_CACHE,
    ):
        # A new object, or the frontend would be sent the old one's JSON.
        known = hass.data.get(cache, {}).items()
        hass.data[cache] = {k: v for k, v in known if k.partition(".")[0] != domain}

    _forget_translations(hass, domain)
    # The texts of errors are looked up without waiting.
    await translation.async_load_integrations(hass, {domain})


def process_platforms(
    hass: HomeAssistant, domain: str, modules: Mapping[str, ModuleType]
) -> None:
    """Offer platforms to the components that looked for them only at the set-up."""
    for each in hass.data.get(integration_platform.DATA_INTEGRATION_PLATFORMS, ()):
        if domain in each.seen_components and each.platform_name in modules:
            module = modules[each.platform_name]
            hass.async_run_hass_job(each.process_job, hass, domain, module)


def _forget_translations(hass: HomeAssistant, domain: str) -> None:
    if invalidate := getattr(translation, "async_invalidate_translations", None):
        invalidate(hass, [domain])
    elif cache := hass.data.get(translation.TRANSLATION_FLATTEN_CACHE):
        for loaded in cache.cache_data.loaded.values():
            loaded.discard(domain)
        for categories in cache.cache_data.cache.values():
            for category in categories.values():
                category.pop(domain, None)


async def async_save_records(hass: HomeAssistant) -> None:
    """Write the entries and registries now. Home Assistant may wait for minutes."""
    for each in (hass.config_entries, dr.async_get(hass), er.async_get(hass)):
        await _async_save(each)


async def _async_save(owner: Any) -> None:
    await owner._store.async_save(owner._data_to_save())
