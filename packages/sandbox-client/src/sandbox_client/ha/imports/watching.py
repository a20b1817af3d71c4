"""Lets a feature prepare a heavy module without being the one that imports it."""

from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
import sys
from types import ModuleType


class _Watcher(MetaPathFinder):
    def __init__(self) -> None:
        self.waiting: dict[str, list[Callable[[ModuleType], object]]] = {}

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        if fullname not in self.waiting:
            return None
        spec = PathFinder.find_spec(fullname, path)
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_prepare(module: ModuleType) -> None:
                execute(module)
                for prepare in self.waiting.pop(fullname, ()):
                    prepare(module)

            vars(spec.loader)["exec_module"] = execute_and_prepare
        return spec


_WATCHER = _Watcher()


def when_imported(name: str, prepare: Callable[[ModuleType], object]) -> None:
    """Call `prepare` with a module: now, or before whoever first imports it gets it.

    It then runs in the importer's thread.
    """
    if name in sys.modules:
        prepare(import_module(name))
        return
    _WATCHER.waiting.setdefault(name, []).append(prepare)
    if _WATCHER not in sys.meta_path:
        sys.meta_path.insert(0, _WATCHER)
