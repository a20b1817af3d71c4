"""What an action's data would have main touch, besides its target.

No schema says which fields are entities, paths or templates, so this goes by the
form of each key and value, at any depth.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from pathlib import PurePath
import re
from typing import Any, NamedTuple
from urllib.parse import unquote

from homeassistant.const import ENTITY_MATCH_ALL, ENTITY_MATCH_NONE, Platform
from homeassistant.core import HomeAssistant, Service, valid_entity_id
from homeassistant.helpers import device_registry as dr, entity_registry as er
from homeassistant.helpers.network import is_hass_url
from homeassistant.helpers.template import Template, is_template_string

from ...ha.releases import vol
from ...model.limits import MAX_ACTION_VALUES
from ..network.targets import as_fetched
from .scope import EVERYTHING

ENTITY_DOMAINS = frozenset(
    {
        *Platform,
        *("alert", "automation", "counter", "group", "person", "plant", "schedule"),
        *("script", "sun", "tag", "timer", "zone"),
        *("input_boolean", "input_button", "input_datetime", "input_number"),
        *("input_select", "input_text"),
    }
)
"""An id in one of these is an entity's whether or not it exists. `1.5` is none."""

# Fields that are words for a person, whatever they look like.
_PROSE = ("message", "title")
# Fields in which braces are only text, unless the action's schema says otherwise.
_TEXT = (*_PROSE, "value")

_PATH_FIELD = re.compile(
    r"(^|_)(directory|file|filename|filepath|folder|path|subdir)s?(_name)?$|_dir$"
)
# These take a path or a URL.
_ATTACHMENT_FIELD = re.compile(
    r"(attach|attachment|avatar|document|header|image|media|photo|thumbnail|video)s?"
)
# These are links that an app opens, such as `/lovelace/garden`.
_LINK_FIELDS = ("clickaction", "uri", "url")
_PATH = re.compile(r"[/\\]|~/|\.\.?/|(concat|exec|ffmpeg|file|pipe|sqlite|subfile):")
_URL = re.compile(r"[a-z][a-z0-9+.-]*://[^/?#]*(.*)", re.DOTALL)
_MEDIA = "media-source://"
# These sources have no file of the user's, and their ids name the entity, if any.
_OPEN_SOURCES = ("camera", "image", "radio_browser", "tts")
_RECORD_FIELDS = ("area_id", "device_id", "floor_id", "label_id")
# An action may pass one of these on as a target, in which `all` is every entity.
_ENTITY_FIELD = re.compile(r"(^|_)(entities|entity(_ids?)?|media_players?)$")


class UnsafeDataError(Exception):
    """No grant allows this data. The message says why."""


class Part(NamedTuple):
    """A key or a value, and the keys that lead to it."""

    keys: tuple[str, ...]
    value: Any

    @property
    def field(self) -> str:
        """Return the nearest key."""
        return self.keys[-1].lower() if self.keys else ""

    @property
    def text(self) -> str:
        """Return the text that a schema could make of the value."""
        value = self.value
        return value.decode(errors="replace") if type(value) is bytes else str(value)

    def is_in(self, fields: Collection[str]) -> bool:
        """Return whether this is the value of one of the call's own fields."""
        return len(self.keys) == 1 and self.keys[0] in fields


def parts_of(value: Any, keys: tuple[str, ...] = ()) -> Iterator[Part]:
    """Return every key and every value that is not a collection."""
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from parts_of(key, (*keys, ""))
            yield from parts_of(item, (*keys, str(key)))
    elif isinstance(value, list | tuple | set | frozenset):
        for item in value:
            yield from parts_of(item, keys)
    else:
        yield Part(keys, value)


def named_in(hass: HomeAssistant, data: Mapping[str, Any]) -> set[tuple[str, str]]:
    """Return what data names, as pairs such as `("entity_id", "light.desk")`."""
    found: set[tuple[str, str]] = set()
    for part in _texts(data):
        if part.is_in(_PROSE):
            continue
        if part.field in _RECORD_FIELDS and part.text != ENTITY_MATCH_NONE:
            found.add((part.field, part.text))
        text = part.text.strip().lower()
        if text == ENTITY_MATCH_ALL and _ENTITY_FIELD.search(part.field):
            is_player = Platform.MEDIA_PLAYER in part.field
            found.add(("entity_id", "media_player.*" if is_player else EVERYTHING))
        is_link = text.startswith((_MEDIA, "/"))
        for word in re.split(r"[,/?&=#]" if is_link else ",", unquote(text)):
            if record := _record(hass, word.strip()):
                found.add(record)
    return found


