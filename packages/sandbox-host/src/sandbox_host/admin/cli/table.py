"""Columns for a terminal."""

from collections.abc import Sequence


def table(*rows: Sequence[str]) -> list[str]:
    """Return the rows as lines, with their columns aligned."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows
    ]
