"""What a group's processes are given."""

from collections.abc import Collection
from typing import NamedTuple

from homeassistant.util.ulid import ulid_now

from sandbox_protocol.messages.keeper_pb2 import Policy, Usage

from ...model import limits
from ...model.settings import (
    SERIAL,
    SERIAL_PORTS,
    GroupSettings,
    Settings,
    require_harmless,
)
from ...placement.equipment import Extra, MachineNeeds
from .sites import Site


class Paths(NamedTuple):
    """What may be read, and what may be written too."""

    read: list[str]
    write: list[str]


def paths_on_main(
    own: GroupSettings, equipment: MachineNeeds, allowed: Collection[str]
) -> Paths:
    """Return the given paths that can only mean main's machine.

    `allowed` is Home Assistant's `allowlist_external_dirs`.
    """
    read, write = (
        [each for each in paths if not each.startswith("/")]
        for paths in (own.read_paths, own.write_paths)
    )
    if Extra.READING_ALLOWED_PATHS in equipment.extras:
        read += allowed
    if Extra.WRITING_ALLOWED_PATHS in equipment.extras:
        write += allowed
    return Paths(read, write)


def child_policy(
    settings: Settings, group: str, site: Site, equipment: MachineNeeds, mains: Paths
) -> Policy:
    """Return the policy for a group's integrations. This blocks.

    Devices and full paths are those of the machine that it runs on.
    """
    own, folders = settings.of(group), site.folders
    policy = _common(settings, group, site)
    policy.home, policy.temp = site.name(folders.private), site.name(folders.temp)
    policy.code.extend(map(site.name, (folders.requirements, *sorted(equipment.code))))
    policy.MergeFrom(network_policy([own]))
    policy.devices.extend(each for each in own.devices if each != SERIAL)
    if Extra.SERIAL_PORTS in equipment.extras or SERIAL in own.devices:
        policy.devices.extend(SERIAL_PORTS)
    policy.read_paths.extend(each for each in own.read_paths if each.startswith("/"))
    policy.write_paths.extend(each for each in own.write_paths if each.startswith("/"))
    if not site.elsewhere:
        config = folders.config
        require_harmless(config, [*own.devices, *own.read_paths, *own.write_paths])
        policy.read_paths.extend(str(config / each) for each in mains.read)
        policy.write_paths.extend(str(config / each) for each in mains.write)
    return policy


def installer_policy(settings: Settings, group: str, site: Site) -> Policy:
    """Return the policy of a process that installs for a group."""
    policy = _common(settings, group, site)
    policy.home = site.name(site.folders.requirements)
    policy.temp = site.name(site.folders.temp.with_name(ulid_now()))
    policy.is_installer = policy.network = policy.links = True
    policy.limits.memory = max(policy.limits.memory, limits.INSTALL_MEMORY_MIB)
    policy.limits.disk = max(policy.limits.disk, limits.INSTALL_DISK_MIB)
    policy.limits.processes = max(policy.limits.processes, limits.PROCESSES)
    policy.limits.threads = max(policy.limits.threads, limits.THREADS)
    policy.limits.files = max(policy.limits.files, limits.FILES)
    return policy


def network_policy(groups: Collection[GroupSettings]) -> Policy:
    """Return a policy that asks for nothing but what these close of the network."""
    # A group without sockets needs no zones, which not every machine can tell apart.
    online = [each for each in groups if each.network]
    closes_internet = not all(each.internet for each in online)
    closes_home_network = not all(each.home_network for each in online)
    return Policy(
        network=closes_internet or closes_home_network or len(online) == len(groups),
        closes_internet=closes_internet,
        closes_home_network=closes_home_network,
    )


def _common(settings: Settings, group: str, site: Site) -> Policy:
    own = settings.of(group)
    return Policy(
        is_mandatory=settings.require_confinement,
        group=group,
        hidden=site.name(site.folders.config),
        limits=Usage(
            memory=own.memory,
            files=own.files,
            threads=own.threads,
            processes=own.processes,
            disk=own.disk,
        ),
    )
