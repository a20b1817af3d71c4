"""Comparing a plain run with a sandboxed one, test by test.

The figure is taken over the tests that pass plain and set up the integration. Only
one that passes sandboxed, with its set-up gone over the channel, counts for it.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum

from .runs import Result, Run


class Verdict(StrEnum):
    """What the two runs say of one test."""

    # It passes plain and sets up the integration.
    PASSED = "passed"
    FAILED = "failed"
    NOT_ROUTED = "not_routed"
    SKIPPED = "skipped"
    # It passes plain and does not set it up.
    BROKEN = "broken"
    UNRELATED = "unrelated"
    # It does not pass plain.
    LEFT_OUT = "left_out"


COUNTED = (Verdict.PASSED, Verdict.FAILED, Verdict.NOT_ROUTED, Verdict.SKIPPED)
FAULTS = (Verdict.FAILED, Verdict.NOT_ROUTED, Verdict.SKIPPED, Verdict.BROKEN)


@dataclass(frozen=True)
class Compared:
    """One test in both runs."""

    id: str
    verdict: Verdict
    plain: Result
    sandboxed: Result

    @property
    def error(self) -> str:
        """Return what stood between the test and a pass through the sandbox."""
        if self.verdict is Verdict.LEFT_OUT:
            return self.plain.error
        if self.verdict is Verdict.NOT_ROUTED:
            return "Passed, but its set-up did not go through the sandbox"
        return self.sandboxed.error


@dataclass(kw_only=True)
class Comparison:
    """One suite in both runs. With an `error` it has no figure."""

    name: str
    domains: list[str]
    home_assistant: str = ""
    tests: list[Compared] = field(default_factory=list)
    error: str | None = None

    def having(self, *verdicts: Verdict) -> list[Compared]:
        """Return the tests with any of these verdicts."""
        return [test for test in self.tests if test.verdict in verdicts]

    @property
    def lent(self) -> list[Compared]:
        """Return the tests that passed with objects lent from the sandbox."""
        return [test for test in self.having(Verdict.PASSED) if test.sandboxed.lent]

    @property
    def percent(self) -> float | None:
        """Return the figure, rounded down so that it never flatters."""
        if self.error or not (counted := len(self.having(*COUNTED))):
            return None
        return len(self.having(Verdict.PASSED)) * 1000 // counted / 10


def compare(
    name: str, domains: Collection[str], plain: Run, sandboxed: Run
) -> Comparison:
    """Give each test of the plain run its verdict."""
    comparison = Comparison(
        name=name, domains=sorted(domains), home_assistant=sandboxed.home_assistant
    )
    for node_id, before in sorted((plain.uncollected | plain.results).items()):
        after = (
            sandboxed.results.get(node_id)
            or sandboxed.uncollected.get(node_id)
            or sandboxed.collection_error(node_id)
            or Result(outcome="failed", error="Missing from the sandboxed run")
        )
        comparison.tests.append(
            Compared(node_id, _verdict(before, after, domains), before, after)
        )
    if not comparison.having(*COUNTED):
        comparison.error = f"No test passes plain and sets up {' or '.join(domains)}"
    elif not any(result.routed for result in sandboxed.results.values()):
        comparison.error = "No test went through the sandbox"
    return comparison


def _verdict(plain: Result, sandboxed: Result, domains: Collection[str]) -> Verdict:
    if plain.outcome != "passed":
        return Verdict.LEFT_OUT
    if set(domains).isdisjoint(plain.set_up):
        return Verdict.BROKEN if sandboxed.outcome == "failed" else Verdict.UNRELATED
    if sandboxed.outcome == "passed":
        return Verdict.PASSED if sandboxed.routed else Verdict.NOT_ROUTED
    return Verdict.SKIPPED if sandboxed.outcome == "skipped" else Verdict.FAILED
