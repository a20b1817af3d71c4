"""Tools for each side's `ha` package, which reaches into Home Assistant."""

from annotationlib import Format, get_annotations
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
import re
from typing import Any

from .required_names import Need

_WORD = re.compile(rb"\w")

_intercepted: set[tuple[object, str, object]] = set()


def intercept(owner: object, name: str, interceptor: Callable[..., Any]) -> None:
    """Send calls of `owner.name` to `interceptor`, with the original first.

    This holds for the whole process and happens once. So an interceptor looks at
    the `hass` that it is called for, and leaves other instances alone.
    """
    if (key := (owner, name, interceptor)) in _intercepted:
        return
    original = getattr(owner, name)
    _intercepted.add(key)

    @wraps(original, updated=())
    def intercepted(*args: Any, **kwargs: Any) -> Any:
        return interceptor(original, *args, **kwargs)

    vars(intercepted)["_intercepts"] = original
    setattr(owner, name, intercepted)


def rebind(modules: Iterable[object]) -> None:
    """Give the intercepted functions to modules that have imported the originals."""
    present: dict[int, object] = {}
    for owner, name, _ in _intercepted:
        current = inner = getattr(owner, name)
        while inner := getattr(inner, "_intercepts", None):
            present[id(inner)] = current
    replace_in(modules, present)


def replace_in(modules: Iterable[object], replacements: Mapping[int, object]) -> None:
    """Replace the members of modules. The keys are the ids of the old ones."""
    for module in modules:
        for name, value in list(vars(module).items()):
            if id(value) in replacements:
                setattr(module, name, replacements[id(value)])


def missing(needs: Iterable[Need], release: str) -> list[str]:
    """Return the names that are not there. `release` is Home Assistant's own."""
    gone: list[str] = []
    for need in needs:
        if isinstance(need, str):
            gone += [] if _exists(need) else [need]
        elif lacked := missing(need.names, release):
            is_due = _month(release) >= _month(need.release)
            gone += lacked if is_due else missing(need.before, release)
    return gone


def _month(release: str) -> list[int]:
    return [int(each) for each in release.split(".")[:2]]


def _exists(name: str) -> bool:
    if "~" in name:
        return _is_in_source(*name.split("~"))
    module, _, path = name.partition(":")
    owner_name, _, member = path.rpartition(".")
    try:
        owner = resolve_name(f"{module}:{owner_name}")
    except Exception:  # noqa: BLE001
        return False
    return hasattr(owner, member) or any(
        member in getattr(cls, "__static_attributes__", ())
        or member in get_annotations(cls, format=Format.STRING)
        for cls in getattr(owner, "__mro__", ())
    )


def _is_in_source(module: str, word: str) -> bool:
    """Return whether a module, or one directly in a package, has a word."""
    top, *rest = module.split(".")
    if (spec := find_spec(top)) is None or spec.origin is None:
        return False
    path = Path(spec.origin).parent.joinpath(*rest)
    files = sorted(path.glob("*.py")) or [path.with_suffix(".py")]
    return any(each.is_file() and _has_word(each.read_bytes(), word) for each in files)


def _has_word(source: bytes, word: str) -> bool:
    """Return whether a word stands alone. A pattern for each is slow to compile."""
    at, wanted = 0, word.encode()
    while (at := source.find(wanted, at)) >= 0:
        end = at + len(wanted)
        if not _WORD.search(source[at - 1 : at] + source[end : end + 1]):
            return True
        at += 1
    return False
