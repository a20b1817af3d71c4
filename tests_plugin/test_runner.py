"""The runner on a custom integration's repository."""

import json

import pytest


@pytest.fixture(scope="module")
def first(kettle):
    run = kettle.compat(".", "--output=first")
    assert run.exit_code == 0
    return run


def read_suite(folder):
    (suite,) = json.loads((folder / "report.json").read_text())["suites"]
    return suite


def test_figure(kettle, first):
    suite = read_suite(kettle.path / "first")

    assert "kettle, sandboxed: 40/40 tests, 3 failed" in first.output
    assert "kettle: 91.4%, 32 of 35 passed through the sandbox (16 with" in first.output
    assert {
        test["id"].partition("::")[2]: test["verdict"]
        for test in suite["tests"]
        if test["verdict"] != "passed"
    } == {
        "test_needs_a_grant": "failed",
        "test_needs_another_grant": "failed",
        "test_opted_out": "not_routed",
        "test_sets_up_something_else": "unrelated",
        "test_without_files": "unrelated",
        "test_fails_anyway": "left_out",
        "test_skipped": "left_out",
        "test_host_is_lent_nothing": "left_out",
    }


def test_failures_are_grouped_and_kept(kettle, first):
    cause, _ = read_suite(kettle.path / "first")["causes"]
    outputs = [*(kettle.path / "first/kettle/failures").iterdir()]

    assert cause["error"] == "assert 'unseen' == 'wet'"
    assert cause["asks"] == ["read sensor.tap", "read sensor.well"]
    assert len(outputs) == 2
    assert all("assert await follow(" in output.read_text() for output in outputs)


def test_plugin_does_nothing_unless_asked_for(kettle, first):
    plain = json.loads((kettle.path / "first/kettle/plain.json").read_text())
    where = plain["run"]["results"]["tests/test_inside.py::test_where_it_runs"]

    assert (where["outcome"], where["routed"]) == ("passed", False)
    assert "= sandbox =" not in (kettle.path / "first/kettle/plain.log").read_text()


def test_baseline_catches_a_broken_bridge(kettle, first):
    run = kettle.compat(
        *(".", "--output=second", "--reuse-plain=first", "--fail-under=50"),
        *("--baseline=first/report.json", "--select=tests/test_harness.py::test_f"),
        *("--select=*needs*", "--", "-p", "sabotage"),
    )

    assert run.exit_code == 1
    assert not (kettle.path / "second/kettle/plain.log").exists()
    assert read_suite(kettle.path / "second")["counted"] == 5
    assert [line for line in run.output.splitlines() if line.startswith("Worse")] == [
        "Worse: kettle: tests/test_harness.py::test_flow was passed, and is failed",
        "Worse: kettle: 40.0% is under 50%",
    ]
