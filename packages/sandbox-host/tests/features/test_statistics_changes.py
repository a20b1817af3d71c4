"""What a child sends is checked before the recorder's thread sees it."""

from datetime import UTC, datetime

import probatio
import pytest

from sandbox_host.features.shared_home.statistics_changes import CHANGES, ids_in
from sandbox_protocol.limits import STATISTICS_PER_MESSAGE
from sandbox_protocol.messages.shared_home.statistics_pb2 import ChangeStatistics

IMPORT = CHANGES[ChangeStatistics.KIND_IMPORT]
ROW = {"start": datetime(2020, 1, 1, tzinfo=UTC), "sum": 1}
METADATA = {
    "has_sum": True,
    "mean_type": 0,
    "name": None,
    "source": "meter",
    "statistic_id": "meter:use",
    "unit_class": None,
    "unit_of_measurement": None,
}


def arguments(rows=(ROW,), **metadata):
    return {"metadata": METADATA | metadata, "rows": list(rows), "short_term": False}


def test_unknown_keys_do_not_reach_the_recorder():
    given = arguments([ROW | {"metadata_id": 1}], id=1) | {"statistic_ids": ["a:b"]}

    valid = IMPORT.validate(given)

    assert valid == arguments()
    assert ids_in(valid) == ["meter:use"]


@pytest.mark.parametrize(
    "given",
    [
        arguments() | {"metadata": {"statistic_id": "meter:use"}},
        arguments(mean_type=9),
        arguments(name="x" * 256),
        arguments(statistic_id=["meter:use"]),
        arguments([{"sum": 1}]),
        arguments([ROW | {"sum": "much"}]),
        arguments([ROW] * (STATISTICS_PER_MESSAGE + 1)),
    ],
)
def test_a_bad_import_is_refused(given):
    with pytest.raises(probatio.Invalid):
        IMPORT.validate(given)


def test_a_unit_class_must_exist():
    change = CHANGES[ChangeStatistics.KIND_UPDATE_METADATA]

    with pytest.raises(probatio.Invalid):
        change.validate({"statistic_id": "meter:use", "new_unit_class": "luck"})
