"""Values that stand for entities: `light.desk`, `light.*`, `area:study` or `*`."""

from collections.abc import Collection
from dataclasses import replace
import re

from homeassistant.core import HomeAssistant, valid_domain, valid_entity_id
from homeassistant.helpers import (
    area_registry as ar,
    device_registry as dr,
    entity_registry as er,
    label_registry as lr,
)
from homeassistant.helpers.entity import entity_sources

from sandbox_protocol.tables.grants import AREAS, EVERYTHING, OF_INTEGRATION, USERS

from ...ha.releases import (
    AnyDeviceEntry,
    ChildDeviceEntry,
    device_area_id,
    get_device,
    row_area_id,
)
from ...util.phrases import Phrase
from ..owners import owner_of
from .rule import Rule, as_it_is

__all__ = [
    "CONTROL",
    "EVERYDAY_DOMAINS",
    "EVERYTHING",
    "HISTORY",
    "READ",
    "TOKENS",
    "Scope",
    "is_for_safety",
]

EVERYDAY_DOMAINS = (
    *("alarm_control_panel", "automation", "binary_sensor", "calendar", "camera"),
    *("climate", "cover", "device_tracker", "fan", "light", "lock", "media_player"),
    *(
        "notify",
        "person",
        "scene",
        "script",
        "sensor",
        "switch",
        "vacuum",
        "weather",
        "zone",
    ),
)
"""Reading and controlling all of one of these have words of their own."""

_KEEP_PEOPLE_OUT = ("alarm_control_panel", "lock")
_RECORD = re.compile(r"(area|device|label):\w+")
# Only for reading. The last two stand for no entity.
_READABLE = re.compile(rf"{OF_INTEGRATION}\w+|{AREAS}|{USERS}")


class Scope:
    """The entities and devices that some values stand for, as the home is now.

    They mean what they do as an action's target, but a group stands only for itself,
    and hidden, configuration and diagnostic entities count.
    """

    def __init__(self, hass: HomeAssistant, values: Collection[str]) -> None:
        """Keep values that have been checked."""
        self._hass = hass
        self.values = frozenset(values)
        self.is_everything = EVERYTHING in self.values
        self._names_records = any(":" in each for each in self.values)

    def __bool__(self) -> bool:
        """Return whether there is any value."""
        return bool(self.values)

    def has_entity(self, entity_id: str) -> bool:
        """Return whether an entity is in the scope. It need not exist."""
        if (
            self.is_everything
            or entity_id in self.values
            or f"{entity_id.partition('.')[0]}.*" in self.values
        ):
            return True
        if not self._names_records:
            return False
        if self.has_integration(owner_of(self._hass, entity_id)):
            return True
        if (row := er.async_get(self._hass).entities.get(entity_id)) is None:
            return False
        return (
            self._has_label(row.labels)
            or self.has_area(row_area_id(self._hass, row))
            or self._names_device(self._device(row.device_id))
        )

    def has_device(self, device_id: str) -> bool:
        """Return whether a device is in the scope, and not only an entity of it."""
        if self.is_everything or f"device:{device_id}" in self.values:
            return True
        device = self._device(device_id)
        return device is not None and (
            self._names_device(device)
            or self.has_area(device_area_id(self._hass, device))
            or self.has_integration(owner_of(self._hass, f"device:{device_id}"))
        )

    def has_integration(self, domain: str | None) -> bool:
        """Return whether all of an integration is in the scope."""
        return bool(domain) and self.covers(f"{OF_INTEGRATION}{domain}")

    def has_area(self, area_id: str | None) -> bool:
        """Return whether an area is in the scope."""
        if not area_id:
            return False
        if self.is_everything or f"area:{area_id}" in self.values:
            return True
        area = ar.async_get(self._hass).async_get_area(area_id)
        return area is not None and self._has_label(area.labels)

    def covers(self, value: str) -> bool:
        """Return whether all that a value stands for is in the scope."""
        record, _, record_id = value.partition(":")
        if self.is_everything or value in self.values:
            return True
        if record == "device":
            return self.has_device(record_id)
        if record == "area":
            return self.has_area(record_id)
        return valid_entity_id(value) and self.has_entity(value)

    def _device(self, device_id: str | None) -> AnyDeviceEntry | None:
        return get_device(self._hass, device_id or "")

    def _names_device(self, device: AnyDeviceEntry | None) -> bool:
        return device is not None and (
            f"device:{device.id}" in self.values
            or self._has_label(device.labels)
            or (
                isinstance(device, ChildDeviceEntry)
                and f"device:{device.parent_device_id}" in self.values
            )
        )

    def _has_label(self, labels: Collection[str]) -> bool:
        return any(f"label:{each}" in self.values for each in labels)


