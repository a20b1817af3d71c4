"""Reads the records that place the integrations, when the first one is resolved."""

from functools import partial
from pathlib import Path
import sys

from homeassistant.const import __version__
from homeassistant.core import HomeAssistant
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.start import async_at_start
from homeassistant.loader import PACKAGE_CUSTOM_COMPONENTS
from homeassistant.setup import async_setup_component

from ..ha import entries as entries_seam
from ..ha.check import verify
from ..ha.configuration import is_checking_offline
from ..model.const import DOMAIN
from ..model.settings import read_settings
from ..model.yaml_sections import named_in, read_config
from ..placement.fallback.start_stop import hand_over_at_stop, is_script
from ..placement.moving.at_start import DATA_OUTCOMES, complete_moves
from ..placement.placer import Placer
from ..supervision.preloading import start_early
from .stand_in import DATA_STAND_INS, StandIns

_ANSWERS = (".storage/sandbox.grants", ".storage/sandbox.consent")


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
            settings=read_settings(config_dir, config),
        )
        if not is_script():
            hand_over_at_stop(hass)
            if is_boot:
                hass.data[DATA_OUTCOMES] = complete_moves(config_dir, new_placer)
        hass.data[DATA_STAND_INS] = stand_ins = StandIns(new_placer(), config)
        entries_seam.open_entries(hass, stand_ins.by_domain)
        if is_boot and not is_script():
            start_early(hass, stand_ins.placer)
        has_answers = any((config_dir / each).exists() for each in _ANSWERS)
        if stand_ins.placer.was_lost or stand_ins.placer.released or has_answers:
            # There may be news, or answers to forget, and no stand-in to ask for this.
            hass.loop.call_soon_threadsafe(async_at_start, hass, _async_set_up)
    return hass.data[DATA_STAND_INS]


async def _async_set_up(hass: HomeAssistant) -> None:
    await async_setup_component(hass, DOMAIN, {})
