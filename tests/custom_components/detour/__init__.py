"""Points the libraries of cloud integrations in its process at the test's server."""

from elvia import Elvia
from forecast_solar import ForecastSolar
import gtts
import opensensemap_api
from yarl import URL


async def async_setup(hass, config):
    url = config["detour"]["url"]
    Elvia.__init__.__kwdefaults__["api_url"] = url
    opensensemap_api._INSTANCE = f"{url}/boxes/{{id}}"
    ForecastSolar._base_url = URL(url)
    gtts.tts._translate_url = lambda tld, path: f"{url}/{tld}/{path}"
    hass.states.async_set("detour.url", Elvia().api_url)
    return True
