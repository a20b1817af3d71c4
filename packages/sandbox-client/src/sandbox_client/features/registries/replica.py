"""What the replicas of entries, devices and rows have in common.

An integration's write takes effect in the replica at once, since the calls that
make it are synchronous, and then travels to main with a serial number. Main answers
every write with its own copy, and sends that copy on every other change too. A copy
from before the child's last write to that record is skipped: a newer one follows.
So both sides end up with main's copy, and no write is undone on the way.
"""

from collections.abc import Hashable, Iterable, Mapping
from types import MappingProxyType
from typing import Any, Self

import attr
from homeassistant.config_entries import ConfigEntry
from homeassistant.core import HomeAssistant
from homeassistant.helpers import area_registry as ar, device_registry as dr
import orjson

from sandbox_protocol.messages.lifecycle import entries_pb2 as pb

from ...ha.releases import AnyDeviceEntry, ChildDeviceEntry, Undefined
from ..base import Feature


class PendingWrites:
    """The child's writes that main has yet to answer."""

    def __init__(self) -> None:
        """Start with none."""
        self._serial = 0
        self._last_write: dict[Hashable, int] = {}

    def write(self, *keys: Hashable) -> int:
        """Note a write to some records, and return its serial number."""
        self._serial += 1
        self._last_write.update(dict.fromkeys(keys, self._serial))
        return self._serial

    def is_current(self, key: Hashable, seen: int) -> bool:
        """Return whether main's copy comes after the last write to a record."""
        if self._last_write.get(key, 0) > seen:
            return False
        self._last_write.pop(key, None)
        return True


class ReplicaEntry(ConfigEntry):
    """An entry that main sets up and reauthenticates."""

    @classmethod
    def from_fields(cls, entry_id: str, fields: dict[str, Any]) -> Self:
        """Return a replica of main's entry."""
        return cls(
            entry_id=entry_id,
            subentries_data=fields.pop("subentries"),
            discovery_keys=MappingProxyType(fields.pop("discovery_keys")),
            **fields,
        )

    async def async_setup_locked(self, *args: Any, **kwargs: Any) -> None:
        """Do nothing when the integration has been set up. Main goes on from there."""

    def async_start_reauth(
        self, hass: HomeAssistant, context: Any = None, data: Any = None
    ) -> None:
        """Have main start the flow and raise its repair issue."""
        entries: Any = hass.config_entries
        runner: Feature = entries.runner
        runner.channel.push(
            pb.StartReauth(
                entry_id=self.entry_id,
                context=runner.values.encode(context, lenient=True),
                data=runner.values.encode(data, lenient=True),
            )
        )


def same(one: Any, other: Any) -> bool:
    """Return whether two values are equal, or would be once stored.

    An integration's own enum comes back from main as its plain value, and that is
    no change.
    """
    try:
        return bool(one == other) or _stored(one) == _stored(other)
    except TypeError:
        return False


def _stored(value: Any) -> bytes:
    options = orjson.OPT_NON_STR_KEYS | orjson.OPT_SORT_KEYS
    return orjson.dumps(value, default=_plain, option=options)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset | tuple):
        return list(value)
    raise TypeError


def changed(
    names: Iterable[str], old: Mapping[str, Any], new: Mapping[str, Any]
) -> dict[str, Any]:
    """Return the named fields of `new` that are not as in `old`."""
    return {
        name: new[name]
        for name in names
        if name in new and (name not in old or not same(old[name], new[name]))
    }


def build_device(fields: Mapping[str, Any]) -> AnyDeviceEntry:
    """Return the device or the child device that has these fields."""
    kind = ChildDeviceEntry if "parent_device_id" in fields else dr.DeviceEntry
    return kind(**fields)


def build_deleted[R](kind: type[R], fields: dict[str, Any]) -> R:
    """Return a deleted record. What main left out of it was undefined."""
    names = (field.name for field in attr.fields(kind) if field.init)  # type: ignore[arg-type]
    return kind(**dict.fromkeys(names, Undefined) | fields)


def area_name(hass: HomeAssistant, area_id: str | None) -> str:
    """Return the name by which an area travels up."""
    area = ar.async_get(hass).async_get_area(area_id) if area_id else None
    return area.name if area else ""


def learn_area(hass: HomeAssistant, area_id: str | None, name: str) -> None:
    """Know an area that one of the child's records is in, by main's id."""
    areas = ar.async_get(hass)
    if not area_id or not name or area_name(hass, area_id) == name:
        return
    namesake = areas.async_get_area_by_name(name)
    for stale in {area_id, namesake.id if namesake else area_id}:
        areas.areas.pop(stale, None)
    areas.areas[area_id] = ar.AreaEntry(
        aliases=set(),
        floor_id=None,
        humidity_entity_id=None,
        icon=None,
        id=area_id,
        name=name,
        picture=None,
        temperature_entity_id=None,
    )
