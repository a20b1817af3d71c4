"""The benchmarks still run, at sizes that tell nothing about speed."""

from functools import partial
from xml.etree import ElementTree

from benchmarks import (
    bluetooth,
    dozen,
    growth,
    homes,
    network,
    overhead,
    remote,
    soak,
    speech,
    wins,
)
from benchmarks.report import Table, draw
import pytest

# At these sizes, a difference is within the noise, and main may sleep all through.
MAY_BE_NOTHING = {"Best less a round trip, ms", "Main idle, % of a core"}


def test_a_table_is_printed_and_drawn(tmp_path):
    bars = Table("Speed", ("What", "ms"), ("ms",), rows=[("Area", 1234.5)])
    lines = Table("Size", ("Count", "MiB"), ("MiB",), rows=[(1, 0.12345), (2000, 3.0)])

    draw([bars, lines], chart := tmp_path / "chart.svg")

    assert bars.markdown().splitlines()[2:] == [
        "| What | ms |",
        "| --- | ---: |",
        "| Area | 1,234 |",
    ]
    assert lines.markdown().endswith("| 1 | 0.123 |\n| 2,000 | 3 |\n")
    texts = set(ElementTree.parse(chart).getroot().itertext())
    assert {"Speed", "Area", "Size", "Count"} <= texts


@pytest.mark.parametrize(
    ("measure", "size"),
    [
        (overhead.overhead, {"homes": 1}),
        (network.network, {"rounds": 1, "mebibytes": 1}),
        (remote.remote, {"calls": 3, "sensors": 10, "repeats": 1}),
        (remote.clients, {"count": 2, "idle_seconds": 1}),
        (speech.speech, {"times": 1}),
        (bluetooth.bluetooth, {"homes": 1, "seconds": 2}),
        (growth.entities, {"sizes": [10]}),
        (growth.sandboxes, {"counts": [2], "idle_seconds": 1}),
        (wins.blocked, {"seconds": 2}),
        (wins.moved_out, {"boots": 1}),
        (soak.soak, {"minutes": 0.1}),
    ],
)
async def test_each_gives_figures(measure, size, monkeypatch):
    monkeypatch.setattr(homes, "MeasuredHome", partial(homes.MeasuredHome, forked=True))

    for table in await measure(**size):
        assert table.rows
        assert all(len(row) == len(table.heading) for row in table.rows)
        for name in {*table.heading[1:]} - MAY_BE_NOTHING:
            assert min(table.column(name)) > 0


async def test_the_dozen_is_set_against_a_plain_home(monkeypatch):
    monkeypatch.setattr(homes, "MeasuredHome", partial(homes.MeasuredHome, forked=True))

    cost, each = await dozen.dozen(1, 2, minutes=0.01, boots=1, idle_seconds=0.2)

    assert each.column("Home") == ["1 plain", "1 sandboxed", "2 plain", "2 sandboxed"]
    fresh, used, *_ = cost.column("Value")
    assert fresh > 0
    assert used > 0
