"""Where main is better off for the sandbox."""

import asyncio
import json
import socket
from statistics import median, quantiles
from time import perf_counter

from sandbox_testing import eventually

from .homes import home_with, proportional, total
from .report import Table

_SIDES = ("Plain", "Sandboxed")
_PINGS_A_SECOND = 100
_STARTING = ("not_loaded", "setup_in_progress")


async def blocked(seconds=15):
    """Time main's answers beside an integration that blocks for 200 ms a second."""
    sides = [await _response_times(seconds, sandboxed) for sandboxed in (False, True)]
    table = Table(
        "Main's response beside a blocker, ms", ("Percentile", *_SIDES), _SIDES, "ms"
    )
    for rank in (50, 90, 99):
        times = (quantiles(each, n=100)[rank - 1] * 1e3 for each in sides)
        table.rows.append((f"{rank}th", *times))
    return [table]


async def _response_times(seconds, sandboxed):
    async def ping(delay):
        # On a schedule, or a stall would hold back the pings that are to meet it.
        await asyncio.sleep(delay)
        began = perf_counter()
        await home.ws("auth/current_user")
        return perf_counter() - began

    async with home_with(
        {"sluggard": "sluggard"}, sandboxed=sandboxed, configuration="sluggard:"
    ) as home:
        before = await eventually(lambda: home.state("sluggard.polled"))
        if sandboxed:
            await home.sandbox_pid("sluggard")
        count = seconds * _PINGS_A_SECOND
        times = await asyncio.gather(*(ping(n / _PINGS_A_SECOND) for n in range(count)))
        assert (await home.state("sluggard.polled"))["state"] > before["state"]
        return times


def _heavy_entries(url):
    """Return an entry's fields for each. Those with the address wait to retry."""
    login = {"url": url, "username": "u", "password": "p", "verify_ssl": False}
    beer = {"device_type": "Airlock", "device_name": "Beer", "token": "t"}
    days = {"workdays": ["mon"], "excludes": [], "days_offset": 0}
    days |= {"name": "Work", "country": "US", "add_holidays": [], "remove_holidays": []}
    return {
        "caldav": {"data": login},
        "feedreader": {"data": {"url": url}, "options": {"max_entries": 20}},
        "holiday": {"data": {"country": "DE"}},
        "jewish_calendar": {"data": {"diaspora": True, "language": "en"}, "version": 3},
        "local_calendar": {"data": {"calendar_name": "Family", "storage_key": "f"}},
        "motioneye": {"data": {"url": url}},
        "ntfy": {"data": login | {"token": None}},
        "plaato": {"data": beer | {"use_webhook": True, "webhook_id": "beer"}},
        "remote_calendar": {"data": {"calendar_name": "Bins", "url": url}},
        "workday": {"options": days},
    }


async def moved_out(boots=3):
    """Boot a home with ten built-in integrations that have large libraries."""
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        entries = _heavy_entries(f"http://127.0.0.1:{deaf.getsockname()[1]}")
        layouts = {
            "On main": None,
            "In one sandbox": dict.fromkeys(entries, "heavy"),
            "In a sandbox each": {each: each for each in entries},
        }
        table = Table(
            "Ten heavy integrations",
            ("Place", "Main, MiB", "All processes, MiB", "Boot, s"),
            ("Main, MiB", "All processes, MiB"),
            "MiB",
        )
        for label, groups in layouts.items():
            table.rows.append((label, *await _boot_with(entries, groups, boots)))
    return [table]


async def _boot_with(entries, groups, boots):
    async def states():
        listed = await home.ws("config_entries/get")
        found = {e["domain"]: e["state"] for e in listed if e["domain"] in entries}
        return set(found.values()).isdisjoint(_STARTING) and found

    async with home_with(groups or {}, sandboxed=groups is not None) as home:
        await home.stop()
        _seed(home.config_dir, entries)
        times = []
        # The first boot migrates the entries, and does not count.
        for _ in range(1 + boots):
            await home.stop()
            began = perf_counter()
            await home.start()
            found = await eventually(states)
            times.append(perf_counter() - began)
        assert found.keys() == entries.keys(), found
        assert set(found.values()) <= {"loaded", "setup_retry"}, found
        for domain in groups or ():
            await home.sandbox_pid(domain)
        memory = proportional(home.main), total(home.processes, proportional)
        return *memory, median(times[1:])


def _seed(config_dir, entries):
    common = {"version": 1, "source": "user", "data": {}}
    listed = [
        common | {"entry_id": domain, "domain": domain, "title": domain} | fields
        for domain, fields in entries.items()
    ]
    stored = {"key": "core.config_entries", "version": 1, "data": {"entries": listed}}
    (config_dir / ".storage" / stored["key"]).write_text(json.dumps(stored))
