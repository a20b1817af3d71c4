"""The machine that a group's processes run on. `remote.site` has the other kind."""

from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from homeassistant.core import HomeAssistant

from sandbox_protocol.folders.tidying import remove_tree
from sandbox_protocol.messages.keeper_pb2 import Policy, Question
from sandbox_protocol.processes.environment import (
    child_environment,
    installer_environment,
)
from sandbox_protocol.processes.hold import Hold
from sandbox_protocol.processes.keeper import Keeper

from ...access.network.gate import NetworkGate
from ...access.network.proxies_and_indexes import (
    async_answer_installer,
    installer_targets,
    proxies_in,
)
from ...features.group import Elsewhere
from ...model.folders import GroupFolders
from .home_template import ROOTS, async_template

type Judge = Callable[[Question], Awaitable[bool]]


class Site:
    """This machine, for one process of a group and its installers."""

    def __init__(
        self, hass: HomeAssistant, folders: GroupFolders, network: NetworkGate
    ) -> None:
        """Take the group's folders on main."""
        self.folders = folders
        self.elsewhere: Elsewhere | None = None
        """Where those folders are on another machine, once that is prepared."""
        self._hass = hass
        self._network = network

    @property
    def absence(self) -> str | None:
        """Return why the machine has gone, if it has. That is no one's crash."""
        return None

    def name(self, path: Path) -> str:
        """Return what one of the group's paths on main is called on this machine."""
        return str(self.elsewhere.there(path) if self.elsewhere else path)

    async def async_prepare(self, code: Collection[Path]) -> None:
        """Make the folders, and have this code at hand."""
        await self._hass.async_add_executor_job(self.folders.prepare)
        self._network.proxies = proxies_in(child_environment())

    def new_keeper(self) -> Hold:
        """Return the hold on a keeper that has yet to be started."""
        return Keeper(ROOTS, async_template(self._hass))

    @asynccontextmanager
    async def async_running(self) -> AsyncIterator[None]:
        """Do what the machine needs while the process runs, and after it."""
        yield

    @asynccontextmanager
    async def async_installing(self, policy: Policy) -> AsyncIterator[Judge]:
        """Prepare for an installer, give what judges its connections, and clear up."""
        run = self._hass.async_add_executor_job
        await run(self.folders.own_requirements)
        targets = await run(lambda: installer_targets(installer_environment()))
        try:
            yield partial(async_answer_installer, self._hass, targets)
        finally:
            await run(remove_tree, Path(policy.temp))
