"""Notices an integration searching a registry for records that may be others'."""

from collections.abc import Callable, Iterable
from functools import partial
from types import FrameType
from typing import Any

from homeassistant.helpers import (
    area_registry as ar,
    device_registry as dr,
    entity_registry as er,
    floor_registry as fr,
    label_registry as lr,
    service,
    target,
)

from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.grants import AREAS, EVERYTHING, OF_ENTRY, OF_INTEGRATION

from ...ha.lookups import open_targets, watch_methods
from ...ha.releases import DEVICES
from ..base import Feature
from ..shared_home.seeking import Seeker

_REGISTRIES = frozenset(each.__name__ for each in (ar, dr, er, fr, lr))
# The registries' functions that only search for their caller. Any other, such as
# `async_get_or_create`, searches for reasons of its own.
_SEARCHES = (
    *("__iter__", "__len__", "_async_matching_devices", "async_entries_for_"),
    *("async_get_area", "async_get_device", "async_get_entity_id", "async_get_floor"),
    *("async_get_label", "async_is_registered", "async_list_", "async_resolve_"),
)
_WHOLE = ("__iter__", "__len__", "items", "keys", "values")
# The methods that list the records of something, and the scope of that.
_LISTS = {
    "get_devices_for_area_id": "area:",
    "get_devices_for_config_entry_id": OF_ENTRY,
    "get_devices_for_label": "label:",
    "get_entries_for_area_id": "area:",
    "get_entries_for_config_entry_id": OF_ENTRY,
    "get_entries_for_device_id": "device:",
    "get_entries_for_label": "label:",
}
_OF_PLACES = (
    *(*_WHOLE, "get_areas_for_alias", "get_areas_for_floor", "get_areas_for_label"),
    "get_floors_for_alias",
)
_TARGET_HELPERS = (service.__name__, target.__name__)


class SearchWatcher(Feature):
    """Asks for the scope that a search goes through."""

    seeker = needs(Seeker)

    async def async_start(self) -> None:
        """Watch the collections that the registries' public functions read."""
        hass = self.hass
        lists = dict.fromkeys(_WHOLE, self._on_whole) | {
            name: partial(self._on_list, prefix) for name, prefix in _LISTS.items()
        }
        row_misses: dict[str, Callable[..., None]] = {
            "__contains__": self._on_entity_id,
            "get": self._on_entity_id,
            "get_entity_id": self._on_unique_id,
        }
        watch_methods(er.async_get(hass).entities, lists, row_misses)
        for name in DEVICES.values():
            misses = dict.fromkeys(("get_entries", "get_entry"), self._on_identifiers)
            watch_methods(getattr(dr.async_get(hass), name), lists, misses)
        for places in (
            ar.async_get(hass).areas,
            fr.async_get(hass).floors,
            lr.async_get(hass).labels,
        ):
            always = dict.fromkeys(_OF_PLACES, self._on_place)
            watch_methods(places, always, {"get_by_name": self._on_place})
        for registry, name in (
            (fr.async_get(hass), "async_get_floor"),
            (lr.async_get(hass), "async_get_label"),
        ):
            watch_methods(registry, {}, {name: self._on_place})
        open_targets(hass, self._on_target)

    def _on_whole(self, frame: FrameType) -> None:
        self.seeker.ask_for_list(_searcher(frame), (EVERYTHING,))

    def _on_list(self, prefix: str, frame: FrameType, *args: Any, **named: Any) -> None:
        value = next(iter((*args, *named.values())))
        self.seeker.ask_for_list(_searcher(frame), (f"{prefix}{value}",))

    def _on_place(self, frame: FrameType, *_: object, **__: object) -> None:
        self.seeker.ask(_searcher(frame), (AREAS,))

    def _on_entity_id(self, frame: FrameType, key: object, *_: object) -> None:
        self.seeker.ask(_searcher(frame), (str(key),))

    def _on_unique_id(self, frame: FrameType, key: tuple[str, str, str]) -> None:
        if key[1] not in self.context.hosted:
            self.seeker.ask(_searcher(frame), (f"{OF_INTEGRATION}{key[1]}",))

    def _on_identifiers(
        self, frame: FrameType, identifiers: Any = None, *_: object, **__: object
    ) -> None:
        # An identifier begins with the domain of the integration that gave it.
        scopes = (f"{OF_INTEGRATION}{each[0]}" for each in identifiers or () if each)
        self.seeker.ask(_searcher(frame), scopes)

    def _on_target(self, frame: FrameType | None, scopes: Iterable[str]) -> None:
        while frame and frame.f_code.co_name.startswith("async_extract_"):
            if frame.f_globals["__name__"] not in _TARGET_HELPERS:
                break
            frame = frame.f_back
        self.seeker.ask(frame, scopes)


def _searcher(frame: FrameType | None) -> FrameType | None:
    """Return the frame that a search is made for."""
    while (
        frame
        and frame.f_globals.get("__name__") in _REGISTRIES
        and frame.f_code.co_name.startswith(_SEARCHES)
    ):
        frame = frame.f_back
    return frame
