"""The functions of `recorder.statistics` that a child may have main run."""

from typing import Final

QUERIES: Final = (
    "async_list_statistic_ids",
    "get_last_short_term_statistics",
    "get_last_statistics",
    "get_metadata",
    "list_statistic_ids",
    "statistic_during_period",
    "statistics_during_period",
)
