"""Turns what an integration names, and what its code does, into grants.

A proposal that is not needed teaches the user to allow anything. So control and
actions are proposed only where the code could make such a call, and all of a domain
only where nothing narrower is known.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from homeassistant.const import ATTR_ENTITY_ID, EVENT_CALL_SERVICE
from homeassistant.core import HomeAssistant
from homeassistant.helpers import entity_registry as er

from sandbox_protocol.tables.components import in_namespace
from sandbox_protocol.tables.findings import ANY, Findings, Sign, Use, checked
from sandbox_protocol.tables.grants import Facility, Kind
from sandbox_protocol.tables.signals import SIGNAL_DOMAINS

from ...access.grants import actions, scope
from ...access.grants.call_data import ENTITY_DOMAINS
from ...access.grants.calls import CallChecker, resolve
from ...access.grants.kinds import Grant
from ...access.grants.store import DATA_GRANTS
from ...access.model_tools import ASSIST
from ...access.owners import owner_of
from ...ha.components.assist import apis_in
from ...ha.releases import get_device
from ...model.errors import GrantError
from ...model.limits import MAX_ASKS_SHOWN
from .names import Names

# No action changes these. A few answer with a forecast or a list of events.
_ONLY_READ = frozenset(
    {
        *("air_quality", "binary_sensor", "calendar", "device_tracker", "event"),
        *("geo_location", "image", "person", "plant", "schedule", "sensor", "sun"),
        *("tag", "weather", "zone"),
    }
)
# The first takes a grant of the topic, and the others none.
_NOT_BY_NAME = ("mqtt.publish", "persistent_notification.")

_UNKNOWN = checked({Sign.CALLS: [ANY]})


def wanted(
    hass: HomeAssistant, domain: str, names: Names, findings: Findings | None
) -> list[Grant]:
    """Return what an integration is likely to need, with what acts first.

    It may hold some already, and some may name nothing that exists yet.
    """
    judge = _Judge(hass, domain, names, findings or _UNKNOWN)
    found = (*judge.control(), *judge.actions(), *judge.reading(), *judge.messages())
    special = (*judge.cameras(), *judge.tools(), *judge.voice(), *judge.parts())
    return list(dict.fromkeys(as_grants((*found, *special))))


def as_grants(pairs: Iterable[tuple[Kind, str]]) -> Iterator[Grant]:
    """Yield the grants that can be given, of these kinds and values."""
    for kind, value in pairs:
        with suppress(GrantError):
            yield Grant.checked(kind, value)


def of_others(hass: HomeAssistant, domain: str, words: Iterable[str]) -> list[str]:
    """Return the entities and devices among some words, but for an integration's."""
    found = set()
    for word in words:
        if row := er.async_get(hass).async_get(word):
            found.add(row.entity_id)
        elif get_device(hass, word):
            found.add(f"device:{word}")
        # An entity may come later than the integration that names it.
        elif hass.states.get(word) or (
            _domain(word) in ENTITY_DOMAINS - {"notify"}
            and not actions.find(hass, word)
        ):
            found.add(word)
    return sorted(
        each for each in found if domain not in (owner_of(hass, each), _domain(each))
    )


def _domain(name: str) -> str:
    return name.partition(".")[0]


