"""Gets between Home Assistant's loader and the integrations, before any is loaded.

Whatever fails here, Home Assistant starts, and a sandboxed integration is held back.
It never falls back to main. So this module keeps to the rules of `fallback`, and
imports all else where a failure is caught.
"""

from collections.abc import Iterator
from contextlib import contextmanager
import logging
from pathlib import Path
from threading import Lock
from types import ModuleType
from typing import TYPE_CHECKING

from .placement.fallback.handover import Handover
from .placement.fallback.holding import held_back_of
from .placement.fallback.safe_mode import explain_at_start
from .placement.fallback.start_stop import hand_over_at_stop, is_script, open_to_main
from .util.disk import locked

if TYPE_CHECKING:
    from homeassistant.core import HomeAssistant
    from homeassistant.loader import Integration

    from .ha.loader import Load

_LOGGER = logging.getLogger(__name__)

# The loader resolves integrations in several threads at once.
_lock = Lock()


def install() -> None:
    """Have every integration placed as it is resolved. The boot hook calls this."""
    try:
        from .ha.loader import on_resolve  # noqa: PLC0415

        on_resolve(resolve, _pinned_domains)
    except Exception as err:  # noqa: BLE001
        try:
            from homeassistant.core import async_get_hass  # noqa: PLC0415

            _fail(async_get_hass(), err, has_loader=False)
        except Exception:
            _LOGGER.exception("Sandbox can neither start nor hold anything back")


def resolve(
    hass: HomeAssistant, root: ModuleType, domain: str, load: Load
) -> Integration | None:
    """Resolve a domain, to its stand-in if it belongs in a sandbox."""
    from .ha.loader import block  # noqa: PLC0415

    if root.__name__ == "custom_components":
        with _placing(hass):
            if (resolving := _resolving(hass)) and resolving.is_untrusted(hass, domain):
                return resolving.resolve_untrusted(hass, domain, load)  # type: ignore[no-any-return]
    if (integration := load(root)) is None:
        return None
    with _placing(hass):
        if resolving := _resolving(hass):
            resolving.place_integration(hass, integration)
            return integration
    holding, is_built_in = held_back_of(hass), root.__name__ != "custom_components"
    if holding.belongs_in_sandbox(domain, is_built_in=is_built_in):
        obstacle = holding.fault or "no sandbox starts in safe or recovery mode"
        block(integration, f"It runs in a sandbox, and {obstacle}")
        if holding.fault:
            holding.hold(domain, holding.fault)
    return integration


def _pinned_domains(hass: HomeAssistant) -> list[str]:
    with _placing(hass):
        if resolving := _resolving(hass):
            return list(resolving.pinned_domains(hass))
    return []


def _resolving(hass: HomeAssistant) -> ModuleType | None:
    """Return the module that places integrations, unless no sandbox can start."""
    if hass.config.safe_mode or hass.config.recovery_mode:
        hand_over_at_stop(hass)
        explain_at_start(hass)
        return None
    if held_back_of(hass).fault:
        return None
    from .supervision.processes.home_template import give_head_start  # noqa: PLC0415

    give_head_start(hass)
    from .loading import resolving  # noqa: PLC0415

    return resolving


@contextmanager
def _placing(hass: HomeAssistant) -> Iterator[None]:
    """Let one thread in. After a failure in here, no sandbox starts."""
    with _lock:
        try:
            yield
        except Exception as err:  # noqa: BLE001
            _fail(hass, err, has_loader=True)


def _fail(hass: HomeAssistant, error: Exception, *, has_loader: bool) -> None:
    """Hold back all that is sandboxed, but what the user has released."""
    holding, config_dir = held_back_of(hass), Path(hass.config.config_dir)
    holding.fail(error)
    # With a loader, main may still import a built-in one for its constants.
    holding.refuse_imports(of_built_in=not has_loader)
    if is_script():
        return
    hand_over_at_stop(hass)
    # Once Home Assistant has read its stores, it is too late to change them.
    if hass.config.components:
        return
    try:
        with locked(config_dir):
            Handover(config_dir).take_back()
            open_to_main(config_dir)
    except Exception:
        _LOGGER.exception("The data of released integrations cannot be left on main")
        holding.withhold_released()
        holding.refuse_imports(of_built_in=not has_loader)
