"""Names the sandboxed integration behind a call, in the logbook."""

from collections.abc import Collection
from typing import Any

from homeassistant.const import EVENT_LOGBOOK_ENTRY
from homeassistant.core import Context, HomeAssistant, callback

from ...model.const import DOMAIN, EVENT_ACTION
from ...model.limits import MAX_LOGGED_TARGETS
from ...util.phrases import Phrase


def entry_for(hass: HomeAssistant, data: Any) -> dict[str, str]:
    """Return what the logbook says of a call."""
    message = Phrase("logbook.called", {"action": data["action"]}).in_words(hass)
    # By its domain, since an integration can choose a name to mislead.
    return {"name": data["integration"], "message": message}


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
            entry = entry_for(hass, data) | {"domain": DOMAIN} | each
            hass.bus.async_fire(EVENT_LOGBOOK_ENTRY, entry, context=context)
