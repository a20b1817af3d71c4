"""What a store is waiting to write.

A store tells no one of a delayed save, and works out its data only as it writes.
"""

from collections.abc import Callable
from typing import Any

from homeassistant.core import HomeAssistant
from homeassistant.helpers.json import prepare_save_json
from homeassistant.helpers.storage import Store
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol.seams import intercept

_ON_DELAY: HassKey[Callable[[Store[Any]], None]] = HassKey("sandbox_client.on_delay")


def open_delays(hass: HomeAssistant, on_delay: Callable[[Store[Any]], None]) -> None:
    """Tell `on_delay` of each delayed save."""
    hass.data[_ON_DELAY] = on_delay
    intercept(Store, "async_delay_save", _async_delay_save)


def _async_delay_save(
    original: Callable[..., None], store: Store[Any], *args: Any, **kwargs: Any
) -> None:
    original(store, *args, **kwargs)
    if on_delay := store.hass.data.get(_ON_DELAY):
        on_delay(store)


def pending_content(store: Store[Any]) -> bytes | None:
    """Return the file that a store would write now, if it has one to write."""
    # One that writes in its own way may, for instance, encrypt.
    is_usual = type(store)._async_write_data is Store._async_write_data
    if store._data is None or store._read_only or not is_usual:
        return None
    stored = dict(store._data)
    if "data_func" in stored:
        stored["data"] = stored.pop("data_func")()
    _, content = prepare_save_json(stored, encoder=store._encoder)
    return content.encode() if isinstance(content, str) else content
