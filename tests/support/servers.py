"""Real server programs, each run on loopback for the length of a test."""

import asyncio
from contextlib import asynccontextmanager
import os
from pathlib import Path
import shutil
import socket
from tempfile import TemporaryFile

import pytest

from sandbox_testing import eventually

HOST = "127.0.0.1"


class Addresses:
    """Where the machines of a twin test are. `scripts/test --remote` changes these."""

    main = HOST
    """For a device that both main and a sandbox reach."""
    sandbox = HOST
    """For a device that calls the sandboxed twin's integration."""

    @staticmethod
    def caller():
        """Return a bound UDP socket, which an integration may answer unasked."""
        bound = socket.socket(type=socket.SOCK_DGRAM)
        bound.bind((HOST, 0))
        return bound

    @classmethod
    def are_alike(cls):
        """Return whether the sandbox is on main's machine."""
        return cls.main == cls.sandbox


def lacking(reason):
    """Skip a test for something that this machine lacks. In CI, fail it."""
    if os.environ.get("REQUIRE_SERVERS"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def find(*names):
    """Return a program's path. Without it the test is skipped, or in CI it fails."""
    linters = str(Path(__file__).parents[2] / ".tools/linters/bin")
    path = os.pathsep.join(
        [linters, *os.get_exec_path(), "/usr/local/sbin", "/usr/sbin"]
    )
    for name in names:
        if found := shutil.which(name, path=path):
            return found
    return lacking(
        f"{names[0]} is missing: run scripts/install-programs and scripts/setup-linters"
    )


def free_port():
    """Return a port on loopback that nothing uses now."""
    with socket.create_server((HOST, 0)) as placeholder:
        return placeholder.getsockname()[1]


@asynccontextmanager
async def running(*command, port):
    """Run a command that stays in the foreground, from when it listens on `port`."""
    with TemporaryFile() as output:
        process = await asyncio.create_subprocess_exec(
            *map(str, command),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )

        def listens():
            if process.returncode is not None:
                output.seek(0)
                said = output.read().decode(errors="replace")
                pytest.fail(f"{Path(command[0]).name} ended as it started:\n{said}")
            with socket.socket() as probe:
                return probe.connect_ex((HOST, port)) == 0

        try:
            await eventually(listens)
            yield process
        finally:
            if process.returncode is None:
                process.kill()
            await process.wait()
