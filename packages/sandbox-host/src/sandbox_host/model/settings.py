"""What `configuration.yaml` and the panel can say about Sandbox."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
import sys
from typing import Any, Final, Self

from homeassistant.helpers import config_validation as cv
from homeassistant.helpers.typing import ConfigType

from ..ha.releases import vol
from ..util.spelling import spelled, tidied
from . import limits
from .const import (
    BUILT_IN,
    BUILT_IN_PREFIX,
    CUSTOM,
    DOMAIN,
    GROUP_NAME,
    MAIN,
    OWN_PREFIX,
    PRIVATE_FOLDER,
    SETTINGS_FILE,
)
from .errors import PlacementError
from .group_names import check_group_name
from .pairings import load_pairings
from .stores import reading_store, save_store
from .yaml_sections import parts_named

_VERSION = 2
# In version 1 a memory limit counted the runtime too. That is at least this large, so
# a limit that is lowered by as much ends no sandbox that ran within the old one.
_RUNTIME_MIB = 150

PARTED: Final = "parted"

_NOT_STARTED = "Home Assistant does not start an external sandbox, so it cannot apply"

# The first closes every zone of the network, and each of the others closes one.
NETWORK: Final = ("network", "internet", "home_network")

# Short for every serial port.
SERIAL = "serial"
SERIAL_PORTS = (
    *("/dev/ttyACM*", "/dev/ttyAMA*", "/dev/ttyS*", "/dev/ttyUSB*"),
    *("/dev/serial[0-9]", "/dev/serial/by-id/*", "/dev/serial/by-path/*"),
)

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
    """What one group may use and touch, and what runs it."""

    memory: int = limits.MEMORY_MIB
    files: int = limits.FILES
    threads: int = limits.THREADS
    processes: int = limits.PROCESSES
    disk: int = limits.DISK_MIB
    ready_seconds: int = limits.READY_SECONDS
    hang_seconds: int = limits.HANG_SECONDS
    idle_seconds: int = limits.IDLE_SECONDS
    cold_start: bool = False
    network: bool = True
    internet: bool = True
    home_network: bool = True
    devices: Sequence[str] = ()
    read_paths: Sequence[str] = ()
    write_paths: Sequence[str] = ()
    python: str | None = None
    external: bool = False
    user: int | None = None


@dataclass(slots=True)
class Settings:
    """Both have the shape of `sandbox:`. Where both say a thing, the YAML holds."""

    yaml: Mapping[str, Any] = field(default_factory=dict)
    chosen: Mapping[str, Any] = field(default_factory=dict)
    """What was chosen in the panel, and which group was parted from which."""
    is_yaml_known: bool = True
    """Not if it cannot be read, or is invalid."""
    remote: set[str] = field(default_factory=set)
    """The groups that run on other machines, or wait for one."""

    def respelled(self, *known: Collection[str]) -> Self:
        """Return these with the YAML's groups spelled as the first that knows them."""
        if "groups" not in self.yaml:
            return self
        groups: dict[str, Any] = {}
        for typed, part in self.yaml["groups"].items():
            for names in (*known, groups):
                if (name := spelled(typed, names)) in names:
                    break
            groups[name] = _merged([groups.get(name), part])
        return replace(self, yaml={**self.yaml, "groups": groups})

    def _get(self, key: str) -> Any:
        return self.yaml.get(key, self.chosen.get(key))

    @property
    def uses_socket(self) -> bool:
        """Return whether children dial a unix socket."""
        return bool(self._get("transport") == "unix")

    @property
    def require_confinement(self) -> bool:
        """Return whether a child that cannot be confined must not start."""
        return bool(self._get("require_confinement"))

    @property
    def group_per_integration(self) -> bool:
        """Return whether each new built-in integration gets a group of its own."""
        return bool(self._get("group_per_integration"))

    @property
    def external_groups(self) -> list[str]:
        """Return the groups whose process someone else starts."""
        return [each for each in self.yaml.get("groups", ()) if self.of(each).external]

    @property
    def configured(self) -> set[str]:
        """Return the groups that have options of their own."""
        groups = {*self.yaml.get("groups", ()), *self.chosen.get("groups", ())}
        return set(filter(self._said_of, groups))

    def origins(self, group: str) -> list[str]:
        """Return the groups whose options one follows, the weakest first."""
        lineage = self.lineage(group)
        usual = {OWN_PREFIX: CUSTOM, BUILT_IN_PREFIX: BUILT_IN}
        return [v for k, v in usual.items() if lineage[0].startswith(k)] + lineage[:-1]

    def lineage(self, group: str) -> list[str]:
        """Return the groups that one was parted from, oldest first, and then itself."""
        found, origins = [group], self.chosen.get(PARTED, {})
        while (origin := origins.get(found[0])) and origin not in found:
            found.insert(0, origin)
        return found

    def kin(self, group: str) -> set[str]:
        """Return the groups that would be one with this, had none been parted."""
        first = self.lineage(group)[0]
        parted = self.chosen.get(PARTED, ())
        return {first, *(each for each in parted if self.lineage(each)[0] == first)}

    def of(self, group: str | None) -> GroupSettings:
        """Return a group's settings, or the defaults."""
        values = self._said_of(None) | (self.beyond_defaults(group) if group else {})
        return GroupSettings(**_applicable(values))

    def inherited(self, group: str) -> GroupSettings:
        """Return what a group would have without settings of its own."""
        return GroupSettings(**self._said_of(None) | self._inherited(group))

    def beyond_defaults(self, group: str) -> dict[str, Any]:
        """Return what is set for a group, or for those whose options it follows."""
        return _applicable(self._inherited(group) | self._said_of(group))

    def _inherited(self, group: str) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for origin in self.origins(group):
            values |= self._said_of(origin)
        return {key: values[key] for key in values.keys() - _EXTERNAL}

    def chosen_with(self, group: str | None, own: Mapping[str, Any]) -> dict[str, Any]:
        """Return what is chosen, with this for a group, or else as the defaults."""
        if group is None:
            return {**self.chosen, "defaults": own}
        return {**self.chosen, "groups": {**self.chosen.get("groups", {}), group: own}}

    def _said_of(self, group: str | None) -> dict[str, Any]:
        return part_of(self.chosen, group) | part_of(self.yaml, group)

    def leftovers(self, group: str) -> list[str]:
        """Return what was chosen for a group that is now external, and cannot hold."""
        is_external = self.of(group).external
        return _not_for_external(part_of(self.chosen, group)) if is_external else []

    def objection(self, group: str) -> str:
        """Return why an external group must not run with these settings, if so."""
        if leftovers := self.leftovers(group):
            return (
                f"{_NOT_STARTED} {leftovers[0]}. Open its limits in the Sandbox panel"
                " to clear that"
            )
        own, defaults = self._said_of(group), self._said_of(None)
        for name in NETWORK if own.get("external") else ():
            if not own.get(name, defaults.get(name, True)):
                return (
                    f"{_NOT_STARTED} the default of no {name}. Give the sandbox"
                    f" '{name}: true' to leave that to whatever runs it"
                )
        return ""


