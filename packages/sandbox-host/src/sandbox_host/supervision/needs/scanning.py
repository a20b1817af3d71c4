"""Has an integration's source scanned, in a confined process of its own."""

import asyncio
from contextlib import suppress
from hashlib import sha256
from itertools import islice
from pathlib import Path
import socket

from homeassistant.exceptions import HomeAssistantError
from homeassistant.util.json import json_loads

from sandbox_protocol.folders.tidying import empty_folder, remove_tree
from sandbox_protocol.messages.keeper_pb2 import Policy, Usage
from sandbox_protocol.tables.findings import REVISION, Findings, checked

from ...model import limits
from ...model.const import TEMP_FOLDER
from ..processes.keeper import KeptProcess

SCANNER_MODULE = "sandbox_client.launch.scanner"

# No group can have this name, and so its folder or its user.
_NAME = ".scan"


def version_of(folder: Path) -> str:
    """Return a name that changes with any module, and not by copying. This blocks."""
    facts: list[object] = [REVISION]
    paths = (path / name for path, _, names in folder.walk() for name in names)
    for path in sorted(islice(paths, limits.MAX_CODE_FILES)):
        if path.suffix == ".py":
            with suppress(OSError):
                status = path.lstat()
                name = str(path.relative_to(folder))
                facts.append((name, status.st_size, status.st_mtime_ns))
    return sha256(ascii(facts).encode()).hexdigest()[:12]


async def async_scan(config_dir: Path, folder: Path) -> Findings:
    """Return what a scan finds in a folder, or raise. Only one may run at a time."""
    try:
        policy = await asyncio.to_thread(_prepare, config_dir, folder)
        try:
            return checked(json_loads(await _async_run(policy)))
        finally:
            await asyncio.to_thread(remove_tree, Path(policy.temp))
    except (OSError, ValueError) as err:
        raise HomeAssistantError(str(err)) from err


def _prepare(config_dir: Path, folder: Path) -> Policy:
    """Return a policy with no network, and none of the home's files. This blocks."""
    empty_folder(temp := config_dir.absolute() / TEMP_FOLDER / _NAME)
    return Policy(
        group=_NAME,
        hidden=str(config_dir.absolute()),
        home=str(temp),
        temp=str(temp),
        code=[str(folder.absolute())],
        limits=Usage(
            memory=limits.SCAN_MEMORY_MIB,
            files=limits.FILES,
            threads=limits.THREADS,
            processes=limits.PROCESSES,
            disk=limits.DISK_MIB,
        ),
    )


async def _async_run(policy: Policy) -> bytes:
    """Return what the scanner prints, all of which fits the socket's buffer."""
    process = KeptProcess(policy)
    ours, theirs = socket.socketpair()
    with ours, theirs:
        try:
            await process.async_spawn(SCANNER_MODULE, policy.code, theirs.dup())
            await process.keeper.async_wait(limits.SCAN_SECONDS)
        finally:
            await process.async_end()
        if not process.succeeded:
            raise HomeAssistantError(
                process.excess or process.exit or "it took too long"
            )
        return ours.recv(limits.MAX_FINDINGS_BYTES, socket.MSG_DONTWAIT)
