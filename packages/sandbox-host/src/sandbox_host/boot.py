"""Gets between Home Assistant's loader and the integrations, before any is loaded.

This module must work when little else does: with the protocol package missing, or
on a release that the rest does not support. A sandboxed integration then stays
unloaded. It never falls back to main.
"""

from collections.abc import Iterator
from contextlib import contextmanager
import json
import logging
from pathlib import Path
from threading import Lock
from types import ModuleType

from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import issue_registry as ir
from homeassistant.helpers.start import async_at_start
from homeassistant.loader import PACKAGE_CUSTOM_COMPONENTS, Integration
from homeassistant.util.hass_dict import HassKey

from ._seams import loader as seam
from .const import DOMAIN, MAIN, PLACEMENTS_FILE

_LOGGER = logging.getLogger(__name__)

DATA_BROKEN: HassKey[str] = HassKey("sandbox.broken")
"""Why no sandbox can start, if none can."""

# The loader resolves integrations in several threads at once.
_lock = Lock()


def install() -> None:
    """Have every integration placed as it is resolved."""
    seam.on_resolve(resolve, _pinned_domains)


def resolve(
    hass: HomeAssistant, root: ModuleType, domain: str, load: seam.Load
) -> Integration | None:
    """Resolve a domain, to its stand-in if it belongs in a sandbox."""
    if root.__name__ == PACKAGE_CUSTOM_COMPONENTS:
        with _placing(hass):
            if (resolving := _resolving(hass)) and resolving.is_untrusted(hass, domain):
                return resolving.resolve_untrusted(hass, root, domain, load)  # type: ignore[no-any-return]
    if (integration := load(root)) is None:
        return None
    with _placing(hass):
        if resolving := _resolving(hass):
            resolving.place_integration(hass, integration)
            return integration
    if _may_be_sandboxed(hass, integration):
        seam.block(integration, f"It runs in a sandbox, and {_obstacle(hass)}")
    return integration


def _pinned_domains(hass: HomeAssistant) -> list[str]:
    with _placing(hass):
        if resolving := _resolving(hass):
            return list(resolving.pinned_domains(hass))
    return []


def _obstacle(hass: HomeAssistant) -> str | None:
    if hass.config.safe_mode or hass.config.recovery_mode:
        return "no sandbox starts in safe or recovery mode"
    return hass.data.get(DATA_BROKEN)


def _resolving(hass: HomeAssistant) -> ModuleType | None:
    """Return the module that places integrations, unless no sandbox can start."""
    if _obstacle(hass) is not None:
        return None
    from . import resolving  # noqa: PLC0415

    return resolving


@contextmanager
def _placing(hass: HomeAssistant) -> Iterator[None]:
    """Let one thread in. After a failure in here, no sandbox starts."""
    with _lock:
        try:
            yield
        except Exception as err:
            _LOGGER.exception("Sandboxed integrations cannot be loaded")
            hass.data[DATA_BROKEN] = str(err)
            hass.loop.call_soon_threadsafe(async_at_start, hass, _async_raise_issue)


def _may_be_sandboxed(hass: HomeAssistant, integration: Integration) -> bool:
    """Decide from the stored placements alone."""
    if integration.domain == DOMAIN:
        return False
    try:
        stored = json.loads(Path(hass.config.path(PLACEMENTS_FILE)).read_bytes())
        groups = {
            name: each["group"] for name, each in stored["data"]["domains"].items()
        }
    except FileNotFoundError:
        return False
    except AttributeError, LookupError, OSError, TypeError, ValueError:
        # There is no telling, so hold back all that has an entry to run on.
        return not integration.is_built_in or (
            integration.config_flow and integration.integration_type != "system"
        )
    if integration.domain in groups:
        return bool(groups[integration.domain] != MAIN)
    return not integration.is_built_in


@callback
def _async_raise_issue(hass: HomeAssistant) -> None:
    ir.async_create_issue(
        hass,
        DOMAIN,
        "broken",
        is_fixable=False,
        severity=ir.IssueSeverity.CRITICAL,
        translation_key="broken",
        translation_placeholders={"cause": hass.data[DATA_BROKEN]},
    )
