"""Gives a child the credentials with which a device joins a Thread network."""

from sandbox_protocol.messages.channel_pb2 import Value
from sandbox_protocol.messages.connectivity.thread_pb2 import GetDataset
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.grants import Facility, Kind

from ..base import Feature
from ..lifecycle.core import loaded_component
from ..lifecycle.set_up_searches import SetUpSearches

_THREAD = "thread"


class DatasetReader(Feature):
    """Without a grant, the home seems to have no Thread network."""

    _searches = needs(SetUpSearches)

    def register(self) -> None:
        """Answer the child."""
        self.peer.on_call(GetDataset, self._async_get)

    async def _async_get(self, request: GetDataset) -> Value:
        hass = self.hass
        if _THREAD not in hass.config.components:
            return self.answer(None)
        thread = loaded_component(hass, _THREAD)
        dataset = await (
            thread.async_get_dataset(hass, request.dataset_id)
            if request.HasField("dataset_id")
            else thread.async_get_preferred_dataset(hass)
        )
        if dataset and not self.authority.allows(Kind.USE, Facility.THREAD):
            self._searches.ask(request.integration, Kind.USE, Facility.THREAD)
            dataset = None
        return self.answer(dataset)
