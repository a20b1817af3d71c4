"""Is a list under its own key, loads its platforms itself, and reloads."""

from homeassistant.config import async_hass_config_yaml
from homeassistant.core import SupportsResponse
from homeassistant.helpers import config_validation as cv, discovery
from homeassistant.helpers.reload import (
    async_integration_yaml_config,
    async_reload_integration_platforms,
)
import probatio

DOMAIN = "scribe"
PAGE = probatio.Schema(
    {probatio.Required("name"): cv.string, probatio.Required("text"): cv.template}
)
CONFIG_SCHEMA = probatio.Schema(
    {DOMAIN: probatio.All(probatio.EnsureList(), [PAGE])}, extra=probatio.ALLOW_EXTRA
)


async def async_setup(hass, config):
    def load(config):
        for page in config[DOMAIN]:
            hass.async_create_task(
                discovery.async_load_platform(hass, "sensor", DOMAIN, page, config)
            )

    async def reload(call):
        if config := await async_integration_yaml_config(hass, DOMAIN):
            await async_reload_integration_platforms(hass, DOMAIN, ["sensor"])
            load(config)

    async def look(call):
        return {"given": sorted(config), "read": await async_hass_config_yaml(hass)}

    load(config)
    hass.services.async_register(DOMAIN, "reload", reload)
    hass.services.async_register(DOMAIN, "look", look, None, SupportsResponse.ONLY)
    return True
