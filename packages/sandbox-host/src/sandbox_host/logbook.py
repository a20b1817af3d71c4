"""Names the sandboxed integration behind a call, in the logbook."""

from collections.abc import Callable, Collection
from typing import Any

from homeassistant.const import EVENT_LOGBOOK_ENTRY
from homeassistant.core import Context, HomeAssistant, callback

from .const import DOMAIN, EVENT_ACTION
from .limits import MAX_LOGGED_TARGETS


@callback
def async_describe_events(hass: HomeAssistant, register: Callable[..., None]) -> None:
    """Describe the event that goes before a call."""
    register(DOMAIN, EVENT_ACTION, lambda event: _entry(event.data))


def _entry(data: Any) -> dict[str, str]:
    # By its domain, since an integration can choose a name to mislead.
    return {"name": data["integration"], "message": f"called {data['action']}"}


@callback
def async_attribute(
    hass: HomeAssistant,
    integration: str,
    action: str,
    entity_ids: Collection[str],
    context: Context,
) -> None:
    """Record a call that is about to be made.

    The logbook gives a context's first event as the cause of all that follows. Where
    that is someone else's, the call gets an entry beside what it changes.
    """
    data = {"integration": integration, "action": action}
    if (origin := context.origin_event) is None:
        hass.bus.async_fire(EVENT_ACTION, data, context=context)
    elif origin.event_type != EVENT_ACTION or origin.data != data:
        about = [{"entity_id": e} for e in sorted(entity_ids)[:MAX_LOGGED_TARGETS]]
        for each in about or [{}]:
            entry = _entry(data) | {"domain": DOMAIN} | each
            hass.bus.async_fire(EVENT_LOGBOOK_ENTRY, entry, context=context)
