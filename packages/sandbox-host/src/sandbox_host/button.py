"""A button that restarts a sandbox."""

from homeassistant.components.button import (
    ButtonDeviceClass,
    ButtonEntity,
    ButtonEntityDescription,
)
from homeassistant.core import HomeAssistant
from homeassistant.helpers.entity_platform import AddConfigEntryEntitiesCallback

from .admin.coordinator import SandboxConfigEntry
from .admin.entity import SandboxEntity

PARALLEL_UPDATES = 0

_RESTART = ButtonEntityDescription(
    key="restart", device_class=ButtonDeviceClass.RESTART
)


async def async_setup_entry(
    hass: HomeAssistant, entry: SandboxConfigEntry, add: AddConfigEntryEntitiesCallback
) -> None:
    """Add the button of each group."""
    coordinator = entry.runtime_data
    coordinator.async_add_for_each_group(
        add, lambda group: [RestartButton(coordinator, group, _RESTART)]
    )


class RestartButton(SandboxEntity, ButtonEntity):
    """Stops a group's process in an orderly way, and starts another."""

    async def async_press(self) -> None:
        """Restart."""
        await self.supervisor.async_restart("it is being restarted")
