"""The backup platform, which keeps a child's folder from harming a backup."""

from pathlib import Path

from homeassistant.core import HomeAssistant
from homeassistant.exceptions import HomeAssistantError

from sandbox_protocol.folders.tidying import tidy

from .features.storage.mirrors import async_fetch_all_for_backup
from .loading.stand_in import DATA_STAND_INS
from .model.const import PRIVATE_FOLDER
from .model.tidying import DATA_PARKED, group_folders
from .placement.fallback.handover import Handover, logging_failure
from .util.disk import locked


async def async_pre_backup(hass: HomeAssistant) -> None:
    """Fetch and tidy each group's private folder, and remove the links to its stores.

    A restore follows links, and fails at one whose store was removed meanwhile.
    """
    parked = hass.data.setdefault(DATA_PARKED, [])
    config_dir = Path(hass.config.config_dir)
    # What runs on main needs its links.
    stand_ins = hass.data.get(DATA_STAND_INS)
    sandboxed = set(stand_ins.by_domain if stand_ins else ())

    def tidy_all() -> None:
        with locked(config_dir), logging_failure("unlink stores"):
            Handover(config_dir).unlink(sandboxed)
        for folder in group_folders(hass, PRIVATE_FOLDER):
            try:
                parked.extend(tidy(folder))
            except OSError as err:
                raise HomeAssistantError(
                    f"{folder} cannot be made safe to back up: {err.strerror}"
                ) from err

    await async_fetch_all_for_backup(hass)
    await hass.async_add_executor_job(tidy_all)


async def async_post_backup(hass: HomeAssistant) -> None:
    """Put the links back."""
    parked = hass.data.pop(DATA_PARKED, [])
    config_dir = Path(hass.config.config_dir)

    def put_back() -> None:
        for link in parked:
            link.put_back()
        with locked(config_dir), logging_failure("link stores"):
            Handover(config_dir).link_stores()

    await hass.async_add_executor_job(put_back)
