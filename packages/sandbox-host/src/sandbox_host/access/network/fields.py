"""Finds the hosts and ports in a form's answers, an entry or some YAML.

No schema says which fields they are, so this goes by each name and value. A word is
taken for a host only in a field that is named like one, so no password goes to DNS.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice, takewhile
import re
from typing import Any, NamedTuple

from homeassistant.config_entries import ConfigEntry
from homeassistant.core import HomeAssistant

from ...model.limits import MAX_ADDRESS_FIELDS, MAX_HOSTS_PER_PORT, MAX_URL_CHARS
from .landmarks import is_add_on_name, is_terminal
from .targets import LOCALHOST, Location, Target, address_of, port_of

type Path = tuple[str | int, ...]

_HOST_FIELD = re.compile(
    r"((?<![a-z])ip|(ip_?)?addr(ess(es)?)?|broker|endpoint|gateway|host(_?name)?"
    r"|resource|server|ur[il])s?_?\d*\Z"
)
# Many words end in these letters, such as `export`, so few may be joined to them.
_PORT_FIELD = re.compile(
    r"(?<![a-z])(api|host|https?|ip|mqtt|rtsp|server|ssl|tcp|udp|web|wss?)?"
    r"port(s?(_?(number|\d+))?\Z|_)"
)
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
# These say where the integration itself is to be found.
_OWN_FIELD = re.compile(r"advertise|bind|callback|interface|listen")
_WHOLE_ADDRESS = re.compile(r"\d+(\.\d+){3}|.*:.*:")


class Field(NamedTuple):
    """A value that is no collection, and the keys and indexes that lead to it."""

    path: Path
    value: Any

    @property
    def name(self) -> str:
        """Return the nearest key."""
        keys = (each for each in reversed(self.path) if isinstance(each, str))
        return _HUMP.sub("_", next(keys, "")[:100]).lower()

    @property
    def stem(self) -> str:
        """Return what `mqtt_host` and `mqtt_port` have in common."""
        return _PORT_FIELD.sub(r"\1", _HOST_FIELD.sub("", self.name)).strip("_")

    @property
    def item(self) -> Path:
        """Return the path of the list's item that it is a field of, if any."""
        ends = [n for n, each in enumerate(self.path[:-1], 1) if isinstance(each, int)]
        return self.path[: max(ends, default=0)]

    @property
    def location(self) -> Location | None:
        """Return where it leads, if it is a host or a URL."""
        if not isinstance(self.value, str) or _OWN_FIELD.search(self.name):
            return None
        text = self.value[:MAX_URL_CHARS].strip()
        try:
            found = Location.parse(text)
        except ValueError:
            return None
        if found.scheme:
            return found
        if address_of(found.host):
            # A bus's address or a version is no host, though C would read it as one.
            return found if _WHOLE_ADDRESS.match(text) else None
        is_evident = found.host == LOCALHOST or (
            found.port and is_add_on_name(found.host)
        )
        return found if is_evident or _HOST_FIELD.search(self.name) else None

    @property
    def port(self) -> int | None:
        """Return the port that it is, if it is one."""
        if _PORT_FIELD.search(self.name) and not _OWN_FIELD.search(self.name):
            with suppress(ValueError):
                return port_of(self.value)
        return None


class Mention(NamedTuple):
    """A target, and the one or two fields that name it."""

    target: Target
    fields: tuple[Field, ...]


def fields_in(value: Any, path: Path = ()) -> Iterator[Field]:
    """Yield the fields at any depth."""
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from fields_in(item, (*path, str(key)))
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            yield from fields_in(item, (*path, index))
    elif value is not None:
        yield Field(path, value)


def mentions_in(
    fields: Iterable[Field], implied: Collection[str] = ()
) -> Iterator[Mention]:
    """Yield each host with each of its ports. One that has none comes with None.

    A port that has no host comes with each of `implied`, unless it is a terminal's.
    """
    hosts: defaultdict[Path, list[tuple[Field, Location]]] = defaultdict(list)
    ports: list[tuple[Field, int]] = []
    for field in fields:
        if location := field.location:
            hosts[field.item].append((field, location))
        elif port := field.port:
            ports.append((field, port))
    paired = set()
    for field, port in ports:
        items = (field.item[:end] for end in range(len(field.item), -1, -1))
        near = next((hosts[each] for each in items if each in hosts), [])
        for each in () if near else implied:
            if not is_terminal(target := Target(each, port)):
                yield Mention(target, (field,))
        ranked = [(_closeness(field, *e), *e) for e in near[:MAX_HOSTS_PER_PORT]]
        best = max((each[0] for each in ranked), default=None)
        for closeness, host, location in ranked:
            if closeness == best:
                paired.add(host.path)
                yield Mention(Target(location.host, port), (host, field))
    for host, location in (each for item in hosts.values() for each in item):
        for port in location.ports:
            yield Mention(Target(location.host, port), (host,))
        if not location.ports and host.path not in paired:
            yield Mention(Target(location.host, None), (host,))


def _closeness(port: Field, host: Field, location: Location) -> tuple[int, bool, bool]:
    steps = zip(port.path[:-1], host.path[:-1], strict=False)
    shared = takewhile(lambda pair: pair[0] == pair[1], steps)
    return len(list(shared)), port.stem == host.stem, location.port is None


def targets_in(record: Any, implied: Collection[str] = ()) -> set[Target]:
    """Return all that one record names."""
    return {each.target for each in mentions_in(fields_in(record), implied)}


def held_by(
    hass: HomeAssistant, domain: str, limit: int | None = MAX_ADDRESS_FIELDS
) -> set[Target]:
    """Return what an integration's entries hold. Its child may have written that."""
    return held_in(hass.config_entries.async_entries(domain), limit)


def held_in(entries: Iterable[ConfigEntry], limit: int | None = None) -> set[Target]:
    """Return what these entries hold."""

    def fields() -> Iterator[Field]:
        for number, entry in enumerate(entries):
            # Options and a subentry may each replace the host, the port or both.
            records = [entry.data, {**entry.data, **entry.options}]
            records += [{**records[1], **e.data} for e in entry.subentries.values()]
            yield from fields_in(records, (number,))

    return {each.target for each in mentions_in(islice(fields(), limit), [LOCALHOST])}


def is_among(target: Target, held: Collection[Target]) -> bool:
    """Return whether a target is one that entries with these addresses would use."""
    if target.port is None and is_add_on_name(target.host):
        return any(each.host == target.host for each in held)
    return target in held or target._replace(port=None) in held
