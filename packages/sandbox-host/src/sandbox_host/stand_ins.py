"""The stand-ins of one Home Assistant, and the records that place them."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
import sys
from typing import TYPE_CHECKING

from homeassistant import config as conf_util
from homeassistant.const import BASE_PLATFORMS, __version__
from homeassistant.core import HomeAssistant
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import config_validation as cv
from homeassistant.loader import PACKAGE_CUSTOM_COMPONENTS
from homeassistant.util.hass_dict import HassKey

from ._seams import entries as entries_seam
from ._seams.check import verify
from .moving.at_start import DATA_OUTCOMES, complete_moves
from .placement import Placer

if TYPE_CHECKING:
    from .manager import SandboxManager
    from .stand_in import StandIn


@dataclass
class StandIns:
    """The stand-ins of one Home Assistant."""

    placer: Placer
    by_domain: dict[str, StandIn] = field(default_factory=dict)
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
        config = entries_seam.yaml_config(hass)
        platforms = conf_util.extract_platform_integrations(config, BASE_PLATFORMS)
        custom = sys.modules.get(PACKAGE_CUSTOM_COMPONENTS)
        config_dir = Path(hass.config.config_dir)
        new_placer = partial(
            Placer,
            config_dir,
            custom_folders=list(map(Path, custom.__path__)) if custom else None,
            in_yaml={*map(cv.domain_key, config)}.union(*platforms.values()),
        )
        if is_boot:
            hass.data[DATA_OUTCOMES] = complete_moves(config_dir, new_placer)
        hass.data[DATA_STAND_INS] = stand_ins = StandIns(new_placer())
        entries_seam.open_entries(hass, stand_ins.by_domain)
    return hass.data[DATA_STAND_INS]
