"""What features know of a sandboxed integration."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from pathlib import Path

from homeassistant.core import HomeAssistant
from homeassistant.loader import Integration
from homeassistant.util.hass_dict import HassKey
from homeassistant.util.signal_type import SignalType

from ..model.errors import SandboxUnavailableError
from ..model.yaml_sections import Section
from ..placement.equipment import MachineNeeds
from .activity import Activity
from .group import Backlog
from .peer import Peer
from .presence import Presence
from .reporting.gap_issue import GapIssue
from .reporting.log_authors import libraries_of

DATA_HOSTED: HassKey[dict[str, HostedIntegration]] = HassKey("sandbox.hosted")
"""The integrations of all groups, by domain, once there is one."""
SIGNAL_CONFIGURED: SignalType[str] = SignalType("sandbox.configured")
"""An integration has come to a process or read its YAML, and either may be new."""
SIGNAL_STORED: SignalType[str, str, bytes] = SignalType("sandbox.stored")
"""A group has new content under a store's key, which may not be written yet."""


def custom_code_in(hass: HomeAssistant, groups: Collection[str]) -> dict[str, Path]:
    """Return the code that each custom integration of these groups runs."""
    return {
        domain: each.custom_folder
        for domain, each in hass.data.get(DATA_HOSTED, {}).copy().items()
        if each.custom_folder and each.group in groups
    }


class HostedIntegration(ABC):
    """One integration, from one process to the next, and in whichever group it is."""

    group: str
    section: Section
    """Its own YAML: that of the start, or of its last reload."""
    has_namespace: bool
    """Whether actions, events and states named after the domain are its own."""
    gaps: GapIssue
    equipment: MachineNeeds
    """What it needs of the machine."""
    mqtt_topics: list[str]
    """The topics by which it is discovered."""

    def __init__(
        self, hass: HomeAssistant, integration: Integration, folder: Path
    ) -> None:
        """Note where the code is. A subclass adds what placement has found."""
        self.hass = hass
        self.domain = integration.domain
        self.package = integration.pkg_path
        self.libraries = libraries_of(integration)
        self.folder = folder
        self.custom_folder = None if integration.is_built_in else folder
        self.dependencies: list[str] = []
        """Those that its manifest names."""
        self.platform_members: dict[str, frozenset[str]] = {}
        """What each platform file holds, once a child has described it."""
        self.add_to_logbook: Callable[[str], None] | None = None
        """Takes each event that it describes, once the logbook has asked for them."""
        self.missed = Backlog()
        """The discoveries that found no process to begin in."""
        self.presence = Presence(hass, self)
        self.activity = Activity()

    @property
    @abstractmethod
    def group_peer(self) -> Peer | None:
        """Return its group's process if one runs, whether or not that hosts it."""

    @property
    @abstractmethod
    def neighbours(self) -> set[str]:
        """Return its own domain, and those of all that have needed its group."""

    @property
    def is_out_of_reach(self) -> bool:
        """Return whether it is on another machine, and no process there can answer."""
        return False

    @property
    def running_peer(self) -> Peer | None:
        """Return a process that has the code loaded, if one runs."""
        peer = self.group_peer if self.platform_members else None
        return peer if peer and peer.authority.hosts(self.domain) else None

    @abstractmethod
    async def async_peer(self) -> Peer:
        """Return a process that hosts this and what it depends on."""

    @abstractmethod
    async def async_loaded_peer(self) -> Peer:
        """Like `async_peer`, with the code loaded. Platform functions need that."""

    async def async_serving_peer(self) -> Peer:
        """Like `async_loaded_peer`, once a new process has set the entries up."""
        await self.presence.async_wait()
        return await self.async_loaded_peer()

    @abstractmethod
    async def async_resume(self) -> None:
        """Set up in a new process what ran without an entry in the last."""

    @abstractmethod
    def unavailable(self) -> SandboxUnavailableError:
        """Return the error for a call that no process will get."""

    @abstractmethod
    def offer(self, *, unload: bool, remove_device: bool) -> None:
        """Have the functions that the real integration has, and no others."""
