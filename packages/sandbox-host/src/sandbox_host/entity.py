"""What the entities of a sandbox's device have in common."""

from homeassistant.helpers.device_registry import DeviceInfo
from homeassistant.helpers.entity import EntityDescription
from homeassistant.helpers.update_coordinator import CoordinatorEntity

from .const import DOMAIN
from .coordinator import SandboxCoordinator
from .supervisor import Supervisor


class SandboxEntity(CoordinatorEntity[SandboxCoordinator]):
    """An entity that tells of one group."""

    _attr_has_entity_name = True

    def __init__(
        self,
        coordinator: SandboxCoordinator,
        supervisor: Supervisor,
        description: EntityDescription,
    ) -> None:
        """Join the group's device."""
        super().__init__(coordinator)
        self.supervisor = supervisor
        self.entity_description = description
        self._attr_translation_key = description.key
        self._attr_unique_id = f"{supervisor.group}/{description.key}"
        self._attr_device_info = DeviceInfo(identifiers={(DOMAIN, supervisor.group)})
