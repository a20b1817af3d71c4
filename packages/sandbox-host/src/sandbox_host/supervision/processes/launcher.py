"""Makes each new process of a group, with all that it is given."""

from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

from homeassistant.core import HomeAssistant

from sandbox_protocol.messages.keeper_pb2 import Policy

from ...access.network.gate import NetworkGate
from ...access.network.landmarks import own_ports
from ...features.hosted import custom_code_in
from ...model.settings import SERIAL_PORTS, Settings
from ...placement.equipment import MachineNeeds
from ...placement.placer import Placer
from . import disk_quota
from .policy import child_policy, paths_on_main
from .process import SandboxProcess
from .sites import Site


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
        self.left_behind: list[str] = []
        """Main's paths that it lacks, because it is on another machine."""

    async def async_new_process(
        self,
        site: Site,
        in_use: list[Path],
        members: Callable[[], Collection[str]],
        restart_soon: Callable[[str], None],
    ) -> SandboxProcess:
        """Return a process for the code in `in_use`. `restart_soon` has it replaced."""
        hass, network = self._hass, self._network
        # Parting a group gives none of its integrations more than it had, or less.
        kin = self._settings.kin(self._group)
        # Any of them may be needed later, or be imported by another.
        in_use = [*in_use, *custom_code_in(hass, kin).values()]
        self.equipment = await hass.async_add_executor_job(
            MachineNeeds.of_groups, self._placer, kin, in_use
        )
        await site.async_prepare(self.equipment.code)
        policy = await hass.async_add_executor_job(self._policy, site)
        policy.reserved_ports.extend(own_ports(hass))
        process = SandboxProcess(policy, self._settings, site)
        if site.elsewhere:
            policy.mains_addresses.extend(network.mains_addresses)
            policy.devices.extend(SERIAL_PORTS if network.opens_modbus_lines else ())
            network.on_mains_addresses = process.close_addresses
        process.on_new_path = lambda name: restart_soon(f"{name} has changed")
        process.on_question = network.async_answer
        process.on_contacts = network.note_contacts
        on_freed = partial(restart_soon, "it has room on the disk again")
        process.on_disk = disk_quota.async_watch(hass, policy, members, on_freed)
        return process

    def _policy(self, site: Site) -> Policy:
        """Return the next process's policy. This blocks."""
        allowed = sorted(self._hass.config.allowlist_external_dirs)
        own = self._settings.of(self._group)
        mains = paths_on_main(own, self.equipment, allowed)
        self.left_behind = sorted({*mains.read, *mains.write} if site.elsewhere else ())
        return child_policy(self._settings, self._group, site, self.equipment, mains)
