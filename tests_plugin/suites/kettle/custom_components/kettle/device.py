from datetime import timedelta
import logging
import time
from types import SimpleNamespace

from homeassistant.helpers import intent, llm
from homeassistant.helpers.aiohttp_client import async_get_clientsession
from homeassistant.helpers.storage import Store
from homeassistant.helpers.update_coordinator import DataUpdateCoordinator
from homeassistant.util import dt as dt_util


def read_water():
    return "lukewarm"


class Kettle(DataUpdateCoordinator):
    def __init__(self, hass, entry):
        super().__init__(
            hass,
            logging.getLogger(__name__),
            config_entry=entry,
            name="kettle",
            update_interval=timedelta(minutes=5),
        )
        self._store = Store(hass, 1, "kettle")

    async def _async_setup(self):
        self.boils = await self._store.async_load() or {"count": 0}

    async def _async_update_data(self):
        settings = self.config_entry.data
        if "url" in settings:
            response = await async_get_clientsession(self.hass).get(settings["url"])
            return await response.text()
        if "follow" in settings:
            state = self.hass.states.get(settings["follow"])
            return state.state if state else "unseen"
        if "clock" in settings:
            return dt_util.utcnow().strftime("%Y %H:%M")
        return await self.hass.async_add_executor_job(read_water)

    def offer_tools(self):
        llm.async_register_api(self.hass, SimpleNamespace(id="kettle", name="Tea"))
        intent.async_match_targets(self.hass, intent.MatchTargetsConstraints("tap"))

    async def async_boil(self):
        await self.hass.async_add_executor_job(time.sleep, 0.02)
        self.boils = {"count": self.boils["count"] + 1}
        await self._store.async_save(self.boils)
        self.async_set_updated_data("boiling")
        self.hass.bus.async_fire("kettle_boiled", self.boils)
