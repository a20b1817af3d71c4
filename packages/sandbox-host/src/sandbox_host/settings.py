"""What `configuration.yaml` can say about Sandbox."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any, Self

from homeassistant.helpers import config_validation as cv
from homeassistant.helpers.typing import ConfigType

from . import limits
from ._seams.releases import vol
from .const import DOMAIN, PRIVATE_FOLDER

# Short for every serial port.
SERIAL = "serial"

# With these a child would have main's secrets, or run code outside its sandbox.
_NEVER_GRANTED = (
    ".cache",
    ".storage",
    "custom_components",
    "deps",
    "secrets.yaml",
    PRIVATE_FOLDER,
)


@dataclass(frozen=True, slots=True)
class GroupSettings:
    """What one group may use and touch."""

    memory: int = limits.MEMORY_MIB
    files: int = limits.FILES
    threads: int = limits.THREADS
    processes: int = limits.PROCESSES
    ready_seconds: int = limits.READY_SECONDS
    hang_seconds: int = limits.HANG_SECONDS
    idle_seconds: int = limits.IDLE_SECONDS
    cold_start: bool = False
    network: bool = True
    devices: Sequence[str] = ()
    read_paths: Sequence[str] = ()
    write_paths: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Settings:
    """The whole of `sandbox:`."""

    transport: str = "stdio"
    require_confinement: bool = False
    group_per_integration: bool = False
    groups: Mapping[str, GroupSettings] = field(default_factory=dict)

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """Take what `SCHEMA` has passed."""
        groups = {k: GroupSettings(**v) for k, v in config.get("groups", {}).items()}
        return replace(cls(**config), groups=groups)

    def of(self, group: str) -> GroupSettings:
        """Return a group's settings."""
        return self.groups.get(group, GroupSettings())


def wants_own_groups(config: ConfigType) -> bool:
    """Return `group_per_integration` from YAML that has yet to be validated."""
    with suppress(vol.Invalid):
        return Settings.from_config(SCHEMA(config.get(DOMAIN))).group_per_integration
    return False


def _path(value: Any) -> str:
    path = PurePath(cv.string(value))
    if not path.name or ".." in path.parts or "\0" in str(path):
        raise vol.Invalid(
            "expected a path in the config folder, such as www, or a full path,"
            " without '..'"
        )
    if path.parts[0] in _NEVER_GRANTED:
        raise vol.Invalid(f"a sandbox cannot be given {path.parts[0]}")
    return str(path)


def _device(value: Any) -> str:
    name = cv.string(value)
    if name != SERIAL and not (name.startswith("/") and name == _path(name)):
        raise vol.Invalid(f"expected {SERIAL}, or a path such as /dev/ttyUSB0")
    return name


def _whole(least: int) -> Any:
    return vol.All(vol.Coerce(int), vol.Range(min=least, max=2**30))


def _list_of(item: Any) -> Any:
    return vol.All(cv.ensure_list, [item])


def _or_empty(fields: dict[Any, Any]) -> Any:
    """Return a schema of optional keys, for which a bare heading will do too."""
    return vol.All(lambda value: {} if value is None else value, vol.Schema(fields))


_GROUP = {
    # Below these, Home Assistant itself does not run.
    "memory": _whole(200),
    "files": _whole(64),
    "threads": _whole(16),
    "processes": _whole(1),
    "ready_seconds": _whole(1),
    "hang_seconds": _whole(1),
    "idle_seconds": _whole(1),
    "cold_start": cv.boolean,
    "network": cv.boolean,
    "devices": _list_of(_device),
    "read_paths": _list_of(_path),
    "write_paths": _list_of(_path),
}
SCHEMA = _or_empty(
    {
        "transport": vol.In(("stdio", "unix")),
        "require_confinement": cv.boolean,
        "group_per_integration": cv.boolean,
        "groups": _or_empty({cv.string: _or_empty(_GROUP)}),
    }
)
