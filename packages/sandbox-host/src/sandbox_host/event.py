"""An event for each crash of a sandbox."""

from typing import Any

from homeassistant.components.event import EventEntity, EventEntityDescription
from homeassistant.core import Event, HomeAssistant, callback
from homeassistant.helpers.entity_platform import AddConfigEntryEntitiesCallback

from .admin.coordinator import SandboxConfigEntry
from .admin.entity import SandboxEntity
from .model.const import EVENT_CRASHED

PARALLEL_UPDATES = 0

_CRASHED = "crashed"
_CRASH = EventEntityDescription(key="crash", event_types=[_CRASHED])


async def async_setup_entry(
    hass: HomeAssistant, entry: SandboxConfigEntry, add: AddConfigEntryEntitiesCallback
) -> None:
    """Add the event of each group."""
    coordinator = entry.runtime_data
    coordinator.async_add_for_each_group(
        add, lambda group: [CrashEvent(coordinator, group, _CRASH)]
    )


class CrashEvent(SandboxEntity, EventEntity):
    """Has the data of `sandbox_crashed` as its attributes."""

    async def async_added_to_hass(self) -> None:
        """Listen for crashes."""
        await super().async_added_to_hass()
        self.async_on_remove(self.hass.bus.async_listen(EVENT_CRASHED, self._on_crash))

    @callback
    def _on_crash(self, event: Event[dict[str, Any]]) -> None:
        if event.data.get("group") == self.supervisor.group:
            self._trigger_event(_CRASHED, event.data)
            self.async_write_ha_state()
