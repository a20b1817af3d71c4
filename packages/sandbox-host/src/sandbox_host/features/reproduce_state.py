"""Lets scenes set the entities in an integration's own domain."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from homeassistant.core import Context, HomeAssistant, State

from sandbox_protocol.messages.reproduce_state_pb2 import ReproduceStates

from .automations import async_bridge_to, variable_codec

if TYPE_CHECKING:
    from ..stand_in import StandIn


def reproduce_state_members(stand_in: StandIn) -> Mapping[str, Any]:
    """Return the functions of `reproduce_state.py`."""

    async def async_reproduce_states(
        hass: HomeAssistant,
        states: Iterable[State],
        *,
        context: Context | None = None,
        reproduce_options: dict[str, Any] | None = None,
    ) -> None:
        bridge = await async_bridge_to(stand_in)
        codec = variable_codec(bridge)
        await bridge.call(
            ReproduceStates(
                domain=stand_in.domain,
                states=codec.encode(list(states)),
                options=codec.encode(reproduce_options),
                context=bridge.contexts.hand_down(context) if context else None,
            )
        )

    return {"async_reproduce_states": async_reproduce_states}
