"""Run benchmarks, print their tables and draw their chart."""

import argparse
import asyncio
from pathlib import Path
import sys

from .backup import backup
from .bluetooth import bluetooth
from .dozen import dozen
from .growth import entities, sandboxes
from .network import network
from .overhead import overhead
from .remote import clients, remote
from .report import draw
from .soak import soak
from .speech import speech
from .wins import blocked, moved_out

_ALL = {
    each.__name__: each
    for each in (
        overhead,
        network,
        remote,
        clients,
        bluetooth,
        speech,
        entities,
        dozen,
        sandboxes,
        blocked,
        moved_out,
        backup,
        soak,
    )
}


def main():
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument(
        "names", nargs="*", choices=_ALL, help="which to run (default: all)"
    )
    parser.add_argument(
        "--chart",
        type=Path,
        default=Path("benchmarks.svg"),
        help="an SVG, PNG or PDF file to draw (default: %(default)s)",
    )
    arguments = parser.parse_args()
    chart = arguments.chart
    if chart.suffix not in (".pdf", ".png", ".svg") or not chart.parent.is_dir():
        parser.error(f"{chart} is no SVG, PNG or PDF file in a folder that exists")
    tables = []
    for name in arguments.names or _ALL:
        for table in asyncio.run(_ALL[name]()):
            print(table.markdown(), flush=True)
            tables.append(table)
    draw(tables, chart)
    print(f"The chart is in {chart}.")
    sys.exit("\n".join(fault for each in tables for fault in each.faults) or None)


if __name__ == "__main__":
    main()
