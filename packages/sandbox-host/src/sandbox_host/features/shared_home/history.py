"""Lets a child read the history of its own entities, and of those it is granted.

To a query, any other has none.
"""

from collections.abc import Collection
from datetime import datetime
from functools import partial
from typing import Any

from homeassistant.components.recorder import history
from homeassistant.core import HomeAssistant, State
from homeassistant.helpers.json import json_bytes, json_dumps

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.shared_home import history_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.records import acceptable
from sandbox_protocol.tables.grants import Kind
from sandbox_protocol.text import one_line

from ...access.grants.tokens import without_tokens
from ...ha.components.history import weigh
from ...ha.releases import vol
from ...model.limits import (
    MAX_ENTITIES,
    MAX_HISTORY_ANSWER_BYTES,
    MAX_HISTORY_READ_BYTES,
    MAX_HISTORY_ROWS,
)
from ..base import Feature
from ..lifecycle.set_up_searches import SetUpSearches
from .statistics import StatisticsBridge

_COUNT = vol.All(int, vol.Range(min=0, max=2**31))
_PERIOD = {
    vol.Required("start_time"): datetime,
    "end_time": vol.Any(None, datetime),
    "include_start_time_state": vol.Coerce(bool),
    "no_attributes": vol.Coerce(bool),
}
_QUERIES = {
    "get_last_state_changes": vol.Schema(
        {"entity_id": str, "number_of_states": _COUNT}, required=True
    ),
    "get_significant_states": vol.Schema(
        {
            **_PERIOD,
            "compressed_state_format": vol.Coerce(bool),
            "entity_ids": vol.Any(None, vol.All([str], vol.Length(max=MAX_ENTITIES))),
            "filters": None,
            "minimal_response": vol.Coerce(bool),
            "significant_changes_only": vol.Coerce(bool),
        }
    ),
    "state_changes_during_period": vol.Schema(
        {
            **_PERIOD,
            "descending": vol.Coerce(bool),
            "entity_id": vol.Any(None, str),
            "limit": vol.Any(None, _COUNT),
        }
    ),
}

type _Found = dict[str, list[State | dict[str, Any]]]


class HistoryReader(Feature):
    """Main's half of `recorder.history`."""

    _searches = needs(SetUpSearches)
    _statistics = needs(StatisticsBridge)

    def register(self) -> None:
        """Take the child's queries."""
        self.peer.on_call(pb.QueryHistory, self._async_query)

    async def _async_query(self, request: pb.QueryHistory) -> pb.History:
        name = request.function
        if name not in _QUERIES:
            raise ProtocolError(f"{one_line(name)} is no query of history")
        given = self.values.decode_dict(acceptable(request.arguments))
        arguments = _QUERIES[name](given)
        named = arguments.get("entity_ids") or filter(
            None, [arguments.get("entity_id")]
        )
        may = self.authority.may_use_entity
        allowed, refused = list[str](), list[str]()
        for each in named:
            (allowed if may(Kind.HISTORY, each) else refused).append(each)
        if request.integration:
            for each in refused:
                self._searches.ask(request.integration, Kind.HISTORY, each)
        if refused and not allowed:
            return pb.History()
        if "entity_ids" in arguments:
            arguments["entity_ids"] = allowed
        found: _Found = await self._statistics.async_read(
            partial(_read, self.hass, name, arguments, allowed)
        )
        # A grant may have been withdrawn meanwhile.
        found = {k: v for k, v in found.items() if may(Kind.HISTORY, k)}
        with_tokens = {each for each in found if may(Kind.TOKENS, each)}
        return await self.hass.async_add_executor_job(_answer, found, with_tokens)


def _read(
    hass: HomeAssistant, name: str, arguments: dict[str, Any], entity_ids: list[str]
) -> Any:
    """Run a query, unless main would have to hold too much for it. This blocks."""
    start, end = arguments.get("start_time"), arguments.get("end_time")
    most = arguments.get("number_of_states", arguments.get("limit") or None)
    rows, size = weigh(
        hass,
        entity_ids,
        (start.timestamp() if start else 0, end.timestamp() if end else None),
        MAX_HISTORY_ROWS + 1 if most is None else min(most, MAX_HISTORY_ROWS + 1),
        newest=most is not None and arguments.get("descending", start is None),
    )
    if rows > MAX_HISTORY_ROWS:
        raise _too_much(f"{MAX_HISTORY_ROWS} states")
    if size > MAX_HISTORY_READ_BYTES and not arguments.get("no_attributes"):
        raise _too_much(f"{MAX_HISTORY_READ_BYTES} bytes of attributes")
    return getattr(history, name)(hass, **arguments)


def _answer(found: _Found, with_tokens: Collection[str]) -> pb.History:
    answer, size = pb.History(), 0
    for entity_id, states in found.items():
        clean = _as_it_is if entity_id in with_tokens else without_tokens
        entity = answer.entities.add(entity_id=entity_id)
        # The recorder gives states with equal attributes the same dictionary.
        places: dict[int, int] = {}
        for state in states:
            if isinstance(state, dict):
                continue
            if (key := id(state.attributes) if state.attributes else 0) not in places:
                places[key] = len(answer.attributes)
                answer.attributes.append(text := json_dumps(clean(state.attributes)))
                size += len(text.encode())
            entity.rows.add(
                state=clean(state.state),
                attributes=places[key],
                last_updated=state.last_updated_timestamp,
                last_changed=state.last_changed_timestamp,
                last_reported=state.last_reported_timestamp,
            )
        entity.plain_rows = json_bytes(
            [clean(e) for e in states if isinstance(e, dict)]
        )
        if (size := size + entity.ByteSize()) > MAX_HISTORY_ANSWER_BYTES:
            raise _too_much(f"{MAX_HISTORY_ANSWER_BYTES} bytes")
    return answer


def _as_it_is(value: Any) -> Any:
    return value


def _too_much(limit: str) -> ProtocolError:
    return ProtocolError(
        f"A sandbox may read {limit} of history at a time. Ask for a shorter period"
    )
