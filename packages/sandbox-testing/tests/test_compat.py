"""The runner's comparing, grouping and writing, on results made up here."""

import csv
import json
import random
import re

import pytest

from sandbox_testing._compat.baseline import read_baseline, regressions
from sandbox_testing._compat.causes import MAX_ERROR_LENGTH, causes, normalise
from sandbox_testing._compat.comparing import Comparison, compare
from sandbox_testing._compat.errors import CompatError
from sandbox_testing._compat.reports import summary, write_failures, write_reports
from sandbox_testing._compat.reuse import PlainRun
from sandbox_testing._compat.runs import Recording, Result, Run
from sandbox_testing._compat.text import cell, file_name, markdown

SETS_UP = Result(set_up=["kettle", "sensor"])
ROUTED = Result(routed=True)
SKIPPED = Result(outcome="skipped", error="Skipped: uses mocks")


def failed(error="assert False", **fields):
    return Result(outcome="failed", error=error, output=f"All of: {error}", **fields)


def compared(sandboxed, plain=()):
    """Compare tests that, unless said, pass plain and set the integration up."""
    before = dict.fromkeys(sandboxed, SETS_UP) | dict(plain)
    return compare("kettle", ["kettle"], Run(results=before), Run(results=sandboxed))


def verdicts(comparison):
    return {test.id: test.verdict for test in comparison.tests}


def awkward_texts():
    rng = random.Random(6)
    parts = [*"ab1 /\\.`|<>[]()=+-@'\"\n\r\t\0\x1b\u202e\ud800é", "../", "::", "0x1f"]
    return ["".join(rng.choices(parts, k=rng.choice([1, 5, 400]))) for _ in range(300)]


@pytest.mark.parametrize(
    ("plain", "sandboxed", "verdict"),
    [
        (SETS_UP, ROUTED, "passed"),
        (SETS_UP, Result(), "not_routed"),
        (SETS_UP, failed(routed=True), "failed"),
        (SETS_UP, failed(), "failed"),
        (SETS_UP, SKIPPED, "skipped"),
        (Result(set_up=["sensor"]), ROUTED, "unrelated"),
        (Result(), SKIPPED, "unrelated"),
        (Result(), failed(), "broken"),
        (failed(set_up=["kettle"]), ROUTED, "left_out"),
        (failed(set_up=["kettle"]), failed(), "left_out"),
        (SKIPPED, ROUTED, "left_out"),
    ],
)
def test_verdict(plain, sandboxed, verdict):
    assert verdicts(compared({"a": sandboxed}, {"a": plain})) == {"a": verdict}


def test_figure():
    lent = Result(routed=True, lent=["runtime_data"])
    comparison = compared(
        {"a": ROUTED, "b": lent, "c": Result(), "d": SKIPPED, "e": failed(lent=["x"])}
        | {"f": lent, "g": failed(), "h": failed()},
        {"f": Result(), "g": Result(), "h": failed(), "missing": SETS_UP},
    )

    assert summary(comparison) == (
        "kettle: 33.3%, 2 of 6 passed through the sandbox (1 with objects lent),"
        " 2 failed, 1 not routed, 1 skipped, 1 broken, 1 unrelated, 1 left out"
    )


def test_figure_is_never_rounded_up():
    tests = {str(number): ROUTED for number in range(9999)}

    assert compared(tests).percent == 100
    assert compared(tests | {"last": failed()}).percent == 99.9


@pytest.mark.parametrize(
    ("plain", "sandboxed", "error"),
    [
        (Result(), ROUTED, "No test passes plain and sets up kettle"),
        (SETS_UP, Result(), "No test went through the sandbox"),
    ],
)
def test_no_figure(plain, sandboxed, error):
    comparison = compared({"a": sandboxed}, {"a": plain})

    assert (comparison.percent, comparison.error) == (None, error)


def test_tests_of_a_file_that_cannot_be_collected_fail_with_its_error():
    plain = Run(
        results={"t/a.py::one": SETS_UP, "t/a.py2::one": SETS_UP},
        uncollected={"t/b.py": failed("No module")},
    )
    sandboxed = Run(uncollected={"t/a.py": failed("ImportError")})

    tests = compare("kettle", ["kettle"], plain, sandboxed).tests

    assert {test.id: (test.verdict, test.error) for test in tests} == {
        "t/a.py::one": ("failed", "ImportError"),
        "t/a.py2::one": ("failed", "Missing from the sandboxed run"),
        "t/b.py": ("left_out", "No module"),
    }


