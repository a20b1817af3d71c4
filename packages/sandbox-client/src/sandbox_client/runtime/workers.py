"""Fits `multiprocessing` to a confined process, and to each worker that it starts.

A worker imports this first, so it must not import Home Assistant.
"""

import _multiprocessing  # type: ignore[import-not-found]
import _posixshmem  # type: ignore[import-not-found]
from collections.abc import Callable, Sequence
from functools import partial
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from multiprocessing import context, heap, spawn
import os
from pathlib import Path
import sys
from tempfile import gettempdir
from typing import Any

from .semaphores import SemLock

_CUSTOM = "custom_components"


def fit_multiprocessing() -> None:
    """Do without what a sandbox lacks: named unix sockets, and maybe `/dev/shm`."""
    # The default way to start a worker takes such a socket. This one differs only in
    # speed, whereas a fork would have the channel to main, and other threads' locks.
    _put(context.ForkServerProcess, _Popen=vars(context.SpawnProcess)["_Popen"])
    _put(spawn, get_preparation_data=partial(_preparation, spawn.get_preparation_data))
    if sys.platform == "linux" and not _has_shared_memory():
        _put(_multiprocessing, SemLock=SemLock)
        _put(_posixshmem, shm_open=_open_shared, shm_unlink=_unlink_shared)
        _put(heap.Arena, _dir_candidates=[gettempdir()])


def _put(owner: object, **members: object) -> None:
    for name, member in members.items():
        setattr(owner, name, member)


def _has_shared_memory() -> bool:
    try:
        _multiprocessing.SemLock(1, 1, 1, f"/sandbox-{os.urandom(8).hex()}", True)
    except OSError:
        return False
    return True


def _shared(name: str) -> Path:
    return Path(gettempdir(), f"shm-{name.lstrip('/')}")


def _open_shared(path: str, flags: int, mode: int = 0o777) -> int:
    return os.open(_shared(path), flags, mode)


def _unlink_shared(path: str) -> None:
    _shared(path).unlink()


def _preparation(original: Callable[[str], dict[str, Any]], name: str) -> Any:
    """Return what a worker unpickles before its task."""
    data = original(name)
    # The main module is the launcher, which has nothing that a task could name.
    data.pop("init_main_from_name", None)
    return data | {"sandbox": _Arrival()}


class _Arrival:
    def __reduce__(self) -> tuple[Any, ...]:
        folders = {
            name: next(iter(module.__path__))
            for name, module in sys.modules.copy().items()
            if name.rpartition(".")[0] == _CUSTOM and getattr(module, "__path__", None)
        }
        return _arrive, (folders,)


def _arrive(folders: dict[str, str]) -> None:
    fit_multiprocessing()
    sys.meta_path.insert(0, _Finder(folders))


class _Finder:
    """Finds the parent's custom integrations, in a folder that cannot be listed."""

    def __init__(self, folders: dict[str, str]) -> None:
        self._folders = folders

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        if name != _CUSTOM and name not in self._folders:
            return None
        spec = ModuleSpec(name, None, is_package=True)
        if folder := self._folders.get(name):
            if (first := Path(folder, "__init__.py")).exists():
                return spec_from_file_location(name, first)
            spec.submodule_search_locations = [folder]
        return spec
