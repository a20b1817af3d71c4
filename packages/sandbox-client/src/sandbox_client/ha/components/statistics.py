"""The recorder's instance, and the functions that read statistics.

Those functions open a database session, and integrations import them by name. So
they are replaced as the recorder is imported. A condition with a duration
reads history whenever there is a recorder, and must do without.
"""

from collections.abc import Awaitable, Callable
from inspect import iscoroutinefunction, signature
from types import ModuleType
from typing import Any, Final, Protocol

from homeassistant.core import HomeAssistant
from homeassistant.helpers import condition as helper
from homeassistant.helpers.recorder import DATA_INSTANCE
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol.seams import intercept
from sandbox_protocol.tables.statistics import QUERIES

from ..imports.watching import when_imported

# With SQLAlchemy it takes 30 MiB, so only code that uses it imports it.
RECORDER: Final = "homeassistant.components.recorder"


class Reader(Protocol):
    """Answers a query, given its function's name and arguments."""

    def query(self, function: str, arguments: dict[str, Any]) -> Any:
        """Return the answer. This blocks."""

    def async_query(self, function: str, arguments: dict[str, Any]) -> Awaitable[Any]:
        """Return the answer."""

    def report(self) -> None:
        """Note that history was wanted."""


_READER: HassKey[Reader] = HassKey("sandbox_client.statistics")


def _query(
    original: Callable[..., Any], /, hass: HomeAssistant, *args: Any, **kwargs: Any
) -> Any:
    if (reader := hass.data.get(_READER)) is None:
        return original(hass, *args, **kwargs)
    arguments = signature(original).bind(hass, *args, **kwargs).arguments
    del arguments["hass"]
    ask = reader.async_query if iscoroutinefunction(original) else reader.query
    return ask(original.__name__, arguments)


def open_queries(allow: Callable[[type], object]) -> None:
    """Prepare for `open_recorder`. Call this before any integration is imported.

    `allow` gets the recorder's class that is in queries and answers.
    """
    when_imported(f"{RECORDER}.models", lambda each: allow(each.StatisticMeanType))
    when_imported(f"{RECORDER}.statistics", _open_queries)


def _open_queries(statistics: ModuleType) -> None:
    for name in QUERIES:
        intercept(statistics, name, _query)


def open_conditions() -> None:
    """Have conditions with a duration do without history."""
    name = "_async_refine_anchors_from_history"
    intercept(helper.EntityConditionBase, name, _async_refine)


async def _async_refine(
    original: Callable[..., Awaitable[None]], condition: Any, *args: Any
) -> None:
    if reader := condition._hass.data.get(_READER):
        reader.report()
    else:
        await original(condition, *args)


def open_recorder(hass: HomeAssistant, instance: object, reader: Reader) -> None:
    """Make `get_instance` return an object, and send the queries to `reader`."""
    hass.data[str(DATA_INSTANCE)] = instance
    hass.data[_READER] = reader
