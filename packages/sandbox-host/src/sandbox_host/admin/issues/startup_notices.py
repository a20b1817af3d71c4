"""Tells the user what an update or a lost file has changed, and offers the way back."""

import asyncio
from collections.abc import Collection
import logging
from pathlib import Path

from homeassistant.const import __version__
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.start import async_at_started
from homeassistant.setup import async_setup_component

from ...loading.stand_in import DATA_STAND_INS
from ...model.const import IS_VENDORED, NEWEST_TESTED
from ...model.issues import async_raise_issue
from ...placement.fallback.handover import Handover
from ...placement.fallback.places import read_released, save_released
from ...util.disk import locked
from ...util.markdown import code
from .restarting import RestartFlow

_LOGGER = logging.getLogger(__name__)

MOVE_BACK = "move_back"


@callback
def async_note_release(hass: HomeAssistant, version: str = __version__) -> None:
    """Say so if this month's release is newer than any that was tested."""
    year, month = map(int, version.split(".")[:2])
    if not IS_VENDORED and (year, month) > NEWEST_TESTED:
        async_raise_issue(
            hass,
            "untested",
            {
                "running": f"{year}.{month}",
                "tested": ".".join(map(str, NEWEST_TESTED)),
            },
            # An issue that the user ignores stays ignored until the next month's.
            issue_id=f"untested_{year}_{month}",
        )


@callback
def async_note_lost_placements(hass: HomeAssistant, domains: Collection[str]) -> None:
    """Say that the placements have been made anew, and what is in a sandbox."""
    _async_raise(hass, "placements_lost", domains, is_fixable=False)


async def async_note_lost_hook(hass: HomeAssistant, domains: Collection[str]) -> None:
    """Say that these run on main for now, and stop any that lacks data there."""
    _async_raise(hass, "restart_for_hook", domains, is_fixable=True)
    config_dir = hass.data[DATA_STAND_INS].placer.config_dir

    def find_incomplete() -> list[str]:
        handover = Handover(config_dir)
        return [each for each in domains if not handover.is_complete(each)]

    async def stop(domain: str) -> None:
        _LOGGER.error("%s lacks data on main, and waits for a restart", domain)
        await async_setup_component(hass, domain, {})
        for entry in hass.config_entries.async_entries(domain):
            await hass.config_entries.async_unload(entry.entry_id)

    for domain in await hass.async_add_executor_job(find_incomplete):
        if hass.config_entries.async_has_entries(domain):
            hass.async_create_task(stop(domain))


@callback
def async_offer_way_back(hass: HomeAssistant) -> None:
    """Offer to move released integrations back, if their sandboxes start."""
    stand_ins = hass.data[DATA_STAND_INS]
    groups = set(stand_ins.placer.released.values())

    async def try_sandboxes(_: HomeAssistant) -> None:
        supervisors = map(stand_ins.manager.async_supervisor, groups)
        if all(await asyncio.gather(*(each.async_can_start() for each in supervisors))):
            _async_raise(hass, MOVE_BACK, stand_ins.placer.released, is_fixable=True)
        else:
            _LOGGER.warning(
                "%s stays on main, since a sandbox still cannot start",
                ", ".join(sorted(stand_ins.placer.released)),
            )

    if groups:
        async_at_started(hass, try_sandboxes)


class MoveBackFlow(RestartFlow):
    """Ends every release. The next start takes the data back."""

    async def async_restart(self) -> None:
        """Restart, unless the configuration would keep Home Assistant down."""
        config_dir = self.hass.data[DATA_STAND_INS].placer.config_dir
        run = self.hass.async_add_executor_job
        before = await run(_swap_released, config_dir, set[str]())
        try:
            await super().async_restart()
        except Exception:
            await run(_swap_released, config_dir, before)
            raise


def _swap_released(config_dir: Path, domains: set[str]) -> set[str]:
    with locked(config_dir):
        before = read_released(config_dir)
        save_released(config_dir, domains)
    return before


@callback
def _async_raise(
    hass: HomeAssistant, key: str, domains: Collection[str], *, is_fixable: bool
) -> None:
    async_raise_issue(
        hass,
        key,
        {"integrations": ", ".join(map(code, sorted(domains))) or "-"},
        is_fixable=is_fixable,
    )
