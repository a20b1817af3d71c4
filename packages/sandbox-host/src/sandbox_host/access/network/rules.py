"""The values of the network's grants."""

from collections.abc import Collection
from typing import Final

from homeassistant.core import HomeAssistant

from sandbox_protocol.network import Zone

from ...util.phrases import Phrase
from ..grants.rule import Rule, as_it_is
from .landmarks import SensitivePlace, guard_named, is_terminal
from .resolver import all_resolvers, resolver_of
from .targets import Target, port_of

ANY_HOST: Final = "*"

FIRST_FREE_PORT: Final = 1024
_NEAREST_FIRST = (Zone.MACHINE, Zone.HOME, Zone.INTERNET)


def _check_target(value: str) -> str:
    return str(Target.parse(value))


def _covers_target(hass: HomeAssistant, granted: Collection[str], wanted: str) -> bool:
    target = Target.parse(wanted)
    return wanted in granted or (
        str(target._replace(port=None)) in granted and not guard_named(hass, target)
    )


def _zone(hass: HomeAssistant, target: Target) -> Zone | None:
    """Return the nearest zone that a target was last seen in."""
    zones = {
        resolver.known_zone(each)
        for resolver in all_resolvers(hass)
        for each in resolver.known(target.host)
    }
    return next((each for each in _NEAREST_FIRST if each in zones), None)


def _landmark(hass: HomeAssistant, target: Target) -> SensitivePlace | None:
    is_near = is_terminal(target) and _zone(hass, target) in (None, Zone.MACHINE)
    return guard_named(hass, target) or (SensitivePlace.TERMINAL if is_near else None)


def _plain_wording(hass: HomeAssistant, value: str) -> Phrase:
    if value.endswith("*"):
        return Phrase("every_port", {"value": value[:-2]})
    return as_it_is(hass, value)


def _wording(hass: HomeAssistant, value: str) -> Phrase:
    target, plain = Target.parse(value), _plain_wording(hass, value)
    place = _landmark(hass, target) or _zone(hass, target)
    name = place.name.lower() if place else "anywhere"
    if (
        place is Zone.MACHINE
        and resolver_of(hass).others
        and not _is_mains(hass, target)
    ):
        name = "its_machine"
    return plain._replace(key=f"{plain.key}.{name}")


def _is_mains(hass: HomeAssistant, target: Target) -> bool:
    """Return whether a target is on main's machine, whichever machine names it."""
    return any(
        resolver.is_mains(each)
        for resolver in all_resolvers(hass)
        for each in resolver.known(target.host)
    )


def _warning(hass: HomeAssistant, value: str) -> Phrase | None:
    landmark = _landmark(hass, Target.parse(value))
    return Phrase(f"warning.reaches.{landmark.name.lower()}") if landmark else None


def _check_port(value: str) -> str:
    if (port := port_of(value)) >= FIRST_FREE_PORT:
        raise ValueError(f"only a port below {FIRST_FREE_PORT} takes a grant")
    return str(port)


def _check_ping(value: str) -> str:
    if value.strip().lower() not in (ANY_HOST, "true"):
        raise ValueError(f"give {ANY_HOST}, for every host that it may reach")
    return ANY_HOST


def _is_among(hass: HomeAssistant, granted: Collection[str], wanted: str) -> bool:
    return wanted in granted


CONNECT = Rule(
    check=_check_target, covers=_covers_target, wording=_wording, warning=_warning
)
CONNECT_LOCAL = Rule(check=_check_target, covers=_covers_target, wording=_plain_wording)
LISTEN_PORT = Rule(check=_check_port, covers=_is_among)
PING = Rule(check=_check_ping, covers=_is_among)
