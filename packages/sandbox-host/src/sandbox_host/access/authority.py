"""Decides what a sandbox may do, and what is its own.

Every answer comes from main's own records: the integrations that main has put in the
process, the registries, the group's settings and the user's grants. `guards` says
which question is asked of each message.
"""

from collections.abc import Callable, Collection, Container, Iterable, Sequence
from contextlib import suppress
from pathlib import PurePath
from typing import Any

from homeassistant.auth.models import User
from homeassistant.config_entries import ConfigEntry, UnknownEntry
from homeassistant.const import MAX_LENGTH_EVENT_EVENT_TYPE, Platform
from homeassistant.core import (
    DOMAIN as HOMEASSISTANT_DOMAIN,
    HomeAssistant,
    split_entity_id,
)
from homeassistant.data_entry_flow import UnknownFlow
from homeassistant.helpers import device_registry as dr, entity_registry as er
from homeassistant.helpers.entity import entity_sources
from homeassistant.helpers.storage import STORAGE_DIR

from sandbox_protocol import ProtocolError
from sandbox_protocol.network import Zone
from sandbox_protocol.tables.components import REFERRALS, in_namespace
from sandbox_protocol.tables.entities import ENTITY_DOMAINS, ROW_ISSUES
from sandbox_protocol.tables.grants import Facility, Kind
from sandbox_protocol.text import one_line

from ..ha.registries import deleted_devices
from ..ha.releases import AnyDeviceEntry, get_device
from ..model.errors import GrantError
from ..model.file_names import is_named_after
from ..model.settings import SERIAL_PORTS, GroupSettings
from . import accounts, namespaces
from .cloudhooks import DATA_CLOUDHOOKS
from .grants.asks import DATA_ASKS
from .grants.call_data import require_safe
from .grants.calls import CallChecker, Verdict
from .grants.kinds import KINDS, Grant
from .grants.picks import Pick, kinds_given_by
from .grants.scope import Scope
from .grants.store import DATA_GRANTS
from .namespaces import Member
from .network.gate import NetworkGate
from .owners import owner_of

# The verdict on this many event types is kept. Others are judged each time.
_MAX_REMEMBERED_EVENTS = 1000


