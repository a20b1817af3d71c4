"""What a child may put in the recorder's queue.

The recorder's thread takes a task on trust, and a bad row of metadata would break
the statistics of every integration.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from homeassistant.components.recorder import get_instance, statistics
from homeassistant.components.recorder.db_schema import StatisticsShortTerm
from homeassistant.components.recorder.models import (
    StatisticData,
    StatisticMeanType,
    StatisticMetaData,
)
from homeassistant.core import HomeAssistant, valid_entity_id

from sandbox_protocol.limits import STATISTICS_PER_MESSAGE
from sandbox_protocol.messages.shared_home.statistics_pb2 import ChangeStatistics

from ...ha.releases import vol
from ...model.limits import MAX_STATISTIC_CHARS, MAX_STATISTICS

_TEXT = vol.All(str, vol.Length(max=MAX_STATISTIC_CHARS))
_LABEL = vol.Maybe(_TEXT)
_NUMBER = vol.Maybe(vol.Coerce(float))
_TIME = vol.Maybe(datetime)

_METADATA = {
    "has_sum": vol.Coerce(bool),
    "mean_type": vol.Coerce(StatisticMeanType),
    "name": _LABEL,
    "source": _TEXT,
    "statistic_id": _TEXT,
    "unit_class": _LABEL,
    "unit_of_measurement": _LABEL,
}
_ROW: dict[Any, Any] = {
    vol.Required("start"): datetime,
    vol.Optional("last_reset"): _TIME,
    **{
        vol.Optional(name): _NUMBER
        for name in ("max", "mean", "mean_weight", "min", "state", "sum")
    },
}


@dataclass(frozen=True, slots=True)
class Change:
    """One kind of change: its arguments, and what queues it."""

    fields: dict[Any, Any]
    queue: Callable[..., None]

    def validate(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Return the arguments that the recorder may have."""
        schema = vol.Schema(self.fields, required=True, extra=vol.REMOVE_EXTRA)
        valid: dict[str, Any] = schema(arguments)
        return valid


def ids_in(arguments: dict[str, Any]) -> list[str]:
    """Return every statistic that a change's valid arguments name."""
    named = arguments.get("metadata", arguments)
    return [
        *named.get("statistic_ids", ()),
        *(named[key] for key in ("statistic_id", "new_statistic_id") if key in named),
    ]


def _import(
    hass: HomeAssistant,
    metadata: StatisticMetaData,
    rows: list[StatisticData],
    short_term: bool,
) -> None:
    add = (
        statistics.async_import_statistics
        if valid_entity_id(metadata["statistic_id"])
        else statistics.async_add_external_statistics
    )
    # These functions check the metadata, and take only hourly rows.
    add(hass, metadata, [] if short_term else rows)
    if short_term:
        get_instance(hass).async_import_statistics(metadata, rows, StatisticsShortTerm)


def _method(name: str) -> Callable[..., None]:
    return lambda hass, **arguments: getattr(get_instance(hass), name)(**arguments)


CHANGES = {
    ChangeStatistics.KIND_IMPORT: Change(
        {
            "metadata": _METADATA,
            "rows": vol.All(vol.Length(max=STATISTICS_PER_MESSAGE), [_ROW]),
            "short_term": bool,
        },
        _import,
    ),
    ChangeStatistics.KIND_CLEAR: Change(
        {
            "statistic_ids": vol.All(vol.Length(max=MAX_STATISTICS), [_TEXT]),
            vol.Optional("start_time"): _TIME,
            vol.Optional("end_time"): _TIME,
        },
        _method("async_clear_statistics"),
    ),
    ChangeStatistics.KIND_UPDATE_METADATA: Change(
        {
            "statistic_id": _TEXT,
            vol.Optional("new_statistic_id"): _TEXT,
            vol.Optional("new_unit_class"): vol.Maybe(
                vol.In(statistics.UNIT_CLASS_TO_UNIT_CONVERTER)
            ),
            vol.Optional("new_unit_of_measurement"): _LABEL,
        },
        statistics.async_update_statistics_metadata,
    ),
    ChangeStatistics.KIND_ADJUST: Change(
        {
            "statistic_id": _TEXT,
            "start_time": datetime,
            "sum_adjustment": vol.Coerce(float),
            "adjustment_unit": _LABEL,
        },
        _method("async_adjust_statistics"),
    ),
    ChangeStatistics.KIND_CHANGE_UNIT: Change(
        {
            "statistic_id": _TEXT,
            "new_unit_of_measurement": _LABEL,
            "old_unit_of_measurement": _LABEL,
        },
        _method("async_change_statistics_unit"),
    ),
}
