"""Values that name event types, each exactly."""

from homeassistant.const import (
    EVENT_CALL_SERVICE,
    MATCH_ALL,
    MAX_LENGTH_EVENT_EVENT_TYPE,
)
from homeassistant.core import HomeAssistant

from sandbox_protocol.tables.components import CORE_EVENTS, GRANTED_CORE_EVENTS

from ...model.const import EVENT_ACTION, EVENT_CRASHED, EVENT_REFUSED
from ...util.phrases import Phrase
from .rule import Rule, as_it_is


def is_reserved(event_type: str) -> bool:
    """Return whether no sandbox may fire an event, whatever its name and grants."""
    return event_type.lower() in CORE_EVENTS or event_type in (
        EVENT_ACTION,
        EVENT_CRASHED,
        EVENT_REFUSED,
    )


def _check(value: str) -> str:
    if MATCH_ALL in value or len(value) > MAX_LENGTH_EVENT_EVENT_TYPE:
        raise ValueError(
            f"give one event type of up to {MAX_LENGTH_EVENT_EVENT_TYPE} characters,"
            " without a wildcard"
        )
    return value


def _check_listen(value: str) -> str:
    if value in CORE_EVENTS - GRANTED_CORE_EVENTS:
        raise ValueError("a sandbox has this event for itself and for what it may read")
    return _check(value)


def _check_fire(value: str) -> str:
    if is_reserved(value):
        raise ValueError("only Home Assistant itself fires this event")
    return _check(value)


def _wording_listen(hass: HomeAssistant, value: str) -> Phrase:
    return Phrase("calls") if value == EVENT_CALL_SERVICE else as_it_is(hass, value)


LISTEN = Rule(
    check=_check_listen,
    covers=lambda hass, granted, wanted: wanted in granted,
    wording=_wording_listen,
)
FIRE = Rule(check=_check_fire, covers=LISTEN.covers)
