"""The backup platform, which keeps a child's folder from harming a backup."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from homeassistant.backup_restore import RESTORE_BACKUP_FILE
from homeassistant.core import HomeAssistant
from homeassistant.exceptions import HomeAssistantError
from homeassistant.util.hass_dict import HassKey

from .const import PRIVATE_FOLDER, REQUIREMENTS_FOLDER, TEMP_FOLDER
from .fallback.disk import locked
from .fallback.handover import Handover, logging_failure
from .stand_ins import DATA_STAND_INS
from .tidying import ParkedLink, tidy

DATA_PARKED: HassKey[list[ParkedLink]] = HassKey("sandbox.parked_links")


async def async_pre_backup(hass: HomeAssistant) -> None:
    """Tidy each group's private folder, and take away the links to its stores.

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
        for folder in _folders(hass, PRIVATE_FOLDER):
            try:
                parked.extend(tidy(folder))
            except OSError as err:
                raise HomeAssistantError(
                    f"{folder} cannot be made safe to back up: {err.strerror}"
                ) from err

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


def prepare_restore(hass: HomeAssistant) -> None:
    """Let a restore that is due clear the config folder. This blocks.

    It would stop halfway at a folder that it cannot remove.
    """
    if Path(hass.config.path(RESTORE_BACKUP_FILE)).exists():
        for name in (PRIVATE_FOLDER, REQUIREMENTS_FOLDER, TEMP_FOLDER):
            for folder in _folders(hass, name):
                # Removing follows no link, and the restore may not get that far.
                with suppress(OSError):
                    for link in tidy(folder):
                        link.put_back()


def _folders(hass: HomeAssistant, name: str) -> Iterator[Path]:
    """Give each group's folder. One that is a link is the user's doing."""
    for each in Path(hass.config.path(name)).glob("*"):
        if each.is_dir(follow_symlinks=False):
            yield each
