"""Holding a run against the report of an earlier one."""

from collections.abc import Iterable
from pathlib import Path

from . import stored
from .comparing import FAULTS, Comparison, Verdict

type Baseline = dict[str, dict[str, Verdict]]


def read_baseline(path: Path) -> Baseline:
    """Return the verdicts in a `report.json`, by suite and test."""
    with stored.reading(path, "report") as report:
        return {
            suite["name"]: {
                test["id"]: Verdict(test["verdict"]) for test in suite["tests"]
            }
            for suite in report["suites"]
        }


def regressions(baseline: Baseline, comparisons: Iterable[Comparison]) -> list[str]:
    """Name each fault that the baseline does not have.

    Figures are not compared, as one mended test would hide another that broke.
    """
    return [
        f"{suite.name}: {test.id} was {before or 'absent'}, and is {test.verdict}"
        for suite in comparisons
        for test in suite.having(*FAULTS)
        if (before := baseline.get(suite.name, {}).get(test.id)) not in FAULTS
    ]
