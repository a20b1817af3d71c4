"""The headers of pictures that Home Assistant's own views serve for a child.

The child chooses the bytes and their type, so they could be a page or an SVG with a
script. aiohttp's signal for adding a header is frozen once the server runs.
"""

from collections.abc import Awaitable, Callable
from typing import Any

from aiohttp import web
from homeassistant.core import HomeAssistant
from homeassistant.helpers.http import KEY_HASS
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol.seams import intercept

type Hook = Callable[[web.Request, web.StreamResponse], None]

_HOOK: HassKey[Hook] = HassKey("sandbox.picture_hook")


def open_responses(hass: HomeAssistant, hook: Hook) -> None:
    """Show `hook` each routed response before its headers are sent."""
    hass.data[_HOOK] = hook
    intercept(web.Request, "_prepare_hook", _prepare_hook)


async def _prepare_hook(
    original: Callable[..., Awaitable[None]],
    request: web.Request,
    response: web.StreamResponse,
    *args: Any,
    **kwargs: Any,
) -> None:
    await original(request, response, *args, **kwargs)
    if request._match_info is None or KEY_HASS not in request.app:
        return
    if hook := request.app[KEY_HASS].data.get(_HOOK):
        hook(request, response)
