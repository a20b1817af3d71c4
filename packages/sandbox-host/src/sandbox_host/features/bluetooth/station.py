"""All that main's Bluetooth does for one process, once both are there."""

import asyncio
from collections.abc import Callable, Collection
from typing import Any

from sandbox_protocol.tables.grants import Kind

from ...access.bluetooth.claims import Claims
from ...access.bluetooth.reach import BluetoothReach
from ...ha.bluetooth.radio import manager_of
from ...model.limits import (
    BLUETOOTH_SWEEP_SECONDS,
    BLUETOOTH_WIDE_SWEEP_SECONDS,
    MAX_ASKS,
)
from ..base import Feature
from ..hosted import DATA_HOSTED
from .feed import Feed
from .scanner_list import describe_scanners, follow_scanners
from .sightings import Sightings
from .wishes import Wishes


class Station:
    """Keeps the feed, the scanners and the wishes in step with the child's reach."""

    def __init__(
        self,
        feature: Feature,
        bluetooth: Any,
        out: Sightings,
        wishes: Wishes,
        on_reach: Callable[[], None],
    ) -> None:
        """Take the running component. `on_reach` hears of each change of the reach."""
        self._feature = feature
        self._bluetooth = bluetooth
        self._out = out
        self._wishes = wishes
        self._on_reach = on_reach
        self._sought: dict[str, str] = {}
        """The addresses that the child has looked for in vain, and who has."""
        self._sweep_timer: asyncio.Handle | None = None
        self._wish_timer: asyncio.Handle | None = None
        self.manager = manager_of(feature.hass)
        claims = Claims(feature.hass, self._on_claims)
        self.reach = BluetoothReach(
            feature.authority,
            claims,
            bluetooth.match.BluetoothMatcherIndex,
            self._is_sandboxed_custom,
        )
        self._feed = Feed(bluetooth, self.manager, self.reach, out)
        self._cancels = [
            claims.follow(),
            *follow_scanners(self.manager, self._send_scanners),
        ]
        self._send_scanners()

    def refresh(self) -> None:
        """Give and take away at once, since the reach has changed."""
        self._sweep_later()
        self._on_reach()
        self._feed.refresh()
        self._after_sweep()

    def sweep(self) -> None:
        """Bring the child up to date."""
        if self.reach.close_dialogs():
            self.refresh()
        else:
            self._sweep_later()
            self._feed.sweep()
            self._after_sweep()

    def seek(self, domain: str, address: str) -> None:
        """Ask the user for a device, once it turns out to be there and out of reach."""
        if len(self._sought) < MAX_ASKS:
            self._sought[address] = domain
            self._ask_for(address)

    def wishes_changed(self) -> None:
        """Fulfil the wishes, once for all that come in one turn of the loop."""
        if self._wish_timer is None:
            self._wish_timer = self._feature.hass.loop.call_soon(self._fulfil)

    def close(self) -> None:
        """Leave nothing in main's manager."""
        for timer in (self._sweep_timer, self._wish_timer):
            if timer:
                timer.cancel()
        while self._cancels:
            self._cancels.pop()()
        self._wishes.close()
        self._feed.close()
        self._out.flush()

    def _sweep_later(self) -> None:
        if self._sweep_timer:
            self._sweep_timer.cancel()
        is_wide = self.reach.hears_everything
        seconds = BLUETOOTH_WIDE_SWEEP_SECONDS if is_wide else BLUETOOTH_SWEEP_SECONDS
        self._sweep_timer = self._feature.hass.loop.call_later(seconds, self.sweep)

    def _after_sweep(self) -> None:
        self._send_scanners()
        self.wishes_changed()
        for address in list(self._sought):
            self._ask_for(address)

    def _fulfil(self) -> None:
        self._wish_timer = None
        self._wishes.fulfil(self.manager, self.reach)

    def _ask_for(self, address: str) -> None:
        if self.manager.async_address_present(address, False):
            domain = self._sought.pop(address)
            if not self.reach.hears(address):
                self._feature.authority.ask(domain, Kind.BLUETOOTH_SCAN, address)

    def _send_scanners(self, _: object = None) -> None:
        feature = self._feature
        self._out.flush()
        feature.peer.push(
            describe_scanners(self._bluetooth, self.manager, feature.values, self._feed)
        )

    def _on_claims(self, domain: str, addresses: Collection[str]) -> None:
        if self._feature.authority.hosts(domain):
            self.reach.read_claims()
            self.refresh()
        elif any(each in self._feed for each in addresses):
            self.refresh()

    def _is_sandboxed_custom(self, domain: str) -> bool:
        hosted = self._feature.hass.data[DATA_HOSTED].get(domain)
        return bool(hosted and hosted.custom_folder)
