"""Points the libraries of cloud integrations in its process at the test's server."""

from elvia import Elvia
import opensensemap_api


async def async_setup(hass, config):
    url = config["detour"]["url"]
    Elvia.__init__.__kwdefaults__["api_url"] = url
    opensensemap_api._INSTANCE = f"{url}/boxes/{{id}}"
    hass.states.async_set("detour.url", Elvia().api_url)
    return True
