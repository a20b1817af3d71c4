"""Sets the entities in an integration's own domain, for main's scenes."""

from sandbox_protocol.messages.automation.reproduce_state_pb2 import ReproduceStates
from sandbox_protocol.ordering import needs

from ..base import Feature
from ..lifecycle.core import context_from
from ..lifecycle.integrations import IntegrationRunner
from .automations import AutomationRunner


class StateReproducer(Feature):
    """Calls `reproduce_state.py`."""

    automations = needs(AutomationRunner)
    integrations = needs(IntegrationRunner)

    def register(self) -> None:
        """Answer main."""
        self.channel.on_call(ReproduceStates, self._async_reproduce)

    async def _async_reproduce(self, request: ReproduceStates) -> None:
        codec = self.automations.codec
        platform = await self.integrations.async_platform(
            request.domain, "reproduce_state"
        )
        context = context_from(request.context) if request.HasField("context") else None
        await platform.async_reproduce_states(
            self.hass,
            codec.decode(request.states),
            context=context,
            reproduce_options=codec.decode(request.options),
        )