class Authority:
    """Answers for one group's process. A `require_` method raises to say no."""

    def __init__(
        self,
        hass: HomeAssistant,
        settings: Callable[[], GroupSettings],
        installed: Callable[[], Collection[str]],
        network: NetworkGate,
    ) -> None:
        """Take what gives the group's settings, and the domains of all integrations."""
        self._hass = hass
        self._settings = settings
        self._installed = installed
        self._network = network
        self._members: dict[str, Member] = {}
        self._granted = dict.fromkeys(Kind, frozenset[str]())
        self._scopes: dict[Kind, Scope] = {}
        self._own_events: set[str] = set()
        self.flow_ids: Container[str] = ()
        """The flows that main has given the child to run."""
        self.referred_flows: set[str] = set()
        """Those of other integrations, for devices that the child has found."""
        self.shown_devices: set[str] = set()
        """The devices of others that main has shown the child, as it may read them."""

    # Integrations, entries and flows

    def admit(self, member: Member) -> None:
        """Count one more integration as the child's. All else follows from these."""
        self._members[member.domain] = member

    def hosts(self, domain: str) -> bool:
        """Return whether an integration is the child's."""
        return domain in self._members

    def require_integration(self, domain: str) -> None:
        """Raise unless an integration is the child's."""
        if domain not in self._members:
            raise ProtocolError(
                f"Integration {one_line(domain)} is not in this sandbox"
            )

    def owns_namespace(self, domain: str) -> bool:
        """Return whether what is named after a domain is the child's."""
        return domain in self._members and self._members[domain].has_namespace

    def require_namespace(self, domain: str) -> None:
        """Raise unless what is named after a domain is the child's."""
        self.require_integration(domain)
        if not self.owns_namespace(domain):
            raise ProtocolError(f"What is named after {domain} is not this sandbox's")

    def own_entry(self, entry_id: str | None) -> ConfigEntry | None:
        """Return an entry, if it is the child's."""
        entry = self._hass.config_entries.async_get_entry(entry_id or "")
        return entry if entry and entry.domain in self._members else None

    def require_entry(self, entry_id: str) -> ConfigEntry:
        """Return an entry, or raise if it is not the child's."""
        if (entry := self.own_entry(entry_id)) is None:
            raise UnknownEntry(one_line(entry_id))
        return entry

    def require_flow(self, flow_id: str) -> None:
        """Raise unless the child runs a flow."""
        if flow_id not in self.flow_ids:
            raise UnknownFlow(one_line(flow_id))

    def require_referral(self, integration: str, handler: str) -> None:
        """Raise unless the child may have another integration discover a device."""
        is_trusted = all(each.is_built_in for each in self._members.values())
        if not (is_trusted and (integration, handler) in REFERRALS):
            raise ProtocolError(
                f"This sandbox may not start a flow of {one_line(handler)}"
            )

    # Devices

    def own_device(self, device_id: str) -> AnyDeviceEntry | None:
        """Return a device, if it is the child's."""
        device = get_device(self._hass, device_id)
        return device if device and self.own_entry(device.config_entry_id) else None

    def require_device(self, device_id: str | None) -> None:
        """Raise if the child has named a device that is not its own."""
        if device_id is not None and self.own_device(device_id) is None:
            raise ProtocolError(
                f"Device {one_line(str(device_id))} is not this sandbox's"
            )

    def require_known_device(self, device_id: str | None) -> None:
        """Raise if the child has named a device that it neither owns nor may read."""
        if device_id not in self.shown_devices:
            self.require_device(device_id)

    def may_create_device(self, device_id: str) -> bool:
        """Return whether an id is no other's device, past or present."""
        registry = dr.async_get(self._hass)
        if past := deleted_devices(registry).get(device_id):
            return past.domain in self._members or bool(
                self.own_entry(past.config_entry_id)
            )
        return bool(self.own_device(device_id) or not registry.async_get(device_id))

    # Entities

    def owns_entity(self, entity_id: str) -> bool:
        """Return whether an entity, or a state without one, is the child's."""
        owner = owner_of(self._hass, entity_id) or self.state_owner(entity_id)
        return owner in self._members

    def is_foreign_entity(self, entity_id: str) -> bool:
        """Return whether an entity exists, and is not the child's."""
        exists = self._has_entity(entity_id) or self._hass.states.get(entity_id)
        return bool(exists) and not self.owns_entity(entity_id)

    def state_owner(self, entity_id: str) -> str | None:
        """Return the child's integration that has set a state without an entity."""
        for domain, member in self._members.items():
            if entity_id in member.bare_states:
                return domain
        return None

    def require_state(self, entity_id: str) -> str:
        """Return the integration that may set a state without an entity, or raise."""
        owner = self.state_owner(entity_id)
        if (
            owner is None
            and entity_id == entity_id.lower()
            and self._hass.states.async_available(entity_id)
        ):
            domain = split_entity_id(entity_id)[0]
            able = (e for e in self._members if self._may_have_entities(e, domain))
            owner = next(able, None)
        if owner is None or self._has_entity(entity_id):
            raise ProtocolError(
                f"The state of {one_line(entity_id)} is not this sandbox's"
            )
        return owner

    def require_entity_domain(self, integration: str, domain: str) -> None:
        """Raise unless an integration of the child's may have entities of a domain."""
        self.require_integration(integration)
        if not self._may_have_entities(integration, domain):
            raise ProtocolError(
                f"{integration} may not have entities of domain {domain!r:.50}"
            )

    def _may_have_entities(self, integration: str, domain: str) -> bool:
        return domain in ENTITY_DOMAINS or (
            domain == integration and self.owns_namespace(domain)
        )

    def _has_entity(self, entity_id: str) -> bool:
        return (
            entity_id in entity_sources(self._hass)
            or er.async_get(self._hass).async_get(entity_id) is not None
        )

    # Other things that have a name

    def store_owner(self, key: str) -> str | None:
        """Return the integration that a store is named after. Any thread may ask."""
        name = PurePath(STORAGE_DIR, key.partition("/")[0])
        return next((e for e in list(self._members) if is_named_after(name, e)), None)

    def issue_owner(self, domain: str, issue_id: str, about: str | None) -> str | None:
        """Return the child's integration that may write a repair issue."""
        owner: str | None
        if domain == HOMEASSISTANT_DOMAIN:
            # The usual way to say that YAML is deprecated: `deprecated_yaml_<domain>`.
            is_own = issue_id.endswith(f"_{about}") and self.owns_namespace(about or "")
            owner = about if is_own else None
        elif domain == Platform.NOTIFY:
            # The usual way to say that a notifier has become an entity.
            is_own = f"{issue_id}_".startswith(f"migrate_notify_{about}_")
            owner = about if is_own else None
        elif (prefix := ROW_ISSUES.get(domain)) and issue_id.startswith(prefix):
            rows = er.async_get(self._hass).entities
            row = rows.get_entry(issue_id.removeprefix(prefix))
            owner = row.platform if row and row.domain == domain else None
        else:
            owner = domain if self.owns_namespace(domain) else None
        return owner if owner in self._members else None

    def may_name_action(self, integration: str, domain: str, name: str) -> bool:
        """Return whether an integration may register an action, if that is free."""
        return namespaces.is_own_action(self._members[integration], domain, name)

    def may_name_intent(self, integration: str, name: str) -> bool:
        """Return whether an integration may handle an intent, if that is free."""
        return namespaces.is_own_intent(self._members[integration], name)

    def may_name_api(self, integration: str, api_id: str) -> bool:
        """Return whether it may offer an API for language models, if that is free."""
        member = self._members[integration]
        return namespaces.is_own_api(member, api_id, self._installed())

    def may_name_tool(self, integration: str, name: str) -> bool:
        """Return whether it may add a tool to those of Home Assistant's own APIs."""
        return namespaces.is_own_tool(self._members[integration], name)

    def may_name_route(self, integration: str, parts: Sequence[str]) -> bool:
        """Return whether it may have a URL, command or panel, split at its slashes."""
        member = self._members[integration]
        return namespaces.is_own_web_name(member, parts, self._installed())

    def may_name_webhook(self, webhook_id: str) -> bool:
        """Return whether no other's cloudhook leads there. Its owner may be down."""
        owner = self._hass.data[DATA_CLOUDHOOKS].owner(webhook_id)
        return not owner or owner in self._members

    def may_have_cloudhook(self, webhook_id: str) -> bool:
        """Return whether the child may make, see and delete a webhook's cloudhook."""
        return self._hass.data[DATA_CLOUDHOOKS].is_open_to(self._members, webhook_id)

    def is_event_of(self, integration: str, event_type: str) -> bool:
        """Return whether an event is one integration's alone."""
        return (
            self.owns_namespace(integration)
            and in_namespace(event_type, integration)
            and namespaces.is_own_event(event_type, integration, self._installed())
        )

    def owns_event(self, event_type: str) -> bool:
        """Return whether the child may fire and hear an event without a grant."""
        if event_type in self._own_events:
            return True
        if len(event_type) > MAX_LENGTH_EVENT_EVENT_TYPE or not any(
            self.is_event_of(each, event_type) for each in self._members
        ):
            return False
        if len(self._own_events) < _MAX_REMEMBERED_EVENTS:
            self._own_events.add(event_type)
        return True

    def owns_account(self, user: User) -> bool:
        """Return whether the child may change a user, and sign it in."""
        return accounts.is_among(user, self.granted(Kind.ACCOUNT))

    # The network

    @property
    def has_network(self) -> bool:
        """Return whether the user lets the group use the network."""
        return self._settings().network

    def may_reach(self, zone: Zone) -> bool:
        """Return whether the group may go anywhere in a zone."""
        return self._network.is_open(zone)

    def require_zone(self, zone: Zone, purpose: str) -> None:
        """Raise if main would go into a zone for a group that may not."""
        if not self.has_network:
            raise ProtocolError(f"A sandbox without network may not {purpose}")
        if not self.may_reach(zone):
            name = zone.replace("_", " ")
            raise ProtocolError(f"A sandbox without the {name} may not {purpose}")

    async def async_fault_of_url(
        self, integration: str, url: str, *, is_harmless_on_main: bool
    ) -> str | None:
        """Return why main may not open a URL for an integration, and ask the user."""
        return await self._network.async_fault(
            integration, url, is_harmless_on_main=is_harmless_on_main
        )

    # Grants. Those of all the integrations in a process count for each of them.

    def update_grants(self) -> None:
        """Take the grants as they are now."""
        grants = self._hass.data[DATA_GRANTS]
        self._granted = {kind: grants.values(self._members, kind) for kind in Kind}
        self._scopes.clear()

    def granted(self, kind: Kind) -> frozenset[str]:
        """Return the granted values of one kind."""
        return self._granted[kind]

    def scope(self, kind: Kind) -> Scope:
        """Return what the values of a kind that names entities stand for."""
        if kind not in self._scopes:
            self._scopes[kind] = Scope(self._hass, self._granted[kind])
        return self._scopes[kind]

    def allows(self, kind: Kind, value: str) -> bool:
        """Return whether the grants of a kind cover a value."""
        return KINDS[kind].rule.covers(self._hass, self._granted[kind], value)

    def may_use_entity(self, kind: Kind, entity_id: str) -> bool:
        """Return whether an entity is the child's, or a grant of a kind covers it."""
        return self.scope(kind).has_entity(entity_id) or self.owns_entity(entity_id)

    def may_read_foreign(self, entity_id: str) -> bool:
        """Return whether an entity is someone else's, and the child may read it."""
        is_granted = self.scope(Kind.READ).has_entity(entity_id)
        return is_granted and not self.owns_entity(entity_id)

    def may_take_backup(self, *, is_encrypted: bool, is_chosen: bool = False) -> bool:
        """Return whether the child may get a backup that the user sends to it.

        `is_chosen` says that the user has turned encryption off for that location.
        Home Assistant warns before that, which is enough for its own code.
        """
        return self.allows(Kind.USE, Facility.BACKUPS) and (
            is_encrypted
            or self.allows(Kind.USE, Facility.UNENCRYPTED_BACKUPS)
            or (is_chosen and all(each.is_built_in for each in self._members.values()))
        )

    def require_serial_port(self, path: str) -> None:
        """Raise unless a path is a serial port, or one of the group's devices."""
        is_port = any(map(PurePath(path).full_match, SERIAL_PORTS))
        is_given = path.startswith("/") and path in self._settings().devices
        if not (is_given or (is_port and str(PurePath(path)) == path)):
            raise ProtocolError(f"{one_line(path)} is no serial port")

    def judge_call(self, action: str, data: dict[str, Any]) -> Verdict:
        """Return what a call touches and lacks, or raise `UnsafeDataError`."""
        hass = self._hass
        require_safe(
            hass, data, own_sources=self._members, has_network=self.has_network
        )
        control, actions = self.scope(Kind.CONTROL), self.granted(Kind.ACTIONS)
        return CallChecker(hass, control, actions, self.owns_entity).check(action, data)

    def ask(self, integration: str, kind: Kind, value: str) -> None:
        """Offer the user a grant that one of the child's integrations lacks."""
        self.require_integration(integration)
        self._hass.data[DATA_ASKS].async_add(integration, kind, value)

    def take_picks(self, integration: str, picks: Iterable[Pick]) -> None:
        """Grant what a user has picked in a form, and offer what was pre-filled."""
        registry, chosen = er.async_get(self._hass), set[Grant]()
        for value, is_users in picks:
            name = er.async_resolve_entity_id(registry, value) or value
            if owner_of(self._hass, name) == integration:
                continue
            if is_users:
                with suppress(GrantError):
                    chosen.update(Grant.checked(k, name) for k in kinds_given_by(name))
            else:
                for kind in kinds_given_by(name):
                    self.ask(integration, kind, name)
        self._hass.data[DATA_GRANTS].async_change(integration, add=chosen)
