"""Main's CPU for 1,000 Bluetooth advertisements a second."""

from functools import partial

from sandbox_testing import eventually

from .homes import home_with
from .report import Table

_LIMIT = 1.5
_SENSORS = 20
_MIXED = {"devices": 100, "repeats": 10}
_EVERY_DEVICE = "Like the first, and another sandbox follows every device"
_CASES = {
    "20 of 100 devices are sensors, with a new value every 2 s": _MIXED,
    "Only the sensors, each with 25 new values a second": {"devices": 20, "repeats": 1},
    _EVERY_DEVICE: _MIXED,
}


async def bluetooth(homes=2, seconds=5):
    """Compare the best of some plain homes with the best of as many sandboxed ones."""
    plain, sandboxed = [], []
    for _ in range(homes):
        plain.append(await _measure_home(seconds, sandboxed=False))
        sandboxed.append(await _measure_home(seconds, sandboxed=True))
    table = Table(
        "Main's CPU for 1,000 advertisements a second",
        ("Case", "Plain, ms/s", "Sandboxed, ms/s", "Ratio", "Limit"),
    )
    for label in _CASES:
        base, ours = (min(each[label] for each in side) for side in (plain, sandboxed))
        table.rows.append((label, base, ours, ours / base, _LIMIT))
        if ours / base > _LIMIT:
            table.faults.append(f"{label}: {ours / base:.2f} is over {_LIMIT}")
    return [table]


async def _measure_home(seconds, *, sandboxed):
    """Return the milliseconds of each second in one new home."""
    async with home_with(
        {"crowd": "main", "bthome": "built-in", "ear": "ear"},
        sandboxed=sandboxed,
        configuration="crowd:\near:\n",
        # The machine's own adapter is none of a benchmark's business.
        env={"DBUS_SYSTEM_BUS_ADDRESS": "unix:path=/nonexistent/bus"},
    ) as home:

        async def advertise(seconds, case):
            data = {"seconds": seconds, **case}
            return await home.call("crowd.advertise", return_response=True, **data)

        async def discovered():
            flows = await home.ws("config_entries/flow/progress")
            flows = [each for each in flows if each["handler"] == "bthome"]
            return len(flows) == _SENSORS and flows

        async def have_changed(before):
            return len(await _last_changes(home) - before) == _SENSORS

        async def follows_all():
            return await home.call("ear.count", return_response=True) == {
                "signals": 200
            }

        await advertise(0.2, _MIXED)
        for flow in await eventually(discovered, 90):
            await home.continue_flow({**flow, "type": "form"}, {})
        if sandboxed:
            await home.sandbox_pid("bthome")
        used = {}
        for label, case in _CASES.items():
            if label == _EVERY_DEVICE:
                if sandboxed:
                    await home.ws(
                        "sandbox/grant", integration="ear", bluetooth_scan="*"
                    )
                await home.call("ear.listen")
            await advertise(seconds / 2, case)
            changes = await _last_changes(home)
            used[label] = (await advertise(seconds, case))["cpu"] / seconds * 1000
            await eventually(partial(have_changed, changes))
        await eventually(follows_all)
        return used


async def _last_changes(home):
    states = await home.ws("get_states")
    return {
        (each["entity_id"], each["last_changed"])
        for each in states
        if each["entity_id"].endswith("_temperature")
    }
