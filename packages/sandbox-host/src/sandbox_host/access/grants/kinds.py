"""The table of the kinds of grant."""

from collections.abc import Iterable, Mapping
from typing import Final, NamedTuple

from homeassistant.core import HomeAssistant

from sandbox_protocol.tables.grants import Kind
from sandbox_protocol.text import one_line

from ...model.errors import GrantError
from ...model.limits import MAX_NAME_CHARS
from ...util.phrases import Phrase
from .. import accounts, facilities, model_tools
from ..bluetooth import rules as bluetooth
from ..network import rules as network
from . import actions, events, paths, scope, sentences, topics
from .rule import Rule


class KindDescription(NamedTuple):
    """One kind of grant."""

    rule: Rule
    metavar: str
    error: str
    """The translation key of the exception that says which values it takes."""


KINDS: Final[Mapping[Kind, KindDescription]] = {
    Kind.READ: KindDescription(scope.READ, "SCOPE", "bad_scope"),
    Kind.TOKENS: KindDescription(scope.TOKENS, "SCOPE", "bad_scope"),
    Kind.HISTORY: KindDescription(scope.HISTORY, "SCOPE", "bad_scope"),
    Kind.CONTROL: KindDescription(scope.CONTROL, "SCOPE", "bad_scope"),
    Kind.ACTIONS: KindDescription(actions.RULE, "ACTION", "bad_action"),
    Kind.LISTEN: KindDescription(events.LISTEN, "EVENT", "bad_event"),
    Kind.FIRE: KindDescription(events.FIRE, "EVENT", "bad_event"),
    Kind.FILES: KindDescription(paths.RULE, "PATH", "bad_file"),
    Kind.MQTT_SUBSCRIBE: KindDescription(topics.SUBSCRIBE_RULE, "TOPIC", "bad_topic"),
    Kind.MQTT_PUBLISH: KindDescription(topics.PUBLISH_RULE, "TOPIC", "bad_topic"),
    Kind.CONNECT: KindDescription(network.CONNECT, "HOST:PORT", "bad_address"),
    Kind.CONNECT_LOCAL: KindDescription(
        network.CONNECT_LOCAL, "HOST:PORT", "bad_address"
    ),
    Kind.LISTEN_PORT: KindDescription(network.LISTEN_PORT, "PORT", "bad_port"),
    Kind.PING: KindDescription(network.PING, network.ANY_HOST, "bad_ping"),
    Kind.BLUETOOTH_SCAN: KindDescription(bluetooth.SCAN, "ADDRESS", "bad_bluetooth"),
    Kind.BLUETOOTH_CONNECT: KindDescription(
        bluetooth.CONNECT, "ADDRESS", "bad_bluetooth"
    ),
    Kind.CAMERAS: KindDescription(scope.CAMERAS, "SCOPE", "bad_scope"),
    Kind.ACCOUNT: KindDescription(accounts.RULE, "NAME", "bad_account"),
    Kind.USE: KindDescription(facilities.RULE, "PART", "bad_facility"),
    Kind.SENTENCES: KindDescription(sentences.RULE, "SENTENCE", "bad_sentence"),
    Kind.TOOLS: KindDescription(model_tools.USE, "API", "bad_api"),
    Kind.ADD_TOOLS: KindDescription(model_tools.ADD, "API", "bad_api"),
}

SCOPED: Final = (Kind.READ, Kind.TOKENS, Kind.HISTORY, Kind.CONTROL, Kind.CAMERAS)
"""The kinds whose values stand for entities."""


def usage(kind: Kind) -> str:
    """Return what a kind allows, for the command line. This blocks."""
    key = "value.anywhere" if kind is Kind.CONNECT else "value"
    phrase = Phrase(f"permission.{kind}.{key}", {"value": KINDS[kind].metavar})
    words = phrase.in_english()
    return words[0].lower() + words[1:]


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
            shown = one_line(value, MAX_NAME_CHARS)
            raise GrantError(
                f"{shown!r} is no value for {kind}: {err}",
                KINDS[kind].error,
                value=shown,
            ) from None

    def phrase(self, hass: HomeAssistant) -> Phrase:
        """Return what the grant allows. Its placeholders may be a sandbox's words."""
        key, placeholders = KINDS[self.kind].rule.wording(hass, self.value)
        return Phrase(f"permission.{self.kind}.{key}", placeholders)

    def warning(self, hass: HomeAssistant) -> Phrase | None:
        """Return why the grant is not ticked for the user, if it is not."""
        return KINDS[self.kind].rule.warning(hass, self.value)


def from_lists(lists: Mapping[str, Iterable[str]]) -> set[Grant]:
    """Return the grants in lists of values by kind. Other keys are passed over."""
    return {Grant.checked(kind, each) for kind in Kind for each in lists.get(kind, ())}


def as_lists(grants: Iterable[Grant]) -> dict[str, list[str]]:
    """Return grants as sorted lists of values by kind."""
    lists: dict[str, list[str]] = {}
    for kind, value in sorted(grants):
        lists.setdefault(kind.value, []).append(value)
    return lists
