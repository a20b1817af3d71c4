"""Gives custom code the true answer to which components are loaded.

Home Assistant's own code in the child goes on seeing what the child runs. So does a
built-in integration, which looks for a component in order to use its objects.
"""

from collections.abc import Iterable
from types import FrameType

from homeassistant.const import EVENT_COMPONENT_LOADED

from sandbox_protocol.messages.shared_home import components_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.components import OUT_OF_REACH, PRIVATE
from sandbox_protocol.tables.entities import ENTITY_DOMAINS

from ...ha.components.loaded import open_components
from ..base import Feature
from ..reporting.gaps import GapReporter

# Told that one of these is loaded, an integration would not set up the child's own.
_THE_CHILDS_OWN = PRIVATE.difference(ENTITY_DOMAINS)


class ComponentList(Feature):
    """Holds main's list."""

    gaps = needs(GapReporter)

    def register(self) -> None:
        """Start with none."""
        self._on_main: set[str] = set()
        self._out_of_reach: set[str] = set()
        self.channel.on_push(pb.Loaded, self._on_loaded)
        open_components(self.hass, self)

    def others(self, frame: FrameType, sought: object = None) -> set[str]:
        """Return the components that a frame is to see besides the child's."""
        if not frame.f_globals.get("__name__", "").startswith("custom_components."):
            return set()
        if sought in self._out_of_reach:
            self.gaps.report("dependency", sought)
        return self._on_main

    def is_on_main(self, domain: str) -> bool:
        """Return whether main runs a component, and the child can work with that."""
        return domain in self._on_main

    async def async_wait(self, domains: Iterable[str]) -> None:
        """Return once main has set up those of some components that it is about to."""
        if pending := set(domains) - self._on_main - self.context.hosted - PRIVATE:
            request = pb.AwaitComponents(domains=pending)
            self._on_loaded(await self.channel.call(request, pb.Loaded))

    def _on_loaded(self, message: pb.Loaded) -> None:
        for name in message.names:
            if name in OUT_OF_REACH:
                self._out_of_reach.add(name)
            elif not (
                name in _THE_CHILDS_OWN or name.partition(".")[0] in self.context.hosted
            ):
                self._on_main.add(name)
                if "." not in name and name not in self.hass.config.components:
                    self.hass.bus.async_fire(
                        EVENT_COMPONENT_LOADED, {"component": name}
                    )
