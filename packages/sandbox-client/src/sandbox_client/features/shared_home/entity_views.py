"""What an integration gets when it wants an entity that it may read as an object."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import NoReturn

from homeassistant.core import State
from homeassistant.helpers import entity_registry as er


class EntityView:
    """Has what a state and a row tell of an entity, as they were when it was made."""

    def __init__(
        self,
        state: State,
        platform: str,
        row: er.RegistryEntry | None,
        on_lacking: Callable[[], None],
    ) -> None:
        """Call `on_lacking` when anything else is wanted."""
        self._on_lacking = on_lacking
        self.entity_id = state.entity_id
        self.name = state.name
        self.state = state.state
        self.extra_state_attributes = state.attributes
        self.platform = SimpleNamespace(domain=state.domain, platform_name=platform)
        self.registry_entry = row
        self.unique_id = row.unique_id if row else None

    def __getattr__(self, name: str) -> NoReturn:
        self._on_lacking()
        raise AttributeError(f"{self.entity_id} is in another process, with its {name}")
