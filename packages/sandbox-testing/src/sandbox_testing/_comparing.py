"""Say where two observations differ, counting a change of type as a difference."""

from collections.abc import Iterator
from itertools import zip_longest
import math
from typing import Any

# One cause often shows in every entity, and the first screenful tells it.
_LISTED_DIFFERENCES = 40
_SHOWN_CHARACTERS = 300
_MISSING = object()


def compare(plain: Any, sandboxed: Any) -> None:
    """Raise AssertionError, listing the paths that differ, unless the two are equal.

    `1`, `1.0` and `True` all differ. The order of a list counts, that of a dict's
    keys does not.
    """
    __tracebackhide__ = True
    found = list(_differences(plain, sandboxed, ""))
    if not found:
        return
    lines = [f"The sandboxed home differs from the plain one in {len(found)} place(s):"]
    lines += found[:_LISTED_DIFFERENCES]
    if len(found) > _LISTED_DIFFERENCES:
        lines.append(f"  and {len(found) - _LISTED_DIFFERENCES} more")
    raise AssertionError("\n".join(lines))


def _differences(plain: Any, sandboxed: Any, path: str) -> Iterator[str]:
    same_type = type(plain) is type(sandboxed)
    if same_type and isinstance(plain, dict):
        # By repr, because as keys 1, 1.0 and True are one and the same.
        left = {repr(key): value for key, value in plain.items()}
        right = {repr(key): value for key, value in sandboxed.items()}
        for key in left | right:
            pair = left.get(key, _MISSING), right.get(key, _MISSING)
            yield from _differences(*pair, f"{path}[{key}]")
    elif same_type and isinstance(plain, list | tuple):
        pairs = zip_longest(plain, sandboxed, fillvalue=_MISSING)
        for index, pair in enumerate(pairs):
            yield from _differences(*pair, f"{path}[{index}]")
    elif not (same_type and _equal(plain, sandboxed)):
        yield (
            f"  {path or 'the whole value'}\n"
            f"    plain:     {_show(plain)}\n"
            f"    sandboxed: {_show(sandboxed)}"
        )


def _equal(plain: Any, sandboxed: Any) -> bool:
    if isinstance(plain, set | frozenset):
        return set(map(repr, plain)) == set(map(repr, sandboxed))
    if isinstance(plain, float) and math.isnan(plain):
        return math.isnan(sandboxed)
    return bool(plain == sandboxed)


def _show(value: Any) -> str:
    text = "(missing)" if value is _MISSING else repr(value)
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}..."
