"""What cameras, images and artwork have in common: main serves a child's picture."""

from typing import Any

from aiohttp import web
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers.entity_component import DATA_INSTANCES
from homeassistant.helpers.http import KEY_HASS

from sandbox_protocol.messages.entities.entities_pb2 import AddEntity

from ...ha.components.pictures import open_responses
from ...model.limits import MIN_TOKEN_CHARS
from ..entities.proxy import ProxyEntity
from ..peer import Peer
from ..web.web_names import PICTURE_VIEWS


class PictureProxy(ProxyEntity):
    """The part of a proxy that lets the frontend load the entity's picture.

    The access tokens are the child's, since its integration puts them in URLs.
    """

    def __init__(
        self, peer: Peer, request: AddEntity, row: er.RegistryEntry | None
    ) -> None:
        """Skip the base class, which would make tokens and a client to fetch URLs."""
        ProxyEntity.__init__(self, peer, request, row)

    @property
    def access_tokens(self) -> Any:
        """Return the child's tokens. A missing or empty one would let anyone in."""
        tokens = self.mirrored.value.get("access_tokens")
        return [
            token
            for token in (tokens if isinstance(tokens, list) else ())
            if isinstance(token, str) and len(token) >= MIN_TOKEN_CHARS
        ]

    @access_tokens.setter
    def access_tokens(self, tokens: Any) -> None:
        """Ignore the base class's own."""

    @callback
    def async_update_token(self) -> None:
        """Leave it to the child, which renews its tokens just as often."""


def confine_pictures(hass: HomeAssistant) -> None:
    """Keep scripts from running in what main serves for proxies."""
    open_responses(hass, _confine)


def _confine(request: web.Request, response: web.StreamResponse) -> None:
    if (entity_id := request.match_info.get("entity_id")) is None:
        return
    domain = PICTURE_VIEWS.get(request.path.removeprefix("/api/").partition("/")[0], "")
    if (component := request.app[KEY_HASS].data[DATA_INSTANCES].get(domain)) is None:
        return
    # A child can remove its entity right after it has answered.
    if isinstance(component.get_entity(entity_id), ProxyEntity | None):
        response.headers["Content-Security-Policy"] = "sandbox"
        response.headers["X-Content-Type-Options"] = "nosniff"
