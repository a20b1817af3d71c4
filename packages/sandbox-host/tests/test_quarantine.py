"""Who is kept out after which crashes, and whom a stack names."""

from heapq import heappop, heappush
from itertools import count
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from sandbox_host import quarantine as module
from sandbox_host.crashes import Crash
from sandbox_host.quarantine import Quarantine
from sandbox_host.stacks import Stacks, most_named

MEMBERS = [*"abcdefg"]


class Clock:
    """As much of a loop as timers need."""

    def __init__(self):
        self.now, self._timers, self._order = 0, [], count()

    def time(self):
        return self.now

    def call_later(self, delay, function, *args):
        handle = Mock(side_effect=lambda: function(*args))
        heappush(self._timers, (self.now + delay, next(self._order), handle))
        return handle

    def advance(self, seconds):
        end = self.now + seconds
        while self._timers and self._timers[0][0] <= end:
            self.now, _, handle = heappop(self._timers)
            if not handle.cancel.called:
                handle()
        self.now = end


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def quarantine(clock, monkeypatch):
    monkeypatch.setattr(module, "ir", Mock())
    return Quarantine(SimpleNamespace(loop=clock), "yard", MEMBERS, 30, Mock())


def charge(quarantine, **known):
    quarantine.async_charge(Crash("why", frozenset(quarantine.admitted), **known))
    quarantine.async_note_running()


def kept_out(quarantine):
    return {*MEMBERS} - {*quarantine.admitted}


def test_each_integration_has_its_own_budget(quarantine):
    for culprit in "abab":
        charge(quarantine, culprit=culprit)
    assert not kept_out(quarantine)

    charge(quarantine, culprit="b")

    assert kept_out(quarantine) == {"b"}


def test_hangs_spend_the_budget_though_each_is_slow(quarantine, clock):
    for _ in range(3):
        clock.advance(45)
        charge(quarantine, culprit="a", silence=30)

    assert kept_out(quarantine) == {"a"}


def test_the_wait_doubles_until_the_integration_has_run_well(quarantine, clock):
    charge(quarantine, culprit="a")
    charge(quarantine, culprit="a")
    for wait, culprit in ((60, "a"), (120, None), (240, "a")):
        charge(quarantine, culprit=culprit)
        clock.advance(wait - 1)
        assert kept_out(quarantine) == {"a"}
        clock.advance(1)
        assert not kept_out(quarantine)

    clock.advance(61)
    charge(quarantine, culprit="a")

    assert not kept_out(quarantine)


@pytest.mark.parametrize("culprit", MEMBERS)
def test_a_culprit_that_no_stack_names_is_found(quarantine, clock, culprit):
    while quarantine.why(culprit) != "why":
        assert clock.now < 240
        assert len(kept_out(quarantine)) <= len(MEMBERS) / 2
        clock.advance(5)
        if culprit in quarantine.admitted:
            charge(quarantine)

    assert kept_out(quarantine) == {culprit}


def test_a_search_ends_if_the_crashes_do(quarantine, clock):
    for _ in range(3):
        charge(quarantine)
    assert kept_out(quarantine) == {*"efg"}

    clock.advance(180)
    charge(quarantine)

    assert not kept_out(quarantine)


def test_a_slow_start_clears_no_suspect(quarantine, clock):
    for _ in range(3):
        quarantine.async_charge(Crash("why", frozenset(MEMBERS)))

    clock.advance(600)
    quarantine.async_note_running()
    clock.advance(59)

    assert kept_out(quarantine) == {*"efg"}
    clock.advance(1)
    assert kept_out(quarantine) == {"g"}


def test_starts_that_fail_keep_all_out(quarantine, clock):
    for _ in range(3):
        clock.advance(31)
        quarantine.async_charge(Crash("why"))
    assert not quarantine.admitted

    clock.advance(60)

    assert not kept_out(quarantine)


def test_a_stack_names_only_a_hosted_integration():
    stacks = Stacks.parse(
        "Current thread 0x1 [python] (most recent call first):\n"
        '  File "/lib/homeassistant/components/foreign/\x1b.py", line 1 in f\n'
        '  File "/config/custom_components/a/light.py", line 2 in g\n'
        '  File "/config/custom_components/b/__init__.py", line 3 in h\n'
        "2026-01-01 ERROR forged\n"
    )

    assert most_named(stacks.threads, MEMBERS) == "a"
    assert most_named(stacks.threads, ["c"]) is None
    assert "\x1b" not in stacks.passage
    assert "forged" not in stacks.passage
