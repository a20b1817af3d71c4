"""Builds an environment with main's release, beside the one that runs."""

import asyncio
from contextlib import suppress
import errno
from io import BytesIO
import logging
import os
from pathlib import Path
import platform
import shutil
import signal
import subprocess
import sys
from zipfile import BadZipFile, ZipFile

from sandbox_protocol import SandboxError, limits
from sandbox_protocol.messages.remote.releases_pb2 import Failure, Release

from .environments import Environments, packages_of, python_of, variables

_LOGGER = logging.getLogger(__name__)

_FULL = tuple(map(os.strerror, (errno.ENOSPC, errno.EDQUOT)))


class UpdateError(SandboxError):
    """An update has failed, and has changed nothing."""

    def __init__(self, cause: Failure.Cause.ValueType, detail: str) -> None:
        """Keep the end of `detail`, which is where a program says what went wrong."""
        if any(each in detail for each in _FULL):
            cause = Failure.NO_ROOM
        words = " ".join(detail.split())[-limits.UPDATE_DETAIL_CHARS :]
        super().__init__(words)
        self.failure = Failure(cause=cause, detail=words)


async def async_build(environments: Environments, release: Release) -> None:
    """Make an environment with a release the current one, or raise `UpdateError`."""
    try:
        async with asyncio.timeout(limits.UPDATE_SECONDS):
            path = await asyncio.to_thread(_prepare, environments, release)
            await _async_fill(path, release, environments.downloads)
        await asyncio.to_thread(environments.switch_to, path)
    except TimeoutError:
        raise UpdateError(Failure.BROKEN, "The update took too long") from None
    except (OSError, BadZipFile) as err:
        raise UpdateError(Failure.BROKEN, str(err)) from err


def _prepare(environments: Environments, release: Release) -> Path:
    if not release.archive:
        raise UpdateError(Failure.NO_CODE, "Home Assistant lacks the client's code")
    if sys.version_info[:3] < tuple(release.python):
        raise UpdateError(
            Failure.PYTHON_TOO_OLD,
            f"Home Assistant {release.home_assistant} needs Python"
            f" {'.'.join(map(str, release.python))},"
            f" and the client has {platform.python_version()}",
        )
    environments.tidy(keep_downloads=True)
    path = environments.new()
    if (free := shutil.disk_usage(path).free) < limits.UPDATE_ROOM_BYTES:
        raise UpdateError(
            Failure.NO_ROOM,
            f"An update needs {limits.UPDATE_ROOM_BYTES // limits.MIB} MiB in"
            f" {environments.folder}, and {free // limits.MIB} MiB are free",
        )
    return path


async def _async_fill(path: Path, release: Release, downloads: Path) -> None:
    # A container or a service may have no other place that is writable and large.
    env = {"UV_CACHE_DIR": str(downloads)} | variables() | {"TMPDIR": str(path)}
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    python, packages = python_of(path), packages_of(path)
    core = f"homeassistant=={release.home_assistant}"
    constraints = packages / "homeassistant/package_constraints.txt"
    install = (
        *(sys.executable, "-m", "uv", "pip", "install", "--quiet", "--color", "never"),
        *("--python", python, "--index-strategy", "unsafe-first-match"),
    )
    await _async_run(env, sys.executable, "-m", "venv", "--without-pip", path)
    for words in (
        ("--no-deps", "--", core),
        ("--constraint", str(constraints), "--", core, *release.requirements),
    ):
        await _async_run(env, *install, *words, cause=Failure.NO_PACKAGES)
    with ZipFile(BytesIO(release.archive)) as archive:
        await asyncio.to_thread(archive.extractall, packages)
    if remarks := await _async_run(env, python, "-P", *release.finish):
        _LOGGER.warning("%s", remarks)


async def _async_run(
    env: dict[str, str],
    *command: str | Path,
    cause: Failure.Cause.ValueType = Failure.BROKEN,
) -> str:
    """Return what a step has printed. If this is cancelled, all its processes end."""
    process = await asyncio.create_subprocess_exec(
        *command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        # uv would take settings from a project in the working folder.
        cwd="/",
        env=env,
        start_new_session=True,
    )
    try:
        output = (await process.communicate())[0].decode(errors="replace").strip()
    except asyncio.CancelledError:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        await process.wait()
        raise
    if code := process.returncode:
        raise UpdateError(cause, output or f"A step ended with code {code}")
    return output
