"""`sandbox-compat` on bad input, and on a pytest that does not end well."""

import json
from pathlib import Path

import pytest

from sandbox_testing._compat.cli import main
from sandbox_testing._compat.suites import find_suites


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


def repository(name, *domains, tests=""):
    for domain in domains:
        (folder := Path(name, "custom_components", domain)).mkdir(parents=True)
        (folder / "manifest.json").write_text("{}")
    Path(name, "test_it.py").write_text(tests)
    return name


def test_suites_are_named_after_their_integrations():
    Path("tests/components/moon").mkdir(parents=True)
    old, new = repository("old", "kettle", "test"), repository("new", "kettle")

    suites = find_suites([old, new, "./old", "moon"], None)

    assert [(suite.name, suite.domains, suite.paths) for suite in suites] == [
        ("kettle", ("kettle",), ()),
        ("kettle-2", ("kettle",), ()),
        ("moon", ("moon",), ("tests/components/moon",)),
    ]


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ("moon", "moon is not a folder. If it is a domain"),
        (".", "has no custom_components/DOMAIN/manifest.json"),
        ("--core . moon", "has no folder tests/components/moon"),
        ("--core . ../moon", "'../moon' is not a domain"),
        ("repo --python ./absent", "./absent is not a program"),
        ("repo --baseline absent.json", "Cannot read absent.json"),
        ("repo --baseline other.json", "other.json has no results for kettle"),
        ("repo --baseline out/report.json -o out", "would overwrite its baseline"),
        ("repo -o other.json", "File exists"),
    ],
)
def test_bad_input(arguments, error, capsys):
    repository("repo", "kettle")
    Path("other.json").write_text(
        json.dumps({"format": "sandbox-compat report", "version": 1, "suites": []})
    )

    assert main(arguments.split()) == 2
    assert error in capsys.readouterr().err


@pytest.mark.parametrize("option", ["--jobs=0", "--timeout=-1", "--fail-under=nan"])
def test_bad_number(option, capsys):
    with pytest.raises(SystemExit, match="2"):
        main([".", option])

    assert "is not a" in capsys.readouterr().err


def test_pytest_that_does_not_finish_gives_no_figure():
    good = "import os, pytest\ndef test_good(): pass\n"
    targets = [
        repository("a", "crash", tests=f"{good}def test_bad(): os._exit(0)"),
        repository("b", "empty"),
        repository("c", "stop", tests=f"{good}def test_bad(): pytest.exit('Enough')"),
    ]

    assert main([*targets, "--jobs=1"]) == 2

    report = json.loads(Path("sandbox-compat/report.json").read_text())
    assert [
        (suite["percent"], suite["error"].partition(". plain.log ends with")[0])
        for suite in report["suites"]
    ] == [
        (None, "pytest ended with exit code 0 in test_it.py::test_bad"),
        (None, "pytest collected no tests"),
        (None, "pytest ended with exit code 2 in test_it.py::test_bad"),
    ]


def test_pytest_that_hangs_is_stopped(capsys):
    repository("repo", "kettle", tests="import signal\nsignal.pause()")

    assert main(["repo", "--timeout=1"]) == 2
    assert "no figure. pytest was stopped after 1 s" in capsys.readouterr().out
