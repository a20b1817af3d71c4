"""What all the tests of one process share: the seams, and Sandbox's own folder."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
import shutil
from tempfile import mkdtemp
from types import ModuleType
from typing import Any

from homeassistant.const import __version__
from homeassistant.core import HomeAssistant
from homeassistant.loader import PACKAGE_CUSTOM_COMPONENTS, Integration
import pytest

from sandbox_client import ha as client_seams
from sandbox_host import boot
from sandbox_host.access.grants.kinds import from_lists
from sandbox_host.ha import check as host_seams, loader as loader_seam
from sandbox_host.loading import resolving
from sandbox_host.model.const import DATA_FILES_FOLDER, MAIN
from sandbox_host.model.errors import GrantError
from sandbox_host.placement.placer import Placer
from sandbox_host.placement.rules import Placement, Reason
from sandbox_host.placement.store import save_placements
from sandbox_protocol.seams import intercept

from . import in_process, lane, layout, lending, mocks, options, real_process

GROUP = "test"


class Bench:
    """Decides what each test's sandbox holds, and makes its lane."""

    def __init__(self, config: pytest.Config) -> None:
        """Read the options."""
        self._checkout = config.rootpath
        self._options = options.Options.of(config)
        # Not the tests' config folder, which other workers use and git may track.
        self._root = Path(mkdtemp(prefix="sandbox-testing-"))
        self._placers: dict[tuple[str, ...], Placer] = {}
        self._under_test = cache(self._find_under_test)

    def prepare(self) -> None:
        """Open every seam. One that was opened under a mock would go with it."""
        if gone := [*host_seams.verify(), *client_seams.verify()]:
            raise pytest.UsageError(
                f"The sandbox does not support Home Assistant {__version__}, which"
                f" lacks {', '.join(gone)}"
            )
        try:
            from_lists(self._options.grants)
        except GrantError as err:
            raise pytest.UsageError(f"--sandbox-grant: {err}") from None
        loader_seam.on_resolve(_resolve, lambda _: ())
        intercept(resolving, "copy_checked", _copy_once)
        # Debuggers and coverage go by the path of the code in the checkout.
        intercept(resolving, "own_code", lambda _, placer, installed: installed)
        lane.prepare()
        lending.prepare()
        mocks.watch_time()
        in_process.prepare(self._root)

    def close(self) -> None:
        """Remove Sandbox's folder."""
        shutil.rmtree(self._root, ignore_errors=True)

    def lane_for(self, item: pytest.Item, hass: object) -> lane.Lane | None:
        """Return a test's lane, joined to its Home Assistant, unless it runs plain."""
        chosen = self._options
        if type(hass) is not HomeAssistant or chosen.is_opted_out(item):
            return None
        # What is found out here is kept for later tests.
        with mocks.lifted():
            if not (domains := chosen.domains or self._under_test(item.path.parent)):
                return None
            placer = self._placer(domains)
        kind = (
            in_process.InProcessLane
            if chosen.lane == options.IN_PROCESS
            else real_process.SubprocessLane
        )
        grants = from_lists(chosen.grants_for(item))
        return kind(item, hass, placer, grants)

    def _find_under_test(self, folder: Path) -> tuple[str, ...]:
        """Return the integrations that a folder's tests are for, if they go in."""
        path = folder / "test"
        if (domain := layout.built_in_under_test(path)) is None:
            return tuple(layout.custom_under_test(path, self._checkout))
        placer = self._placer(())
        found = placer.find(domain)
        return (domain,) if found and placer.place_folder(found).group != MAIN else ()

    def _placer(self, domains: tuple[str, ...]) -> Placer:
        """Return the records of a home that has assigned these to one group."""
        if domains not in self._placers:
            root = self._root / str(len(self._placers))
            root.mkdir(exist_ok=True)
            folders = self._custom_folders()
            on_main = Placer(root, folders).installed
            placed = dict.fromkeys(on_main, Placement(MAIN, Reason.ASSIGNED))
            placed |= dict.fromkeys(domains, Placement(GROUP, Reason.ASSIGNED))
            save_placements(root, placed)
            placer = Placer(root, folders, in_yaml=domains)
            if unknown := [each for each in domains if placer.find(each) is None]:
                pytest.exit(
                    f"No integration {', '.join(unknown)} is installed to be sandboxed",
                    pytest.ExitCode.USAGE_ERROR,
                )
            _copy_data_files(placer, domains)
            self._placers[domains] = placer
        return self._placers[domains]

    def _custom_folders(self) -> list[Path]:
        with suppress(ImportError):
            return list(map(Path, import_module(PACKAGE_CUSTOM_COMPONENTS).__path__))
        return []


def _resolve(
    hass: HomeAssistant, root: ModuleType, domain: str, load: loader_seam.Load
) -> Integration | None:
    """Have the host place a lane's integrations, and leave all others to the loader."""
    if (found := lane.lane_of(hass)) and domain in found.domains:
        return boot.resolve(hass, root, domain, load)
    return load(root)


def _copy_data_files(placer: Placer, domains: tuple[str, ...]) -> None:
    for domain in domains:
        folder = placer.find(domain)
        if folder and not placer.is_built_in(folder):
            # The host meets the same error when it loads the integration, and shows it.
            with suppress(Exception):
                copy = placer.config_dir / DATA_FILES_FOLDER / domain
                vars(resolving)["copy_checked"](folder, copy)


@cache
def _copy_once(
    original: Callable[[Path, Path], Any], source: Path, target: Path
) -> Any:
    return original(source, target)