def test_first_failure_of_any_phase_decides():
    recording = Recording()
    sandbox = {"routed": True, "lent": ["b", "a"], "asks": [], "gaps": []}
    for node_id, phase, outcome in (
        ("a", "call", "passed"),
        ("b", "call", "failed"),
        ("a", "teardown", "failed"),
        ("b", "teardown", "failed"),
    ):
        event = {"event": "report", "id": node_id, "phase": phase, "outcome": outcome}
        said = {"error": phase, "output": f"{phase};"} if outcome == "failed" else {}
        recording.add(event | said | {"set_up": [], "sandbox": sandbox})

    assert [
        (result.outcome, result.error, result.output, result.lent)
        for result in recording.run.results.values()
    ] == [
        ("failed", "teardown", "teardown;", ["a", "b"]),
        ("failed", "call", "call;teardown;", ["a", "b"]),
    ]


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        ("AssertionError: assert '1.5' == '-20'\n  - 20", "assert 'N' == 'N'"),
        ("assert 'unavailable' == 'on'", "assert 'unavailable' == 'on'"),
        ("KeyError: '01JABCDEFGHJKMNPQRSTVWXYZ0'", "KeyError: 'ID'"),
        ("assert 'sensor.hall_2' in []", "assert 'sensor.*' in []"),
        ("assert <Mock id='1404'> is None", "assert <Mock> is None"),
        ("OSError: /tmp/pytest-3/a.db at 0x7f3a", "OSError: PATH at ID"),
        ("Late: 2026-01-02T03:04:05.678+00:00", "Late: TIME"),
        ("assert 1 < 2 > 0 in sha256", "assert N < N > N in sha256"),
    ],
)
def test_normalise(error, cause):
    assert normalise(error) == cause


def test_normalise_gives_one_short_line_whatever_the_numbers():
    rng = random.Random(6)
    for text in awkward_texts():
        assert "\n" not in normalise(text)
        assert len(normalise(text * 1000)) <= MAX_ERROR_LENGTH * 2
        one, other = (f"got {rng.uniform(-99, 99):.2f} {text[:50]}" for _ in range(2))
        assert normalise(one) == normalise(other)


def test_causes():
    comparison = compared(
        {
            "a": failed("assert 1 == 2", asks=["read sensor.a"]),
            "b": failed("assert 3 == 4", asks=["read sensor.b"]),
            "c": failed("assert 3 == 4", asks=["control light.c"]),
            "d": failed("assert 3 == 4", gaps=["dependency template"]),
            "e": ROUTED,
            "f": failed("assert 3 == 4"),
        },
        {"f": failed()},
    )

    assert [
        (cause.error, cause.asks, cause.gaps, [test.id for test in cause.tests])
        for cause in causes(comparison)
    ] == [
        ("assert N == N", ["read sensor.a", "read sensor.b"], [], ["a", "b"]),
        ("assert N == N", ["control light.c"], [], ["c"]),
        ("assert N == N", [], ["dependency template"], ["d"]),
    ]


def test_baseline_is_held_test_by_test(tmp_path):
    before = compared({"mended": failed(), "old": failed(), "a": ROUTED, "b": ROUTED})
    write_reports(tmp_path, "in-process", [before])
    baseline = read_baseline(tmp_path / "report.json")
    after = compared(
        {"mended": ROUTED, "old": SKIPPED, "a": Result(), "b": failed()}
        | {"new": failed(), "new_and_good": ROUTED},
        {"b": failed()},
    )

    assert regressions(baseline, [before]) == []
    assert regressions(baseline, [after]) == [
        "kettle: a was passed, and is not_routed",
        "kettle: new was absent, and is failed",
    ]


