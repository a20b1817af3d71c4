"""Two helpers that look past the action registry, at what only main has.

One reads the descriptions of actions from their integrations' files. The other updates
an entity through its object.
"""

from collections.abc import Awaitable, Callable
from typing import Any

from homeassistant.core import HomeAssistant
from homeassistant.helpers import entity_component, service
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol.seams import intercept

type Describe = Callable[[], Awaitable[dict[tuple[str, str], dict[str, Any]]]]
type Update = Callable[[str], Awaitable[bool]]

_DESCRIBE: HassKey[Describe] = HassKey("sandbox_client.describe")
_UPDATE: HassKey[Update] = HassKey("sandbox_client.update")


def open_descriptions(hass: HomeAssistant, describe: Describe) -> None:
    """Take the descriptions of main's actions from `describe`, and not from files."""
    hass.data[_DESCRIBE] = describe
    intercept(service, "async_get_all_descriptions", _async_get_all_descriptions)


async def _async_get_all_descriptions(
    original: Callable[..., Awaitable[Any]], hass: HomeAssistant
) -> Any:
    if (describe := hass.data.get(_DESCRIBE)) and (described := await describe()):
        hass.data.setdefault(service.SERVICE_DESCRIPTION_CACHE, {}).update(described)
        hass.data.pop(service.ALL_SERVICE_DESCRIPTIONS_CACHE, None)
    return await original(hass)


def open_updates(hass: HomeAssistant, update: Update) -> None:
    """Offer each forced update of an entity to `update`, which says if it took it."""
    hass.data[_UPDATE] = update
    intercept(entity_component, "async_update_entity", _async_update_entity)


async def _async_update_entity(
    original: Callable[..., Awaitable[None]], hass: HomeAssistant, entity_id: str
) -> None:
    if not (update := hass.data.get(_UPDATE)) or not await update(entity_id):
        await original(hass, entity_id)
