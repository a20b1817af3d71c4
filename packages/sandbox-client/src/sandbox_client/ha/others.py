"""Others' states and records, which a child has copies of and cannot change.

No public method stores a state with its own times. And Home Assistant's upkeep of the
registries, which main has done already, writes through the private methods.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from homeassistant import loader
from homeassistant.const import EVENT_STATE_CHANGED
from homeassistant.core import EventStateChangedData, HomeAssistant, State
from homeassistant.helpers import device_registry as dr, entity_registry as er

from .lookups import Watcher, watch_methods
from .releases import DEVICE_UPDATES

ZONE_IDS = "zone_entity_ids"
"""Where in `hass.data` the zone helpers find the zones."""

type Refuse = Callable[[str, dict[str, Any]], Any]
"""Gets an id and the changes. Returns the record if it is not the child's to write."""


def put_state(hass: HomeAssistant, state: State) -> None:
    """Store a state whole, and announce it."""
    states = hass.states._states
    if old := states.get(state.entity_id):
        old.expire()
    states[state.entity_id] = state
    hass.bus.async_fire_internal(
        EVENT_STATE_CHANGED,
        EventStateChangedData(
            entity_id=state.entity_id, old_state=old, new_state=state
        ),
        context=state.context,
        time_fired=state.last_updated_timestamp,
    )


def watch_all_states(hass: HomeAssistant, watcher: Watcher) -> None:
    """Tell of each loop over the stored states, which a template's `states` is."""
    watch_methods(hass.states._states, {"values": watcher}, {})


def put_manifest(hass: HomeAssistant, manifest: Any) -> None:
    """Let the loader tell of a custom integration that has no code here."""
    domain = manifest["domain"]
    known = hass.data[loader.DATA_INTEGRATIONS]
    if domain not in known:
        package = f"{loader.PACKAGE_CUSTOM_COMPONENTS}.{domain}"
        folder = Path(hass.config.path(loader.PACKAGE_CUSTOM_COMPONENTS, domain))
        known[domain] = loader.Integration(hass, package, folder, manifest)


def guard_writes(hass: HomeAssistant, row: Refuse, device: Refuse) -> None:
    """Put each write to a row or a device to a function first."""
    rows, devices = er.async_get(hass), dr.async_get(hass)
    for registry, name, refuse in (
        (rows, "_async_update_entity", row),
        (rows, "async_remove", row),
        *((devices, name, device) for name in DEVICE_UPDATES),
        (devices, "async_remove_device", device),
    ):
        vars(registry)[name] = partial(_write, getattr(registry, name), refuse)


def _write(
    original: Callable[..., Any], refuse: Refuse, *args: Any, **kwargs: Any
) -> Any:
    record_id = args[0] if args else kwargs.get("entity_id") or kwargs["device_id"]
    return refuse(record_id, kwargs) or original(*args, **kwargs)
