"""What can name a group."""

from collections.abc import Iterable
from itertools import count
import re
from zlib import crc32

from .const import BUILT_IN, BUILT_IN_PREFIX, GROUP_NAME
from .errors import PlacementError


def check_group_name(name: str) -> str:
    """Return a group's name, or raise if it cannot be one."""
    if not GROUP_NAME.fullmatch(name):
        raise PlacementError(
            f"{name!r} cannot name a group. Use up to 50 letters, digits and '_', with"
            " spaces, '.' and '-' between them"
        ).worded("bad_name", name=name)
    return name


def is_for_built_ins(group: str) -> bool:
    """Return whether a group is one that built-in integrations get by default."""
    return group == BUILT_IN or group.startswith(BUILT_IN_PREFIX)


def own_group(prefix: str, domain: str, taken: Iterable[str] = ()) -> str:
    """Return a name that is not taken, and that no other domain would get."""
    unfree = {each.casefold() for each in taken}
    name = prefix + domain
    is_plain = re.fullmatch(r"[a-z0-9_]+", domain) and GROUP_NAME.fullmatch(name)
    if is_plain and name not in unfree:
        return name
    stem = f"{prefix}{re.sub(r'\W', '_', domain)}"[:40]
    names = (f"{stem}-{crc32(domain.encode(), each):08x}" for each in count())
    return next(each for each in names if each.casefold() not in unfree)
