"""Counts what went through the sandbox, and fails a run in which nothing did."""

from collections import Counter
from typing import Final, TypedDict

import pytest

from sandbox_protocol.text import one_line

PROPERTY: Final = "sandbox"
SKIP_PREFIX: Final = "In a subprocess it cannot have "

_ROUTED = "passed through the sandbox"
_UNTOUCHED = "passed without touching it"
_FAILED = "failed"
_SKIPPED = "skipped"
# Enough to show an author which grants to give.
_MAX_SHOWN = 10


class Usage(TypedDict):
    """What one test made of the sandbox."""

    routed: bool
    """Whether the child answered for a flow, an entry or a set-up."""
    lent: list[str]
    """The kinds of object that went between the test and the child, past the wire."""
    asks: list[str]
    gaps: list[str]


class Tally:
    """Sees every report, on xdist's controller too."""

    def __init__(self) -> None:
        """Start with no test run."""
        self._outcomes: dict[str, str] = {}
        self._usage: dict[str, Usage] = {}
        self._skips = Counter[str]()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """Note one phase of a test. A failure in any is the test's."""
        node = report.nodeid
        if usage := dict(report.user_properties).get(PROPERTY):
            self._usage[node] = usage  # type: ignore[assignment]
        if report.failed:
            self._outcomes[node] = _FAILED
        elif report.skipped:
            self._outcomes.setdefault(node, _SKIPPED)
            reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else ""
            if reason.startswith(SKIP_PREFIX):
                self._skips[reason.removeprefix(SKIP_PREFIX)] += 1
        elif report.when == "call":
            self._outcomes[node] = _ROUTED

    @property
    def _is_hollow(self) -> bool:
        return bool(self._outcomes) and not any(
            usage["routed"] and self._outcomes.get(node) != _SKIPPED
            for node, usage in self._usage.items()
        )

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Fail a run that would pass without having shown anything."""
        if session.exitstatus == pytest.ExitCode.OK and self._is_hollow:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(
        self, terminalreporter: pytest.TerminalReporter
    ) -> None:
        """Print the counts."""
        if not self._outcomes:
            return
        counts, lent = Counter[str](), 0
        for node, outcome in self._outcomes.items():
            usage = self._usage.get(node)
            if outcome != _ROUTED:
                counts[outcome] += 1
            elif usage and usage["routed"]:
                counts[_ROUTED] += 1
                lent += bool(usage["lent"])
            else:
                counts[_UNTOUCHED] += 1
        write = terminalreporter.write_line
        terminalreporter.section("sandbox")
        order = (_ROUTED, _UNTOUCHED, _FAILED, _SKIPPED)
        write(", ".join(f"{counts[each]} {each}" for each in order))
        if lent:
            write(f"{lent} of those through the sandbox needed its objects lent")
        for reason, count in self._skips.most_common():
            write(f"{count} skipped, as they depend on {reason}")
        usages = self._usage.values()
        for heading, seen in (
            ("not granted", Counter(each for u in usages for each in u["asks"])),
            ("does not cross", Counter(each for u in usages for each in u["gaps"])),
        ):
            for what, count in seen.most_common(_MAX_SHOWN):
                write(f"{heading}: {one_line(what)} (in {count} of the tests)")
        if self._is_hollow:
            write(
                "Nothing went through the sandbox, so this run fails. No test started a"
                " flow or set up a sandboxed integration in the `hass` fixture. To name"
                " one, or force one that would stay on main, use --sandbox-domain",
                red=True,
            )
