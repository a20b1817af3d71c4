"""Installs missing requirements into the group's own folder."""

from collections.abc import Sequence
import importlib
import os
import re
import subprocess
import sys

from homeassistant.requirements import RequirementsNotFound, pip_kwargs
from homeassistant.util.package import is_installed

from .._seams.components import open_requirements
from .base import Feature

_PLANNED = re.compile(r"^ \+ (.+)$", re.MULTILINE)


class InstallError(RequirementsNotFound):
    """Requirements could not be installed, for the installer's reason."""

    def __init__(self, domain: str, requirements: list[str], reason: str) -> None:
        """Add the reason to the message."""
        super().__init__(domain, requirements)
        self.args = (f"Unable to install {', '.join(requirements)}: {reason}",)


class RequirementInstaller(Feature):
    """Stands in for Home Assistant's installer, which would change main's packages."""

    def register(self) -> None:
        """Put the group's folder before main's packages."""
        start = self.features.start
        self._folder = start.requirements_dir
        self.hass.config.skip_pip = start.skip_pip
        self.hass.config.skip_pip_packages = list(start.skip_pip_packages)
        sys.path.insert(0, self._folder)
        open_requirements(self.hass, self._async_install)

    async def _async_install(self, domain: str, requirements: list[str]) -> None:
        await self.hass.async_add_executor_job(self._install, domain, requirements)

    def _install(self, domain: str, requirements: list[str]) -> None:
        if not (wanted := [each for each in requirements if not is_installed(each)]):
            return
        constraints = pip_kwargs()["constraints"]
        try:
            # Installing into a folder would copy every dependency into it. A dry run
            # against main's packages tells which ones are really missing.
            plan = _uv("--dry-run", "--constraint", constraints, packages=wanted)
            packages = [*_PLANNED.findall(plan), *wanted]
            _uv(
                "--no-deps",
                "--compile-bytecode",
                "--target",
                self._folder,
                packages=packages,
            )
        except subprocess.CalledProcessError as err:
            raise InstallError(domain, wanted, " ".join(err.stderr.split())) from None
        sys.path_importer_cache.pop(self._folder, None)
        importlib.invalidate_caches()


def _uv(*options: str, packages: Sequence[str]) -> str:
    """Run `uv pip install` as Home Assistant does, and return its report."""
    command = (
        *(sys.executable, "-m", "uv", "pip", "install", "--color", "never"),
        *("--python", sys.executable, "--index-strategy", "unsafe-first-match"),
        *options,
        "--",
        *packages,
    )
    return subprocess.run(
        command,
        capture_output=True,
        check=True,
        env={"HTTP_TIMEOUT": str(pip_kwargs()["timeout"]), **os.environ},
        errors="replace",
        stdin=subprocess.DEVNULL,
    ).stderr
