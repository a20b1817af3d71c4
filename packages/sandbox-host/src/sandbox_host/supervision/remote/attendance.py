"""Follows a remote group's client for its supervisor: there, cut off or away."""

from collections.abc import Awaitable, Callable
from typing import Any

from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.dispatcher import async_dispatcher_connect

from sandbox_protocol.limits import BEAT_SECONDS
from sandbox_protocol.link.link import Link

from ...access.network.gate import NetworkGate
from ...model.folders import GroupFolders
from ...model.settings import Settings
from .files import RemoteFiles
from .machine import SIGNAL_MACHINE, RemoteMachine, Status
from .machines import DATA_MACHINES
from .site import RemoteSite

_AWAY = {
    Status.UNPAIRED: "no machine is paired with it",
    Status.OUTDATED: "its client has another release than Home Assistant",
    Status.UPDATING: "its client is being updated",
}


class Attendance:
    """Has nothing to say while its group runs on this machine."""

    def __init__(
        self,
        hass: HomeAssistant,
        group: str,
        settings: Settings,
        on_change: Callable[[], None],
        on_new_link: Callable[[], None],
    ) -> None:
        """`on_change` hears of all that happens to the machine."""
        self.is_waiting = False
        """Whether the next process waits for a client."""
        self._hass = hass
        self._group = group
        self._settings = settings
        self._on_change = on_change
        self._on_new_link = on_new_link
        self._files: RemoteFiles | None = None
        self._site: RemoteSite | None = None
        self._link: Link | None = None
        async_dispatcher_connect(hass, SIGNAL_MACHINE, self._on_signal)

    @property
    def machine(self) -> RemoteMachine | None:
        """Return the group's machine, if it is remote."""
        machines = self._hass.data.get(DATA_MACHINES)
        return machines.get(self._group) if machines else None

    @property
    def has_link(self) -> bool:
        """Return whether the latest process can still be reached, now or later."""
        return bool(self._site and not self._site.link.reason)

    @property
    def is_cut(self) -> bool:
        """Return whether the client is out of reach, and its link can be resumed."""
        return bool(self.machine and self.machine.status is Status.CUT)

    @property
    def why_away(self) -> str:
        """Return why there is no client."""
        status = self.machine.status if self.machine else Status.UNPAIRED
        last = self._site.absence if self._site else None
        return _AWAY.get(status) or last or "its client has not connected"

    @property
    def silent_seconds(self) -> float:
        """Return for how long the last process's client has not been heard."""
        site = self._site if self.machine else None
        return site.link.silent_beats * BEAT_SECONDS if site else 0

    def describe(self, pid: int | None) -> dict[str, Any] | None:
        """Return the machine's part of `sandbox/info`."""
        if not (machine := self.machine):
            return None
        return {
            "name": machine.hello.host_name if machine.hello else None,
            "address": machine.address or None,
            "status": machine.status,
            "pid": pid,
        }

    async def async_site(
        self,
        folders: GroupFolders,
        network: NetworkGate,
        on_away: Callable[[str], Awaitable[None]],
    ) -> RemoteSite:
        """Wait for a client that can run a process. `on_away` hears why not yet."""
        machine, last = self.machine, self._site
        assert machine
        self.is_waiting = True
        try:
            if last and last.is_leaving and self.has_link:
                await on_away(self.why_away)
                await last.link.async_wait_ended()
            if machine.status is not Status.CONNECTED:
                await on_away(self.why_away)
            link = await machine.async_link()
        finally:
            self.is_waiting = False
        self._files = self._files or RemoteFiles(
            self._hass, self._group, folders.config, self._settings
        )
        self._site = RemoteSite(
            self._hass, folders, network, link, machine.address, self._files
        )
        return self._site

    @callback
    def _on_signal(self, group: str) -> None:
        if group != self._group:
            return
        before, self._link = self._link, self.machine.link if self.machine else None
        self._on_change()
        if self._link and self._link is not before:
            self._on_new_link()
