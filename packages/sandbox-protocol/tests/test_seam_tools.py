from types import SimpleNamespace

import pytest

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

    assert missing([*there, "json:loads", *gone]) == gone


def test_a_peers_text_is_made_fit_to_show():
    assert printable("é\t\n\r\x1b\x9b\ud800") == "é\t\n" + r"\r\x1b\x9b\ud800"
    assert one_line("one\ntwo three", 7) == r"one\ntwo…"
