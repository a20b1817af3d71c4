"""An uploaded file, before it is processed.

The only public way to its path deletes the file, which a step may never ask for.
"""

from pathlib import Path

from homeassistant.components import file_upload
from homeassistant.core import HomeAssistant


def uploaded_path(hass: HomeAssistant, file_id: str) -> Path | None:
    """Return where an upload is, if there is one with this id."""
    uploads = hass.data.get(file_upload._DATA)
    return uploads.file_path(file_id) if uploads and uploads.has_file(file_id) else None
