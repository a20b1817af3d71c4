"""Lets a child sign the paths of its own routes.

Signing does not await, so each group has a key of its own. Only that group's routes
accept it, and Home Assistant's key never leaves main. What is signed with a group's key
tells the time by its child's clock, which may be another machine's.
"""

from collections.abc import Callable
from datetime import timedelta
import secrets
from typing import Any, NamedTuple
from urllib.parse import quote

from aiohttp import hdrs, web
from homeassistant.components.http import KEY_HASS_USER
from homeassistant.components.http.auth import (
    DATA_SIGN_SECRET,
    SAFE_QUERY_PARAMS,
    SIGN_QUERY_PARAM,
    async_sign_path,
)
from homeassistant.helpers.http import KEY_AUTHENTICATED
from homeassistant.util.hass_dict import HassKey
import jwt

from sandbox_protocol.messages.web import signatures_pb2 as pb

from ...ha.components.signatures import content_user
from ...model.const import DOMAIN
from ..base import Feature
from ..hosted import HostedIntegration
from .http_filter import has_token
from .routes import DATA_ACCEPT_SIGNATURE, DATA_OWN_SIGNATURE, owner_of


class _Key(NamedTuple):
    secret: str
    clock_offset: Callable[[], float] = lambda: 0
    """By how many seconds the clock of the one who has it is ahead."""


# By group. As locally, a signed URL lasts until main restarts, whatever crashes.
_KEYS: HassKey[dict[str, _Key]] = HassKey("sandbox.signing_keys")


class Signatures(Feature):
    """Gives the child what it needs to sign."""

    def register(self) -> None:
        """Have the routes accept what the child signs by itself."""
        self.hass.data[DATA_ACCEPT_SIGNATURE] = _accept_signature
        self.hass.data[DATA_OWN_SIGNATURE] = _own_signature

    def start(self) -> None:
        """Send the group's key."""
        keys = self.hass.data.setdefault(_KEYS, {})
        name, far = self.group.name, self.group.network.far
        secret = keys[name].secret if name in keys else secrets.token_hex()
        keys[name] = _Key(secret, lambda: far.clock_offset if far else 0)
        self.peer.push(pb.SigningKey(key=secret))

    def sign_ahead(self, path: str, expiration: timedelta) -> None:
        """Sign a path of main's that the child is about to sign, for no real user."""
        url = async_sign_path(self.hass, quote(path), expiration, use_content_user=True)
        signature = url.rpartition(f"{SIGN_QUERY_PARAM}=")[2]
        self.peer.push(pb.SignedPath(path=path, signature=signature))


def _accept_signature(hosted: HostedIntegration, request: web.Request) -> None:
    """Authenticate a request for an integration's route, if its group has signed it."""
    if request.get(KEY_AUTHENTICATED) or SIGN_QUERY_PARAM not in request.query:
        return
    key = hosted.hass.data.get(_KEYS, {}).get(hosted.group)
    if key and _is_signed(request, key) and (user := content_user(hosted.hass)):
        request[KEY_HASS_USER] = user
        request[KEY_AUTHENTICATED] = True


def _own_signature(hosted: HostedIntegration, request: web.Request) -> str | None:
    """Return a request's signature under the group's key, for a view to check.

    Some views do that themselves, as when one signature is to cover a whole playlist.
    """
    hass = hosted.hass
    key = hass.data.get(_KEYS, {}).get(hosted.group)
    if not key or SIGN_QUERY_PARAM not in request.query:
        return None
    if (claims := _claims(request, key)) is None:
        claims = _claims(request, _Key(hass.data.get(DATA_SIGN_SECRET, "")))
        if (
            claims is None
            or not hass.auth.async_get_refresh_token(claims["iss"])
            or owner_of(hass, claims["path"]) != hosted.domain
            or has_token(hass, str(claims["params"]))
        ):
            return None
        claims["iss"] = DOMAIN
        if offset := round(key.clock_offset()):
            # The view would refuse one that seems to come from the future.
            claims |= {"iat": 0, "exp": claims["exp"] + offset}
    return jwt.encode(claims, key.secret, "HS256")


def _claims(request: web.Request, key: _Key) -> dict[str, Any] | None:
    if not key.secret:
        return None
    try:
        return jwt.decode(
            request.query[SIGN_QUERY_PARAM],
            key.secret,
            algorithms=["HS256"],
            # A leeway moves the time of expiry, either way.
            leeway=-key.clock_offset(),
            options={"verify_iat": False},
        )
    except jwt.InvalidTokenError:
        return None


def _is_signed(request: web.Request, key: _Key) -> bool:
    if (claims := _claims(request, key)) is None:
        return False
    unsigned = (SIGN_QUERY_PARAM, *SAFE_QUERY_PARAMS)
    params = [list(pair) for pair in request.query.items() if pair[0] not in unsigned]
    return (
        request.method in (hdrs.METH_GET, hdrs.METH_HEAD)
        and claims.get("path") == request.path
        and claims.get("params") == params
    )
