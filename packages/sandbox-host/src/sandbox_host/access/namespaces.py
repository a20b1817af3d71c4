"""Whose a name is: that of an event, an action, an intent, a URL or a command.

Main's components register theirs whenever they are first needed, so a name that is
free now may still be another's.
"""

from collections.abc import Collection, Container, Sequence
from dataclasses import dataclass
from pathlib import PurePath
import re

from homeassistant.const import BASE_PLATFORMS
from homeassistant.util import slugify

from sandbox_protocol.tables.components import reload_event

from ..model.file_names import owner
from .grants.events import is_reserved

# Events of built-in integrations that a well-chosen domain would also be a prefix of.
_BUILT_IN_EVENTS = (
    "homeassistant_",
    "ios.",
    "mobile_app_",
    "shopping_list_",
    "system_log_",
    "zwave_js_",
)

# Main may register these after a child has started, and would then find them taken.
_MAINS_NOTIFIERS = ("mobile_app_", "persistent_notification", "send_message")

# Home Assistant's own sentences lead to these, whoever has registered them.
_CORE_INTENTS = re.compile(r"Hass(?![a-z])")

# Until 2026.10, Home Assistant's own tools have no domain before their names.
_OLD_CORE_TOOLS = (
    "GetDateTime",
    "GetLiveContext",
    "calendar_get_events",
    "todo_get_items",
)

# The frontend loads scripts from these, whether or not main serves them yet.
_RESERVED_PATHS = frozenset(
    {".well-known", "frontend_es5", "frontend_latest", "hacsfiles", "local", "static"}
)
# These have names such as `camera_proxy`.
_MAINS_PREFIXES = tuple(f"{domain}_" for domain in (*BASE_PLATFORMS, "hassio"))
# Integrations put their own names under these, as in `/auth/plex/callback`.
_SHARED_PATHS = frozenset({"auth", "config"})
# Panels keep their scripts under this, as in `/api/panel_custom/alarmo`.
_PANELS = "panel_custom"


@dataclass(frozen=True, slots=True)
class Member:
    """What main's records say of one integration in a sandbox."""

    domain: str
    has_namespace: bool = True
    """Whether actions, events and states named after the domain are its own."""
    is_built_in: bool = False
    bare_states: Container[str] = ()
    """The states that it has set without an entity, in any process."""


def is_own_event(event_type: str, domain: str, installed: Collection[str]) -> bool:
    """Return whether an event, named after a domain, is no other integration's."""
    if is_reserved(event_type := event_type.lower()):
        return False
    if event_type == reload_event(domain):
        return True
    prefixes = [event_type[: cut.start()] for cut in re.finditer(r"[_.]|$", event_type)]
    others = [each for each in prefixes if each != domain and each in installed]
    if any(len(each) > len(domain) for each in others):
        return False
    # `battery_notes` may fire `battery_notes_low`, but no `tag_scanned` its own name.
    return not others or not (
        event_type == domain or event_type.startswith(_BUILT_IN_EVENTS)
    )


def is_own_action(member: Member, domain: str, name: str) -> bool:
    """Return whether an action is in its domain, or is a notifier of the older kind."""
    if domain == "notify" and not name.startswith(_MAINS_NOTIFIERS):
        return True
    return domain == member.domain and member.has_namespace


def is_own_intent(member: Member, name: str) -> bool:
    """Return whether a name is not core's. A built-in has those named after it."""
    if not _CORE_INTENTS.match(name):
        return bool(name)
    own = f"Hass{member.domain.title().replace('_', '')}"
    return (
        member.is_built_in
        and member.has_namespace
        and re.match(rf"{own}[A-Z]", name) is not None
    )


def is_own_api(member: Member, api_id: str, installed: Collection[str]) -> bool:
    """Return whether an id is no other's, as `assist`, `knx` and `mcp-home` are."""
    # Merged APIs are told apart by the slugs of their ids.
    owner = slugify(api_id.partition("-")[0])
    if owner == member.domain and member.has_namespace:
        return owner != "assist"
    return owner != "assist" and owner not in installed


def is_own_tool(member: Member, name: str) -> bool:
    """Return whether a tool could not be taken for another integration's."""
    prefix, separator, _ = name.partition("__")
    if separator:
        return member.has_namespace and prefix == member.domain
    return is_own_intent(member, name) and name not in _OLD_CORE_TOOLS


def is_own_web_name(
    member: Member, parts: Sequence[str], installed: Container[str]
) -> bool:
    """Return whether a name, split at its slashes, is in no other's namespace."""
    first = parts[0].replace("-", "_")
    if first in _RESERVED_PATHS or parts[0] in _RESERVED_PATHS:
        return False
    if member.has_namespace:
        domain = member.domain
        if first == domain or (first in _SHARED_PATHS and domain in parts[1:2]):
            return True
        if first == _PANELS and len(parts) > 1:
            name = parts[1].partition(".")[0].replace("-", "_")
            return name.isidentifier() and owner(PurePath(name), installed) == domain
        if first.startswith(f"{domain}_"):
            return first not in installed
    return first not in installed and not first.startswith(_MAINS_PREFIXES)
