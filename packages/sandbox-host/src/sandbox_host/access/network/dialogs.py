"""What one flow has opened on this machine, and what it has been refused."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
import re
import secrets
from typing import Any

from homeassistant.core import HomeAssistant
from homeassistant.data_entry_flow import FlowResultType
from homeassistant.exceptions import HomeAssistantError

from sandbox_protocol.network import canonical
from sandbox_protocol.network.zones import SUPERVISORS_NETWORKS
from sandbox_protocol.tables.grants import Kind

from ...model.const import DOMAIN
from ...model.limits import MAX_DIALOG_REFUSALS
from ..grants.store import DATA_GRANTS
from .fields import held_by, is_among
from .forms import AddressReader
from .landmarks import guard_named, is_terminal
from .targets import Location, Target, address_of

# With the last, an integration keeps an add-on's address without an entry for it.
_UPDATED = ("reauth_successful", "reconfigure_successful", "service_received")
_FAILED = re.compile(r"connect|error|fail|found|reach|timeout|unknown")


class FlowAddresses:
    """The network's side of a flow."""

    def __init__(self, hass: HomeAssistant, domain: str) -> None:
        """Start with nothing open."""
        self._hass = hass
        self.domain = domain
        self.reader = AddressReader()
        self.given: set[Target] = set()
        """What a discovery or the user's YAML has given it."""
        self.probed: set[str] | None = None
        """During its first step, the hosts that a discovery has named."""
        self.held_before: set[Target] = set()
        """What the integration's entries held when a user began it."""
        self._confirmed: set[Target] = set()
        self._offered: set[Target] = set()
        # Each is true if it is on this machine.
        self._refused: dict[Target, bool] = {}
        self._is_awaited = False

    @property
    def targets(self) -> set[Target]:
        """Return what is open for as long as the flow lasts."""
        return self.given | self.reader.targets | self._confirmed

    @property
    def is_listening(self) -> bool:
        """Return whether a user waits for a step, and could be told of a refusal."""
        return self._is_awaited and len(self._refused) < MAX_DIALOG_REFUSALS

    def begin(self, data: Any, *, trusts_discovery: bool) -> None:
        """Take what the flow begins with. Any sandbox could have announced it."""
        announced = _announced(data)
        self.probed = {each.host for each in announced}
        if trusts_discovery:
            self.given |= set(filter(_is_public, announced))

    def begin_step(self, user_input: Any, *, is_awaited: bool) -> None:
        """Take a step of a user's. To submit again confirms what main has offered."""
        self._is_awaited |= is_awaited
        if is_awaited and not self.held_before:
            self.held_before = held_by(self._hass, self.domain)
        if not isinstance(user_input, dict):
            return
        granted = self._hass.data[DATA_GRANTS].values([self.domain], Kind.CONNECT_LOCAL)
        self.reader.submit(user_input, {Target.parse(each).host for each in granted})
        self._confirmed = {
            each
            for each in self._confirmed | self._offered
            if each.host in self.reader.hosts
        }

    def note_refusal(self, target: Target, *, is_local: bool) -> None:
        """Note a connection that the step has been refused."""
        self._refused[target] = is_local

    def explain(self, result: Mapping[str, Any], *, is_seen: bool) -> str | None:
        """Take a step's result. If a refusal made it fail, return what to tell."""
        self._offered, self.probed = set(), None
        kind = result["type"]
        if kind in (FlowResultType.SHOW_PROGRESS, FlowResultType.SHOW_PROGRESS_DONE):
            return None
        refused, self._refused, self._is_awaited = self._refused, {}, False
        is_form = kind == FlowResultType.FORM
        has_failed = (
            result.get("errors")
            if is_form
            else _FAILED.search(str(result.get("reason")))
        )
        if not (refused and has_failed and is_seen):
            return None
        if is_form and all(refused.values()) and all(map(self._can_offer, refused)):
            self._offered = set(refused)
            # The frontend would prefer the integration's translation of these words,
            # so they end in invisible characters that it cannot foresee.
            mark = "".join(secrets.choice("\u200b\u2060") for _ in range(32))
            return _words("confirm_connection", refused) + mark
        return _words("connection_refused", refused)

    def _can_offer(self, target: Target) -> bool:
        return (
            target.host in self.reader.hosts
            and not is_terminal(target)
            and not guard_named(self._hass, target)
        )

    def lasting(self, result: Mapping[str, Any]) -> set[Target]:
        """Return what stays open after a step's result, if that ends the flow."""
        targets, is_abort = self.targets, result["type"] == FlowResultType.ABORT
        if result["type"] == FlowResultType.CREATE_ENTRY or (
            is_abort and result.get("reason") in _UPDATED
        ):
            return targets
        # A flow that finds its device set up already may give the entry the address.
        held = held_by(self._hass, self.domain) if is_abort and targets else set()
        return {e for e in targets if is_among(e, held)}


def _announced(data: Any) -> set[Target]:
    """Return where Home Assistant's own zeroconf or SSDP has found a service."""
    # Not by class: a release that moves one must cost only that kind of discovery.
    if hasattr(data, "ip_addresses") and data.port:
        return {Target(str(canonical(e.packed)), data.port) for e in data.ip_addresses}
    if hasattr(data, "ssdp_location"):
        with suppress(ValueError):
            location = Location.parse(data.ssdp_location or "")
            return {Target(location.host, each) for each in location.ports}
    return set()


def _is_public(target: Target) -> bool:
    """Return whether a target is no terminal, and one that the home could reach too."""
    address = address_of(target.host)
    return not (
        address is None
        or address.is_loopback
        or any(address in each for each in SUPERVISORS_NETWORKS)
        or is_terminal(target)
    )


def _words(key: str, targets: Iterable[Target]) -> str:
    text = HomeAssistantError(
        translation_domain=DOMAIN,
        translation_key=key,
        translation_placeholders={"addresses": ", ".join(map(str, targets))},
    )
    return f"{text}."
