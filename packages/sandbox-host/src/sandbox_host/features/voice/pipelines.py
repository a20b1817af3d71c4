"""Shows a child the Assist pipelines, from which its select entities offer a choice."""

from functools import partial
from types import SimpleNamespace
from typing import Any

from homeassistant.core import callback
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.importlib import async_import_module
from homeassistant.setup import async_setup_component

from sandbox_protocol.messages.voice import pipelines_pb2 as pb

from ...ha.components.voice import async_follow_preferred
from ...ha.entries import yaml_config
from ...model.limits import MAX_NAME_CHARS
from ..base import Feature, require_size

_DOMAIN = "assist_pipeline"


class PipelineFeed(Feature):
    """Main's half of the child's `assist_pipeline`, but for its runs."""

    def register(self) -> None:
        """Take the child's requests."""
        self._data: Any = None
        self.peer.on_call(pb.WatchPipelines, self._async_watch)
        self.peer.on_push(pb.SetDevice, self._on_device)

    async def async_package(self) -> Any:
        """Return the component, once it is set up."""
        if not await async_setup_component(self.hass, _DOMAIN, yaml_config(self.hass)):
            raise HomeAssistantError("Assist is not loaded")
        return await async_import_module(
            self.hass, f"homeassistant.components.{_DOMAIN}"
        )

    async def _async_watch(self, _: pb.WatchPipelines) -> pb.Pipelines:
        data = await (await self.async_package()).async_setup_pipeline_store(self.hass)
        if self._data is None:
            self._data, store = data, data.pipeline_store
            self.subscriptions += (
                store.async_add_change_set_listener(self._async_on_changes),
                async_follow_preferred(self.hass, store, self._send),
            )
        return self._pipelines()

    async def _async_on_changes(self, _: object) -> None:
        self._send()

    @callback
    def _send(self) -> None:
        self.peer.push(self._pipelines())

    def _pipelines(self) -> pb.Pipelines:
        store = self._data.pipeline_store
        return pb.Pipelines(
            pipelines=self.values.encode([e.to_json() for e in store.async_items()]),
            preferred=store.async_get_preferred_item(),
        )

    def _on_device(self, message: pb.SetDevice) -> None:
        presence = self.integrations[message.integration].presence
        device_id, prefix = message.device_id, message.unique_id_prefix
        key = (_DOMAIN, device_id)
        if self._data is None or self.peer.has_left:
            return
        if not message.HasField("unique_id_prefix"):
            presence.drop(key)
            return
        self.authority.require_device(device_id)
        require_size("A unique id", len(prefix), MAX_NAME_CHARS)
        devices = self._data.pipeline_devices
        devices[device_id] = SimpleNamespace(
            domain=message.integration, unique_id_prefix=prefix
        )
        presence.put(self.peer, key, prefix, partial(devices.pop, device_id, None))
