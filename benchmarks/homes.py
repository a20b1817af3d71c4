"""Real homes to measure, and what their processes use."""

import asyncio
from contextlib import asynccontextmanager, suppress
import json
from pathlib import Path
import shutil
from tempfile import TemporaryDirectory
from time import clock_gettime, perf_counter

import psutil

from sandbox_testing import Home

COMPONENTS = Path(__file__).with_name("custom_components")
MIB = 2**20


class MeasuredHome(Home):
    """A home with the gauge on main."""

    async def gauge(self, action, **data):
        return await self.call(f"gauge.{action}", return_response=True, **data)

    async def add_load(self, domain="load", *, lights, sensors):
        """Add an entry, and return the seconds from its flow's start to loaded."""
        counts = {"lights": lights, "sensors": sensors}
        added = await self.gauge("add_entry", domain=domain, counts=counts)
        assert added["state"] == "loaded", added
        if self.sandboxed:
            await self.sandbox_pid(domain)
        return added["seconds"]

    async def time_boot(self, domains):
        """Restart, and return the seconds until these integrations are loaded."""
        await self.stop()
        began = perf_counter()
        await self.start()
        for domain in domains:
            await self.entry(domain, timeout=120)
        return perf_counter() - began

    async def reload(self, domain):
        """Reload an integration's entry, and wait until it is loaded."""
        entry_id = (await self.entry(domain))["entry_id"]
        path = f"/api/config/config_entries/entry/{entry_id}/reload"
        await self.request("POST", path)
        await self.entry(domain)

    async def idle_percent(self, seconds):
        """Let the home settle, and return the part of a core that it then uses."""
        await asyncio.sleep(seconds / 2)
        before = cpu_seconds(self.processes)
        await asyncio.sleep(seconds)
        after = cpu_seconds(before)
        return 100 * sum(after[each] - before[each] for each in after) / seconds

    @property
    def main(self):
        return psutil.Process(self.pid)

    @property
    def processes(self):
        """Main and all below it: the template, the keepers and the children."""
        return [self.main, *self.main.children(recursive=True)]


@asynccontextmanager
async def home_with(groups, *, sandboxed, configuration="", **options):
    """Run a home with these integrations. `load_N` is a copy of `load`."""
    with TemporaryDirectory(prefix="benchmark-") as name:
        folder = Path(name)
        custom = [COMPONENTS / "gauge"]
        for domain in groups:
            if (COMPONENTS / domain).exists():
                custom.append(COMPONENTS / domain)
            elif domain.startswith("load_"):
                custom.append(_copy_load(folder / domain))
        async with MeasuredHome(
            folder / "config",
            sandboxes={"gauge": "main", **groups} if sandboxed else None,
            custom_components=custom,
            configuration=f"gauge:\n{configuration}",
            **options,
        ) as home:
            yield home


def _copy_load(target):
    shutil.copytree(COMPONENTS / "load", target)
    manifest = json.loads((target / "manifest.json").read_text())
    (target / "manifest.json").write_text(
        json.dumps(manifest | {"domain": target.name})
    )
    return target


def total(processes, measure):
    """Return the sum of a measure over the processes that are still there."""
    found = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            found += measure(process)
    return found


def proportional(process):
    """Return MiB, with each shared page divided among those that share it."""
    return process.memory_full_info().pss / MIB


def private(process):
    """Return the MiB that no other process shares."""
    return process.memory_full_info().uss / MIB


def cpu_seconds(processes):
    """Return the time on a core of each that is still there, with its ended threads."""
    found = {}
    for process in processes:
        with suppress(OSError):
            # This is the id that `clock_getcpuclockid` gives, which Python lacks.
            found[process] = clock_gettime(~process.pid << 3 | 2)
    return found
