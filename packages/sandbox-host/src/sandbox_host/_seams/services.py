"""What kind of action was registered.

The helpers that register admin and entity actions leave no public mark.
"""

from functools import partial

from homeassistant.core import Service
from homeassistant.helpers import service as service_helper

NEEDS = (
    "homeassistant.helpers.service:_async_admin_handler",
    "homeassistant.helpers.service:batched_entity_service_call",
    "homeassistant.helpers.service:entity_service_call",
)


def is_admin_only(service: Service) -> bool:
    """Return whether only administrators may call an action.

    A child's action has the same keyword on main as an entity action does.
    """
    handler = service.job.target
    return isinstance(handler, partial) and (
        handler.func is service_helper._async_admin_handler
        or bool(handler.keywords.get("admin_only"))
    )


def targets_entities(service: Service) -> bool:
    """Return whether an action is an entity action, of main's or of a child's."""
    handler = service.job.target
    return isinstance(handler, partial) and (
        handler.func is service_helper.entity_service_call
        or handler.func is service_helper.batched_entity_service_call
        or bool(handler.keywords.get("targets_entities"))
    )