def _applicable(values: dict[str, Any]) -> dict[str, Any]:
    if values.get("external"):
        return {key: values[key] for key in values.keys() & FOR_EXTERNAL}
    return values


def part_of(settings: Mapping[str, Any], group: str | None) -> dict[str, Any]:
    """Return what one source says of a group, or of the defaults."""
    if group is None:
        return dict(settings.get("defaults", {}))
    return dict(settings.get("groups", {}).get(group, {}))


def load_chosen(config_dir: Path) -> dict[str, Any]:
    """Return what the panel has stored. This blocks."""
    with reading_store(path := config_dir / SETTINGS_FILE, _VERSION, _upgrade) as data:
        try:
            return dict(CHOSEN_SCHEMA(data))
        except vol.Invalid as err:
            raise PlacementError(f"{path} is damaged ({err})") from err


def _upgrade(data: dict[str, Any], version: int) -> dict[str, Any]:
    """Return stored settings in today's terms. What is damaged is left as it is."""
    with suppress(vol.Invalid):
        data = CHOSEN_SCHEMA(data)
        for part in (data.get("defaults", {}), *data.get("groups", {}).values()):
            if version == 1 and "memory" in part:
                part["memory"] = max(part["memory"] - _RUNTIME_MIB, LEAST["memory"])
    return data


def save_chosen(config_dir: Path, chosen: Mapping[str, Any]) -> None:
    """Store what was chosen in the panel. This blocks."""
    save_store(config_dir / SETTINGS_FILE, _VERSION, chosen)


def read_settings(config_dir: Path, config: ConfigType | None) -> Settings:
    """Return the settings, before Home Assistant has validated the YAML. This blocks.

    `config` has its packages not merged, and is None if it cannot be read.
    """
    chosen, remote = load_chosen(config_dir), set(load_pairings(config_dir))
    if config is not None:
        with suppress(vol.Invalid):
            yaml = SCHEMA(_merged(parts_named(config, DOMAIN)))
            return Settings(yaml, chosen, remote=remote)
    return Settings(chosen=chosen, is_yaml_known=False, remote=remote)


