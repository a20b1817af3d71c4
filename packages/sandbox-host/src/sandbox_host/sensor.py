"""The state of each sandbox, and what it uses."""

from collections.abc import Callable
from dataclasses import dataclass

from homeassistant.components.sensor import (
    SensorDeviceClass,
    SensorEntity,
    SensorEntityDescription,
    SensorStateClass,
)
from homeassistant.const import (
    MAX_LENGTH_STATE_STATE,
    PERCENTAGE,
    EntityCategory,
    UnitOfInformation,
)
from homeassistant.core import HomeAssistant
from homeassistant.helpers.entity_platform import AddConfigEntryEntitiesCallback
from homeassistant.helpers.typing import StateType

from sandbox_protocol.limits import MIB
from sandbox_protocol.processes.hold import SECCOMP

from .admin.coordinator import SandboxConfigEntry
from .admin.entity import SandboxEntity
from .admin.usage_history import Reading
from .model.group_state import GroupState
from .supervision.processes.levels import EXTERNAL
from .supervision.supervisor import Supervisor

PARALLEL_UPDATES = 0


@dataclass(frozen=True, kw_only=True)
class _Description(SensorEntityDescription):
    value: Callable[[Supervisor, Reading | None], StateType]


def _memory(group: Supervisor, reading: Reading | None) -> float | None:
    return round(reading.memory / MIB, 1) if reading else _idle(group)


def _load(group: Supervisor, reading: Reading | None) -> float | None:
    return (
        round(reading.load, 1) if reading and reading.load is not None else _idle(group)
    )


def _idle(group: Supervisor) -> int | None:
    """Without a process, a group uses nothing. One that is new is not measured yet."""
    return None if group.started else 0


def _cause(group: Supervisor, _: Reading | None) -> str | None:
    if (crash := group.crashes.last) is None:
        return None
    cause = crash.summary[:MAX_LENGTH_STATE_STATE]
    return cause[:1].upper() + cause[1:]


_SENSORS = (
    _Description(
        key="state",
        device_class=SensorDeviceClass.ENUM,
        options=[each.value for each in GroupState],
        value=lambda group, _: group.state.value,
    ),
    _Description(
        key="memory",
        device_class=SensorDeviceClass.DATA_SIZE,
        native_unit_of_measurement=UnitOfInformation.MEBIBYTES,
        state_class=SensorStateClass.MEASUREMENT,
        suggested_display_precision=0,
        value=_memory,
    ),
    _Description(
        key="cpu",
        native_unit_of_measurement=PERCENTAGE,
        state_class=SensorStateClass.MEASUREMENT,
        suggested_display_precision=1,
        value=_load,
    ),
    _Description(
        key="restarts",
        state_class=SensorStateClass.TOTAL_INCREASING,
        value=lambda group, _: group.restart_count,
    ),
    _Description(key="last_crash", value=_cause),
    _Description(
        key="confinement",
        device_class=SensorDeviceClass.ENUM,
        entity_category=EntityCategory.DIAGNOSTIC,
        options=["landlock", "namespaces", SECCOMP, "none", EXTERNAL],
        value=lambda group, _: group.started.mechanism if group.started else None,
    ),
)


async def async_setup_entry(
    hass: HomeAssistant, entry: SandboxConfigEntry, add: AddConfigEntryEntitiesCallback
) -> None:
    """Add the sensors of each group."""
    coordinator = entry.runtime_data
    coordinator.async_add_for_each_group(
        add,
        lambda group: (SandboxSensor(coordinator, group, each) for each in _SENSORS),
    )


class SandboxSensor(SandboxEntity, SensorEntity):
    """One fact about a group."""

    entity_description: _Description

    @property
    def native_value(self) -> StateType:
        """Return the value."""
        reading = self.coordinator.reading_of(self.supervisor)
        return self.entity_description.value(self.supervisor, reading)
