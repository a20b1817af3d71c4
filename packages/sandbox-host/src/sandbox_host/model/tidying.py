"""The children's folders around a backup and a restore. The functions block."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from homeassistant.backup_restore import RESTORE_BACKUP_FILE
from homeassistant.core import HomeAssistant
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol.folders.tidying import ParkedLink, tidy

from .const import PRIVATE_FOLDER, REQUIREMENTS_FOLDER, TEMP_FOLDER

DATA_PARKED: HassKey[list[ParkedLink]] = HassKey("sandbox.parked_links")
"""There for as long as a backup is being made."""


def prepare_restore(hass: HomeAssistant) -> None:
    """Let a restore that is due clear the config folder. This blocks.

    It would stop halfway at a folder that it cannot remove.
    """
    if Path(hass.config.path(RESTORE_BACKUP_FILE)).exists():
        for name in (PRIVATE_FOLDER, REQUIREMENTS_FOLDER, TEMP_FOLDER):
            for folder in group_folders(hass, name):
                # Removing follows no link, and the restore may not get that far.
                with suppress(OSError):
                    for link in tidy(folder):
                        link.put_back()


def group_folders(hass: HomeAssistant, name: str) -> Iterator[Path]:
    """Give each group's folder. One that is a link is the user's doing."""
    for each in Path(hass.config.path(name)).glob("*"):
        if each.is_dir(follow_symlinks=False):
            yield each
