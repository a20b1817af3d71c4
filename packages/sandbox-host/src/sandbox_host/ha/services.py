"""What kind of action was registered.

The helpers that register admin and entity actions leave no public mark.
"""

from functools import partial

from homeassistant.core import Service
from homeassistant.helpers import service as service_helper

from .check import lacking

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


def is_admin_only(service: Service) -> bool:
    """Return whether only administrators may call an action.

    A child's action has the same keyword on main as an entity action does.
    """
    handler = service.job.target
    if not isinstance(handler, partial):
        return False
    # The helpers' only other wrapper is that for admins, whatever its name.
    is_wrapped = str(getattr(handler.func, "__module__", "")).startswith(_HELPERS)
    return (is_wrapped and handler.func not in _ENTITY_CALLS) or bool(
        handler.keywords.get("admin_only")
    )


def targets_entities(service: Service) -> bool:
    """Return whether an action is an entity action, of main's or of a child's."""
    handler = service.job.target
    return isinstance(handler, partial) and (
        handler.func in _ENTITY_CALLS or bool(handler.keywords.get("targets_entities"))
    )
