"""Decides which Bluetooth devices one process may hear, and connect to.

| The device | Hear | Connect |
| --- | --- | --- |
| A permission names it | yes | if that is `bluetooth_connect` |
| It is no other's, and a matcher fits or an entry names it | yes | yes |
| It is no other's, and a user is in a dialog of a built-in integration | yes | yes |
| It is another's, and a built-in's matcher fits or its entry names it | yes | no |
| It is another's, and a built-in's matcher for connectable devices fits | yes | yes |

A child writes its own entries, so naming an address must never be enough to reach what
another integration has set up. Only a built-in manifest is beyond its reach. That
counts before there is an entry, since a flow may try its key on a lock that August has.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from time import monotonic
from typing import TYPE_CHECKING, Any

from sandbox_protocol.tables.grants import EVERYTHING, Kind

from ...model.limits import BLUETOOTH_DIALOG_SECONDS
from ..authority import Authority
from .claims import Claims
from .matchers import Matcher, narrow

if TYPE_CHECKING:
    from habluetooth import BluetoothServiceInfoBleak

_KINDS = (Kind.BLUETOOTH_SCAN, Kind.BLUETOOTH_CONNECT)


@dataclass(frozen=True, slots=True)
class Listener:
    """What main's records say of one integration that uses Bluetooth."""

    domain: str
    is_built_in: bool
    declared: Sequence[Matcher]
    in_yaml: frozenset[str]

    @property
    def matchers(self) -> Sequence[Matcher]:
        """Return those that count without a permission."""
        return self.declared if self.is_built_in else narrow(self.declared)


class BluetoothReach:
    """Answers for the integrations of one process together."""

    def __init__(
        self,
        authority: Authority,
        claims: Claims,
        new_index: Callable[[], Any],
        is_sandboxed_custom: Callable[[str], bool],
    ) -> None:
        """`new_index` makes one of Bluetooth's own indexes of matchers."""
        self._authority = authority
        self._claims = claims
        self._new_index = new_index
        self._is_sandboxed_custom = is_sandboxed_custom
        self._listeners: dict[str, Listener] = {}
        self._index = new_index()
        self._named: dict[str, set[str]] = {}
        """The integrations here that name each address."""
        self._matched: dict[str, set[tuple[str, bool]]] = {}
        """Whose matchers each device has fitted, and whether as a connectable one."""
        self._silent: set[str] = set()
        """Those of them that are no longer heard, and are kept since they are named."""
        self._dialogs: dict[str, float] = {}
        self.matchers: list[Matcher] = []
        """Those that count, for devices that are connectable or not."""

    def admit(self, listener: Listener) -> None:
        """Count one more integration."""
        self._listeners[listener.domain] = listener
        self._index, self.matchers = self._new_index(), []
        for domain, each in self._listeners.items():
            for matcher in each.matchers:
                self.matchers.append(relaxed := {**matcher, "connectable": False})
                whose = (domain, bool(matcher.get("connectable", True)))
                self._index.add({**relaxed, "whose": whose})
        self._index.build()
        self.read_claims()

    def read_claims(self) -> None:
        """Take the addresses that the integrations name now."""
        self._named = {}
        for domain, each in self._listeners.items():
            for address in self._claims.of(domain) | each.in_yaml:
                self._named.setdefault(address, set()).add(domain)
        for address in self._silent - self._named.keys():
            self.forget(address)

    def open_dialog(self, flow_id: str) -> None:
        """Let a flow offer the devices nearby. Its library may know more of them."""
        self._dialogs[flow_id] = monotonic() + BLUETOOTH_DIALOG_SECONDS

    def close_dialogs(self) -> bool:
        """Forget those that have ended or were left, and return whether any did."""
        now, running, before = monotonic(), self._authority.flow_ids, self._dialogs
        self._dialogs = {k: v for k, v in before.items() if k in running and v > now}
        return len(self._dialogs) < len(before)

    @property
    def hears_everything(self) -> bool:
        """Return whether a permission covers every device."""
        return self._is_granted(EVERYTHING)

    @property
    def is_wide(self) -> bool:
        """Return whether it may hear more than `matchers` and `addresses` find."""
        return bool(self._dialogs) or self.hears_everything

    @property
    def addresses(self) -> set[str]:
        """Return those that an entry, the YAML or a permission names."""
        granted = map(self._authority.granted, _KINDS)
        return set(self._named).union(*granted) - {EVERYTHING}

    def notice(self, info: BluetoothServiceInfoBleak) -> bool:
        """Return whether it may hear an advertisement. If so, it hears the device."""
        self._silent.discard(address := info.address)
        if found := self._index.match(info):
            self._matched.setdefault(address, set()).update(e["whose"] for e in found)
        if not (is_heard := self.hears(address)):
            self.forget(address)
        return is_heard

    def forget(self, address: str) -> None:
        """Drop what a device has matched. A lock is silent while it is connected."""
        if address in self._named and address in self._matched:
            self._silent.add(address)
        else:
            self._silent.discard(address)
            self._matched.pop(address, None)

    def hears(self, address: str) -> bool:
        """Return whether it may hear a device."""
        if self._is_granted(address):
            return True
        interested = {
            *self._named.get(address, ()),
            *(domain for domain, _ in self._matched.get(address, ())),
        }
        if any(self._listeners[each].is_built_in for each in interested):
            return True
        return bool(interested or self._dialogs) and not self._is_anothers(address)

    def may_connect(self, address: str) -> bool:
        """Return whether it may connect to a device."""
        if self._authority.allows(Kind.BLUETOOTH_CONNECT, address):
            return True
        return any(
            is_connectable and self._listeners[each].is_built_in
            for each, is_connectable in self._matched.get(address, ())
        ) or (self.hears(address) and not self._is_anothers(address))

    def may_amend(self, address: str) -> bool:
        """Return whether it may change how main treats a device's advertisements."""
        named = self._named.get(address, ())
        is_built_ins = any(self._listeners[each].is_built_in for each in named)
        return is_built_ins or self.may_connect(address)

    def _is_granted(self, address: str) -> bool:
        return any(self._authority.allows(kind, address) for kind in _KINDS)

    def _is_anothers(self, address: str) -> bool:
        """A custom integration cannot take a built-in one's device by naming it."""
        is_built_in = all(each.is_built_in for each in self._listeners.values())
        return any(
            not self._authority.hosts(owner)
            and not (is_built_in and self._is_sandboxed_custom(owner))
            for owner in self._claims.owners(address)
        )
