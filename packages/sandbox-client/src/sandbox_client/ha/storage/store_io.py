"""Where a `Store` reads and writes.

`Store` keeps versions, migrations and delayed writes. Only its file access moves.
"""

from collections.abc import Callable
from typing import Any

from homeassistant.core import HomeAssistant
from homeassistant.helpers import storage
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol.seams import intercept

from . import store_methods

# From 2026.12, one object has all of a store's file access.
_HAS_IO = hasattr(storage, "_FileStoreIO")

_OPEN: HassKey[Callable[[str], object]] = HassKey("sandbox_client.open_store")


def open_stores(hass: HomeAssistant, open_store: Callable[[str], object]) -> None:
    """Give each new store what `open_store` returns for its key, in place of a file."""
    if _HAS_IO:
        hass.data[_OPEN] = open_store
        intercept(storage, "_FileStoreIO", _file_store_io)
    else:
        store_methods.open_stores(hass, open_store)


def _file_store_io(
    original: Callable[..., object], hass: HomeAssistant, key: str, *args: Any
) -> object:
    if open_store := hass.data.get(_OPEN):
        return open_store(key)
    return original(hass, key, *args)
