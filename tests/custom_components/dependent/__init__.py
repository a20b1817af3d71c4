"""Uses several things that a sandbox can do without."""

from homeassistant.components.http import HomeAssistantView
from homeassistant.components.recorder.statistics import get_last_statistics
from homeassistant.helpers import config_validation as cv, discovery
from homeassistant.helpers.service import async_register_admin_service

CONFIG_SCHEMA = cv.empty_config_schema("dependent")


class View(HomeAssistantView):
    url = "/api/dependent"
    name = "api:dependent"

    async def get(self, request):
        return self.json({})


async def async_setup(hass, config):
    def count(call):
        get_last_statistics(hass, 1, "dependent:total", False, {"sum"})

    hass.http.register_view(View)
    hass.services.async_register("dependent", "count", count)
    async_register_admin_service(hass, "dependent", "erase", lambda call: None)
    for domain in ("camera", "sensor"):
        await discovery.async_load_platform(hass, domain, "dependent", {}, config)
    return True
