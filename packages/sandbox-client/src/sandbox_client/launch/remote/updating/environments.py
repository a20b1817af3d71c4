"""The Python environments that updates make in the client's folder.

The link `current` names the one in use. Replacing it is the only step of an update that
changes what runs, so whatever else lies beside it can be removed.
"""

from contextlib import suppress
import logging
import os
from pathlib import Path
import shutil
import subprocess
import sys
import sysconfig
from uuid import uuid4

from sandbox_protocol import limits

_LOGGER = logging.getLogger(__name__)

# Every release starts the environments of every other, so these names are fixed.
FOLDER = "environments"
_CURRENT = "current"
_MADE_BY = "made-by"
_DOWNLOADS = "downloads"
_CLIENT = ("-P", "-m", "sandbox_client")
# These would put the first installation's code before an environment's own.
_SEARCH_PATHS = ("PYTHONHOME", "PYTHONPATH")


class Environments:
    """One client's environments. All methods block."""

    def __init__(self, keep: Path) -> None:
        """Touch nothing yet."""
        self.folder = keep.resolve() / FOLDER
        self.downloads = self.folder / _DOWNLOADS
        self._link = self.folder / _CURRENT
        self._running = Path(sys.prefix).resolve()

    @property
    def is_running_one(self) -> bool:
        """Return whether this process runs in an environment that an update made."""
        return self._running.parent == self.folder

    def new(self) -> Path:
        """Return an empty folder for an environment."""
        path = self.folder / uuid4().hex[:12]
        path.mkdir(parents=True)
        return path

    def switch_to(self, path: Path) -> None:
        """Make a finished environment the current one, even if the power fails."""
        (path / _MADE_BY).write_text(_interpreter())
        os.sync()
        (link := path.with_suffix(".link")).symlink_to(path.name)
        link.replace(self._link)

    def tidy(self, *, keep_downloads: bool = False) -> None:
        """Remove all but the current environment and the one that is running."""
        kept = {self._link, self._link.resolve(), self._running}
        if keep_downloads:
            kept.add(self.downloads)
        with suppress(OSError):
            for each in {*self.folder.iterdir()} - kept:
                if each.is_symlink():
                    each.unlink()
                else:
                    shutil.rmtree(each, ignore_errors=True)

    def enter_current(self) -> None:
        """Run this command again in the current environment, if that is another one."""
        current = self._link.resolve()
        if current == self._running or not self._link.is_symlink():
            return
        python = str(python_of(current))
        try:
            # After the user has brought a newer Python, the next update must use it.
            if (current / _MADE_BY).read_text() != _interpreter():
                _LOGGER.info("Not using %s, which another Python made", current)
                return
            subprocess.run(
                [python, *_CLIENT, "--help"],
                capture_output=True,
                check=True,
                env=variables(),
                timeout=limits.TRIAL_SECONDS,
            )
            os.execve(python, [python, *_CLIENT, *sys.argv[1:]], variables())
        except (OSError, subprocess.SubprocessError) as err:
            _LOGGER.warning("Not using %s, which is damaged: %s", current, err)


def python_of(environment: Path) -> Path:
    """Return an environment's interpreter."""
    return environment / "bin/python"


def packages_of(environment: Path) -> Path:
    """Return the folder of an environment's packages."""
    return Path(sysconfig.get_path("purelib", "venv", {"base": str(environment)}))


def variables() -> dict[str, str]:
    """Return the variables for a process in one of these environments."""
    return {k: v for k, v in os.environ.items() if k not in _SEARCH_PATHS}


def _interpreter() -> str:
    return f"{sysconfig.get_config_var('SOABI')} {Path(sys.base_prefix).resolve()}"
