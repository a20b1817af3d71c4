"""A paired machine, as the place where one process of its group runs."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import asynccontextmanager
import logging
from pathlib import Path

from homeassistant.core import HomeAssistant

from sandbox_protocol.errors import LinkCutError, ProtocolError
from sandbox_protocol.limits import MAX_FOLDER_PATH_BYTES
from sandbox_protocol.link.link import Link
from sandbox_protocol.messages.keeper_pb2 import Policy
from sandbox_protocol.messages.remote.processes_pb2 import Prepare, Prepared
from sandbox_protocol.text import one_line

from ...access.network.gate import NetworkGate
from ...features.group import Elsewhere
from ...model import limits
from ...model.folders import GroupFolders
from ..preloading import components_in
from ..processes.sites import Judge, Site
from .files import RemoteFiles
from .keeper import RemoteKeeper, async_ask

_LOGGER = logging.getLogger(__name__)


class RemoteSite(Site):
    """Lasts no longer than the link over which it is reached."""

    def __init__(
        self,
        hass: HomeAssistant,
        folders: GroupFolders,
        network: NetworkGate,
        link: Link,
        address: str,
        files: RemoteFiles,
    ) -> None:
        """Take the group's folders on main, and a link that is connected."""
        super().__init__(hass, folders, network)
        self.link = link
        self.is_leaving = False
        """Whether the client has been told to stop."""
        self.on_leaving: Callable[[], None] = lambda: None
        self._address = address
        self._files = files

    @property
    def absence(self) -> str | None:
        """Return why the client has gone, if it has."""
        if self.is_leaving:
            return "its client was stopped"
        if isinstance(reason := self.link.reason, LinkCutError):
            return "its machine is out of reach"
        return f"its link has ended ({one_line(str(reason))})" if reason else None

    async def async_prepare(self, code: Collection[Path]) -> None:
        """Have the client make its folders, and give it the code and the files."""
        folders, run = self.folders, self._hass.async_add_executor_job
        private, temp, requirements = (
            str(each.relative_to(folders.config))
            for each in (folders.private, folders.temp, folders.requirements)
        )
        request = Prepare(
            private=private,
            temp=temp,
            requirements=requirements,
            components=await run(components_in, code),
        )
        answer = await async_ask(
            self.link, request, Prepared, limits.CLIENT_PREPARE_SECONDS
        )
        self.elsewhere = Elsewhere(
            folders, _path(answer.root), _path(answer.requirements), self._address
        )
        await self._files.async_prepare(self.link, code)
        await self._network.async_arrive(self.link.channel, self.elsewhere.address)

    def new_keeper(self) -> RemoteKeeper:
        """Return the hold on a keeper that has yet to be started."""
        return RemoteKeeper(self.link, self._on_leaving)

    def _on_leaving(self) -> None:
        if not self.is_leaving:
            self.is_leaving = True
            self.on_leaving()

    @asynccontextmanager
    async def async_running(self) -> AsyncIterator[None]:
        """Keep main's copy of the private folder fresh, and take its last state."""
        following = asyncio.create_task(self._async_copy(self._files.async_follow))
        try:
            yield
        finally:
            following.cancel()
            await asyncio.wait((following,))
        if not self.link.reason:
            await self._async_copy(self._files.async_collect)

    async def _async_copy(self, step: Callable[[Link], Awaitable[None]]) -> None:
        try:
            await step(self.link)
        except Exception as err:  # noqa: BLE001
            # The next start tries again, and the files stay where they are.
            if not self.link.reason:
                group, why = self.folders.private.name, one_line(repr(err))
                _LOGGER.warning("Cannot copy the files of sandbox %s: %s", group, why)

    @asynccontextmanager
    async def async_installing(self, policy: Policy) -> AsyncIterator[Judge]:
        """Give what judges an installer's connections. The client clears up."""
        policy.mains_addresses.extend(self._network.mains_addresses)
        yield self._network.async_answer_installer


def _path(text: str) -> Path:
    is_short = len(text.encode()) <= MAX_FOLDER_PATH_BYTES
    if not (text.startswith("/") and text.isprintable() and is_short):
        raise ProtocolError(f"its client cannot use the folder {one_line(text)}")
    return Path(text)
