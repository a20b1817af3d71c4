"""Writing the comparisons as JSON, CSV and Markdown, and each fault's output."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
import csv
from pathlib import Path
from typing import Any

from . import stored
from .causes import causes, first_line, normalise
from .comparing import COUNTED, FAULTS, Compared, Comparison, Verdict
from .text import cell, file_name, markdown, printable_lines

REPORTS = ("report.json", "report.csv", "report.md")
# The Markdown is for reading. The JSON has every ask.
_MAX_ASKS_SHOWN = 5
_LABELS = {
    Verdict.PASSED: "Passed",
    Verdict.FAILED: "Failed",
    Verdict.NOT_ROUTED: "Not routed",
    Verdict.SKIPPED: "Skipped",
    Verdict.BROKEN: "Broken",
    Verdict.UNRELATED: "Unrelated",
    Verdict.LEFT_OUT: "Left out",
}
_LEGEND = """\
The figure is the share that passed through the sandbox, of the tests that pass plain
and set up the integration. The rest of those failed, passed without being routed, or
were skipped. Lent counts the passes that were handed objects from the sandbox.
Broken and unrelated tests do not set it up, and the broken ones fail under the plugin.
Tests that do not pass plain are left out."""


def write_reports(folder: Path, lane: str, suites: Sequence[Comparison]) -> None:
    """Write the three reports."""
    as_json, as_csv, as_markdown = (folder / name for name in REPORTS)
    stored.write(as_json, "report", {"lane": lane, "suites": [*map(_suite, suites)]})
    _write_csv(as_csv, suites)
    as_markdown.write_text("\n".join(_markdown(lane, suites)), encoding="utf-8")


def write_failures(folder: Path, suite: Comparison) -> None:
    """Keep the output of each test that failed only when sandboxed, and no other."""
    failures = folder / suite.name / "failures"
    failures.mkdir(parents=True, exist_ok=True)
    for old in failures.glob(f"*-{'[0-9a-f]' * 12}.txt"):
        old.unlink()
    for test in suite.tests:
        if path := _output_path(suite, test):
            result = test.sandboxed
            notes = {"Asks": result.asks, "Gaps": result.gaps, "Lent": result.lent}
            lines = [
                test.id,
                *(f"{name}: {', '.join(note)}" for name, note in notes.items() if note),
                result.output or result.error,
            ]
            text = printable_lines("\n".join(lines))
            (folder / path).write_text(text, encoding="utf-8")


def summary(suite: Comparison) -> str:
    """Return a suite's figure in a sentence, or why it has none."""
    if suite.error:
        return f"{suite.name}: no figure. {suite.error}"
    others = "".join(
        f", {count} {_LABELS[verdict].lower()}"
        for verdict, count in _counts(suite).items()
        if count and verdict is not Verdict.PASSED
    )
    return (
        f"{suite.name}: {suite.percent}%, {len(suite.having(Verdict.PASSED))} of"
        f" {len(suite.having(*COUNTED))} passed through the sandbox"
        f" ({len(suite.lent)} with objects lent){others}"
    )


def _counts(suite: Comparison) -> dict[Verdict, int]:
    return {verdict: len(suite.having(verdict)) for verdict in Verdict}


def _output_path(suite: Comparison, test: Compared) -> str:
    if test.verdict not in {Verdict.FAILED, Verdict.BROKEN}:
        return ""
    return f"{suite.name}/failures/{file_name(test.id)}"


def _suite(suite: Comparison) -> dict[str, Any]:
    return {
        "name": suite.name,
        "domains": suite.domains,
        "home_assistant": suite.home_assistant,
        "error": suite.error,
        "percent": suite.percent,
        "counted": len(suite.having(*COUNTED)),
        "lent": len(suite.lent),
        "verdicts": _counts(suite),
        "causes": [
            vars(cause) | {"tests": [test.id for test in cause.tests]}
            for cause in causes(suite)
        ],
        "tests": [_test(suite, test) for test in suite.tests],
    }


def _test(suite: Comparison, test: Compared) -> dict[str, Any]:
    return {
        "id": test.id,
        "verdict": test.verdict,
        "plain": test.plain.outcome,
        "sandboxed": test.sandboxed.outcome,
        "routed": test.sandboxed.routed,
        "lent": test.sandboxed.lent,
        "asks": test.sandboxed.asks,
        "gaps": test.sandboxed.gaps,
        "error": first_line(test.error),
        "cause": normalise(test.error) if test.verdict in FAULTS else "",
        "output": _output_path(suite, test),
    }


def _write_csv(path: Path, suites: Iterable[Comparison]) -> None:
    columns = ["suite", "id", "verdict", "plain", "sandboxed", "routed"]
    columns += ["lent", "asks", "gaps", "error", "cause", "output"]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, columns)
        writer.writeheader()
        for suite in suites:
            rows = [_test(suite, test) for test in suite.tests]
            if suite.error:
                rows.insert(0, {"verdict": "error", "error": first_line(suite.error)})
            writer.writerows(
                {
                    key: cell("; ".join(value) if type(value) is list else str(value))
                    for key, value in {"suite": suite.name, **row}.items()
                }
                for row in rows
            )


def _markdown(lane: str, suites: Sequence[Comparison]) -> Iterator[str]:
    yield f"# Sandbox compatibility, {lane} lane\n"
    yield from _table(
        ["Suite", "Home Assistant", "Figure", "Lent", *_LABELS.values()],
        (
            [
                markdown(suite.name),
                markdown(suite.home_assistant),
                "error" if suite.error else f"{suite.percent}%",
                len(suite.lent),
                *_counts(suite).values(),
            ]
            for suite in suites
        ),
    )
    yield f"{_LEGEND}\n"
    for suite in suites:
        if details := list(_details(suite)):
            yield f"## {markdown(suite.name)}\n"
            yield from details


def _details(suite: Comparison) -> Iterator[str]:
    if suite.error:
        yield f"No figure: {markdown(first_line(suite.error))}\n"
    if lent := Counter(what for test in suite.lent for what in test.sandboxed.lent):
        yield from _table(
            ["Lent", "Tests"],
            ([markdown(what), count] for what, count in lent.most_common()),
        )
    for cause in causes(suite):
        label = _LABELS[cause.verdict].lower()
        yield f"### {len(cause.tests)} {label}: {markdown(cause.error)}\n"
        if cause.asks:
            shown = ", ".join(map(markdown, cause.asks[:_MAX_ASKS_SHOWN]))
            more = len(cause.asks) - _MAX_ASKS_SHOWN
            yield f"Asked for {shown}{f' and {more} more' if more > 0 else ''}.\n"
        if cause.gaps:
            yield f"Does not cross: {', '.join(map(markdown, cause.gaps))}.\n"
        for test in cause.tests:
            path = _output_path(suite, test)
            yield f"- {markdown(test.id)}{f' ([output]({path}))' if path else ''}"
        yield ""


def _table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    for row in (head, ["---"] * len(head), *rows):
        yield f"| {' | '.join(map(str, row))} |"
    yield ""
