"""Leads a full path in main's config folder, as users type it, to the file's copy."""

import builtins
from collections.abc import Callable, Iterable, Iterator
from functools import wraps
import io
import os
from pathlib import PurePath
import sys
from types import ModuleType
from typing import Any

from sandbox_protocol.seams import replace_in

type _Retry = Callable[[str], str | None]

# No audit event tells of these.
TESTS = ((os, "access"), (os, "lstat"), (os, "stat"))
_READS = (
    (builtins, "open"),
    (io, "open"),
    (os, "open"),
    (os, "listdir"),
    (os, "scandir"),
)

_ABILITIES = (
    *(os.supports_dir_fd, os.supports_effective_ids),
    *(os.supports_fd, os.supports_follow_symlinks),
)


def retry(functions: Iterable[tuple[object, str]], other_path: _Retry) -> None:
    """Have functions try another path, if there is one, where they find nothing."""
    for module, name in functions:
        _replace(module, name, _retrying(getattr(module, name), other_path))


def lead_to_copies(folder: str, copies: str, copy_of: _Retry) -> None:
    """Have all that reads in a folder find the copies in another."""
    before = [getattr(*each) for each in _READS]
    retry(_READS, copy_of)
    _list_instead(folder, copies)
    now = {id(old): getattr(*at) for old, at in zip(before, _READS, strict=True)}
    replace_in(_libraries(), now)


def _libraries() -> Iterator[ModuleType]:
    """Return the modules that may hold a function by name, as aiofiles does."""
    for module in list(sys.modules.values()):
        # A subclass may be a lazy module, and Python's own hold the originals.
        if type(module) is ModuleType and module.__name__ not in ("_io", "posix"):
            yield module


def _list_instead(folder: str, other: str) -> None:
    """List another folder for one that is there, but holds next to nothing."""

    def listing(original: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(original)
        def instead(path: object = None) -> Any:
            return original(other if text_of(path).rstrip("/") == folder else path)

        return instead

    for name in ("listdir", "scandir"):
        _replace(os, name, listing(getattr(os, name)))


def watch_links(on_refused: Callable[[str], None]) -> None:
    """Tell of each symbolic link that cannot be made."""
    original = os.symlink

    @wraps(original)
    def symlink(src: Any, dst: Any, *args: Any, **kwargs: Any) -> None:
        try:
            original(src, dst, *args, **kwargs)
        except PermissionError as err:
            on_refused(os.fsdecode(dst))
            err.strerror = "A sandbox may not make symbolic links"
            raise

    _replace(os, "symlink", symlink)


def text_of(path: object) -> str:
    """Return a path as text, and nothing for a descriptor or bytes."""
    return str(path) if isinstance(path, str | PurePath) else ""


def _replace(module: object, name: str, function: Callable[..., Any]) -> None:
    for functions in _ABILITIES:
        if getattr(module, name) in functions:
            functions.add(function)
    setattr(module, name, function)


def _retrying(original: Callable[..., Any], other_path: _Retry) -> Callable[..., Any]:
    @wraps(original)
    def retrying(*args: Any, **kwargs: Any) -> Any:
        try:
            result = original(*args, **kwargs)
        except FileNotFoundError, PermissionError:
            if not (other := args and other_path(text_of(args[0]))):
                raise
        else:
            # This is how `os.access` fails.
            if result is not False or not (
                other := args and other_path(text_of(args[0]))
            ):
                return result
        return original(other, *args[1:], **kwargs)

    return retrying
