"""Gets between Home Assistant's loader and the integrations, before any is loaded.

This module must work when little else does: with the protocol package missing, or
on a release that the rest does not support. A sandboxed integration then stays
unloaded. It never falls back to main.
"""

import json
import logging
from pathlib import Path
from threading import Lock

from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import issue_registry as ir
from homeassistant.helpers.start import async_at_start
from homeassistant.loader import Integration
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
    seam.on_resolve(place)


def place(hass: HomeAssistant, integration: Integration) -> None:
    """Turn an integration into its stand-in if it belongs in a sandbox."""
    with _lock:
        if hass.config.safe_mode or hass.config.recovery_mode:
            reason = "no sandbox starts in safe or recovery mode"
        elif DATA_BROKEN in hass.data:
            reason = hass.data[DATA_BROKEN]
        else:
            try:
                from .stand_in import place_integration  # noqa: PLC0415

                place_integration(hass, integration)
            except Exception as err:
                _LOGGER.exception("Sandboxed integrations cannot be loaded")
                reason = hass.data[DATA_BROKEN] = str(err)
                hass.loop.call_soon_threadsafe(async_at_start, hass, _async_raise_issue)
            else:
                return
        if _may_be_sandboxed(hass, integration):
            seam.block(integration, f"It runs in a sandbox, and {reason}")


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