def _merged(parts: Sequence[Any]) -> Any:
    """Return one value from what the top of the YAML and each package have for it."""
    parts = [each for each in parts if each is not None]
    if parts and all(isinstance(each, list) for each in parts):
        return [item for each in parts for item in each]
    if parts and all(isinstance(each, dict) for each in parts):
        keys = {key: None for each in parts for key in each}
        return {key: _merged([each.get(key) for each in parts]) for key in keys}
    return parts[0] if parts else None


def require_harmless(config_dir: Path, paths: Sequence[str]) -> None:
    """Raise if a full path, or a link, leads to what is never granted. This blocks."""
    for name in _NEVER_GRANTED:
        kept = (config_dir / name).resolve()
        if any((config_dir / each).resolve().is_relative_to(kept) for each in paths):
            raise PermissionError(f"a sandbox cannot be given {name}")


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


def _interpreter(value: Any) -> str:
    if not (name := cv.string(value)).startswith("/") or "\0" in name:
        raise vol.Invalid("expected a full path, such as /srv/venv/bin/python")
    return name


def _not_for_external(group: Mapping[str, Any]) -> list[str]:
    """Return the settings that main cannot apply. It need not apply a yes."""
    return sorted(group.keys() - FOR_EXTERNAL - {*filter(group.get, NETWORK)})


def _consistent(group: dict[str, Any]) -> dict[str, Any]:
    """Refuse what would have no effect, lest the user rely on it."""
    if not group.get("external"):
        if "user" in group:
            raise vol.Invalid("user is only for a group that is external")
    elif sys.platform != "linux":
        raise vol.Invalid("only on Linux can a group be external")
    elif idle := _not_for_external(group):
        raise vol.Invalid(f"{_NOT_STARTED} {idle[0]}")
    return group


def _group_name(value: Any) -> str:
    # A valid name may be a stored one, and is left alone.
    if not GROUP_NAME.fullmatch(name := cv.string(value)):
        name = tidied(name)
    if name == MAIN:
        raise vol.Invalid(f"{MAIN} is no sandbox, and has no settings")
    try:
        return check_group_name(name)
    except PlacementError as err:
        raise vol.Invalid(str(err)) from err


# Below these, Home Assistant itself does not run.
LEAST: Final = {
    "memory": 50,
    "files": 64,
    "threads": 16,
    "processes": 1,
    "disk": 16,
    "ready_seconds": 1,
    "hang_seconds": 1,
    "idle_seconds": 1,
}
LIMITS: Final[dict[str, Any]] = {
    **{name: _whole(least) for name, least in LEAST.items()},
    **dict.fromkeys(NETWORK, cv.boolean),
}
ACCESS: Final[dict[str, Any]] = {
    "devices": _list_of(_device),
    "read_paths": _list_of(_path),
    "write_paths": _list_of(_path),
}
SWITCHES: Final = ("group_per_integration", "require_confinement")

FOR_EXTERNAL: Final = {"external", "hang_seconds", "ready_seconds", "user"}
_START = {"cold_start": cv.boolean, "python": _interpreter}
_EXTERNAL = {
    "external": cv.boolean,
    "user": vol.All(vol.Coerce(int), vol.Range(min=0, max=2**32 - 2)),
}

# Which program runs, and who may connect, is for whoever can edit the files.
CHOSEN_SCHEMA: Final = _or_empty(
    {
        **dict.fromkeys(SWITCHES, cv.boolean),
        "defaults": _or_empty(LIMITS),
        "groups": _or_empty({_group_name: _or_empty(LIMITS | ACCESS)}),
        PARTED: _or_empty({_group_name: _group_name}),
    }
)
SCHEMA: Final = _or_empty(
    {
        "transport": vol.In(("stdio", "unix")),
        **dict.fromkeys(SWITCHES, cv.boolean),
        "defaults": _or_empty(LIMITS | _START),
        "groups": _or_empty(
            {
                _group_name: vol.All(
                    _or_empty(LIMITS | ACCESS | _START | _EXTERNAL), _consistent
                )
            }
        ),
    }
)
CONFIG_SCHEMA: Final = vol.Schema({DOMAIN: SCHEMA}, extra=vol.ALLOW_EXTRA)
