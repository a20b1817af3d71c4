"""What kind of action was registered, and what its targets mean.

The helpers that register admin and entity actions leave no public mark. And the
child knows no floors, labels or groups, so targets are resolved by main.
"""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from copy import deepcopy
from functools import partial
from typing import Any, NamedTuple

from homeassistant.core import HassJob, HomeAssistant, Service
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


class Resolved(NamedTuple):
    """A call's target, and what main has resolved it to."""

    hass: HomeAssistant
    named: target.TargetSelection
    selected: target.SelectedEntities
    secondary: set[str]
    excluded: set[str]


class EntityAction(NamedTuple):
    """What a domain has registered an action on its entities with."""

    handler: str | HassJob[..., Any]
    """The name of the entity's method, or a function of the entity and the call."""
    required_features: Iterable[int] | None


resolved_targets: ContextVar[Resolved | None] = ContextVar("resolved", default=None)
"""Set within an action from main."""


def open_targets() -> None:
    """Make the target helpers use `resolved_targets`."""
    intercept(target, "async_extract_referenced_entity_ids", _extract)
    # 2026.11
    if hasattr(target, "async_extract_excluded_entity_ids"):
        intercept(target, "async_extract_excluded_entity_ids", _extract_excluded)


def _extract(
    original: Callable[..., target.SelectedEntities],
    hass: HomeAssistant,
    target_selection: target.TargetSelection,
    *args: Any,
    **kwargs: Any,
) -> target.SelectedEntities:
    resolved = resolved_targets.get()
    if not (
        resolved
        and resolved.hass is hass
        and _ids(resolved.named) == _ids(target_selection)
    ):
        return original(hass, target_selection, *args, **kwargs)
    selected = deepcopy(resolved.selected)
    if not kwargs.get("primary_entities_only", True):
        selected.indirectly_referenced |= resolved.secondary
    return selected


def _extract_excluded(
    original: Callable[..., set[str]],
    hass: HomeAssistant,
    target_selection: target.TargetSelection,
    *args: Any,
    **kwargs: Any,
) -> set[str]:
    if (
        (resolved := resolved_targets.get())
        and resolved.hass is hass
        and (given := resolved.named.exclude)
        and (asked := target_selection.exclude)
        and _ids(given) == _ids(asked)
    ):
        return set(resolved.excluded)
    return original(hass, target_selection, *args, **kwargs)


def _ids(selection: target.TargetSelection) -> tuple[set[str], ...]:
    # Schemas split entity ids and make them lower case. Main's data is as it was given.
    listed = ",".join(map(str, selection.entity_ids)).lower().split(",")
    return (
        {each.strip() for each in listed},
        selection.device_ids,
        selection.area_ids,
        selection.floor_ids,
        selection.label_ids,
    )


def entity_action(service: Service) -> EntityAction | None:
    """Return an action that calls entities one by one, whatever its helper's name."""
    handler = service.job.target
    if not isinstance(handler, partial):
        return None
    match handler.args, handler.keywords:
        case (_, _, str() | HassJob() as job), {"required_features": features}:
            return EntityAction(job, features)
    return None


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
