"""Lets a child sign the paths of its own routes.

Signing does not await, so each group has a key of its own. Only that group's routes
accept it, and Home Assistant's key never leaves main.
"""

from datetime import timedelta
import secrets
from typing import TYPE_CHECKING
from urllib.parse import quote

from aiohttp import hdrs, web
from homeassistant.components.http import KEY_HASS_USER
from homeassistant.components.http.auth import (
    SAFE_QUERY_PARAMS,
    SIGN_QUERY_PARAM,
    async_sign_path,
)
from homeassistant.helpers.http import KEY_AUTHENTICATED
from homeassistant.util.hass_dict import HassKey
import jwt

from sandbox_protocol.messages import signatures_pb2 as pb

from .._seams.signatures import content_user
from .base import Feature
from .routes import DATA_ACCEPT_SIGNATURE

if TYPE_CHECKING:
    from ..stand_in import StandIn

# By group. As locally, a signed URL lasts until main restarts, whatever crashes.
_KEYS: HassKey[dict[str, str]] = HassKey("sandbox.signing_keys")


class Signatures(Feature):
    """Gives the child what it needs to sign."""

    def register(self) -> None:
        """Have the routes accept what the child signs by itself."""
        self.hass.data[DATA_ACCEPT_SIGNATURE] = _accept_signature

    def start(self) -> None:
        """Send the group's key."""
        keys = self.hass.data.setdefault(_KEYS, {})
        key = keys.setdefault(self.bridge.supervisor.group, secrets.token_hex())
        self.channel.push(pb.SigningKey(key=key))

    def sign_ahead(self, path: str, expiration: timedelta) -> None:
        """Sign a path of main's that the child is about to sign, for no real user."""
        url = async_sign_path(self.hass, quote(path), expiration, use_content_user=True)
        signature = url.rpartition(f"{SIGN_QUERY_PARAM}=")[2]
        self.channel.push(pb.SignedPath(path=path, signature=signature))


def _accept_signature(stand_in: StandIn, request: web.Request) -> None:
    """Authenticate a request for an integration's route, if its group has signed it."""
    if request.get(KEY_AUTHENTICATED) or SIGN_QUERY_PARAM not in request.query:
        return
    key = stand_in.hass.data.get(_KEYS, {}).get(stand_in.group)
    if key and _is_signed(request, key) and (user := content_user(stand_in.hass)):
        request[KEY_HASS_USER] = user
        request[KEY_AUTHENTICATED] = True


def _is_signed(request: web.Request, key: str) -> bool:
    try:
        claims = jwt.decode(request.query[SIGN_QUERY_PARAM], key, algorithms=["HS256"])
    except jwt.InvalidTokenError:
        return False
    unsigned = (SIGN_QUERY_PARAM, *SAFE_QUERY_PARAMS)
    params = [list(pair) for pair in request.query.items() if pair[0] not in unsigned]
    return (
        request.method in (hdrs.METH_GET, hdrs.METH_HEAD)
        and claims.get("path") == request.path
        and claims.get("params") == params
    )
