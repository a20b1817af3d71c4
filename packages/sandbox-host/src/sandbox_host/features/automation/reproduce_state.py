"""Lets scenes set the entities in an integration's own domain."""

from collections.abc import Iterable, Mapping
from typing import Any

from homeassistant.core import Context, HomeAssistant, State

from sandbox_protocol.messages.automation.reproduce_state_pb2 import ReproduceStates

from ..hosted import HostedIntegration
from .automations import async_peer_of, variable_codec


def reproduce_state_members(hosted: HostedIntegration) -> Mapping[str, Any]:
    """Return the functions of `reproduce_state.py`."""

    async def async_reproduce_states(
        hass: HomeAssistant,
        states: Iterable[State],
        *,
        context: Context | None = None,
        reproduce_options: dict[str, Any] | None = None,
    ) -> None:
        peer = await async_peer_of(hosted)
        codec = variable_codec(peer)
        await peer.call(
            ReproduceStates(
                domain=hosted.domain,
                states=codec.encode(list(states)),
                options=codec.encode(reproduce_options),
                context=peer.contexts.hand_down(context) if context else None,
            )
        )

    return {"async_reproduce_states": async_reproduce_states}
