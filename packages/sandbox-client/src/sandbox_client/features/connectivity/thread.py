"""The child's `thread`, which has main's datasets and can add none."""

from collections.abc import Awaitable, Callable
from types import ModuleType
from typing import Any

from homeassistant.core import HomeAssistant
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol.messages.connectivity.thread_pb2 import GetDataset
from sandbox_protocol.ordering import needs
from sandbox_protocol.seams import intercept

from ...ha.imports.watching import when_imported
from ..base import Feature
from ..reporting.gaps import GapReporter

_READER: HassKey[DatasetReader] = HassKey("sandbox_client.thread")
_PACKAGE = "homeassistant.components.thread"


class DatasetReader(Feature):
    """Stands behind the component's public functions."""

    gaps = needs(GapReporter)

    def register(self) -> None:
        """Wait until an integration imports the component."""
        self.hass.data[_READER] = self
        when_imported(f"{_PACKAGE}.dataset_store", _prepare)


def _prepare(module: ModuleType) -> None:
    intercept(module, "async_get_dataset", _async_get)
    intercept(module, "async_get_preferred_dataset", _async_get)
    intercept(module, "async_add_dataset", _async_add)


async def _async_get(
    original: Callable[..., Awaitable[Any]],
    hass: HomeAssistant,
    dataset_id: str | None = None,
) -> Any:
    if (reader := hass.data.get(_READER)) is None:
        return await original(hass, *([] if dataset_id is None else [dataset_id]))
    request = GetDataset(integration=reader.gaps.beneficiary(), dataset_id=dataset_id)
    return await reader.async_ask(request)


async def _async_add(
    original: Callable[..., Awaitable[Any]],
    hass: HomeAssistant,
    *args: Any,
    **named: Any,
) -> Any:
    if reader := hass.data.get(_READER):
        reader.gaps.report("changing the settings of", "thread", reader.gaps.actor())
    return await original(hass, *args, **named)
