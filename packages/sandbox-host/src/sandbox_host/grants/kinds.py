"""The table of the kinds of grant."""

from collections.abc import Iterable, Mapping
from typing import Final, NamedTuple

from homeassistant.core import HomeAssistant

from sandbox_protocol.tables.grants import Kind
from sandbox_protocol.text import one_line

from ..errors import GrantError
from ..limits import MAX_NAME_CHARS
from . import actions, events, paths, scope, topics
from .rule import Rule


class Meaning(NamedTuple):
    """One kind of grant."""

    rule: Rule
    words: str
    """What it allows, for a value to follow."""
    metavar: str


KINDS: Final[Mapping[Kind, Meaning]] = {
    Kind.READ: Meaning(scope.RULE, "read", "SCOPE"),
    Kind.TOKENS: Meaning(scope.RULE, "see the access tokens of", "SCOPE"),
    Kind.HISTORY: Meaning(scope.RULE, "read the history of", "SCOPE"),
    Kind.CONTROL: Meaning(scope.RULE, "control", "SCOPE"),
    Kind.ACTIONS: Meaning(actions.RULE, "call the action", "ACTION"),
    Kind.LISTEN: Meaning(events.LISTEN, "listen to the event", "EVENT"),
    Kind.FIRE: Meaning(events.FIRE, "fire the event", "EVENT"),
    Kind.FILES: Meaning(paths.RULE, "read the file", "PATH"),
    Kind.MQTT_SUBSCRIBE: Meaning(
        topics.SUBSCRIBE_RULE, "subscribe to the topic", "TOPIC"
    ),
    Kind.MQTT_PUBLISH: Meaning(topics.PUBLISH_RULE, "publish to the topic", "TOPIC"),
}


class Grant(NamedTuple):
    """One thing that an integration may do."""

    kind: Kind
    value: str

    @classmethod
    def checked(cls, kind: Kind, value: str) -> Grant:
        """Return a grant as it is stored, or raise if there can be none like it."""
        try:
            if not 0 < len(value) <= MAX_NAME_CHARS or not value.isprintable():
                raise ValueError(f"give 1 to {MAX_NAME_CHARS} printable characters")
            return cls(kind, KINDS[kind].rule.check(value))
        except ValueError as err:
            raise GrantError(
                f"{one_line(value, MAX_NAME_CHARS)!r} is no value for {kind}: {err}"
            ) from None

    def describe(self, hass: HomeAssistant) -> str:
        """Return what the grant allows, in words."""
        rule, words, _ = KINDS[self.kind]
        return f"{words} {rule.label(hass, self.value)}"


def from_lists(lists: Mapping[str, Iterable[str]]) -> set[Grant]:
    """Return the grants in lists of values by kind. Other keys are passed over."""
    return {Grant.checked(kind, each) for kind in Kind for each in lists.get(kind, ())}


def as_lists(grants: Iterable[Grant]) -> dict[str, list[str]]:
    """Return grants as sorted lists of values by kind."""
    lists: dict[str, list[str]] = {}
    for kind, value in sorted(grants):
        lists.setdefault(kind.value, []).append(value)
    return lists