@pytest.mark.parametrize(
    ("content", "error"),
    [
        (None, "Cannot read .*: No such file"),
        ("{", "is not a report"),
        ("[]", "is not a report"),
        ('{"format": "sandbox-compat plain run", "version": 1}', "is not a report"),
        ('{"format": "sandbox-compat report", "version": 2}', "has version 2"),
        ('{"format": "sandbox-compat report", "version": 1}', "is not a report"),
    ],
)
def test_bad_baseline(tmp_path, content, error):
    if content is not None:
        (tmp_path / "base.json").write_text(content)

    with pytest.raises(CompatError, match=error):
        read_baseline(tmp_path / "base.json")


def test_reuse(tmp_path):
    results = {"a.py::a": SETS_UP, "b.py::b": failed(), "c.py::c": SETS_UP}
    run = Run(results=results, home_assistant="1")
    PlainRun(run, ["--"]).write(tmp_path / "plain.json")
    kept = PlainRun.read(tmp_path / "plain.json")
    part = Run(
        results={"a.py::a": ROUTED}, uncollected={"c.py": failed()}, home_assistant="1"
    )

    assert kept.matching(part, ["--"]) == run
    assert [*kept.matching(part, ["--", "-k", "a"]).results] == ["a.py::a", "c.py::c"]
    assert not kept.matching(Run(results=results, home_assistant="2"), ["--"])
    assert not kept.matching(Run(results={"new": ROUTED}, home_assistant="1"), ["--"])


def test_reports(tmp_path):
    node_id = "=../../t.py::a[<b>|\n]"
    suite = compared(
        {
            node_id: failed("@x `<i>` \x1b[2J\ud800", asks=["read sensor.a"]),
            "good": Result(routed=True, lent=["runtime_data"]),
            "anyway": failed(),
        },
        {"anyway": failed()},
    )
    crashed = Comparison(name="pot", domains=["pot"], error="pytest crashed\nin a")
    write_failures(tmp_path, compared({"since mended": failed()}))
    write_failures(tmp_path, suite)
    write_reports(tmp_path, "in-process", [suite, crashed])

    report = json.loads((tmp_path / "report.json").read_text())
    kettle, pot = report["suites"]
    assert (report["version"], report["lane"]) == (1, "in-process")
    assert (kettle["percent"], kettle["counted"], kettle["lent"]) == (50, 2, 1)
    assert kettle["causes"][0]["tests"] == [node_id]
    assert (pot["percent"], pot["error"]) == (None, "pytest crashed\nin a")

    (output,) = tmp_path.rglob("*.txt")
    assert output == tmp_path / kettle["tests"][0]["output"]
    assert output.parent == tmp_path / "kettle" / "failures"
    assert output.read_text().endswith(
        "Asks: read sensor.a\nAll of: @x `<i>` \\x1b[2J\\ud800"
    )

    with (tmp_path / "report.csv").open() as file:
        rows = [
            (row["id"], row["verdict"], row["error"]) for row in csv.DictReader(file)
        ]
    assert rows == [
        ("'=../../t.py::a[<b>|\\n]", "failed", "'@x `<i>` \\x1b[2J\\ud800"),
        ("anyway", "left_out", "assert False"),
        ("good", "passed", ""),
        ("", "error", "pytest crashed"),
    ]

    lines = (tmp_path / "report.md").read_text().splitlines()
    assert "| `kettle` |  | 50.0% | 1 | 1 | 1 | 0 | 0 | 0 | 0 | 1 |" in lines
    assert "| `pot` |  | error | 0 | 0 | 0 | 0 | 0 | 0 | 0 | 0 |" in lines
    assert "| `runtime_data` | 1 |" in lines
    assert "Asked for `read sensor.a`." in lines
    link = f"([output](kettle/failures/{output.name}))"
    assert f"- `=../../t.py::a[<b>\\|\\n]` {link}" in lines


def test_any_text_stays_text():
    texts = set(awkward_texts())
    assert len({file_name(text).lower() for text in texts}) == len(texts)
    for text in texts:
        assert re.fullmatch(r"\w[\w-]{,140}\.txt", file_name(text), re.ASCII)
        assert cell(text).isprintable()
        assert not cell(text).lstrip().startswith(tuple("=+-@"))
        if span := markdown(text):
            fence, *inner, end = re.findall("`+", span)
            assert span.isprintable()
            assert span.startswith(fence)
            assert fence == end not in inner
            assert not re.search(r"(?<!\\)\||\\\\\|", span)
