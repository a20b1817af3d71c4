"""The `recorder` platform. Main asks it without awaiting, so the answer goes ahead."""

from collections.abc import Callable
from typing import Any

from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers.event import async_track_utc_time_change
from homeassistant.helpers.importlib import async_import_module

from sandbox_protocol.messages.shared_home.statistics_pb2 import EquivalentUnits
from sandbox_protocol.ordering import needs

from ...ha.components.statistics import RECORDER
from ..base import Feature
from ..lifecycle.platform_files import on_platform_file
from ..reporting.gaps import GapReporter
from .statistics import StatisticsBridge


class UnitReporter(Feature):
    """Tells main which old units an integration holds equal to its new ones."""

    gaps = needs(GapReporter)
    # They share a capability, so this is left out if that fails.
    statistics = needs(StatisticsBridge)

    def register(self) -> None:
        """Look for the platform."""
        on_platform_file(self.context, "recorder", self._async_process)

    async def _async_process(self, domain: str, platform: Any) -> None:
        const = await async_import_module(self.hass, f"{RECORDER}.const")
        crossing = const.INTEGRATION_PLATFORM_CUSTOM_EQUIVALENT_UNITS
        for name in sorted(const.INTEGRATION_PLATFORM_METHODS - {crossing}):
            if hasattr(platform, name):
                self.gaps.report("platform", f"recorder.{name}", domain)
        if function := getattr(platform, crossing, None):
            self._follow(domain, function)

    def _follow(self, domain: str, function: Callable[[HomeAssistant], Any]) -> None:
        hass = self.hass
        is_due = False

        def send() -> None:
            nonlocal is_due
            is_due = False
            units = self.values.encode(function(hass))
            self.channel.push(EquivalentUnits(domain=domain, units=units))

        @callback
        def send_soon(_: object = None) -> None:
            nonlocal is_due
            if not is_due:
                is_due = True
                hass.loop.call_soon(send)

        send_soon()
        hass.bus.async_listen(er.EVENT_ENTITY_REGISTRY_UPDATED, send_soon)
        # The recorder compiles ten seconds after this.
        async_track_utc_time_change(hass, send_soon, minute="/5", second=0)
