"""The functions that read history, and the states that they return.

Those functions use a database session, and integrations import them by name. So they
are replaced as the recorder is imported.
"""

from collections.abc import Callable
from inspect import signature
from types import ModuleType, SimpleNamespace
from typing import TYPE_CHECKING, Any

from homeassistant.core import HomeAssistant, State
from homeassistant.helpers.recorder import DATA_INSTANCE
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol.messages.shared_home.history_pb2 import History
from sandbox_protocol.seams import intercept

from ..imports.watching import when_imported
from .statistics import RECORDER

# Each with the function that main runs for it. The other public ones call these.
_QUERIES = {
    "get_last_state_changes": "get_last_state_changes",
    "get_significant_states": "get_significant_states",
    "get_significant_states_with_session": "get_significant_states",
    "state_changes_during_period": "state_changes_during_period",
}

type Query = Callable[[str, dict[str, Any]], Any]

_QUERY: HassKey[Query] = HassKey("sandbox_client.history")


def open_history(hass: HomeAssistant, query: Query) -> None:
    """Send each query's name and arguments to `query`, while there is a recorder."""
    hass.data[_QUERY] = query
    when_imported(f"{RECORDER}.history", _open_queries)
    # On main it is always there, so some code goes through the package to it.
    when_imported(RECORDER, lambda _: __import__(f"{RECORDER}.history"))


def _open_queries(history: ModuleType) -> None:
    for name in _QUERIES:
        intercept(history, name, _query)


def _query(
    original: Callable[..., Any], /, hass: HomeAssistant, *args: Any, **kwargs: Any
) -> Any:
    if (query := hass.data.get(_QUERY)) is None or DATA_INSTANCE not in hass.data:
        return original(hass, *args, **kwargs)
    arguments = signature(original).bind(hass, *args, **kwargs).arguments
    del arguments["hass"]
    arguments.pop("session", None)
    return query(_QUERIES[original.__name__], arguments)


def lazy_state(
    entity_id: str,
    row: History.Row,
    attributes: str,
    decoded: dict[str, dict[str, Any]],
) -> State:
    """Return a state as the recorder makes one. `decoded` is a shared cache."""
    from homeassistant.components.recorder.models import LazyState  # noqa: PLC0415

    if TYPE_CHECKING or "_row" not in LazyState.__static_attributes__:
        return LazyState(
            decoded,
            None,
            entity_id,
            row.state,
            row.last_updated,
            attributes,
            row.last_changed,
            row.last_reported,
        )
    # Until 2026.10 it reads from the database's row.
    columns = SimpleNamespace(
        attributes=attributes,
        last_changed_ts=row.last_changed,
        last_reported_ts=row.last_reported,
    )
    return LazyState(
        columns, decoded, None, entity_id, row.state, row.last_updated, False
    )
