"""Refuses settings that would have no effect, lest the user rely on them."""

from collections.abc import Iterable

from homeassistant.exceptions import HomeAssistantError

from .keeper import KeptProcess
from .limits import READY_SECONDS
from .policy import child_environment, offline_policy
from .settings import Settings

KEEPER_MODULE = "sandbox_client.keeper"


async def async_require_enforceable(
    settings: Settings, groups: Iterable[str | None]
) -> None:
    """Raise unless what is set for these groups can hold. None is the defaults."""
    is_offline = False
    for group in groups:
        if group and (objection := settings.objection(group)):
            raise HomeAssistantError(f"Sandbox {group} could not start: {objection}")
        is_offline |= not settings.of(group).network
    if is_offline:
        await _async_ask_a_keeper()


async def _async_ask_a_keeper() -> None:
    """Raise what a keeper would refuse a group without network with."""
    keeper = KeptProcess(offline_policy())
    try:
        await keeper.async_spawn(KEEPER_MODULE, (), child_environment())
        await keeper.async_wait(READY_SECONDS)
    finally:
        await keeper.async_end()
    if not keeper.succeeded:
        raise HomeAssistantError(
            keeper.last_line or "Sandbox could not tell whether this machine confines"
        )
