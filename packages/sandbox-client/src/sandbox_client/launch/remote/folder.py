"""One agent has the folder that it keeps, and answers probes on a socket in it."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
import fcntl
import logging
import os
from pathlib import Path
import socket
from typing import Final

from sandbox_protocol.limits import PROBE_SECONDS

from .errors import CommandError
from .keys import KEY_FILE

_LOGGER = logging.getLogger(__name__)

CONNECTED: Final = "connected"

_LOCK, _SOCKET = "agent.lock", "agent.sock"


@contextmanager
def claimed(keep: Path) -> Iterator[None]:
    """Make the folder and keep other agents out of it, or raise `CommandError`."""
    with ExitStack() as stack:
        try:
            keep.mkdir(parents=True, exist_ok=True)
            _make_fit(keep)
            lock = os.open(keep / _LOCK, os.O_RDWR | os.O_CREAT, 0o600)
            stack.callback(os.close, lock)
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as err:
            raise CommandError(
                f"Another client is using {keep}. Stop that one, or give each sandbox"
                " a folder of its own"
            ) from err
        except OSError as err:
            raise CommandError(f"Cannot keep files in {keep}: {err.strerror}") from err
        yield


def _make_fit(keep: Path) -> None:
    """Let a child that is another user pass through the folder, but change nothing."""
    names = {each.name for each in keep.iterdir()}
    is_fit = keep.stat().st_mode & 0o033 == 0o011
    is_own = KEY_FILE in names or names <= {_LOCK, _SOCKET, "lost+found"}
    # The mode of a folder such as /tmp is not ours to change.
    if ".HA_VERSION" in names or not (is_fit or is_own):
        raise CommandError(f"{keep} holds other files. Give --keep an empty folder")
    if not is_fit:
        # A volume may belong to another user.
        with suppress(PermissionError):
            keep.chmod(0o711)


@asynccontextmanager
async def async_answering(keep: Path, state: Callable[[], str]) -> AsyncIterator[None]:
    """Tell each probe the state. The loop answers, so a hung agent fails the probe."""

    def answer(_: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        writer.write(state().encode(errors="replace"))
        writer.close()

    with ExitStack() as stack:
        try:
            path = stack.enter_context(_socket_path(keep))
            stack.callback((await asyncio.start_unix_server(answer, path)).close)
        except OSError as err:
            _LOGGER.warning("--check cannot work with %s: %s", keep, err.strerror)
        yield


def probe(keep: Path) -> str | None:
    """Return the state of the agent that has a folder, if one answers."""
    with (
        suppress(OSError),
        _socket_path(keep) as path,
        socket.socket(socket.AF_UNIX) as connection,
    ):
        connection.settimeout(PROBE_SECONDS)
        connection.connect(path)
        with connection.makefile(encoding="utf-8", errors="replace") as answer:
            return answer.read() or None
    return None


@contextmanager
def _socket_path(keep: Path) -> Iterator[str]:
    """Give a short name for the socket, whose path may have only some 100 bytes."""
    folder = os.open(keep, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield f"/proc/self/fd/{folder}/{_SOCKET}"
    finally:
        os.close(folder)
