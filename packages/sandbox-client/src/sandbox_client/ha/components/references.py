"""Where `automations_with_entity` and its like look.

They go through the entities of a component that a child does not run. Their callers
then look each one up in the entity registry, where a child has only its own rows.
"""

from collections.abc import Callable

from homeassistant.core import HomeAssistant
from homeassistant.helpers import entity_registry as er


def open_component(hass: HomeAssistant, domain: str, component: object) -> None:
    """Put an object in the place of the `EntityComponent` of automations or scripts."""
    hass.data[domain] = component


def open_row_lookup(
    hass: HomeAssistant, other_row: Callable[[str], er.RegistryEntry | None]
) -> None:
    """Have the registry's `async_get` find rows that the registry does not hold."""
    registry = er.async_get(hass)
    own_row = registry.async_get
    vars(registry)["async_get"] = lambda entity_id_or_uuid: (
        own_row(entity_id_or_uuid) or other_row(entity_id_or_uuid)
    )
