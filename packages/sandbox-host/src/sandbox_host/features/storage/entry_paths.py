"""Keeps an entry's full paths into the private folder right, wherever that lies.

Main stores the path of its own copy, and a child on another machine is shown the path
there. So an entry outlasts a pairing, a change of machine and a move.
"""

from pathlib import Path
import re
from types import MappingProxyType
from typing import Any

from ...model.limits import MAX_NAME_CHARS
from ..group import Group


def for_child[T](group: Group, value: T) -> T:
    """Return an entry's fields as its process needs them."""
    here = group.folders.private
    return _moved(value, here, group.there(here)) if group.elsewhere else value


def for_main[T](group: Group, value: T) -> T:
    """Return what a process gives for an entry, as main stores it."""
    here = group.folders.private
    return _moved(value, group.there(here), here) if group.elsewhere else value


def _moved[T](value: T, old: Path, new: Path) -> T:
    # A client chooses its folder, and must not make each path in an entry huge.
    if len(str(new)) > MAX_NAME_CHARS:
        return value
    # It may be part of a URL, as a database's is.
    pattern = re.compile(rf"(?<![\w.-]){re.escape(str(old))}(?=/|\Z)")

    def move(each: Any) -> Any:
        if type(each) is str:
            return pattern.sub(lambda _: str(new), each, count=1)
        if type(each) in (dict, MappingProxyType):
            return {key: move(inner) for key, inner in each.items()}
        if type(each) in (list, tuple):
            return type(each)(map(move, each))
        return each

    moved: T = move(value)
    return moved
