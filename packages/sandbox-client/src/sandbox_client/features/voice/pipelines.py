"""The child's copy of the Assist pipelines, which its select entities offer."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, NoReturn

from homeassistant.core import CALLBACK_TYPE
from homeassistant.helpers.importlib import async_import_module

from sandbox_protocol.messages.voice import pipelines_pb2 as pb
from sandbox_protocol.ordering import needs

from ...ha.voice.assist import PIPELINE_DATA
from ...ha.voice.set_ups import around_set_up
from ..base import Feature
from ..lifecycle.integrations import IntegrationRunner
from ..reporting.gaps import GapReporter
from ..watched_dict import WatchedDict
from .undeclared import set_up_when_imported

_DOMAIN = "assist_pipeline"

type _Listener = Callable[[list[Any]], Awaitable[None]]


class PipelineReplica(Feature):
    """The child's `assist_pipeline`, but for its runs."""

    gaps = needs(GapReporter)
    _after_integrations = needs(IntegrationRunner)

    def register(self) -> None:
        """Wait until an integration depends on the component."""
        self._package: Any = None
        self._store = _Store(self.gaps)
        self._owners: dict[str, str] = {}
        self.channel.on_push(pb.Pipelines, self._on_pipelines)
        around_set_up(self.hass, _DOMAIN, self._async_setting_up)
        set_up_when_imported(self.context, _DOMAIN)

    @asynccontextmanager
    async def _async_setting_up(self) -> AsyncIterator[None]:
        name = f"homeassistant.components.{_DOMAIN}"
        self._package = await async_import_module(self.hass, name)
        self.channel.codec.errors.allow(self._package.PipelineNotFound)
        self._on_pipelines(await self.channel.call(pb.WatchPipelines(), pb.Pipelines))
        data = self.hass.data[PIPELINE_DATA] = _OnlyOnMain(self.gaps)
        vars(data).update(
            pipeline_store=self._store, pipeline_devices=WatchedDict(self._on_device)
        )
        yield

    def _on_pipelines(self, message: pb.Pipelines) -> None:
        store, make = self._store, self._package.Pipeline.from_json
        data = {e["id"]: make(e) for e in self.values.decode(message.pipelines)}
        has_changed = data != store.data
        store.data, store.preferred = data, message.preferred
        for listener in store.listeners if has_changed else ():
            self.hass.async_create_task(_async_tell(listener))

    def _on_device(self, device_id: str, device: Any) -> None:
        message = pb.SetDevice(device_id=device_id)
        if device is None:
            message.integration = self._owners.pop(device_id)
        else:
            message.integration = self._owners[device_id] = device.domain
            message.unique_id_prefix = device.unique_id_prefix
        self.channel.push(message)


async def _async_tell(listener: _Listener) -> None:
    await listener([])


class _OnlyOnMain:
    """Reports each member that it has not been given."""

    def __init__(self, gaps: GapReporter) -> None:
        self._gaps = gaps

    def __getattr__(self, name: str) -> NoReturn:
        if not name.startswith("_"):
            self._gaps.report("using", f"{_DOMAIN}.{name}", self._gaps.blame())
        raise AttributeError(f"Assist has no {name!r} in a sandbox")


class _Store(_OnlyOnMain):
    """As much of the collection of pipelines as only reads."""

    def __init__(self, gaps: GapReporter) -> None:
        super().__init__(gaps)
        self.data: dict[str, Any] = {}
        self.preferred = ""
        self.listeners: list[_Listener] = []

    def async_items(self) -> list[Any]:
        return list(self.data.values())

    def async_get_preferred_item(self) -> str:
        return self.preferred

    def async_add_change_set_listener(self, listener: _Listener) -> CALLBACK_TYPE:
        self.listeners.append(listener)
        return partial(self.listeners.remove, listener)
