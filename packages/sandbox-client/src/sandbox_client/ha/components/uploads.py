"""The table of uploaded files, which only `file_upload`'s own view fills."""

from pathlib import Path

from homeassistant.components import file_upload
from homeassistant.core import HomeAssistant


def open_uploads(hass: HomeAssistant, folder: Path, names: dict[str, str]) -> None:
    """Have each upload found at `folder/id/name`, and popped once it is processed."""
    hass.data[file_upload._DATA] = file_upload.FileUploadData(folder, names)
