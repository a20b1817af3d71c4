"""Grouping faults by what they have in common."""

from collections import defaultdict
from dataclasses import dataclass
import re

from .comparing import FAULTS, Compared, Comparison, Verdict

# A cause is one line of a table. Cutting first also bounds the work of the patterns.
MAX_ERROR_LENGTH = 200

# What differs between two tests that fail for one reason, in the order of masking.
_MASKS = [
    (re.compile(pattern), mask)
    for pattern, mask in (
        (r"<(\w+)[ :].*?(>+|$)", r"<\1>"),
        (r"(?<![\w/])(/[\w.@+-]+){2,}", "PATH"),
        (r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.+Z-]*", "TIME"),
        (r"\b(0x[0-9a-f]+|[0-9a-f-]{32,36}|[0-9A-Z]{26})\b", "ID"),
        (r"(['\"])([a-z_]+)\.[a-z0-9_]+\1", r"\1\2.*\1"),
        (r"(?<![\w.])-?\d+(\.\d+)?(e[+-]?\d+)?", "N"),
    )
]


@dataclass(frozen=True)
class Cause:
    """Tests with one verdict, error and set of gaps, that asked for like grants."""

    verdict: Verdict
    error: str
    asks: list[str]
    gaps: list[str]
    tests: list[Compared]


def first_line(error: str) -> str:
    """Return as much of an error as a table has room for."""
    return error.strip().partition("\n")[0][:MAX_ERROR_LENGTH].strip()


def normalise(error: str) -> str:
    """Return an error's first line without its objects, paths, times and numbers."""
    line = first_line(error).removeprefix("AssertionError: ")
    for pattern, mask in _MASKS:
        line = pattern.sub(mask, line)
    return line


def causes(comparison: Comparison) -> list[Cause]:
    """Return the causes of a suite's faults, the commonest first."""
    groups = defaultdict(list)
    for test in comparison.having(*FAULTS):
        kinds = frozenset(ask.partition(" ")[0] for ask in test.sandboxed.asks)
        gaps = frozenset(test.sandboxed.gaps)
        groups[test.verdict, normalise(test.error), kinds, gaps].append(test)
    found = [
        Cause(
            verdict,
            error,
            sorted({ask for test in tests for ask in test.sandboxed.asks}),
            sorted(gaps),
            tests,
        )
        for (verdict, error, _, gaps), tests in groups.items()
    ]
    return sorted(found, key=lambda cause: (-len(cause.tests), cause.error))
