"""What the entities of a sandbox's device have in common."""

from homeassistant.helpers.device_registry import DeviceInfo
from homeassistant.helpers.entity import EntityDescription
from homeassistant.helpers.update_coordinator import CoordinatorEntity

from ..model.const import DOMAIN
from ..supervision.supervisor import Supervisor
from .coordinator import SandboxCoordinator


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

    @property
    def suggested_object_id(self) -> str:
        """Return the end of the documented entity id, whatever the home's language."""
        return self.entity_description.key