def _check(value: str) -> str:
    lower = value.lower()
    if value == EVERYTHING or _RECORD.fullmatch(value):
        return value
    if valid_entity_id(lower) or (lower.endswith(".*") and valid_domain(lower[:-2])):
        return lower
    raise ValueError(
        "give an entity id, DOMAIN.*, device:ID, area:ID, label:ID, or * for everything"
    )


def _check_for_reading(value: str) -> str:
    return value.lower() if _READABLE.fullmatch(value.lower()) else _check(value)


def _name(hass: HomeAssistant, value: str) -> str | None:
    """Return the name of the entity or the record that a value is, if it exists."""
    record, _, record_id = value.partition(":")
    if record == "device":
        device = dr.async_get(hass).async_get(record_id)
        return (device.name_by_user or device.name or record_id) if device else None
    if record == "area":
        area = ar.async_get(hass).async_get_area(record_id)
        return area.name if area else None
    if record == "label":
        label = lr.async_get(hass).async_get_label(record_id)
        return label.name if label else None
    if state := hass.states.get(value):
        return state.name
    return value if er.async_get(hass).async_is_registered(value) else None


def _exists(hass: HomeAssistant, value: str) -> bool:
    if value.endswith(".*"):
        return hass.states.async_entity_ids_count(value[:-2]) > 0
    if value.startswith(OF_INTEGRATION):
        domain = value.removeprefix(OF_INTEGRATION)
        return hass.config_entries.async_has_entries(domain, False) or any(
            each["domain"] == domain for each in entity_sources(hass).values()
        )
    return value in (EVERYTHING, AREAS, USERS) or _name(hass, value) is not None


def _wording(hass: HomeAssistant, value: str) -> Phrase:
    if value == EVERYTHING:
        return Phrase("everything")
    if value.endswith(".*"):
        return Phrase("domain", {"domain": value[:-2]})
    name = _name(hass, value)
    # The id comes first, since an integration can choose a name to mislead.
    return as_it_is(hass, f"{value} ({name})" if name and name != value else value)


def _everyday_wording(hass: HomeAssistant, value: str) -> Phrase:
    if value.endswith(".*") and value[:-2] in EVERYDAY_DOMAINS:
        return Phrase(f"all.{value[:-2]}")
    return _wording(hass, value)


def _wording_for_reading(hass: HomeAssistant, value: str) -> Phrase:
    if value.startswith(OF_INTEGRATION):
        return Phrase("integration", {"domain": value.removeprefix(OF_INTEGRATION)})
    return Phrase(value) if value in (AREAS, USERS) else _everyday_wording(hass, value)


def _warning_for_reading(hass: HomeAssistant, value: str) -> Phrase | None:
    if value == EVERYTHING:
        return Phrase("warning.sees_everything")
    if value in ("device_tracker.*", "person.*") or any(
        value == f"{OF_INTEGRATION}{owner_of(hass, each)}"
        for each in hass.states.async_entity_ids(("device_tracker", "person"))
    ):
        return Phrase("warning.sees_people")
    return None


def _warning_for_tokens(hass: HomeAssistant, value: str) -> Phrase:
    return Phrase("warning.tokens")


def _reaches(hass: HomeAssistant, value: str, domains: Collection[str]) -> bool:
    """Return whether a value stands for any entity of some domains."""
    if not _RECORD.fullmatch(value):
        return value.partition(".")[0] in domains
    rows = er.async_get(hass).entities.values()
    of_domains = (each.entity_id for each in rows if each.domain in domains)
    return any(map(Scope(hass, [value]).has_entity, of_domains))


def is_for_safety(hass: HomeAssistant, value: str) -> bool:
    """Return whether a value stands for a lock, an alarm or a siren."""
    return _reaches(hass, value, (*_KEEP_PEOPLE_OUT, "siren"))


def _warning_for_control(hass: HomeAssistant, value: str) -> Phrase | None:
    if value == EVERYTHING:
        return Phrase("warning.controls_everything")
    if _reaches(hass, value, _KEEP_PEOPLE_OUT):
        return Phrase("warning.unlocks")
    if _reaches(hass, value, ("radio_frequency",)):
        return Phrase("warning.radio")
    return Phrase("warning.controls_all") if value.endswith(".*") else None


HISTORY = Rule(
    check=_check,
    covers=lambda hass, granted, wanted: Scope(hass, granted).covers(wanted),
    exists=_exists,
    wording=_wording,
    warning=_warning_for_reading,
)
READ = replace(HISTORY, check=_check_for_reading, wording=_wording_for_reading)
CONTROL = replace(HISTORY, wording=_everyday_wording, warning=_warning_for_control)
TOKENS = replace(HISTORY, warning=_warning_for_tokens)
CAMERAS = replace(HISTORY, warning=lambda hass, value: Phrase("warning.cameras"))
