"""The stand-ins of one Home Assistant, and the records that place them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
import sys
from typing import TYPE_CHECKING

from homeassistant.const import __version__
from homeassistant.core import HomeAssistant
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.start import async_at_start
from homeassistant.helpers.typing import ConfigType
from homeassistant.loader import PACKAGE_CUSTOM_COMPONENTS
from homeassistant.setup import async_setup_component
from homeassistant.util.hass_dict import HassKey

from ._seams import entries as entries_seam
from ._seams.check import verify
from ._seams.configuration import is_checking_offline
from .configuration.sections import named_in, read_config
from .const import DOMAIN
from .fallback.start_stop import hand_over_at_stop, is_script
from .moving.at_start import DATA_OUTCOMES, complete_moves
from .placement import Placer
from .settings import wants_own_groups

if TYPE_CHECKING:
    from .manager import SandboxManager
    from .stand_in import StandIn
    from .supervisor import Supervisor


@dataclass
class StandIns:
    """The stand-ins of one Home Assistant."""

    placer: Placer
    config: ConfigType = field(default_factory=dict)
    """The YAML as it was at the start, with its packages not merged."""
    by_domain: dict[str, StandIn] = field(default_factory=dict)
    new_supervisor: Callable[..., Supervisor] | None = None
    """Makes a group's supervisor, where the usual one will not do."""
    manager: SandboxManager = field(init=False)
    """There once `sandbox` is set up, which every stand-in depends on."""


DATA_STAND_INS: HassKey[StandIns] = HassKey("sandbox.stand_ins")


def stand_ins_of(hass: HomeAssistant, is_boot: bool = False) -> StandIns:
    """Return the stand-ins, reading the records on first use. This blocks."""
    if DATA_STAND_INS not in hass.data:
        if gone := verify():
            raise HomeAssistantError(
                f"this version does not support Home Assistant {__version__}, which"
                f" lacks {', '.join(gone)}"
            )
        is_offline = is_checking_offline()
        # Merging packages resolves integrations before Home Assistant keeps its YAML.
        if is_offline or not hass.config_entries:
            config = read_config(hass.config.config_dir)
        else:
            config = entries_seam.yaml_config(hass)
        custom = sys.modules.get(PACKAGE_CUSTOM_COMPONENTS)
        config_dir = Path(hass.config.config_dir)
        new_placer = partial(
            Placer,
            config_dir,
            custom_folders=list(map(Path, custom.__path__)) if custom else None,
            in_yaml=named_in(config),
            group_per_integration=wants_own_groups(config_dir, config),
        )
        if not is_script():
            hand_over_at_stop(hass)
            if is_boot:
                hass.data[DATA_OUTCOMES] = complete_moves(config_dir, new_placer)
        hass.data[DATA_STAND_INS] = stand_ins = StandIns(new_placer(), config)
        entries_seam.open_entries(hass, stand_ins.by_domain)
        if stand_ins.placer.was_lost or stand_ins.placer.released:
            # There is something to tell, and no stand-in may be there to ask for this.
            hass.loop.call_soon_threadsafe(async_at_start, hass, _async_set_up)
    return hass.data[DATA_STAND_INS]


async def _async_set_up(hass: HomeAssistant) -> None:
    await async_setup_component(hass, DOMAIN, {})
