"""The signing of paths.

Callers import `async_sign_path` by its name, so it cannot be replaced. It signs with
whatever secret it finds in `hass.data`, and the child puts one there that has a
function. A view that checks a signature itself uses that secret as the text that it is.
"""

from collections.abc import Callable
from typing import Any

from homeassistant.components.http import auth
from homeassistant.core import HomeAssistant
from homeassistant.util.json import json_loads_object
from jwt import api_jws

from sandbox_protocol.seams import intercept


class _Secret(str):
    __slots__ = ("sign",)
    sign: Callable[[dict[str, Any]], str]


def open_signing(
    hass: HomeAssistant, key: str, sign: Callable[[dict[str, Any]], str]
) -> None:
    """Have `sign` make each signature from its claims, and `key` check them."""
    hass.data[auth.DATA_SIGN_SECRET] = secret = _Secret(key)
    secret.sign = sign
    # The issuer when no user is asking. Locally it is the id of a refresh token.
    hass.data[auth.STORAGE_KEY] = "sandbox"
    intercept(api_jws, "encode", _encode)


def _encode(
    original: Callable[..., str], payload: bytes, key: Any, *args: Any, **kwargs: Any
) -> str:
    if isinstance(key, _Secret):
        return key.sign(json_loads_object(payload))
    return original(payload, key, *args, **kwargs)
