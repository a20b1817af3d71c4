"""All that the agent does for main."""

from pathlib import Path

from .files import FileService
from .processes import ProcessService
from .services import Service
from .surroundings import SurroundingsService


def new_services(group: str, *, keep: Path, url: str) -> list[Service]:
    """Return the services in the order in which they stop: processes before files."""
    return [
        ProcessService(keep),
        FileService(group, keep),
        SurroundingsService(url),
    ]
