"""Registers a child's remote scanners with main's manager, if it may have any.

A proxy can pose as any device in range, and sees all that is sent through it. So that
takes a grant.
"""

from typing import TYPE_CHECKING

from homeassistant.config_entries import (
    SIGNAL_CONFIG_ENTRY_CHANGED,
    ConfigEntry,
    ConfigEntryChange,
)
from homeassistant.core import callback
from homeassistant.helpers.dispatcher import async_dispatcher_connect

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.bluetooth import proxies_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.grants import Facility, Kind
from sandbox_protocol.text import one_line

from ...model.limits import MAX_NAME_CHARS, MAX_PROXIES, MAX_PROXY_BYTES
from ..base import Feature, require_size
from ..hosted import HostedIntegration
from ..lifecycle.core import loaded_component, when_loaded
from .gatt import GattBridge

if TYPE_CHECKING:
    from .proxy_scanner import Intake, ProxyScanner

_BLUETOOTH = "bluetooth"
# In the data of a remote scanner's entry of Bluetooth.
_SOURCE_ENTRY = "source_config_entry_id"


class ProxyMirror(Feature):
    """Keeps what the child offers, so that a grant takes effect at once."""

    _gatt = needs(GattBridge)

    def register(self) -> None:
        """Take the child's scanners, and what they hear."""
        self._offers: dict[str, pb.AddProxy] = {}
        self._sources: set[str] = set()
        """All that it has ever offered, since Bluetooth stores something of each."""
        self._scanners: dict[str, ProxyScanner] = {}
        self._intake: Intake | None = None
        self._disabled = pb.DisabledProxies()
        self._is_waiting = False
        self.peer.on_push(pb.AddProxy, self._on_add)
        self.peer.on_push(pb.ProxyState, self._on_state)
        self.peer.on_push(pb.EndProxy, self._on_end)
        self.peer.on_push(pb.ForgetProxy, self._on_forget)
        self.peer.on_push(pb.Heard, self._on_heard)

    def start(self) -> None:
        """Follow which scanners the user has disabled."""
        self.subscriptions.append(
            async_dispatcher_connect(
                self.hass, SIGNAL_CONFIG_ENTRY_CHANGED, self._on_entry
            )
        )

    def attach(self, hosted: HostedIntegration) -> None:
        """Tell of the integration's disabled scanners, before it would use one."""
        self._send_disabled()

    def grants_changed(self) -> None:
        """Register or unregister all that the child offers."""
        for offer in self._offers.values():
            if not self._is_granted:
                self._withdraw(offer)
            elif offer.source not in self._scanners and self._is_free(offer):
                self._show(offer)
        if not self._is_granted:
            self._gatt.links.abandon_all()

    @property
    def _is_granted(self) -> bool:
        return self.authority.allows(Kind.USE, Facility.BLUETOOTH_PROXY)

    def _on_add(self, offer: pb.AddProxy) -> None:
        source = offer.source
        require_size("A Bluetooth scanner", offer.ByteSize(), MAX_PROXY_BYTES)
        self.authority.require_device(offer.device_id or None)
        # Bluetooth takes a name such as `hci0` for that of an adapter of its own.
        if (
            not (0 < len(source) <= MAX_NAME_CHARS and source.isprintable())
            or source.startswith("hci")
            or not self._is_free(offer)
        ):
            raise ProtocolError(f"The scanner {one_line(source)} is not this sandbox's")
        self._on_end(pb.EndProxy(source=source))
        if source not in self._sources and len(self._sources) >= MAX_PROXIES:
            raise ProtocolError(f"A sandbox may have {MAX_PROXIES} Bluetooth scanners")
        self._sources.add(source)
        self._offers[source] = offer
        if self._is_granted:
            self._show(offer)
        else:
            self.authority.ask(offer.integration, Kind.USE, Facility.BLUETOOTH_PROXY)

    def _is_free(self, offer: pb.AddProxy) -> bool:
        """Return whether a source is no adapter's, nor another integration's proxy."""
        source, hass = offer.source, self.hass
        if not self._is_own_or_orphan(source):
            return False
        if _BLUETOOTH not in hass.config.components or source in self._scanners:
            return True
        taken = loaded_component(hass, _BLUETOOTH).async_scanner_by_source(hass, source)
        presence = self.integrations[offer.integration].presence
        return taken is None or taken is presence.left_behind(_key(offer))

    def _is_own_or_orphan(self, source: str) -> bool:
        entries = self.hass.config_entries
        entry = entries.async_entry_for_domain_unique_id(_BLUETOOTH, source)
        if entry is None:
            return True
        owner = entry.data.get(_SOURCE_ENTRY)
        return owner is not None and (
            self.authority.own_entry(owner) is not None
            or entries.async_get_entry(owner) is None
        )

    def _show(self, offer: pb.AddProxy) -> None:
        if _BLUETOOTH not in self.hass.config.components:
            if not self._is_waiting:
                self._is_waiting = True
                when_loaded(self, _BLUETOOTH, lambda _: self.grants_changed())
            return
        # Only now has main imported Bluetooth's libraries.
        from .proxy_scanner import Intake, ProxyScanner  # noqa: PLC0415

        self._intake = self._intake or Intake(self._scanners)
        presence, key = self.integrations[offer.integration].presence, _key(offer)
        scanner = presence.left_behind(key)
        if scanner and scanner.fits(offer):
            presence.take_over(self.peer, key, scanner)
        else:
            presence.drop(key)
            scanner = ProxyScanner(self.hass, offer)
            presence.put(self.peer, key, scanner, scanner.register(self.hass))
        self._scanners[offer.source] = scanner
        scanner.serve_by(self.peer, self._gatt.links)
        scanner.follow(offer.state)

    def _withdraw(self, offer: pb.AddProxy) -> None:
        scanner = self._scanners.pop(offer.source, None)
        # An integration that stops with its process is about to be back.
        if scanner and self._intake and not self.peer.has_left:
            self._intake.retire(scanner)
            self.integrations[offer.integration].presence.drop(_key(offer))

    def _on_state(self, state: pb.ProxyState) -> None:
        require_size("A Bluetooth scanner", state.ByteSize(), MAX_PROXY_BYTES)
        if offer := self._offers.get(state.source):
            offer.state.CopyFrom(state)
        if scanner := self._scanners.get(state.source):
            scanner.follow(state)

    def _on_end(self, message: pb.EndProxy) -> None:
        if offer := self._offers.pop(message.source, None):
            self._withdraw(offer)

    def _on_forget(self, message: pb.ForgetProxy) -> None:
        hass, source = self.hass, message.source
        if _BLUETOOTH in hass.config.components and self._is_granted:
            bluetooth = loaded_component(hass, _BLUETOOTH)
            is_idle = bluetooth.async_scanner_by_source(hass, source) is None
            if (is_idle or source in self._scanners) and self._is_own_or_orphan(source):
                bluetooth.async_remove_scanner(hass, source)

    def _on_heard(self, message: pb.Heard) -> None:
        if self._intake:
            self._intake.take(message)

    @callback
    def _on_entry(self, change: ConfigEntryChange, entry: ConfigEntry) -> None:
        if entry.domain == _BLUETOOTH:
            self._send_disabled()

    def _send_disabled(self) -> None:
        disabled = pb.DisabledProxies()
        for entry in self.hass.config_entries.async_entries(_BLUETOOTH):
            owner = entry.data.get(_SOURCE_ENTRY)
            if entry.disabled_by and owner and self.authority.own_entry(owner):
                disabled.sources.append(entry.unique_id or "")
                disabled.entry_ids.append(owner)
        if disabled != self._disabled:
            self._disabled = disabled
            self.peer.push(disabled)


def _key(offer: pb.AddProxy) -> tuple[str, str]:
    return ("Bluetooth scanner", offer.source)
