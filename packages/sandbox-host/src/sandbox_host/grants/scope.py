"""Values that stand for entities: `light.desk`, `light.*`, `area:study` or `*`."""

from collections.abc import Collection
import re

from homeassistant.core import HomeAssistant, valid_domain, valid_entity_id
from homeassistant.helpers import (
    area_registry as ar,
    device_registry as dr,
    entity_registry as er,
    label_registry as lr,
)

from .._seams.releases import (
    AnyDeviceEntry,
    ChildDeviceEntry,
    device_area_id,
    get_device,
    row_area_id,
)
from .rule import Rule

EVERYTHING = "*"

_RECORD = re.compile(r"(area|device|label):\w+")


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
        )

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
    return value == EVERYTHING or _name(hass, value) is not None


def _label(hass: HomeAssistant, value: str) -> str:
    if value == EVERYTHING:
        return "everything in your home"
    if value.endswith(".*"):
        return f"every {value[:-2]} entity"
    # The id comes first, since an integration can choose a name to mislead.
    name = _name(hass, value)
    return f"{value} ({name})" if name and name != value else value


RULE = Rule(
    check=_check,
    covers=lambda hass, granted, wanted: Scope(hass, granted).covers(wanted),
    exists=_exists,
    label=_label,
)
