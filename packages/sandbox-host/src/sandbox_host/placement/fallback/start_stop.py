"""Takes the data back as Home Assistant starts, and hands it over as it stops."""

from pathlib import Path
import sys
from typing import TYPE_CHECKING

from ...model.const import DOMAIN
from ...util.disk import locked
from .. import hook
from .handover import Handover, logging_failure
from .places import read_released

if TYPE_CHECKING:
    from homeassistant.core import HomeAssistant

_WATCHING = "sandbox.hands_over"


def is_script() -> bool:
    """Return whether this is `hass --script`. The real home may run beside it."""
    return "homeassistant.scripts" in sys.modules


def open_to_main(config_dir: Path) -> None:
    """Leave main what it needs while Sandbox runs. Hold `locked`."""
    with logging_failure("leave data on main"):
        Handover(config_dir).link_stores()
    if released := read_released(config_dir):
        # If this fails, they must not start.
        Handover(config_dir).hand_over(released)


def close_down(config_dir: Path) -> None:
    """Leave main what it needs if it starts without Sandbox. Hold `locked`."""
    with logging_failure("leave data on main"):
        Handover(config_dir).hand_over()


def hand_over_at_stop(hass: HomeAssistant) -> None:
    """Wait until Home Assistant has written its stores. Any thread may call this."""
    config_dir = Path(hass.config.config_dir)

    def close(_: object) -> None:
        with locked(config_dir):
            close_down(config_dir)
            is_installed = (
                config_dir / "custom_components" / DOMAIN / "boot.py"
            ).exists()
            with logging_failure("mend the boot hook"):
                if is_installed and Handover(config_dir).groups:
                    hook.add(config_dir)

    if hass.data.setdefault(_WATCHING, close) is close:
        hass.loop.call_soon_threadsafe(
            hass.bus.async_listen_once, "homeassistant_close", close
        )
