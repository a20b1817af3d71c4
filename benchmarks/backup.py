"""A large backup on its way to a real WebDAV server and back, and what that takes."""

import asyncio
from contextlib import asynccontextmanager
import hashlib
import os
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import aiohttp
import psutil
from tests.support.backups import finished, webdav_server

from sandbox_testing import eventually

from .homes import MIB, cpu_seconds, home_with
from .report import Table

_SECONDS = 1800
# A sandbox holds a piece or two. This leaves room for what Python keeps of freed ones.
_MOST_GROWTH_MIB = 64


async def backup(mebibytes=1024):
    plain, sandboxed = [await _run(mebibytes, each) for each in (False, True)]
    table = Table(f"A backup of {mebibytes:,} MiB", ("Measure", "Plain", "Sandboxed"))
    for name, value in sandboxed.items():
        table.rows.append((name, plain.get(name, ""), value))
        if "growth" in name and value > _MOST_GROWTH_MIB:
            table.faults.append(f"{name}: {value:.0f}")
    return [table]


async def _run(mebibytes, sandboxed):
    with TemporaryDirectory(prefix="benchmark-") as name:
        folder = Path(name, "dav")
        async with (
            webdav_server(folder) as form,
            home_with({"webdav": "webdav"}, sandboxed=sandboxed) as home,
        ):
            with (home.config_dir / "ballast").open("wb") as file:
                file.writelines(os.urandom(MIB) for _ in range(mebibytes))
            entry = (await home.flow("webdav", form))[-1]["result"]
            agent = f"webdav.{entry['entry_id']}"
            watched = {"main": home.main}
            if sandboxed:
                watched["sandbox"] = psutil.Process(await home.sandbox_pid("webdav"))
            events = await home.subscribe("backup/subscribe_events")

            def has_reached(stage):
                return any(each.get("stage") == stage for each in events)

            results = {}
            await home.ws("backup/generate", agent_ids=[agent], password="key")
            await eventually(lambda: has_reached("upload_to_agents"), _SECONDS)
            async with _measured("Upload", watched, results):
                await eventually(lambda: has_reached("cleaning_up"), _SECONDS)
            [made] = (await finished(home))["backups"]
            async with _measured("Download", watched, results):
                digest = await _download(home, made["backup_id"], agent)
            with next(folder.glob("*.tar")).open("rb") as file:
                assert hashlib.file_digest(file, "sha256").digest() == digest
                assert file.tell() == made["agents"][agent]["size"] > mebibytes * MIB
            return results


async def _download(home, backup_id, agent):
    path = f"/api/backup/download/{backup_id}?agent_id={agent}"
    signed, digest = await home.ws("auth/sign_path", path=path), hashlib.sha256()
    async with (
        aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(_SECONDS)) as session,
        session.get(home.url + signed["path"], raise_for_status=True) as response,
    ):
        async for chunk in response.content.iter_any():
            digest.update(chunk)
    return digest.digest()


@asynccontextmanager
async def _measured(step, watched, results):
    """Note the time, and how far the kernel saw each process's memory rise."""
    for each in watched.values():
        # This resets the peak.
        await asyncio.to_thread(Path(f"/proc/{each.pid}/clear_refs").write_text, "5")
    sizes = {name: _peak(each) for name, each in watched.items()}
    before, began = cpu_seconds(watched.values()), perf_counter()
    yield
    results[f"{step}, s"] = perf_counter() - began
    after = cpu_seconds(before)
    for name, each in watched.items():
        results[f"{step}, CPU of {name}, s"] = after[each] - before[each]
        results[f"{step}, peak growth of {name}, MiB"] = max(
            _peak(each) - sizes[name], 0.0
        )


def _peak(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024
