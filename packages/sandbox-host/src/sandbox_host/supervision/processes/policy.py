"""What a group's processes are given: their policy, and their environment."""

from collections.abc import Collection, Iterable
from fnmatch import translate
import os
from pathlib import Path
import re

from sandbox_protocol.messages.keeper_pb2 import Policy, Usage

from ...model import limits
from ...model.folders import GroupFolders
from ...model.settings import (
    SERIAL,
    SERIAL_PORTS,
    GroupSettings,
    Settings,
    require_harmless,
)
from ...placement.equipment import Extra, MachineNeeds
from ...util.bundle import BUNDLED

MECHANISM_VARIABLE = "HASS_SANDBOX_CONFINEMENT"

# What Python and libraries need. Any other variable may hold a secret.
_FOR_ALL = (
    *("HOME", "LANG", "LANGUAGE", "LC_*", "PATH", "PYTHON*", "TZ"),
    *("LD_LIBRARY_PATH", "LD_PRELOAD", "MALLOC_*"),
    *("CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "SSL_CERT_DIR", "SSL_CERT_FILE"),
)
_MAINS_PYTHON = ("PYTHONHOME", "PYTHONPATH", "PYTHONUSERBASE")
_PROXIES = ("*_PROXY", "*_proxy")
_FOR_INSTALLER = ("UV_*", "HTTP_TIMEOUT", *_PROXIES)
_UV_CONFIG = ("~/.config/uv/uv.toml", "/etc/uv/uv.toml")


def child_policy(
    settings: Settings,
    group: str,
    folders: GroupFolders,
    equipment: MachineNeeds,
    allowed: Collection[str],
) -> Policy:
    """Return the policy for a group's integrations. This blocks.

    `allowed` is Home Assistant's `allowlist_external_dirs`.
    """
    own = settings.of(group)
    require_harmless(folders.config, [*own.devices, *own.read_paths, *own.write_paths])
    policy = _common(settings, group, folders)
    policy.home, policy.temp = str(folders.private), str(folders.temp)
    policy.code.extend(map(str, (folders.requirements, *sorted(equipment.code))))
    policy.MergeFrom(network_policy([own]))
    policy.devices.extend(each for each in own.devices if each != SERIAL)
    if Extra.SERIAL_PORTS in equipment.extras or SERIAL in own.devices:
        policy.devices.extend(SERIAL_PORTS)
    policy.read_paths.extend(str(folders.config / each) for each in own.read_paths)
    policy.write_paths.extend(str(folders.config / each) for each in own.write_paths)
    if Extra.READING_ALLOWED_PATHS in equipment.extras:
        policy.read_paths.extend(allowed)
    if Extra.WRITING_ALLOWED_PATHS in equipment.extras:
        policy.write_paths.extend(allowed)
    return policy


def installer_policy(settings: Settings, group: str, folders: GroupFolders) -> Policy:
    """Return the policy of the process that installs for a group. This blocks."""
    policy = _common(settings, group, folders)
    policy.home, policy.temp = str(folders.requirements), str(folders.new_temp())
    policy.is_installer = policy.network = policy.links = True
    policy.limits.memory = max(policy.limits.memory, limits.INSTALL_MEMORY_MIB)
    policy.limits.disk = max(policy.limits.disk, limits.INSTALL_DISK_MIB)
    policy.limits.processes = max(policy.limits.processes, limits.PROCESSES)
    policy.limits.threads = max(policy.limits.threads, limits.THREADS)
    policy.limits.files = max(policy.limits.files, limits.FILES)
    policy.read_paths.extend(map(str, filter(None, [uv_config()])))
    return policy


def network_policy(groups: Collection[GroupSettings]) -> Policy:
    """Return a policy that asks for nothing but what these close of the network."""
    # A group without sockets needs no zones, which not every machine can tell apart.
    online = [each for each in groups if each.network]
    closes_internet = not all(each.internet for each in online)
    closes_home_network = not all(each.home_network for each in online)
    return Policy(
        mechanism=os.environ.get(MECHANISM_VARIABLE, ""),
        network=closes_internet or closes_home_network or len(online) == len(groups),
        closes_internet=closes_internet,
        closes_home_network=closes_home_network,
    )


def _common(settings: Settings, group: str, folders: GroupFolders) -> Policy:
    own = settings.of(group)
    return Policy(
        mechanism=os.environ.get(MECHANISM_VARIABLE, ""),
        is_mandatory=settings.require_confinement,
        group=group,
        hidden=str(folders.config),
        limits=Usage(
            memory=own.memory,
            files=own.files,
            threads=own.threads,
            processes=own.processes,
            disk=own.disk,
        ),
    )


def uv_config() -> Path | None:
    """Return the file that uv would take its indexes from on main. This blocks."""
    names = filter(None, (os.environ.get("UV_CONFIG_FILE"), *_UV_CONFIG))
    paths = (Path(name).expanduser().absolute() for name in names)
    return next(filter(os.path.isfile, paths), None)


def child_environment(python: str | None = None) -> dict[str, str]:
    """Return the variables for integrations. A proxy's password is not among them.

    Another interpreter than main's has its own packages, the client among them.
    """
    proxies = {k: v for k, v in _variables(_PROXIES).items() if "@" not in v}
    variables = _variables(_FOR_ALL) | proxies
    # Home Assistant's images have jemalloc run a thread, and the last option wins.
    # With a second thread, a process neither forks safely nor gets a user namespace.
    if options := variables.get("MALLOC_CONF"):
        variables["MALLOC_CONF"] = f"{options},background_thread:false"
    if python:
        return {k: v for k, v in variables.items() if k not in _MAINS_PYTHON}
    search = variables.get("PYTHONPATH")
    if folders := [*BUNDLED.values(), *(search.split(os.pathsep) if search else ())]:
        # The process starts in another folder.
        variables["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, folders))
    return variables


def installer_environment(python: str | None) -> dict[str, str]:
    """Return the variables for installing, which say where packages come from.

    This blocks.
    """
    variables = child_environment(python) | _variables(_FOR_INSTALLER)
    if config := uv_config():
        variables["UV_CONFIG_FILE"] = str(config)
    return variables


def _variables(patterns: Iterable[str]) -> dict[str, str]:
    is_wanted = re.compile("|".join(map(translate, patterns))).match
    return {name: os.environ[name] for name in os.environ if is_wanted(name)}
