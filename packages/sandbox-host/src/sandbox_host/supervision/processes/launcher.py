"""Makes each new process of a group, with all that it is given."""

from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

from homeassistant.core import HomeAssistant

from sandbox_protocol.messages.keeper_pb2 import Policy

from ...access.network.gate import NetworkGate
from ...access.network.landmarks import own_ports
from ...access.network.proxies_and_indexes import proxies_in
from ...features.hosted import custom_code_in
from ...model.folders import GroupFolders
from ...model.settings import Settings
from ...placement.equipment import MachineNeeds
from ...placement.placer import Placer
from . import disk_quota
from .policy import child_environment, child_policy
from .process import SandboxProcess
from .template import DATA_TEMPLATE


class Launcher:
    """Prepares one group's folders, policy and keeper."""

    def __init__(
        self,
        hass: HomeAssistant,
        group: str,
        settings: Settings,
        placer: Placer,
        network: NetworkGate,
    ) -> None:
        """Start with nothing given."""
        self._hass = hass
        self._group = group
        self._settings = settings
        self._placer = placer
        self._network = network
        self.equipment = MachineNeeds()
        """What the latest process was given of the machine."""

    async def async_new_process(
        self,
        folders: GroupFolders,
        in_use: list[Path],
        members: Callable[[], Collection[str]],
        restart_soon: Callable[[str], None],
    ) -> SandboxProcess:
        """Return a process for the code in `in_use`. `restart_soon` has it replaced."""
        hass, network = self._hass, self._network
        # Any of them may be needed later, or be imported by another.
        beside = custom_code_in(hass, self._settings.kin(self._group))
        in_use = [*in_use, *beside.values()]
        policy = await hass.async_add_executor_job(self._prepare, folders, in_use)
        policy.reserved_ports.extend(own_ports(hass))
        network.proxies = proxies_in(child_environment())
        process = SandboxProcess(policy, self._settings, hass.data[DATA_TEMPLATE])
        process.on_new_path = lambda name: restart_soon(f"{name} has changed")
        process.on_question = network.async_answer
        process.on_contacts = network.note_contacts
        on_freed = partial(restart_soon, "it has room on the disk again")
        process.on_disk = disk_quota.async_watch(hass, policy, members, on_freed)
        return process

    def _prepare(self, folders: GroupFolders, in_use: list[Path]) -> Policy:
        """Make the folders, and return the next process's policy. This blocks."""
        folders.prepare()
        # Parting a group gives none of its integrations more than it had, or less.
        kin = self._settings.kin(self._group)
        self.equipment = MachineNeeds.of_groups(self._placer, kin, in_use)
        allowed = sorted(self._hass.config.allowlist_external_dirs)
        return child_policy(
            self._settings, self._group, folders, self.equipment, allowed
        )
