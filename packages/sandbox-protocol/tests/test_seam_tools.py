import sys
from types import SimpleNamespace

import pytest

from sandbox_protocol.required_names import Since
from sandbox_protocol.seams import intercept, missing
from sandbox_protocol.text import one_line, printable


def test_intercepting_twice_is_intercepting_once():
    class Door:
        def knock(self, times):
            return ["knock"] * times

    def politely(original, *args, **kwargs):
        return [*original(*args, **kwargs), "please"]

    def loudly(original, *args, **kwargs):
        return [each.upper() for each in original(*args, **kwargs)]

    for interceptor in (politely, politely, loudly, politely):
        intercept(Door, "knock", interceptor)

    assert Door().knock(times=1) == ["KNOCK", "PLEASE"]
    assert Door.knock.__name__ == "knock"


def test_a_failed_interception_fails_again():
    class Wall:
        pass

    for _ in range(2):
        with pytest.raises(AttributeError):
            intercept(Wall, "knock", print)


def test_missing_knows_every_kind_of_member(monkeypatch):
    class Base:
        declared: NotImportedAtRuntime  # noqa: F821

        def __init__(self):
            self.assigned = 1

    class Child(Base):
        def method(self):
            pass

    monkeypatch.setattr("json.sample", SimpleNamespace(Child=Child), raising=False)
    there = [f"json:sample.Child.{each}" for each in ("declared", "assigned", "method")]
    gone = ["json:sample.Child.other", "json:Other.method", "json:other", "json.no:x"]

    assert missing([*there, "json:loads", *gone], "2026.8.3") == gone


def test_a_word_is_found_without_importing():
    there = ["wsgiref.validate~check_status", "wsgiref~check_status"]
    gone = ["wsgiref~check_stat", "wsgiref~heck_status", "wsgiref.no~def", "no~def"]

    assert missing([*there, *gone], "2026.8.3") == gone
    assert "wsgiref.validate" not in sys.modules


@pytest.mark.parametrize(
    ("release", "new", "old", "gone"),
    [
        ("2026.9.1", "json:loads", "json:old", []),
        ("2026.9.1", "json:new", "json:loads", []),
        ("2026.9.1", "json:new", "json:old", ["json:old"]),
        ("2026.10.0b1", "json:new", "json:loads", ["json:new"]),
        ("2027.1.0.dev0", "json:new", "json:loads", ["json:new"]),
    ],
)
def test_only_an_older_release_may_lack_a_newer_name(release, new, old, gone):
    assert missing([Since("2026.10", (new,), (old,))], release) == gone


def test_a_peers_text_is_made_fit_to_show():
    assert printable("é\t\n\r\x1b\x9b\ud800") == "é\t\n" + r"\r\x1b\x9b\ud800"
    assert one_line("one\ntwo three", 7) == r"one\ntwo…"
