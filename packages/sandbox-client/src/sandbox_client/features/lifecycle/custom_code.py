"""Imports custom integrations from a folder that a confined child cannot list."""

from collections.abc import Sequence
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
import sys
from threading import RLock

from homeassistant.loader import PACKAGE_CUSTOM_COMPONENTS

from .own_folder import own_folder, refuse_modules_in


class _Finder(MetaPathFinder):
    def __init__(self) -> None:
        self.chosen: dict[str, Path] = {}
        """Main's choice. A git source may have an installed folder of its name."""
        self.private = Path()
        self._own: dict[Path, Path] = {}
        self._lock = RLock()

    def own_folder_of(self, code: Path) -> Path:
        with self._lock:
            if code not in self._own:
                self._own[code] = own = own_folder(code, self.private)
                if own != code:
                    refuse_modules_in(own)
            return self._own[code]

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        package, _, rest = fullname.partition(".")
        if package != PACKAGE_CUSTOM_COMPONENTS or not rest:
            return None
        name, _, module = rest.partition(".")
        if module:
            spec = PathFinder.find_spec(fullname, path)
        else:
            spec = self._find_package(fullname, name, path)
        code = self.chosen.get(name)
        if not (code and spec and isinstance(spec.loader, SourceFileLoader)):
            return spec
        if (source := Path(spec.loader.path)).is_relative_to(code):
            # This becomes `__file__`. The loader keeps the path that it reads.
            spec.origin = str(self.own_folder_of(code) / source.relative_to(code))
        return spec

    def _find_package(
        self, fullname: str, name: str, path: Sequence[str] | None
    ) -> ModuleSpec | None:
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


def own_folder_of(code: Path) -> Path:
    """Return the folder that importable code takes for its own. This blocks."""
    return _FINDER.own_folder_of(code)


def make_importable(folder: Path, private: Path) -> None:
    """Let a folder be imported as a package of `custom_components`."""
    # The package is made here, so that main's `__init__.py` does not run.
    spec = ModuleSpec(PACKAGE_CUSTOM_COMPONENTS, None, is_package=True)
    package = sys.modules.setdefault(spec.name, module_from_spec(spec))
    if str(folder.parent) not in package.__path__:
        package.__path__ = [*package.__path__, str(folder.parent)]
    _FINDER.chosen[folder.name] = folder
    _FINDER.private = private
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)
