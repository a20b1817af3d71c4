"""Where a `Store` reads and writes until 2026.12, which is in its own methods.

These hooks are below the methods that test suites replace with `hass_storage`, or
call them first.
"""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from json import JSONDecodeError
import logging
from typing import Any

from homeassistant.core import DOMAIN as HOMEASSISTANT_DOMAIN, HomeAssistant
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import issue_registry as ir, storage
from homeassistant.util import dt as dt_util
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol.seams import intercept

_LOGGER = logging.getLogger(storage.__name__)
_OPEN: HassKey[Callable[[str], Any]] = HassKey("sandbox_client.open_store")


def open_stores(hass: HomeAssistant, open_store: Callable[[str], object]) -> None:
    """Have each store use what `open_store` returns for its key, in place of a file."""
    hass.data[_OPEN] = open_store
    intercept(storage.Store, "_async_load_data", _async_load_data)
    intercept(storage.Store, "_write_prepared_data", _write_prepared_data)
    intercept(storage.Store, "async_remove", _async_remove)


@dataclass(slots=True)
class _Fetched:
    """Takes the place of the cache that a store asks before it opens its file."""

    data: Any

    def async_fetch(self, key: str) -> tuple[bool, Any]:
        data, self.data = self.data, None
        return bool(data), data

    def async_invalidate(self, key: str) -> None:
        pass


async def _async_load_data(original: Callable[..., Awaitable[Any]], store: Any) -> Any:
    open_store = store.hass.data.get(_OPEN)
    if open_store and store._data is None and not store._load_empty:
        file = open_store(store.key)
        try:
            store._manager = _Fetched(await file.async_load())
        except HomeAssistantError as err:
            if not isinstance(err.__cause__, JSONDecodeError):
                raise
            await _async_set_aside(store, file, err)
            return None
    return await original(store)


async def _async_set_aside(store: Any, file: Any, error: Exception) -> None:
    """Do with a corrupt file what the store would."""
    now = dt_util.utcnow().isoformat()
    corrupt_path = await file.async_move_corrupt(f".corrupt.{now}")
    _LOGGER.error(
        "Unrecoverable error decoding storage %s; it has been saved as %s: %s",
        store.key,
        corrupt_path,
        error,
    )
    domain = store.key.partition(".")[0]
    is_loaded = domain in store.hass.config.components
    ir.async_create_issue(
        store.hass,
        HOMEASSISTANT_DOMAIN,
        f"storage_corruption_{store.key}_{now}",
        is_fixable=True,
        is_persistent=True,
        issue_domain=domain if is_loaded else HOMEASSISTANT_DOMAIN,
        severity=ir.IssueSeverity.CRITICAL,
        translation_key="storage_corruption",
        translation_placeholders={
            "storage_key": store.key,
            "original_path": store.path,
            "corrupt_path": corrupt_path,
            "error": str(error),
        },
    )


def _write_prepared_data(
    original: Callable[..., None], store: Any, mode: str, content: str | bytes
) -> None:
    if (open_store := store.hass.data.get(_OPEN)) is None:
        original(store, mode, content)
        return
    writing = open_store(store.key).async_write(mode, content)
    asyncio.run_coroutine_threadsafe(writing, store.hass.loop).result()


async def _async_remove(original: Callable[..., Awaitable[None]], store: Any) -> None:
    await original(store)
    if open_store := store.hass.data.get(_OPEN):
        await open_store(store.key).async_remove()
