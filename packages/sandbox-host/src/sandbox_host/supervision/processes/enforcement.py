"""Refuses settings that would have no effect, lest the user rely on them."""

from collections.abc import Iterable

from homeassistant.exceptions import HomeAssistantError

from sandbox_protocol.messages.keeper_pb2 import Policy

from ...model.limits import READY_SECONDS
from ...model.settings import Settings
from .keeper import KeptProcess
from .policy import network_policy

KEEPER_MODULE = "sandbox_client.launch.keeper"


async def async_require_enforceable(
    settings: Settings, groups: Iterable[str | None]
) -> None:
    """Raise unless what is set for these groups can hold. None is the defaults."""
    chosen = []
    for group in groups:
        if group and (objection := settings.objection(group)):
            raise HomeAssistantError(f"Sandbox {group} could not start: {objection}")
        # Another machine says for itself what it cannot hold, as the process starts.
        if group not in settings.remote:
            chosen.append(settings.of(group))
    policy = network_policy(chosen)
    if policy.closes_internet or policy.closes_home_network or not policy.network:
        await _async_ask_a_keeper(policy)


async def _async_ask_a_keeper(policy: Policy) -> None:
    """Raise what a keeper would refuse a policy with."""
    process = KeptProcess(policy)
    try:
        await process.async_spawn(KEEPER_MODULE)
        await process.keeper.async_wait(READY_SECONDS)
    finally:
        await process.async_end()
    if not process.succeeded:
        raise HomeAssistantError(
            process.last_line or "Sandbox could not tell whether this machine confines"
        )