def _record(hass: HomeAssistant, word: str) -> tuple[str, str] | None:
    if row := er.async_get(hass).async_get(word):
        return "entity_id", row.entity_id
    if "." not in word:
        return ("device_id", word) if dr.async_get(hass).async_get(word) else None
    # By its domain alone, or a call that passes would tell that it does not exist.
    domain = word.partition(".")[0]
    if valid_entity_id(word) and (
        domain in ENTITY_DOMAINS or hass.states.async_entity_ids_count(domain)
    ):
        return "entity_id", word
    return None


def _texts(data: Mapping[str, Any]) -> Iterator[Part]:
    return (
        part
        for part in parts_of(data)
        if part.value and not isinstance(part.value, int | float)
    )


def require_safe(
    hass: HomeAssistant,
    data: Mapping[str, Any],
    *,
    own_sources: Collection[str],
    has_network: bool,
) -> None:
    """Raise if main might render a template, or open a path or a URL, for the data."""
    size = 0
    for part in parts_of(data):
        size += 1 if part.is_in(_PROSE) else 1 + part.text.count(",")
        if size > MAX_ACTION_VALUES:
            raise UnsafeDataError(f"its data has over {MAX_ACTION_VALUES} values")
    for part in _texts(data):
        name = part.field or "a key"
        if is_template_string(part.text) and not part.is_in(_TEXT):
            raise UnsafeDataError(f"{name} holds a template")
        if part.is_in(_PROSE):
            continue
        text = unquote(part.text).strip().lower()
        if _is_path(hass, part, text, own_sources):
            raise UnsafeDataError(f"{name} names a file or a path of Home Assistant's")
        is_fetched = _URL.match(text) and not text.startswith(_MEDIA)
        if is_fetched and not has_network and not part.is_in(_TEXT):
            raise UnsafeDataError(f"{name} is a URL, and its sandbox has no network")


def urls_in(hass: HomeAssistant, data: Mapping[str, Any]) -> dict[str, str]:
    """Return the URLs that main might fetch for safe data, each with its field."""
    found = {}
    for part in _texts(data):
        if not part.is_in(_TEXT) and (url := as_fetched(part.text)):
            # Of Home Assistant's own, `require_safe` passes only the harmless.
            with suppress(ValueError):
                if is_hass_url(hass, part.text.strip()):
                    continue
            found[url] = part.field or "a key"
    return found


def _is_path(
    hass: HomeAssistant, part: Part, text: str, own_sources: Collection[str]
) -> bool:
    if isinstance(part.value, PurePath) or _PATH_FIELD.search(part.field):
        return True
    if part.is_in(_TEXT):
        return False
    if ".." in re.split(r"[/\\]", text) and text != "..":
        return True
    if text.startswith(_MEDIA):
        source = text.removeprefix(_MEDIA).partition("/")[0]
        return source not in (*_OPEN_SOURCES, *own_sources)
    if not _PATH.match(text) and (url := _URL.match(text)):
        # Main signs a URL of its own for a player, which can then fetch it.
        try:
            if not is_hass_url(hass, part.text.strip()):
                return False
        except ValueError:
            return True
        text = url[1] or "/"
    if text.startswith("/local/"):
        return False
    if part.field in _LINK_FIELDS and len(part.keys) > 1 and text.startswith("/"):
        return text.startswith(("/api/", "/media/"))
    return bool(_PATH.match(text) or _ATTACHMENT_FIELD.fullmatch(part.field))


def require_unrendered(service: Service, data: Mapping[str, Any]) -> None:
    """Raise if an action would take the braces in a field of text for a template."""
    fields = [
        part.keys[0]
        for part in _texts(data)
        if part.is_in(_TEXT) and is_template_string(part.text)
    ]
    if not fields:
        return
    if service.schema:
        # Even to compile the child's template could keep main busy.
        probe = deepcopy(dict(data)) | dict.fromkeys(fields, "{{ 0 }}")
        with suppress(vol.Invalid):
            made = parts_of(service.schema(probe))
            if not any(isinstance(each.value, Template) for each in made):
                return
    raise UnsafeDataError(f"{fields[0]} holds a template")
