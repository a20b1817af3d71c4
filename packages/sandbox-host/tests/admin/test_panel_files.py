"""The panel's page has words for all that the server can send it."""

from pathlib import Path
import re
import signal

import pytest

import sandbox_host
from sandbox_host.model.settings import ACCESS, LIMITS, SWITCHES
from sandbox_host.placement.rules import Reason
from sandbox_host.supervision.endings import by_exit
from sandbox_host.supervision.remote.machine import Status
from sandbox_host.util.phrases import english
from sandbox_protocol.network import Zone
from sandbox_protocol.processes import usage
from sandbox_protocol.tables.grants import Kind

WEB = Path(sandbox_host.__file__).parent / "admin/panel/web"
SOURCE = "\n".join(each.read_text() for each in sorted(WEB.rglob("*.js")))
TEXTS = english()["config_panel"]["ui"]


def text(key):
    found = TEXTS
    for part in key.split("."):
        found = found.get(part, {})
    return found


def test_each_key_that_the_page_names_has_a_text():
    keys = set(re.findall(r'\.(?:t|text)\("([\w.]+)"', SOURCE))

    assert len(keys) > 100
    assert [each for each in keys if not text(each)] == []


def test_each_refusal_of_a_move_has_a_text():
    source = "".join(each.read_text() for each in WEB.parents[2].rglob("*.py"))
    keys = set(re.findall(r'\.worded\(\s*"(\w+)"', source))

    assert keys | {"other"} == english()["config_panel"]["move_error"].keys()


@pytest.mark.parametrize(
    ("key", "names"),
    [
        ("add.kinds", Kind),
        ("add.hints", Kind),
        ("machines.status", Status),
        ("network.zone", Zone),
        ("options.names", [*SWITCHES, *LIMITS, *ACCESS]),
        ("options.hints", [*SWITCHES, *LIMITS, *ACCESS]),
        ("reason", Reason),
    ],
)
def test_each_value_has_a_text(key, names):
    assert set(text(key)) == set(names)


def test_each_kind_of_permission_can_be_added():
    table = (WEB / "integration/kinds.js").read_text()

    assert set(re.findall(r"(?m)^  (\w+): \{", table)) == set(Kind)


def test_nothing_parses_markup():
    assert re.findall(r"(?:inner|outer|Adjacent)HTML|DOMParser|srcdoc", SOURCE) == []


@pytest.mark.parametrize(
    ("code", "line", "cause"),
    [
        (-signal.SIGABRT, "", "it gave up after an internal error (SIGABRT)"),
        (-signal.SIGTERM, "bye", "it was told to end (SIGTERM)"),
        (0, "bye", "it exited with code 0"),
        (3, "{bye}", "it exited with code 3 ({bye})"),
    ],
)
def test_a_cause_has_the_english_that_automations_know(code, line, cause):
    assert by_exit(code, line).in_english() == cause


def test_disk_use_follows_no_link_and_gives_up_on_a_flood(tmp_path, monkeypatch):
    (own := tmp_path / "own/deep").mkdir(parents=True)
    (own / "data").write_bytes(b"x" * 2**21)
    (tmp_path / "other").write_bytes(b"x" * 2**22)
    (own / "link").symlink_to(tmp_path)

    assert usage.disk_use([own.parent, tmp_path / "missing"]) == 2
    monkeypatch.setattr(usage, "MAX_MEASURED_FILES", 2)
    assert usage.disk_use([own.parent]) is None
