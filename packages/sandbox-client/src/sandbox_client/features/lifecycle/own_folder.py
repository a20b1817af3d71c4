"""The folder that a custom integration takes for its own, and may write to.

Its code is imported from a folder that it cannot change. But its `__file__` is in
`custom_components/DOMAIN` of the private folder, where a copy of each of its files
lies among those that it has written. Main reads nothing there. Everything here blocks.
"""

from collections.abc import Iterator
from contextlib import suppress
import errno
import filecmp
from hashlib import file_digest
import json
import logging
import os
from pathlib import Path
import re
import shutil
import sys
from typing import Any

from homeassistant.loader import PACKAGE_CUSTOM_COMPONENTS

_LOGGER = logging.getLogger(__name__)

_RECORD, _VERSION = ".shipped", 1
_CODE = (".py", ".pyc", ".so")
# The ways to its own folder. Code that has none needs no copy, in no backup.
_SIGNS = re.compile(
    rb"__file__|\.file_path\b|custom_components(?![.\w ])|CUSTOM_COMPONENTS"
)

type _Shipped = dict[str, tuple[int, str]]
"""The ctime and the digest of each file that came with the code."""


def own_folder(code: Path, private: Path) -> Path:
    """Bring an integration's folder up to its code. Return `code` if it has none."""
    own = private / PACKAGE_CUSTOM_COMPONENTS / code.name
    try:
        sources = (code / each for each in _files(code) if each.endswith(".py"))
        if not (own.exists() or any(_SIGNS.search(e.read_bytes()) for e in sources)):
            return code
        _refresh(code, own)
    except OSError as err:
        _LOGGER.warning("%s cannot keep files beside its code: %s", code.name, err)
        return code
    return own


def refuse_modules_in(own: Path) -> None:
    """Make writing a module there fail, since it would never be imported.

    This is no security measure.
    """
    prefix = f"{own}/"

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and arguments[2] & os.O_ACCMODE:
            path = str(arguments[0])
            if path.startswith(prefix) and path.endswith(_CODE):
                raise PermissionError(errno.EACCES, "Code cannot be changed", path)

    sys.addaudithook(audit)


def _refresh(code: Path, own: Path) -> None:
    """Write nothing unless it must, so that a full disk does no harm."""
    before = _read_record(own)
    shipped: _Shipped = {}
    for name in _files(code):
        source, target = code / name, own / name
        changed_at, digest = before.get(name, (0, ""))
        if (now := source.stat().st_ctime_ns) != changed_at:
            shipped[name] = now, _digest(source)
        else:
            shipped[name] = now, digest
        if shipped[name][1] != digest or not _may_stay(source, target):
            _copy(source, target)
    if shipped == before:
        return
    for name in set(_files(own, with_bytecode=True)) - shipped.keys():
        was_shipped = name in before and before[name][1] == _digest(own / name)
        if was_shipped or name.endswith(_CODE):
            (own / name).unlink()
    (own / _RECORD).write_text(json.dumps({"version": _VERSION, "files": shipped}))


def _may_stay(source: Path, target: Path) -> bool:
    """Return whether a file is as it came, or is data that has been written since."""
    if not target.is_file():
        return False
    if source.name.endswith(_CODE):
        return filecmp.cmp(source, target, shallow=False)
    # A power cut leaves a new file empty.
    return target.stat().st_size > 0 or source.stat().st_size == 0


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    status, new = source.stat(), target.with_name(".shipping")
    try:
        shutil.copyfile(source, new)
        new.chmod(status.st_mode & 0o755 | 0o600)
        os.utime(new, ns=(status.st_atime_ns, status.st_mtime_ns))
        new.replace(target)
    finally:
        new.unlink(missing_ok=True)


def _files(folder: Path, *, with_bytecode: bool = False) -> Iterator[str]:
    """Yield the files, and those that links lead to: a sandbox can make no link.

    What lies outside is left out, as a static path would not have served it.
    """
    left_out = {_RECORD, ".git"} if with_bytecode else {_RECORD, ".git", "__pycache__"}
    root = folder.resolve()
    for parent, folders, names in folder.walk(follow_symlinks=True):
        # A link to a folder on the way here would have no end.
        way = {each.resolve() for each in (parent, *parent.parents)}
        real = {
            each: (parent / each).resolve() for each in {*folders, *names} - left_out
        }
        inside = {k for k, v in real.items() if v.is_relative_to(root) and v not in way}
        folders[:] = inside.intersection(folders)
        for name in inside.intersection(names):
            if real[name].is_file():
                yield str((parent / name).relative_to(folder))


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def _read_record(own: Path) -> _Shipped:
    """The integration can write this too, so it may hold anything."""
    with suppress(OSError, AttributeError, LookupError, TypeError, ValueError):
        record = json.loads((own / _RECORD).read_bytes())
        if record["version"] == _VERSION:
            return {k: (time, digest) for k, (time, digest) in record["files"].items()}
    return {}
