"""Values that are MQTT topic filters, such as `plug/+/state` or `plug/#`.

This imports nothing of `mqtt`, whose library a home without it need not have.
"""

from collections.abc import Collection
import re

from homeassistant.core import HomeAssistant

from ...model.limits import MAX_TOPIC_CHARS, MAX_TOPIC_LEVELS
from ...util.phrases import Phrase
from .rule import Rule

_DEFAULT_PREFIX = "homeassistant"

# A broker answers one of these by closing the connection, which all of main shares.
_FORBIDDEN = re.compile(
    "[\0-\x1f\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef"
    + "".join(chr(plane << 16 | n) for plane in range(17) for n in (0xFFFE, 0xFFFF))
    + "]"
)


def check_filter(value: str) -> str:
    """Return a topic filter, or raise `ValueError` with the cause."""
    if not 0 < len(value) <= MAX_TOPIC_CHARS or value.count("/") >= MAX_TOPIC_LEVELS:
        raise ValueError(
            f"a topic has 1 to {MAX_TOPIC_CHARS} characters, in at most"
            f" {MAX_TOPIC_LEVELS} levels"
        )
    if _FORBIDDEN.search(value):
        raise ValueError("a topic has no control characters or non-characters")
    levels = value.split("/")
    if "#" in levels[:-1] or any(has_wildcard(e) and len(e) > 1 for e in levels):
        raise ValueError("+ must be a whole level, and # the whole last level")
    if levels[0] == "$share":
        raise ValueError("a shared subscription would take messages from other clients")
    return value


def check_topic(value: str) -> str:
    """Like `check_filter`, for the topic of a message."""
    if has_wildcard(value):
        raise ValueError("Publish topic cannot contain wildcards.")
    return check_filter(value)


def has_wildcard(value: str) -> bool:
    """Return whether a filter stands for more than one topic."""
    return "+" in value or "#" in value


def overlap(first: str, second: str) -> str | None:
    """Return the filter for the topics that both filters match, if there are any."""
    ours, theirs = first.split("/"), second.split("/")
    # No wildcard reaches the broker's own topics, such as `$SYS`.
    if first.startswith("$") != second.startswith("$"):
        return None
    common: list[str] = []
    for at, (our, their) in enumerate(zip(ours, theirs, strict=False)):
        if "#" in (our, their):
            return "/".join(common + (ours if their == "#" else theirs)[at:]) or None
        if our != their and "+" not in (our, their):
            return None
        common.append(their if our == "+" else our)
    # `a/#` matches `a` too.
    rest = max(ours, theirs, key=len)[len(common) :]
    return "/".join(common) or None if rest in ([], ["#"]) else None


def contains(granted: str, wanted: str) -> bool:
    """Return whether a filter matches a topic, or all that another filter does."""
    return overlap(granted, wanted) == wanted or (granted, wanted) == ("+/#", "#")


def covers(granted: Collection[str], wanted: str) -> bool:
    """Return whether one of the granted filters contains what is wanted."""
    return wanted in granted or any(
        has_wildcard(each) and contains(each, wanted) for each in granted
    )


def granted_parts(granted: Collection[str], wanted: str) -> list[str]:
    """Return filters that together match what is both wanted and granted."""
    if covers(granted, wanted):
        return [wanted]
    return sorted({part for each in granted if (part := overlap(each, wanted))})


def _prefix_of(hass: HomeAssistant, topic: str) -> str | None:
    """Return the prefix of main's own discovery, if a topic is under it."""
    prefixes = [
        (entry.data | entry.options).get("discovery_prefix", _DEFAULT_PREFIX)
        for entry in hass.config_entries.async_entries("mqtt")
    ] or [_DEFAULT_PREFIX]
    return next((f"{each}/" for each in prefixes if topic.startswith(f"{each}/")), None)


def _configures(hass: HomeAssistant, topic: str) -> bool:
    """Return whether main would make an entity of a message, and render templates."""
    return topic.endswith("/config") and _prefix_of(hass, topic) is not None


def _may_publish(hass: HomeAssistant, granted: Collection[str], topic: str) -> bool:
    if _configures(hass, topic):
        return topic in granted
    if prefix := _prefix_of(hass, topic):
        granted = [each for each in granted if each.startswith(prefix)]
    return covers(granted, topic)


def _warning(hass: HomeAssistant, topic: str) -> Phrase | None:
    return Phrase("warning.configures_mqtt") if _configures(hass, topic) else None


SUBSCRIBE_RULE = Rule(
    check=check_filter, covers=lambda hass, granted, wanted: covers(granted, wanted)
)
PUBLISH_RULE = Rule(check=check_filter, covers=_may_publish, warning=_warning)