@dataclass
class _Judge:
    hass: HomeAssistant
    domain: str
    names: Names
    findings: Findings

    def _foreign(self, words: Iterable[str]) -> list[str]:
        return of_others(self.hass, self.domain, words)

    @cached_property
    def _named(self) -> list[str]:
        # `script.wake` is both an action and an entity.
        scripts = (each for each in self.names.actions if _domain(each) == "script")
        return self._foreign((*self.names.words, *scripts))

    @cached_property
    def _called(self) -> set[str]:
        """Return the domains whose actions the code calls, or `ANY`."""
        calls = self.findings[Sign.CALLS]
        is_generic = not {*actions.GENERIC, f"homeassistant.{ANY}"}.isdisjoint(calls)
        return {*map(_domain, calls), *([ANY] if is_generic else [])}

    def _may_control(self, name: str) -> bool:
        if "." not in name:
            return False
        domain = _domain(name)
        if domain in SIGNAL_DOMAINS:
            # These have no actions, and are used through their domain's code.
            return domain in self.findings[Sign.IMPORTS]
        return domain in self._called or (
            ANY in self._called and domain not in _ONLY_READ
        )

    def _may_call(self, action: str) -> bool:
        calls = self.findings[Sign.CALLS]
        return not {ANY, action, f"{_domain(action)}.{ANY}"}.isdisjoint(calls)

    def _lacking(self, action: str, data: dict[str, str], *control: str) -> list[Grant]:
        if not actions.find(self.hass, action) or _domain(action) == self.domain:
            return []
        granted = scope.Scope(self.hass, control)
        checker = CallChecker(self.hass, granted, (), lambda _: False)
        return sorted(checker.check(action, data).lacking)

    @cached_property
    def _devices(self) -> list[str]:
        """Return the devices on which it is likely to use more than it has named."""
        if Use.DEVICES not in self.findings[Sign.USES]:
            return []
        registry = er.async_get(self.hass)
        rows = map(registry.async_get, filter(self._may_control, self._named))
        return [
            f"device:{row.device_id}"
            for row in rows
            if row
            and row.device_id
            and any(
                each.domain != row.domain and each.domain in self._called
                for each in er.async_entries_for_device(registry, row.device_id)
            )
        ]

    def cameras(self) -> Iterator[tuple[Kind, str]]:
        """Yield the cameras that it is likely to watch. A card names them later."""
        if Use.CAMERAS in self.findings[Sign.USES]:
            named = [each for each in self._named if _domain(each) == "camera"]
            yield from ((Kind.CAMERAS, each) for each in named or [f"camera.{ANY}"])

    def tools(self) -> Iterator[tuple[Kind, str]]:
        """Yield the APIs that its model is to use, or that it is likely to add to."""
        for api_id in sorted(self.names.apis & apis_in(self.hass).keys()):
            api = apis_in(self.hass)[api_id]
            if getattr(api, "sandboxed_by", None) != self.domain:
                yield Kind.TOOLS, api_id
        if Use.TOOLS in self.findings[Sign.USES] and ASSIST in apis_in(self.hass):
            yield Kind.ADD_TOOLS, ASSIST

    def voice(self) -> Iterator[tuple[Kind, str]]:
        """Yield the speech engines that it names."""
        if Use.SPEECH in self.findings[Sign.USES]:
            yield from ((Kind.CONTROL, e) for e in self._named if _domain(e) == "tts")

    def parts(self) -> Iterator[tuple[Kind, str]]:
        """Yield the parts of Home Assistant that its code uses, and its own users."""
        uses = set(self.findings[Sign.USES])
        if "thread" not in self.hass.config.components:
            uses.discard(Use.THREAD)
        yield from ((Kind.USE, each) for each in Facility if each in uses)
        yield from ((Kind.ACCOUNT, each) for each in self.findings[Sign.ACCOUNTS])

    def control(self) -> Iterator[tuple[Kind, str]]:
        """Yield what it is likely to control."""
        targets = self.findings[Sign.TARGETS]
        entity_ids = self._foreign(each for each in targets if not each.endswith(ANY))
        for each in (*filter(self._may_control, self._named), *entity_ids):
            # A group passes a call on to its members.
            members = resolve(self.hass, ATTR_ENTITY_ID, each, primary=False)
            yield from ((Kind.CONTROL, member) for member in sorted(members))
        for action, field, value in sorted(self.names.targets):
            if self._may_call(action):
                lacking = self._lacking(action, {field: value})
                yield from (each for each in lacking if each.kind is Kind.CONTROL)
        yield from ((Kind.CONTROL, each) for each in self._devices)
        is_told = any(scope.READ.exists(self.hass, each) for each in self._named)
        for each in targets:
            if (
                each.endswith(ANY)
                and _domain(each) in ENTITY_DOMAINS
                and (not is_told or each in self.findings[Sign.READS])
            ):
                yield Kind.CONTROL, each

    def actions(self) -> Iterator[tuple[Kind, str]]:
        """Yield the actions that it is likely to call, and that take a grant."""
        calls = self.findings[Sign.CALLS]
        named = filter(self._may_call, self.names.words | self.names.actions)
        found = [
            each
            for action in sorted({*named, *calls})
            if not action.startswith(_NOT_BY_NAME)
            for each in self._lacking(action, {}, scope.EVERYTHING)
        ]
        yield from found
        notifiers = f"notify.{ANY}"
        if notifiers in calls and all(_domain(e.value) != "notify" for e in found):
            yield Kind.ACTIONS, notifiers

    def reading(self) -> Iterator[tuple[Kind, str]]:
        """Yield the states and the history that it is likely to read."""
        reads = self.findings[Sign.READS]
        lists = [ANY] if ANY in reads else [e for e in reads if e.endswith(ANY)]
        in_code = self._foreign(each for each in reads if not each.endswith(ANY))
        named = [*self._named, *self._foreign(self.names.looked_at)]
        for each in (*self._gathered(named), *self._devices, *in_code, *lists):
            if _domain(each) != self.domain:
                yield Kind.READ, each
        if Use.HISTORY in self.findings[Sign.USES]:
            sensors = (each for each in self._named if _domain(each) == "sensor")
            yield from ((Kind.HISTORY, each) for each in sensors)

    def _gathered(self, entity_ids: Collection[str]) -> Iterator[str]:
        """Yield a domain in place of more of its entities than a form would show."""
        book = self.hass.data[DATA_GRANTS].book
        held, declined = book.of(self.domain), book.declined_of(self.domain)
        counts = Counter(
            _domain(each)
            for each in entity_ids
            if Grant(Kind.READ, each) not in held and self.hass.states.get(each)
        )
        for each in entity_ids:
            whole = Grant(Kind.READ, f"{_domain(each)}.*")
            is_many = counts[_domain(each)] > MAX_ASKS_SHOWN and whole not in declined
            yield whole.value if is_many else each

    def messages(self) -> Iterator[tuple[Kind, str]]:
        """Yield the events and the topics that it spells out."""
        for sign, kind in ((Sign.LISTENS, Kind.LISTEN), (Sign.FIRES, Kind.FIRE)):
            for each in self.findings[sign]:
                # Control lets it hear most of what it would listen to calls for.
                if each != EVENT_CALL_SERVICE and not in_namespace(each, self.domain):
                    yield kind, each
        if self.hass.config_entries.async_has_entries("mqtt"):
            yield from (
                (Kind.MQTT_SUBSCRIBE, e) for e in self.findings[Sign.SUBSCRIBES]
            )
            yield from ((Kind.MQTT_PUBLISH, e) for e in self.findings[Sign.PUBLISHES])
