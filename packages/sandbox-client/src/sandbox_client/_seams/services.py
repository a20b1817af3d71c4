"""What kind of action was registered, and what its targets mean.

The helpers that register admin and entity actions leave no public mark. And the
child knows no floors, labels or groups, so targets are resolved by main.
"""

from collections.abc import Callable
from contextvars import ContextVar
from copy import deepcopy
from functools import partial
from typing import Any

from homeassistant.core import HomeAssistant, Service
from homeassistant.helpers import service as service_helper, target

from sandbox_protocol.seams import intercept

from . import lacking

_HELPERS = "homeassistant.helpers."

# Without these, or the mark of those for admins, every entity action is for admins.
_ENTITY_CALLS = (
    ()
    if lacking("entity_actions")
    else (
        service_helper.entity_service_call,
        service_helper.batched_entity_service_call,
    )
)

resolved_targets: ContextVar[
    tuple[HomeAssistant, target.TargetSelection, target.SelectedEntities] | None
] = ContextVar("resolved_targets", default=None)
"""Within an action from main: its targets, and what main resolved them to."""


def open_targets() -> None:
    """Make the target helpers use `resolved_targets`."""
    intercept(target, "async_extract_referenced_entity_ids", _extract)


def _extract(
    original: Callable[..., target.SelectedEntities],
    hass: HomeAssistant,
    target_selection: target.TargetSelection,
    *args: Any,
    **kwargs: Any,
) -> target.SelectedEntities:
    if (
        (resolved := resolved_targets.get())
        and resolved[0] is hass
        and _ids(resolved[1]) == _ids(target_selection)
        and kwargs.get("primary_entities_only", True)
    ):
        return deepcopy(resolved[2])
    return original(hass, target_selection, *args, **kwargs)


def _ids(selection: target.TargetSelection) -> tuple[set[str], ...]:
    # Schemas make entity ids lower case, which main's raw data need not be.
    return (
        {entity_id.lower() for entity_id in selection.entity_ids},
        selection.device_ids,
        selection.area_ids,
        selection.floor_ids,
        selection.label_ids,
    )


def is_admin_only(service: Service) -> bool:
    """Return whether only administrators may call an action."""
    handler = service.job.target
    if not isinstance(handler, partial):
        return False
    # The helpers' only other wrapper is that for admins, whatever its name.
    is_wrapped = str(getattr(handler.func, "__module__", "")).startswith(_HELPERS)
    return (is_wrapped and handler.func not in _ENTITY_CALLS) or bool(
        handler.keywords.get("admin_only")
    )


def targets_entities(service: Service) -> bool:
    """Return whether an action is an entity action."""
    handler = service.job.target
    return isinstance(handler, partial) and handler.func in _ENTITY_CALLS
