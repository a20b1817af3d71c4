"""Lets in an external group's client, and no one else.

The socket lies in the group's private folder, so a container needs one mount. It is
there only while main waits, so a second client finds nothing to dial.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
import logging
import os
from pathlib import Path, PurePath
import socket
import stat
from struct import Struct

from homeassistant.core import HomeAssistant
from homeassistant.helpers import issue_registry as ir

from sandbox_protocol.folders.nofollow import open_folder
from sandbox_protocol.wire.urls import EXTERNAL_SOCKET, UNIX

from ...model.const import DOMAIN
from ...model.limits import DOOR_SECONDS
from ...model.settings import Settings
from ...util.markdown import code
from .external_process import ExternalProcess

_LOGGER = logging.getLogger(__name__)

# The process, the user and the group of whoever has connected.
_CREDENTIALS = Struct("iII")
_NOT_YET = "its client has not connected"


class ExternalListener:
    """Waits for one client."""

    def __init__(
        self, hass: HomeAssistant, group: str, folder: Path, settings: Settings
    ) -> None:
        """Prepare to admit the group's user, who by default is main's own."""
        user = settings.of(group).user
        self._settings = settings
        self._hass = hass
        self._group = group
        self._path = folder / EXTERNAL_SOCKET
        self._user = os.geteuid() if user is None else user
        self._cause = _NOT_YET

    async def async_admit(
        self, on_late: Callable[[str], Awaitable[None]], refusal: str
    ) -> ExternalProcess:
        """Return the client once it has come. `on_late` is told why it has not.

        `refusal` is why the last one never got ready. It may come again at once, and
        for ever, so no one must wait for it.
        """
        self._cause, told = refusal or _NOT_YET, None
        is_late = bool(refusal)
        listener: socket.socket | None = None
        with ExitStack() as held:
            held.callback(ir.async_delete_issue, self._hass, DOMAIN, self._issue_id)
            opened = held.enter_context(ExitStack())
            while True:
                if is_late and self._cause != told:
                    told = self._cause
                    self._show()
                    await on_late(told)
                is_late = True
                if objection := self._settings.objection(self._group):
                    await asyncio.sleep(DOOR_SECONDS if objection == told else 0)
                    self._cause = objection
                    continue
                try:
                    if not (listener and await self._async_is_there()):
                        opened.close()
                        listener = await self._hass.async_add_executor_job(self._open)
                        opened.enter_context(self._closing(listener))
                    async with asyncio.timeout(DOOR_SECONDS):
                        return await self._async_accept(listener)
                except TimeoutError:
                    pass
                except OSError as err:
                    listener, self._cause = None, f"its socket cannot be made ({err})"
                    await asyncio.sleep(DOOR_SECONDS)

    async def _async_is_there(self) -> bool:
        return await self._hass.async_add_executor_job(self._path.is_socket)

    async def _async_accept(self, listener: socket.socket) -> ExternalProcess:
        while True:
            connection, _ = await self._hass.loop.sock_accept(listener)
            pid, user, _ = _CREDENTIALS.unpack(
                connection.getsockopt(
                    socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size
                )
            )
            if user == self._user:
                return ExternalProcess(self._group, connection, pid)
            connection.close()
            self._cause = f"user {user} was refused, since its user is {self._user}"
            # A connection that is waiting is accepted without a turn of the loop.
            await asyncio.sleep(0)

    def _open(self) -> socket.socket:
        """Hand the folder to the user, and listen in it. This blocks."""
        folder, name = self._path.parent, self._path.name
        folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as failure, open_folder(folder, PurePath()) as descriptor:
            with suppress(OSError):
                os.mkdir(".storage", dir_fd=descriptor)
            with suppress(FileNotFoundError):
                os.unlink(name, dir_fd=descriptor)
            listener = failure.enter_context(socket.socket(socket.AF_UNIX))
            # By name, this would follow a link that the client has put in its place.
            os.fchmod(listener.fileno(), 0o600)
            # A socket's own path may have only some 100 bytes.
            listener.bind(f"/proc/self/fd/{descriptor}/{name}")
            _hand_over(descriptor, self._user)
            listener.listen(1)
            listener.setblocking(False)
            failure.pop_all()
        return listener

    @contextmanager
    def _closing(self, listener: socket.socket) -> Iterator[None]:
        with listener:
            try:
                yield
            finally:
                with suppress(OSError):
                    self._path.unlink()

    @property
    def _issue_id(self) -> str:
        return f"waiting_{self._group}"

    def _show(self) -> None:
        _LOGGER.warning("Sandbox %s is waiting: %s", self._group, self._cause)
        ir.async_create_issue(
            self._hass,
            DOMAIN,
            self._issue_id,
            is_fixable=False,
            severity=ir.IssueSeverity.WARNING,
            translation_key="waiting",
            translation_placeholders={
                "group": self._group,
                "cause": code(self._cause),
                "user": str(self._user),
                "url": code(f"{UNIX}{self._path}"),
            },
        )


def _hand_over(root: int, user: int) -> None:
    """Make a user the owner of a folder, and of what moves have put in it."""
    if os.fstat(root).st_uid != user:
        try:
            os.fchown(root, user, -1)
        except PermissionError:
            raise PermissionError(f"only root can give it to user {user}") from None
    for _, folders, files, folder in os.fwalk(dir_fd=root):
        for name in (*folders, *files):
            with suppress(OSError):
                status = os.lstat(name, dir_fd=folder)
                # A file with a second name may be one of main's.
                is_alone = stat.S_ISDIR(status.st_mode) or status.st_nlink == 1
                if status.st_uid != user and is_alone:
                    os.chown(name, user, -1, dir_fd=folder, follow_symlinks=False)
