"""Imports custom integrations from a folder that a confined child cannot list."""

from collections.abc import Sequence
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
import sys

from homeassistant.loader import PACKAGE_CUSTOM_COMPONENTS


class _Finder(MetaPathFinder):
    def __init__(self) -> None:
        self.chosen: dict[str, Path] = {}
        """Main's choice. A git source may have an installed folder of its name."""

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        package, _, name = fullname.rpartition(".")
        if package != PACKAGE_CUSTOM_COMPONENTS:
            return None
        folders = [Path(root, name) for root in path or ()]
        for folder in [self.chosen[name]] if name in self.chosen else folders:
            try:
                is_regular = folder / "__init__.py" in folder.iterdir()
            except OSError:
                continue
            if is_regular:
                return spec_from_file_location(fullname, folder / "__init__.py")
            spec = ModuleSpec(fullname, None, is_package=True)
            spec.submodule_search_locations = [str(folder)]
            return spec
        return None


_FINDER = _Finder()


def make_importable(folder: Path) -> None:
    """Let a folder be imported as a package of `custom_components`."""
    # The package is made here, so that main's `__init__.py` does not run.
    spec = ModuleSpec(PACKAGE_CUSTOM_COMPONENTS, None, is_package=True)
    package = sys.modules.setdefault(spec.name, module_from_spec(spec))
    if str(folder.parent) not in package.__path__:
        package.__path__ = [*package.__path__, str(folder.parent)]
    _FINDER.chosen[folder.name] = folder
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)
