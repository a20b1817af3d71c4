"""Home Assistant in a process that may open no network socket.

`network` and `zeroconf` take one for granted, and without them no integration can
have an HTTP session, not even to fail in the usual way.
"""

from collections.abc import Callable
from typing import Any

from homeassistant.components import zeroconf
from homeassistant.components.network import util

from sandbox_protocol.seams import intercept


def go_offline() -> None:
    """Make both act as on a machine with no route. This holds for the process."""
    intercept(util, "async_get_source_ip", _no_address)
    intercept(zeroconf, "_async_get_zc_args", _no_sockets)


def _no_address(original: Callable[..., Any], target_ip: str) -> None:
    return None


def _no_sockets(original: Callable[..., Any], hass: object) -> dict[str, Any]:
    return {"interfaces": [], "unicast": True}
