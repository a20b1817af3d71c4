"""HTTP requests to a home, and the ones that earn an access token."""

from http import HTTPStatus
from typing import Any, NamedTuple

import aiohttp

from ._errors import CommandError

# Home Assistant wants a URL here, and fetches nothing while the redirect equals it.
_CLIENT_ID = "http://127.0.0.1/"


class Login(NamedTuple):
    """What a user types to sign in."""

    username: str
    password: str


async def send(
    session: aiohttp.ClientSession, method: str, path: str, **options: Any
) -> Any:
    """Return the body of a response: decoded if it is JSON, else text or bytes."""
    async with session.request(method, path, **options) as response:
        body: Any
        if response.content_type == "application/json":
            body = await response.json()
        elif response.content_type.startswith("text/"):
            body = await response.text()
        else:
            body = await response.read()
    if not HTTPStatus.OK <= response.status < HTTPStatus.MULTIPLE_CHOICES:
        error = {"status": response.status, "body": body}
        raise CommandError(f"{method} {path}", error)
    return body


async def onboard(session: aiohttp.ClientSession, login: Login) -> str:
    """Create the owner of a new home, and return an access token."""
    form = {"name": "Owner", "language": "en", "client_id": _CLIENT_ID}
    created = await send(
        session, "POST", "/api/onboarding/users", json=form | login._asdict()
    )
    return await _redeem(session, created["auth_code"])


async def sign_in(session: aiohttp.ClientSession, login: Login) -> str:
    """Return an access token for a user who exists."""
    client = {"client_id": _CLIENT_ID}
    opening = {**client, "redirect_uri": _CLIENT_ID, "handler": ["homeassistant", None]}
    form = await send(session, "POST", "/auth/login_flow", json=opening)
    path = f"/auth/login_flow/{form['flow_id']}"
    outcome = await send(session, "POST", path, json=client | login._asdict())
    if outcome["type"] != "create_entry":
        raise CommandError(f"Signing in as {login.username}", outcome["errors"])
    return await _redeem(session, outcome["result"])


async def _redeem(session: aiohttp.ClientSession, code: str) -> str:
    grant = {"grant_type": "authorization_code", "code": code, "client_id": _CLIENT_ID}
    tokens = await send(session, "POST", "/auth/token", data=grant)
    return str(tokens["access_token"])
