"""What the commands need to know about a config folder."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
import fcntl
from pathlib import Path
import shlex

from homeassistant.config import get_default_config_dir
from homeassistant.exceptions import HomeAssistantError
from homeassistant.runner import LOCK_FILE_NAME
from homeassistant.util.json import load_json_object

from ..configuration.sections import read_config
from ..const import DOMAIN
from ..moving.journal import Journal, locked
from ..placement import Placer
from ..settings import wants_own_groups


def installed_folder(config_dir: Path) -> Path:
    """Return where the integration is installed, whether or not it is."""
    return config_dir / "custom_components" / DOMAIN


def installed_version(config_dir: Path) -> str:
    """Return the version of the installed integration."""
    manifest = load_json_object(installed_folder(config_dir) / "manifest.json")
    return str(manifest.get("version"))


def command_line(config_dir: Path, *words: str) -> str:
    """Return a command to suggest, which works on this folder as it stands."""
    if config_dir != Path(get_default_config_dir()):
        words += ("--config", str(config_dir))
    return f"`hass-sandbox {shlex.join(words)}`"


def require_installed(config_dir: Path) -> None:
    """Raise unless the integration is installed."""
    if not (installed_folder(config_dir) / "boot.py").is_file():
        raise HomeAssistantError(
            f"Sandbox is not installed in {config_dir}."
            f" Run {command_line(config_dir, 'install')}"
        )


def placer_of(config_dir: Path) -> Placer:
    """Return a placer that follows the home's settings, if they can be read."""
    wanted = False
    with suppress(HomeAssistantError, OSError):
        wanted = wants_own_groups(read_config(str(config_dir)))
    return Placer(config_dir, group_per_integration=wanted)


def is_running(config_dir: Path) -> bool:
    """Return whether Home Assistant holds its lock on the folder."""
    try:
        with (config_dir / LOCK_FILE_NAME).open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False


@contextmanager
def stopped(config_dir: Path) -> Iterator[Journal]:
    """Hold back Home Assistant's start, and settle any move that was interrupted."""
    with locked(config_dir):
        if is_running(config_dir):
            raise HomeAssistantError(
                f"Home Assistant is running in {config_dir}. Stop it first"
            )
        journal = Journal(config_dir)
        journal.settle()
        yield journal
