"""Who is kept out after which crashes, and whom a stack names."""

from heapq import heappop, heappush
from itertools import count
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from sandbox_host.supervision.crashes import quarantine as module
from sandbox_host.supervision.crashes.crash import Crash
from sandbox_host.supervision.crashes.quarantine import Quarantine
from sandbox_host.supervision.processes.stacks import Stacks, culprit_in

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
    return Quarantine(SimpleNamespace(loop=clock), "yard", MEMBERS, Mock())


def charge(quarantine, **known):
    crash = Crash("why", frozenset(quarantine.admitted), **known)
    return quarantine.async_charge(crash)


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
    for wait in (60, 120, 240):
        charge(quarantine, culprit="a")
        clock.advance(wait - 1)
        assert kept_out(quarantine) == {"a"}
        clock.advance(1)
        assert not kept_out(quarantine)

    clock.advance(61)
    charge(quarantine, culprit="a")

    assert not kept_out(quarantine)


def test_the_last_one_let_in_is_not_blamed(quarantine, clock):
    for _ in range(3):
        charge(quarantine, culprit="a")
    clock.advance(60)

    *early, suspicion = (charge(quarantine) for _ in range(3))

    assert (early, suspicion.domains) == ([None, None], MEMBERS)
    assert not kept_out(quarantine)


def test_those_that_stay_after_a_parting_start_afresh(quarantine):
    for _ in range(3):
        charge(quarantine)

    quarantine.async_note_parted()

    assert charge(quarantine) is None


def test_those_that_cannot_be_parted_wait_ever_longer(quarantine, clock):
    charge(quarantine)
    charge(quarantine)
    for wait in (60, 120):
        quarantine.async_hold(charge(quarantine))
        clock.advance(wait - 1)
        assert not quarantine.admitted
        clock.advance(1)

    clock.advance(61)

    assert charge(quarantine) is None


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

    assert culprit_in(stacks.threads, MEMBERS) == "a"
    assert culprit_in(stacks.threads, ["c"]) is None
    assert "\x1b" not in stacks.passage
    assert "forged" not in stacks.passage


def dump(*domains, first=""):
    """Return a dump with one thread in each of these, of which the last is the loop."""
    return "".join(
        f"Thread 0x1 (most recent call first):\n{first}"
        f'  File "/config/custom_components/{each}/__init__.py", line 2 in g\n'
        for each in domains
    )


@pytest.mark.parametrize(
    ("text", "at_fault", "culprit"),
    [
        pytest.param(dump(*"aab"), "loop", "b", id="the blocked loop"),
        pytest.param(dump(*"aax"), "loop", None, id="threads beside it"),
        pytest.param(dump(*"aab") + "...\n", "loop", None, id="a dump without it"),
        pytest.param(dump("a", first="  Garbage-collecting\n"), "loop", None, id="gc"),
        pytest.param(dump(*"aabx"), "others", "a", id="most of the executor"),
        pytest.param(dump(*"xxbx"), "others", None, id="one job among a library's"),
        pytest.param(dump(*"abx"), "others", None, id="a tie"),
    ],
)
def test_which_stacks_are_evidence(text, at_fault, culprit):
    assert culprit_in(getattr(Stacks.parse(text), at_fault), MEMBERS) == culprit


def test_diagnostics_get_only_the_places_of_a_stack():
    stacks = Stacks.parse(
        "Current thread 0x1 [ada:hunter2@hub] (most recent call first):\n"
        '  File "/home/ada/lib/python3.14/site-packages/hub/api.py", line 1 in f\n'
        '  File "/home/ada/lib/python3.14/asyncio/events.py", line 2 in _run\n'
        '  File "/home/ada/custom_components/a/light.py", line 3 in <module>\n'
        '  File "/home/ada/tool.py", line 4 in g\n'
        '  File "<template hunter2>", line 5 in root\n'
        "  File hunter2\n"
    )

    assert stacks.places == [
        {
            "threads": 1,
            "current": True,
            "frames": [
                "hub/api.py:1 in f",
                "asyncio/events.py:2 in _run",
                "custom_components/a/light.py:3 in <module>",
                "tool.py:4 in g",
                "?:5 in root",
                "?",
            ],
        }
    ]
