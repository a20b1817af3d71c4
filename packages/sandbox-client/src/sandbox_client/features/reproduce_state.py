"""Sets the entities in an integration's own domain, for main's scenes."""

from sandbox_protocol.messages.reproduce_state_pb2 import ReproduceStates

from .base import Feature
from .core import context_from


class StateReproducer(Feature):
    """Calls `reproduce_state.py`."""

    def register(self) -> None:
        """Answer main."""
        self.channel.on_call(ReproduceStates, self._async_reproduce)

    async def _async_reproduce(self, request: ReproduceStates) -> None:
        codec = self.features.automations.codec
        platform = await self.features.integrations.async_platform(
            request.domain, "reproduce_state"
        )
        context = context_from(request.context) if request.HasField("context") else None
        await platform.async_reproduce_states(
            self.hass,
            codec.decode(request.states),
            context=context,
            reproduce_options=codec.decode(request.options),
        )
