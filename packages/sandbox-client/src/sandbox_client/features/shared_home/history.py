"""Reads history from main's recorder, in the forms that the recorder gives it."""

import asyncio
from typing import Any

from homeassistant.core import State
from homeassistant.util.json import json_loads_array

from sandbox_protocol.messages.shared_home import history_pb2 as pb
from sandbox_protocol.ordering import needs

from ...ha.components.history import lazy_state, open_history
from ..base import Feature
from .statistics import StatisticsBridge


class HistoryReader(Feature):
    """Carries queries to main."""

    statistics = needs(StatisticsBridge)

    def register(self) -> None:
        """Take the place of the functions in `recorder.history`."""
        open_history(self.hass, self._query)

    def _query(self, function: str, arguments: dict[str, Any]) -> dict[str, list[Any]]:
        """Return main's answer to a query. This blocks."""
        recorder = self.statistics
        recorder.require_thread(function)
        if arguments.get("entity_ids"):
            arguments["entity_ids"] = list(arguments["entity_ids"])
        request = pb.QueryHistory(
            integration=recorder.blame() or "",
            function=function,
            arguments=self.values.encode(arguments),
        )
        asking = self.channel.call(request, pb.History)
        answer = asyncio.run_coroutine_threadsafe(asking, self.hass.loop).result()
        attributes = list(answer.attributes)
        return {
            each.entity_id: [
                *_states(each, attributes),
                *json_loads_array(each.plain_rows),
            ]
            for each in answer.entities
        }


def _states(entity: pb.History.Entity, attributes: list[str]) -> list[State]:
    decoded: dict[str, dict[str, Any]] = {}
    return [
        lazy_state(entity.entity_id, row, attributes[row.attributes], decoded)
        for row in entity.rows
    ]
