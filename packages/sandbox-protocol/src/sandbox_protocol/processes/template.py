"""The hold on the template: the process that keepers are forked from."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
import logging
import os
from pathlib import Path
import socket
import sys

from .. import limits
from ..text import one_line
from .environment import child_environment, wanted_mechanism
from .pace import Pace, async_sample, deadline, family
from .printout import OutputReader
from .shortages import shortage_in

_LOGGER = logging.getLogger(__name__)

TEMPLATE_MODULE = "sandbox_client.launch.template"


class Template:
    """Runs from the first need until a while after its last child has ended.

    No child depends on it, so one that dies is just started again when needed.
    """

    def __init__(
        self,
        components: Callable[[], Awaitable[Iterable[str]]],
        roots: Sequence[Path] = (),
    ) -> None:
        """Start with no process. `components` names more for it to import."""
        self._components = components
        self._roots = roots
        # Elsewhere, system libraries do not survive a fork.
        self._is_usable = sys.platform == "linux"
        self._loop = asyncio.get_running_loop()
        self._task: asyncio.Task[None] | None = None
        self._ending: set[asyncio.Task[None]] = set()
        self._requests: asyncio.Future[socket.socket | None]
        self._users = 0
        self._pid: int | None = None
        self._timer: asyncio.TimerHandle | None = None

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Keep the process, if there is one: a later one would share no memory."""
        self._users += 1
        if self._timer:
            self._timer.cancel()
        try:
            yield
        finally:
            self._users -= 1
            if not self._users and self._task:
                seconds = limits.TEMPLATE_LINGER_SECONDS
                self._timer = self._loop.call_later(seconds, self.discard)

    def start(self) -> None:
        """Start the process, unless there is one or none can be used."""
        if self._is_usable and self._task is None:
            self._requests = self._loop.create_future()
            self._task = asyncio.create_task(self._async_run(self._requests))

    async def async_fork(self, descriptors: Sequence[int]) -> bool:
        """Ask for a keeper with these descriptors, and return whether that went out."""
        if not self._is_usable:
            return False
        self.start()
        if requests := await asyncio.shield(self._requests):
            with suppress(OSError):
                return bool(socket.send_fds(requests, [b"1"], descriptors))
        return False

    def pace(self) -> Pace:
        """Return what follows the process and the keepers that it has forked."""
        return Pace(lambda: async_sample(lambda: family(self._pid, recursive=False)))

    def discard(self) -> None:
        """Kill the process, if there is one."""
        if task := self._task:
            self._task = None
            self._ending.add(task)
            task.add_done_callback(self._ending.discard)
            task.cancel()

    async def async_stop(self) -> None:
        """End the process for good."""
        self._is_usable = False
        if self._timer:
            self._timer.cancel()
        self.discard()
        if self._ending:
            await asyncio.wait(self._ending)

    async def _async_run(self, ready: asyncio.Future[socket.socket | None]) -> None:
        printout, process, near = OutputReader(limits.OUTPUT_TAIL_BYTES), None, None
        try:
            near, far = socket.socketpair(type=socket.SOCK_SEQPACKET)
            near.setblocking(False)
            with far, os.fdopen(printout.open(), "wb") as printed:
                process = await asyncio.create_subprocess_exec(
                    *(sys.executable, "-P", "-m", TEMPLATE_MODULE),
                    wanted_mechanism(),
                    stdin=far.fileno(),
                    stdout=printed,
                    stderr=printed,
                    cwd="/",
                    env=child_environment(self._roots),
                    start_new_session=True,
                )
            self._pid = process.pid
            await self._async_name_components(near)
            async with deadline(limits.TEMPLATE_SECONDS, self.pace().async_stalled):
                # One that ends with the names unread resets the connection.
                with suppress(ConnectionResetError):
                    if await self._loop.sock_recv(near, 1):
                        ready.set_result(near)
            # One that was killed may work next time. One that gave up will not.
            if await process.wait() > 0:
                printout.close()
                self._give_up(printout.text.rpartition("\n")[2])
        except OSError as err:
            self._give_up(str(err) or "it made no progress in starting")
        finally:
            if self._task is asyncio.current_task():
                self._task = None
            if not ready.done():
                ready.set_result(None)
            if near:
                near.close()
            printout.close()
            if process and process.returncode is None:
                process.kill()
                await process.wait()

    async def _async_name_components(self, requests: socket.socket) -> None:
        """Look for them while the process imports the rest."""
        names: Iterable[str] = ()
        try:
            names = await self._components()
        except Exception:
            _LOGGER.debug("Cannot tell what the sandboxes import", exc_info=True)
        # If it has ended already, its exit tells why.
        with suppress(OSError):
            requests.send(f"{' '.join(names)}\n".encode())

    def _give_up(self, why: str) -> None:
        """Start children cold from now on, unless the cause may pass."""
        if shortage_in(why):
            return
        self._is_usable = False
        _LOGGER.warning(
            "Sandboxes start slowly and share no memory, since their template cannot"
            " be used: %s",
            one_line(why, 1000),
        )
